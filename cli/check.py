"""`vaultflow check`."""

from vaultflow.cli.errors import FAILED
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, requests_for
from vaultflow.core.catalog.steps import check_catalog
from vaultflow.core.model.base import Finding, plural
from vaultflow.core.run import preview


def check(*targets: str, offline: bool = False, options: Options = Options()) -> int:
    """Check models against their feeds and databases. Nothing is written.

    Args:
        targets: Model files and group names. Default: the whole project.
        offline: Open no database and no feed.
    """
    screen, requests = options.screen(), requests_for(options, targets)
    opener = RunOpener(options)
    found: list[Finding] = []
    paths = set()
    for request in requests:
        with (
            screen.working(f"Checking {request.group or request.model}"),
            opener.open(request) as run,
        ):
            found += preview.check(run, live=not offline) + check_catalog(run)
            paths |= {model.path for model in run.models}
    # Errors come last, where they are seen first.
    findings = sorted(dict.fromkeys(found), key=lambda finding: finding.is_error)
    for finding in findings:
        screen.finding(finding)
    errors = sum(finding.is_error for finding in findings)
    tally = f"{plural(errors, 'error')}, {plural(len(findings) - errors, 'warning')}"
    how = " offline" if offline else ""
    screen.say(f"Checked {plural(len(paths), 'model')}{how}: {tally}.")
    screen.json(
        {
            "state": "failed" if errors else "completed",
            "models": sorted(paths),
            "findings": [finding.model_dump(mode="json") for finding in findings],
        }
    )
    return FAILED if errors else 0
