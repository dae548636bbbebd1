"""The updates of one model file, which differ only in the layer that they accept."""

from datetime import datetime

from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.results import RunResult
from vaultflow.flows.parameters import request_from
from vaultflow.flows.path import ProjectFlow, loading_flow, run_update


def _model_flow(layer: Layer, name: str) -> ProjectFlow[..., RunResult]:
    def update(
        model: str,
        project: str = ".",
        variables: dict[str, str] | None = None,
        environments: list[str] | None = None,
        load_date: datetime | None = None,
        selected_table_names: list[str] | None = None,
        do_not_update_target_database: bool = False,
        settings: str | Settings | None = None,
        allow_deletes: bool = False,
        reread: bool = False,
        read_from: str | int | None = None,
        read_to: str | int | None = None,
    ) -> RunResult:
        """Check one {layer} model, update its structure, and load its tables.

        Args:
            model: The {suffix} file, relative to the project.
        """
        request = request_from(
            model=model,
            layers=(layer,),
            project=project,
            variables=variables,
            environments=environments,
            load_date=load_date,
            selected_table_names=selected_table_names,
            do_not_update_target_database=do_not_update_target_database,
            allow_deletes=allow_deletes,
            reread=reread,
            read_from=read_from,
            read_to=read_to,
        )
        return run_update(request, settings)

    # Prefect finds a deployment's flow again by these.
    update.__name__ = update.__qualname__ = name
    update.__doc__ = (update.__doc__ or "").format(
        layer=layer.label, suffix=" or ".join(layer.suffixes)
    )
    return loading_flow(update)


data_vault_update = _model_flow(Layer.DATA_VAULT, "data_vault_update")
business_vault_update = _model_flow(Layer.BUSINESS_VAULT, "business_vault_update")
dimensional_update = _model_flow(Layer.DIMENSIONAL, "dimensional_update")
MODEL_FLOWS = {
    Layer.DATA_VAULT: data_vault_update,
    Layer.BUSINESS_VAULT: business_vault_update,
    Layer.DIMENSIONAL: dimensional_update,
}
