"""A kind of table in one module, and the command with it: `python toy_kind.py ARGUMENTS`."""

import sys
from typing import ClassVar

from vaultflow.cli.main import run
from vaultflow.core.compile.kinds import COMPILERS
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.model.base import error
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault import tables
from vaultflow.core.sql.pipeline import Change
from vaultflow.core.sql.tables import declared_column
from vaultflow.core.sql.trees import col, eq, not_exists, select, sub, table


class Glossary(tables.VaultTable):
    """Each value that a field has ever had, once."""

    kind: ClassVar[str] = "glossary"

    feed: str
    field: str

    @property
    def feed_names(self):
        return (self.feed,)


class GlossaryCompiler(VaultCompiler[Glossary]):
    def own_fields(self, feed):
        return [self.table.field]

    def check_structure(self):
        if self.table.field == "secret":
            yield error(self.table.at, f"{self.table} would list secrets", "Name another field.")

    def layout(self):
        term = declared_column("term", DataType(kind=Kind.STRING, length=20))
        columns = [self.fed(term, self.own_fields)]
        return self.laid_out(self.table.table_name, columns, ["term"], "nk")

    def pipeline(self):
        (rows,) = self.feed_rows()
        term = self.target["term"]
        given = select({term.name: rows.value(self.table.field, term.type)}, rows.source)
        value = col(term.name, "g")
        is_new = not_exists(table(self.target.relation, "t"), eq(col(term.name, "t"), value))
        new = select({term.name: value}, sub(given, "g"), where=is_new, distinct=True)
        return self.finish("glossary", [Change(self.target, "add", new, title="Add the new terms")])


# YAML finds a layer's kinds in this module, where a real one would be written.
tables.Glossary = Glossary
COMPILERS[Glossary] = GlossaryCompiler

if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
