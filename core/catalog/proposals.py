"""Judging each difference between a feed and its source: take it, leave it, or refuse it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from vaultflow.core.actions.results import brief
from vaultflow.core.catalog.amendments import Amendment
from vaultflow.core.catalog.discovery import Discovery, NoLayout
from vaultflow.core.catalog.field_uses import FieldUses
from vaultflow.core.catalog.shapes import UNLIMITED, Difference, Shape, is_same_kind
from vaultflow.core.catalog.subjects import Subject
from vaultflow.core.compile.vault.definitions import key_spelling
from vaultflow.core.feeds.cell_files import CellReader
from vaultflow.core.feeds.kinds import reader_of_kind
from vaultflow.core.model.base import Value
from vaultflow.core.model.feeds import Feed, Field, ParentKey, Source
from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.sources import CsvSource, ExcelSource, FileSource, JsonLinesSource
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.sql.names import Names
from vaultflow.core.sql.plain_names import plain
from vaultflow.core.sql.tables import Keys

Decision = Literal["accepted", "left", "refused"]
_Verdict = tuple[Decision, str]


class FeedChange(Value):
    # As the schema gate calls it.
    kind: str
    # Its name in the source, or that of a foreign key.
    field: str
    change: str
    decision: Decision
    # What follows for the tables, or why it is not accepted.
    meaning: str


class Proposal:
    """Gathers what it accepts in its `amendment`. With `fields` or `keys`, it takes only those."""

    def __init__(
        self, subject: Subject, feed: Feed, actual: Shape, fields: Sequence[str], *, keys: bool
    ) -> None:
        self.amendment = Amendment(feed)
        self._subject, self._feed, self._actual = subject, feed, actual
        self._chosen, self._takes_keys = {name.lower() for name in fields}, keys
        self._uses = FieldUses(subject, feed)
        self._names = Names([*(own.name for own in feed.fields), *self._uses.column_names()])
        self._live = {own.name.strip().lower(): own for own in actual.fields}

    def _names_of(self, found: Difference) -> set[str]:
        """By which a field's change can be chosen."""
        return {name.lower() for name in (found.field, *(own.name for own in self._fields(found)))}

    def judged(self, differences: Sequence[Difference]) -> Iterator[FeedChange]:
        """A new key may hold a new field, and an old key holds a field until it has changed."""
        order = {"FIELD_ADDED": 0, "FIELD_TYPE_CHANGED": 1, "FIELD_REMOVED": 3, "MAPPING_BROKEN": 3}
        for found in sorted(differences, key=lambda found: order.get(found.kind, 2)):
            decision, meaning = self._judge(found)
            yield FeedChange(
                kind=found.kind,
                field=found.field,
                change=found.message,
                decision=decision,
                meaning=meaning,
            )

    def _judge(self, found: Difference) -> _Verdict:
        if not found.is_of_a_field:
            return self._keys(found)
        is_named = bool(self._chosen & self._names_of(found))
        if not is_named and (self._chosen or self._takes_keys):
            return "left", "It was not chosen."
        if not is_named and found.issue_id in self._subject.acknowledged():
            return "left", "It is acknowledged. To take it all the same, name it with --field."
        if _binds_by_position(self._feed.source):
            return "refused", (
                "The fields bind by position, so nothing tells which column has come or gone. "
                "List them by hand, in the file's order."
            )
        if found.kind == "FIELD_ADDED":
            return self._add(found, is_named=is_named)
        if found.kind == "FIELD_TYPE_CHANGED":
            return self._retype(found, is_named=is_named)
        return self._remove(found)

    def _fields(self, found: Difference) -> list[Field]:
        """Two fields may read one column."""
        return [f for f in self._feed.fields if f.column.strip().lower() == found.field.lower()]

    # A new field

    def _add(self, found: Difference, *, is_named: bool) -> _Verdict:
        live, gaining = self._live[found.field.strip().lower()], self._uses.taking_all()
        if gaining and SECRET_NAME.search(plain(live.name)) and not is_named:
            return "left", (
                f"It is named like a secret, and {brief(gaining)} would keep its values for good. "
                "To take it all the same, name it with --field."
            )
        declared = DataType(kind=Kind.STRING) if live.is_read_as_text else live.type
        name = self._names.new(self._wished_name(live.name))
        new = Field(name=name, type=declared, source_name=None if name == live.name else live.name)
        if obstacle := self._obstacle_in_files(new):
            return "refused", obstacle
        self.amendment.added.append(new)
        said = [f"Its field is named {name}."] if new.source_name else []
        if gaining:
            said.append(
                f"The next load adds the attribute {name} to {brief(gaining)}, with a new version "
                "of each row that has a value."
            )
        else:
            said.append("No table loads it until you list it, as among a satellite's attributes.")
        if self._feed.is_by_file:
            said.append("Files that are loaded already are not read again for it.")
        if gaining and self._feed.timestamp and not self._feed.is_by_file:
            said.append(
                "The feed dates its rows, so that load fails if a row that is loaded already has "
                "a value. Then give the field a satellite of its own."
            )
        if isinstance(self._feed.source, CsvSource | ExcelSource | JsonLinesSource):
            said.append("The files declare no types, so give it any other type before that.")
        if self._some_file_lacks(new):
            self.amendment.optional.append(live.name)
            said.append("Some files lack it, so it is optional.")
        return "accepted", " ".join(said)

    def _wished_name(self, column: str) -> str:
        """Like the feed's other fields, which have either their columns' names or plain ones."""
        are_plain = all(own.name == plain(own.name) for own in self._feed.fields)
        if is_yaml(self._subject.file) and (are_plain or not column.isidentifier()):
            return plain(column)
        return column.strip()

    def _obstacle_in_files(self, new: Field) -> str | None:
        """One file makes a column new, but a load needs it in all that it reads."""
        if not isinstance(self._feed.source, FileSource):
            return None
        subject = replace(self._subject, feed=self._feed.but(fields=(*self._feed.fields, new)))
        shape = Discovery(subject.scope.run.connections).shape(subject)
        if isinstance(shape, NoLayout):
            return f"The files could not be read with it: {shape.message}."
        if any(own.name == new.column for own in shape.fields):
            return None
        if self._feed.is_by_file:
            return "A file that has yet to load lacks it, and would fail. Load that file first."
        return (
            "Not all of the feed's files have it, and a load would fail on the others. Add the "
            "column to them, or move them away."
        )

    def _some_file_lacks(self, new: Field) -> bool:
        if not isinstance(self._feed.source, JsonLinesSource):
            return False
        reader = reader_of_kind(self._feed, self._subject.scope.run.connections)
        assert isinstance(reader, CellReader)
        keys = ([name.lower() for name in reader.column_names(file)] for file in reader.files())
        return any(own and new.column.lower() not in own for own in keys)

    # Another type

    def _retype(self, found: Difference, *, is_named: bool) -> _Verdict:
        live, fields = self._live[found.field.lower()], self._fields(found)
        new = DataType(kind=Kind.STRING) if live.is_read_as_text else live.type
        if len({own.type for own in fields}) > 1:
            return "refused", "Fields of different types read this column. Change them by hand."
        old = fields[0].type
        same_kind = is_same_kind(old, new)
        keyed = [table for own in fields for table in self._uses.keyed_tables(own)]
        if keyed and not (same_kind and key_spelling(old) == key_spelling(new)):
            return "refused", (
                f"It is a key of {brief(keyed)}, and as another type it may give other hash keys. "
                "Keep the feed's type, and acknowledge the finding or convert the column in a view."
            )
        is_wider = same_kind and _holds(new, old)
        if is_wider:
            effect = "The next load widens {}."
        elif same_kind:
            effect = "The stored {} will keep the old size."
        else:
            effect = "If filled, {} can take the new type only with the setting allow_type_changes."
        stated = dict(pair for own in fields for pair in self._uses.stated_types(own))
        columns = [c for own in fields for c in self._uses.copies(own) if c not in stated]
        # Whatever is made from a column with a type of its own has that type too.
        said = [effect.format(brief(columns))] if columns and not stated else []
        said += [
            f"The model gives {column} the type {own}, so change that too."
            for column, own in stated.items()
            if not (same_kind and _holds(own.completed_by(new), new))
        ]
        meaning = " ".join(said) or "No table changes."
        if not is_wider and not is_named:
            what = "narrower" if same_kind else "of another kind"
            return "left", f"It is {what}, so it is taken only if --field names it. {meaning}"
        self.amendment.retyped |= {own.name: new for own in fields}
        return "accepted", meaning

    # A field that is gone

    def _remove(self, found: Difference) -> _Verdict:
        amendment, feed, fields = self.amendment, self._feed, self._fields(found)
        primary = feed.primary_key if amendment.primary_key is None else amendment.primary_key
        foreign = feed.foreign_keys if amendment.foreign_keys is None else amendment.foreign_keys
        keys = {
            "the feed's primary_key": primary,
            "the feed's foreign_keys": tuple(name for key in foreign for name in key.fields),
        }
        users = []
        for own in fields:
            users += [*self._uses.others(own), *self._uses.columns(own)]
            users += [
                key for key, names in keys.items() if own.name.lower() in map(str.lower, names)
            ]
        if users:
            said = [f"It is used by {brief(dict.fromkeys(users))}. Take it out there first."]
            if taking := self._uses.taking_all():
                said.append(f"For that, list the attributes of {brief(taking)}.")
            key = "source_name" if is_yaml(self._subject.file) else "sourceStreamName"
            said.append(f"If the column was renamed, give the field its new name as {key}.")
            return "refused", " ".join(said)
        amendment.removed.update(own.name for own in fields)
        return "accepted", "Nothing uses it, so it leaves the feed."

    # Keys

    def _keys(self, found: Difference) -> _Verdict:
        meaning = "No link changes."
        if found.kind == "PRIMARY_KEY_CHANGED":
            meaning = (
                "The tables keep their business keys, so check that those still tell the source's "
                "rows apart."
            )
        if not self._takes_keys:
            return "left", f"Keys are taken only with --keys. {meaning}"
        keys = self._actual.keys or Keys()
        names = {own.column.strip().lower(): own.name for own in reversed(self.amendment.fields)}
        columns = keys.primary
        if found.kind != "PRIMARY_KEY_CHANGED":
            columns = tuple(column for key in keys.foreign for column in key.columns)
        if lacking := [column for column in columns if column.lower() not in names]:
            return "refused", f"The feed has no field for {brief(lacking)}. Add it with --field."
        if found.kind == "PRIMARY_KEY_CHANGED":
            self.amendment.primary_key = tuple(names[column.lower()] for column in columns)
            return "accepted", meaning
        table = self._subject.table
        schema = table.schema_name if table else None
        declared = {_identity(key): key for key in self._feed.foreign_keys}
        live = (
            ParentKey(
                fields=tuple(names[column.lower()] for column in key.columns),
                parent=key.parent,
                parent_columns=key.parent_columns,
                parent_schema=None if key.parent_schema == schema else key.parent_schema,
                constraint=key.name,
            )
            for key in keys.foreign
        )
        self.amendment.foreign_keys = tuple(declared.get(_identity(key), key) for key in live)
        return "accepted", meaning


def _binds_by_position(source: Source) -> bool:
    if not isinstance(source, CsvSource | ExcelSource):
        return False
    return source.bind == "position" or not source.header_lines


def _identity(key: ParentKey) -> str:
    """What the schema gate compares of it."""
    return repr((key.constraint or key.parent, key.fields, key.parent, key.parent_columns)).lower()


def _holds(wide: DataType, narrow: DataType) -> bool:
    """By the declared sizes, of which the length counts the digits before the point."""
    is_long = (wide.length or UNLIMITED) >= min(narrow.length or UNLIMITED, UNLIMITED)
    return is_long and (not wide.length or (wide.scale or 0) >= (narrow.scale or 0))
