"""What the readers of workbooks and JSON Lines share: files that declare no types of columns."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from vaultflow.core.feeds.cells import CellType
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.model.feeds import Field
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql.tables import Column


class CellReader(FileReader):
    """Its arrays are cells. Declared fields decide their types, whatever a delivery holds.

    A feed without fields has the columns of its files, with the types that all their values have.
    Finding those reads the files once more.
    """

    # Numbers with more decimals are taken for doubles.
    most_decimals: ClassVar[int]

    @abstractmethod
    def column_names(self, file: Path) -> list[str]:
        """Those that the file has. One that a field reads is spelled as the field has it."""

    @abstractmethod
    def require(self, names: Sequence[str]) -> None:
        """Raises if the files lack one of these columns."""

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        if self.feed.fields:
            return self.feed.fields
        names = dict.fromkeys(name for file in self.files() for name in self.column_names(file))
        return tuple(Field(name=name) for name in names)

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        if not self.feed.fields:
            return self.pick(self._found_columns, names)
        columns = self.pick([Column(field.column, TEXT) for field in self.fields], names)
        self.require([column.name for column in columns])
        return columns

    @cached_property
    def _found_columns(self) -> list[Column]:
        if not self.fields:
            raise self.fault("finds no columns in its files", "Deliver them again, with rows.")
        found = {field.name: CellType() for field in self.fields}
        for chunk in self.read(list(found)):
            for cell_type, cells in zip(found.values(), chunk.arrays, strict=True):
                cell_type.see(cells)
        return [Column(name, found[name].result(self.most_decimals)) for name in found]
