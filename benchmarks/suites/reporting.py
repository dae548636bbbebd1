"""What telling about a run costs, with every report on: the demo's shop, loaded twice."""

import os
from unittest.mock import patch

from harness import Bench, timed

from vaultflow.examples import shop_data
from vaultflow.flows import path
from vaultflow.tasks.artifacts import Artifacts
from vaultflow.tasks.update import TASKS

SETTINGS = {
    "execution_metrics_profile": "ops",
    "metrics_output_folder": "work/metrics",
    **dict.fromkeys(("write_html_report", "write_markdown_report"), True),
}


def run(bench: Bench) -> None:
    report, show = path.report, Artifacts.show
    final: list[float] = []
    live: list[float] = []

    def timed_report(*arguments: object) -> None:
        with patch.object(Artifacts, "show", show):
            final.append(timed(lambda: report(*arguments)))

    def timed_show(*arguments: object) -> None:
        live.append(timed(lambda: show(*arguments)))

    for engine in bench.engines:
        for customers in bench.sizes or [200_000]:
            with (
                bench.warehouse(engine) as warehouse,
                patch.object(path, "report", timed_report),
                patch.dict(TASKS, {timed_report: TASKS[report]}),
                patch.object(Artifacts, "show", timed_show),
            ):
                shop_data.copy_project(warehouse.folder)
                warehouse.metadata("execution-metrics-profile", "ops")
                os.environ["VAULTFLOW_CONNECTION_SHOPWAREHOUSE"] = warehouse.urls["Vault"]
                for wave, date in shop_data.LOAD_DATES.items():
                    shop_data.write_feeds(warehouse.folder, wave, customers)
                    live.clear()
                    seconds, result = bench.flow(warehouse, "shop", date, settings=SETTINGS)
                    assert len(result.reports) == 2
                    bench.record(
                        engine=engine,
                        customers=customers,
                        wave=wave,
                        run=seconds,
                        report=final[-1],
                        report_per_cent=100 * final[-1] / seconds,
                        live_view_beside_it=float(sum(live)),
                    )
