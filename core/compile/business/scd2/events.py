"""One input of an SCD2 table as events: a row for each grain and time, with the input's fields."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.business.base import InputRows, Need, working_name, working_type
from vaultflow.core.compile.business.key_ranges import KeyFilter
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import AT, DRIVE, KEY
from vaultflow.core.model.business.timeline import MappedField, Timeline, TimelineInput
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage

# With KEY, any DRIVE, and AT, an event's columns. OPENS is 1 if it may start a version.
OPENS, SOURCE, SEED = "_vf_opens", "_vf_source", "_vf_is_seed"
IDENTITY = ("_vf_raw_key", "_vf_preferred_key", "_vf_rule_version")
# What a ranked input has for a field.
NOTHING, HELD, CLEARED = 0, 1, 2

_LOADED, _OF_MASTER, _OPERATION = "_vf_load_date", "_vf_of_master", "_vf_operation"
# The time of the row next to it.
_BESIDE = "_vf_neighbour_at"
_ABSENT = ("", "0", "0.0", "N", "NO", "F", "FALSE")

_Values = dict[str, tuple[Expr, SqlType]]


def value_name(field: MappedField) -> str:
    return working_name(field.number, field.mapping.field)


def state_name(field: MappedField) -> str:
    return f"_vf_state_{field.number + 1}"


def grain_names(timeline: Timeline) -> list[str]:
    return [KEY, DRIVE] if timeline.driving_key else [KEY]


def has_own_sources(timeline: Timeline) -> bool:
    """Whether record sources are those of the rows, and not the inputs' indicators."""
    inputs = timeline.inputs
    return len(inputs) == 1 and not timeline.table.ranked and bool(inputs[0].record_source)


def input_need(timeline: Timeline, position: int) -> Need:
    input_, driving = timeline.inputs[position], timeline.driving_key
    mappings = [field.mapping for field in timeline.fields if field.position == position]
    names = [input_.hash_key, input_.timestamp, input_.load_date, driving.name if driving else None]
    names += [mapping.field for mapping in mappings]
    names += [input_.options.operation_field, *(mapping.present_flag for mapping in mappings)]
    # A table that vaultflow does not load may lack the column.
    if has_own_sources(timeline) and not (input_.owner and not input_.owner.owns(input_.table)):
        names.append(input_.record_source)
    return Need(input_.table, input_.owner, tuple({n.lower(): n for n in names if n}.values()))


@dataclass(frozen=True)
class Events:
    timeline: Timeline
    position: int
    rows: InputRows
    key_type: SqlType
    identity_map: InputRows | None

    @property
    def dialect(self) -> Dialect:
        return self.rows.dialect

    @property
    def input_(self) -> TimelineInput:
        return self.timeline.inputs[self.position]

    @cached_property
    def fields(self) -> list[MappedField]:
        return [field for field in self.timeline.fields if field.position == self.position]

    @property
    def scratch(self) -> str:
        """The name under which `query` is read."""
        return f"_vf_events_{self.position + 1}"

    @cached_property
    def columns_read(self) -> tuple[str, ...]:
        return input_need(self.timeline, self.position).columns

    @property
    def source_column(self) -> str | None:
        name = self.input_.record_source if has_own_sources(self.timeline) else None
        return name if name and self.rows.table.find(name) else None

    @property
    def raw_key(self) -> Expr:
        return self.rows.value(self.input_.hash_key, self.key_type, "i")

    @property
    def _time(self) -> Expr:
        return self.rows.value(self.input_.timestamp, TIMESTAMP, "i")

    def query(self, keys: KeyFilter | None) -> Query:
        """Of the rows of one grain and time, the last by `_recency`, and then by its values."""
        timeline, recency, content = self.timeline, self._recency(), self._content()
        values = recency | self._identity() | content | self._source()
        grain = [col(name) for name in grain_names(timeline)]
        kept = cols([*grain_names(timeline), AT, *(n for n in values if n not in recency)])
        read = stage("input_rows", self._read(values, keys, refuse_nulls=True), "e")

        def exactly(values: _Values) -> list[Expr]:
            return [self.dialect.exact(col(name), typed[1]) for name, typed in values.items()]

        def opens(order: list[Expr]) -> Expr:
            own = (col(value_name(field)) for field in self.fields)
            changed = (sql.differs(v, sql.over(sql.fn("LAG", v), grain, order)) for v in own)
            return sql.case((sql.any_of(*changed), 1), otherwise=0)

        if timeline.table.conflicts == "fail" and not (recency or timeline.table.ranked):
            # Rows of one time agree, or else a guard fails the load. So one short sort will do.
            order = [col(AT), *map(sql.desc, exactly(self._source()))]
            marks = {OPENS: opens(order), _BESIDE: sql.over(sql.fn("LAG", col(AT)), grain, order)}
            compared = stage("compared", sql.extended(read, "e", marks), "e")
            return select(kept | cols([OPENS]), compared, where=sql.differs(col(_BESIDE), col(AT)))
        order = [col(AT), *(sql.asc(value, nulls_first=True) for value in exactly(values))]
        following = {_BESIDE: sql.over(sql.fn("LEAD", col(AT)), grain, order)}
        ordered = stage("in_order", sql.extended(read, "e", following), "e")
        last_of_its_time = sql.differs(col(_BESIDE), col(AT))
        if timeline.table.ranked:
            return self._held(select(kept, ordered, where=last_of_its_time), grain)
        return select(kept | {OPENS: opens([col(AT)])}, ordered, where=last_of_its_time)

    def repeated_keys(self, keys: KeyFilter | None) -> Query:
        """The KEY of rows that nothing puts in order. Few columns make it cheap."""
        return self.dialect.repeated(self._read(self._recency(), keys))

    def conflicting_rows(self, keys: KeyFilter) -> Query:
        """The rows that differ from another of their key and time, while none is newer."""
        recency, content = self._recency(), self._content()
        ranked = conflicts.ranked(
            stage("input_rows", self._read(recency | self._identity() | content, keys), "e"),
            "e",
            key=[col(name) for name in (*grain_names(self.timeline), AT)],
            recency=[col(name) for name in recency],
            values=[self.dialect.exact(col(name), typed[1]) for name, typed in content.items()],
            where=sql.not_null(col(AT)),  # `query` refuses the others, for a better reason.
        )
        shown = {self.input_.hash_key: col(IDENTITY[0] if self.identity_map else KEY)}
        if driving := self.timeline.driving_key:
            shown[driving.name] = col(DRIVE)
        shown[self.input_.timestamp] = col(AT)
        shown |= {field.mapping.field: col(value_name(field)) for field in self.fields}
        return select(shown, stage("compared", ranked, "e"), where=conflicts.is_tied())

    def unmapped_rows(self) -> Query:
        """The rows that the identity map has no durable key for."""
        values = cols((self.rows.table[name].name for name in self.columns_read), "i")
        where = all_of(self.in_calendar(self._time), self._unmapped())
        return select(values, self.rows.source("i"), *self._lookup(), where=where)

    def _read(self, values: _Values, keys: KeyFilter | None, refuse_nulls: bool = False) -> Query:
        key, time, conditions = self.raw_key, self._time, [self.in_calendar(self._time)]
        if self.identity_map:
            key = sql.coalesce(self.identity_map.value("hk_durable", self.key_type, "m"), key)
            if self.timeline.unmapped != "self":
                conditions.append(sql.not_(self._unmapped()))
        if keys:
            conditions.append(keys(key))
        if refuse_nulls:
            key, time = self.required_key(key), self._required_time()
        columns = {KEY: self.dialect.exact(key, self.key_type)}
        if driving := self.timeline.driving_key:
            wanted = working_type(self.dialect, driving.type)
            columns[DRIVE] = self.rows.value(driving.name, wanted, "i")
        columns |= {AT: time} | {name: value for name, (value, _) in values.items()}
        return select(columns, self.rows.source("i"), *self._lookup(), where=all_of(*conditions))

    def required_key(self, key: Expr) -> Expr:
        time = self.dialect.cast(self._time, TEXT)
        return self._required(key, self.key_type, "a NULL hash key at the time", time)

    def _required_time(self) -> Expr:
        fault = f"a NULL in its timestamp '{self.input_.timestamp}' for the key"
        key = plain_text(self.dialect, self.raw_key, self.key_type)
        return self._required(self._time, TIMESTAMP, fault, key)

    def _required(self, value: Expr, sql_type: SqlType, fault: str, shown: Expr) -> Expr:
        """The value, or the end of the statement if it is NULL."""
        problem, remedy = f"{self.input_.table} has {fault} ", "\nCorrect the row, or leave it out."
        message = sql.concat(problem, sql.coalesce(shown, "NULL"), remedy)
        return sql.case((sql.is_null(value), self.dialect.fail(message, sql_type)), otherwise=value)

    def _recency(self) -> _Values:
        """Of the rows of one key and time, the last loaded wins, and then the master key's."""
        values: _Values = {}
        if self.input_.load_date.lower() != self.input_.timestamp.lower():
            values[_LOADED] = self.rows.value(self.input_.load_date, TIMESTAMP, "i"), TIMESTAMP
        if mapped := self.identity_map:
            of_master = eq(mapped.value("hk_master", self.key_type, "m"), self.raw_key)
            values[_OF_MASTER] = sql.case((of_master, 1), otherwise=0), BIGINT
        return values

    def _identity(self) -> _Values:
        if not (mapped := self.identity_map):
            return {}
        return {
            IDENTITY[0]: (self.raw_key, self.key_type),
            IDENTITY[1]: (mapped.value("preferred_bk", TEXT, "m"), TEXT),
            IDENTITY[2]: (mapped.value("rule_version", BIGINT, "m"), BIGINT),
        }

    def _source(self) -> _Values:
        name = self.source_column
        return {SOURCE: (self.rows.value(name, TEXT, "i"), TEXT)} if name else {}

    def _content(self) -> _Values:
        """What a row says: its fields, and with ranks, its operation and each field's state."""
        timeline, options, operation = self.timeline, self.input_.options, self._operation()
        may_delete = options.operation_field or options.operation == "delete"
        values: _Values = {}
        types = {
            field.number: target.type for target in timeline.targets for field in target.fields
        }
        for field in self.fields:
            wanted = working_type(self.dialect, types[field.number])
            value = self.rows.value(field.mapping.field, wanted, "i")
            # The code itself stays, so that a version can tell a deletion from empty fields.
            is_code = field.mapping.field.lower() == (options.operation_field or "").lower()
            if may_delete and not is_code and not timeline.table.ranked:
                value = sql.case((sql.op(operation, "<>", "delete"), value))
            values[value_name(field)] = value, wanted
        if not timeline.table.ranked:
            return values
        values[_OPERATION] = operation, TEXT
        for field in self.fields:
            flag, value = field.mapping.present_flag, values[value_name(field)][0]
            states: list[tuple[Expr, int | None]] = [(eq(operation, "delete"), NOTHING)]
            if flag:
                is_absent = sql.is_in(self._word(flag), _ABSENT)
                states += [(is_absent, None), (sql.is_null(value), CLEARED)]
            values[state_name(field)] = sql.case(*states, otherwise=HELD), BIGINT
        return values

    def _operation(self) -> Expr:
        """A row without a code has its input's operation. An unknown code ends the statement."""
        options, codes = self.input_.options, self.timeline.operation_codes
        usual = self.dialect.constant(options.operation, TEXT)
        if not options.operation_field:
            return usual
        word = self._word(options.operation_field)
        meanings = (
            (sql.is_in(word, [code for code in codes if codes[code] == meaning]), meaning)
            for meaning in sorted(set(codes.values()))
        )
        message = sql.concat(
            f"{self.input_.table} has the unknown operation '",
            word,
            f"' in '{options.operation_field}'\nSay whether it is an upsert or a delete, "
            f"in vaultflow.yaml:\n    tables: {{{self.timeline.table.name}: {{operation_codes: {{'",
            word,
            "': upsert}}}",
        )
        return sql.case(
            *meanings, (eq(word, ""), usual), otherwise=self.dialect.fail(message, TEXT)
        )

    def _word(self, column: str) -> Expr:
        trimmed = sql.fn("TRIM", self.rows.value(column, TEXT, "i"))
        return sql.coalesce(self.dialect.upper(trimmed), "")

    def _held(self, events: Query, grain: list[Expr]) -> Query:
        """What the input holds after each event. A row that does not deliver a field keeps it.

        at  value  state  run      at  value  state
        1   Rome   HELD   1    ->  1   Rome   HELD
        2   NULL   NULL   1        2   Rome   HELD
        """
        kept = cols([*grain_names(self.timeline), AT, *self._identity()])
        runs: dict[str, Expr] = {}
        for field in self.fields:
            names = value_name(field), state_name(field)
            kept |= cols(names)
            if field.mapping.present_flag:
                run = f"{names[1]}_run"
                runs[run] = sql.over(sql.fn("COUNT", col(names[1])), grain, [col(AT)], running=True)
                within = [*grain, col(run)]
                kept |= {
                    n: sql.over(sql.fn("FIRST_VALUE", col(n)), within, [col(AT)]) for n in names
                }
        kept |= {SEED: eq(col(_OPERATION), "seed"), OPENS: sql.lit(1)}
        source = stage("last_of_each_time", events, "e")
        if runs:
            source = stage("delivery_runs", sql.extended(source, "e", runs), "e")
        return select(kept, source)

    def in_calendar(self, time: Expr) -> Expr | None:
        """A row without a time passes, so that it fails the build."""
        if (windows := self.timeline.windows(self.input_)) is None:
            return None
        within = (
            all_of(sql.op(time, ">=", w.start), sql.op(time, "<", w.end) if w.end else None)
            for w in windows
        )
        return sql.any_of(sql.is_null(time), *within)

    def _lookup(self) -> list[sql.Join]:
        if not (mapped := self.identity_map):
            return []
        start, end = (mapped.value(name, TIMESTAMP, "m") for name in ("valid_from", "valid_to"))
        return [
            sql.join(
                mapped.source("m"),
                eq(mapped.value("hk_raw", self.key_type, "m"), self.raw_key),
                sql.any_of(sql.is_null(start), sql.op(start, "<=", self._time)),
                sql.any_of(sql.is_null(end), sql.op(self._time, "<", end)),
                side="LEFT",
            )
        ]

    def _unmapped(self) -> Expr:
        assert self.identity_map is not None
        return all_of(
            sql.is_null(self.identity_map.typed("hk_raw", "m")[0]), sql.not_null(self._time)
        )
