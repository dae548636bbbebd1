"""The user's own SQL before and after a wave."""

from typing import Literal

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.state import Run


def run_hooks(run: Run, moment: Literal["before_sql", "after_sql"]) -> None:
    """Run the SQL that the settings name for this moment, each text in one transaction."""
    for number, hook in enumerate(getattr(run.settings, moment), 1):
        try:
            database = run.connections.database(hook.connection or run.models[0].settings.target)
            with database.session() as session, session.transaction():
                session.execute_script(run.variables.expand_code(hook.sql))
        except VaultflowError as failure:
            problem = f"{moment} number {number} failed: {failure.problem}"
            raise VaultflowError(problem, failure.remedy or "Correct it in the settings.") from None
