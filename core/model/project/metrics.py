"""Where a run's metrics go."""

from vaultflow.core.model.base import Value


class MetricsProfile(Value):
    """With no `connection`, the OPS tables are on the first model's target."""

    enabled: bool = True
    folder: str | None = None
    connection: str | None = None
    schema_name: str | None = None
    creates_tables: bool = True
    writes_rows: bool = True
