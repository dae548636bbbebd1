"""Dimensions of type 1, type 2 or both, and their aliases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile.audits import Audit, layout_audits, repeated_keys, stored_column
from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.dimension.layout import dimension_layout
from vaultflow.core.compile.dimensional.dimension.members import AT, LATEST, NUMBER, Members
from vaultflow.core.compile.dimensional.dimension.surrogates import Surrogates
from vaultflow.core.compile.dimensional.dimension.versions import MemberVersions
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    any_differs,
    has_value,
    unknown_key,
)
from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.compile.own_tables import NULL_KEY, Rejects, keep_rejects
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    DimensionAlias,
    DimensionAttribute,
    Policy,
    same_name,
)
from vaultflow.core.model.types import BOOLEAN, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import (
    EXPECTED,
    FEED,
    ROWS,
    TARGET,
    Change,
    Guard,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import ChangeKey, Layout, Table
from vaultflow.core.sql.trees import Expr, all_of, col, cols, select, table

_RAW = "_vf_raw"
_RESERVED = "key of the unknown row"


class DimensionCompiler(DimensionalCompiler[Dimension]):
    keeps_rejects = True
    wording = DimensionalCompiler.wording._replace(
        repeated="members are repeated",
        repeated_remedy="A lookup finds several rows. Delete all but one of each.",
    )

    @cached_property
    def own(self) -> ResolvedDimension:
        return ResolvedDimension(self.table, self.model)

    def check_structure(self) -> Iterator[Finding]:
        yield from _check_dimension(self.table)
        yield from _check_scd(self.table)

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        keys = self.table.natural_keys
        real = has_value((stored[key].name for key in keys), "t")
        yield from layout_audits(self.context, layout, stored, self.wording, real)
        if self.table.is_versioned:
            flag = stored[self.model.settings.current_column]
            value = stored_column(stored, flag.name)
            yield Audit(
                "members have several rows flagged current",
                "Hop leaves the flag set on closed versions. The next load clears it.",
                repeated_keys(
                    stored, keys, convert(self.dialect, value, flag.type, BOOLEAN, flag.name)
                ),
            )

    def layout(self) -> Layout:
        return dimension_layout(self.star, self.own)

    # The source's columns

    def _is_clock(self, field: str) -> bool:
        """A generator's `@now` differs on every run, and must not count as a change."""
        fields = self.table.source.fields if isinstance(self.table.source, Calendar) else ()
        return any(same_name(own.name, field) and own.is_now for own in fields)

    def _is_load_date(self, attribute: DimensionAttribute) -> bool:
        return same_name(attribute.name, self.model.settings.load_date_column)

    @cached_property
    def attributes(self) -> list[DimensionAttribute]:
        listed = self.table.attributes
        return [a for a in listed if not self._is_load_date(a) and not self._is_clock(a.source)]

    @cached_property
    def _load_date_name(self) -> str:
        listed = (a.source for a in self.table.attributes if self._is_load_date(a))
        return next(listed, self.model.settings.load_date_column)

    @cached_property
    def load_date_field(self) -> str | None:
        field = self._load_date_name
        return field if self.source.has(field) and not self._is_clock(field) else None

    @property
    def effective_field(self) -> str | None:
        return self.table.effective_field if self.table.is_versioned else None

    def is_undated(self) -> bool:
        if isinstance(self.table.source, Calendar):
            return False
        return not (self.members.is_timed if self.table.is_versioned else self.load_date_field)

    def change_key(self) -> ChangeKey:
        return ChangeKey(self.table.natural_keys)

    def stamp_column(self) -> str:
        return self.model.settings.load_date_column

    def copied_fields(self) -> Mapping[str, str]:
        surrogate = {self.own.key: self.own.key_field} if self.own.key_field else {}
        keys = {key: key for key in self.table.natural_keys}
        return surrogate | keys | {a.name: a.source for a in self.attributes}

    def needed_fields(self) -> Iterable[str]:
        dated = filter(None, [self.effective_field])
        return [*self.copied_fields().values(), *dated, *self.ordering_fields()]

    def optional_fields(self) -> Iterable[str]:
        yield self._load_date_name
        for key in self.table.outriggers:
            yield key.column
            yield from self.model.dimension(key.dimension, self.table).dimension.natural_keys

    @cached_property
    def outriggers(self) -> dict[str, KeyValue]:
        """Those that the source can fill."""
        found = {}
        for number, key in enumerate(self.table.outriggers):
            pointer = self.star.outrigger(self.table, key)
            looks_itself_up = (
                pointer.way == "lookup" and pointer.parent.dimension.name == self.table.name
            )
            if looks_itself_up or not all(map(self.source.has, pointer.fields)):
                continue
            found[key.column] = KeyValue(self, pointer, f"d{number}", _RAW, self.effective_field)
        return found

    def real_rows(self) -> Expr | None:
        return has_value(self.target[key].name for key in self.table.natural_keys)

    def check_source(self) -> Iterator[Finding]:
        own = self.table
        if field := self.effective_field or self.load_date_field:
            yield from self.check_type(field, TIMESTAMP, "the time of a change")
        elif not own.is_versioned and not isinstance(own.source, Calendar):
            problem = f"the source of {own} has no {self._load_date_name}"
            yield warning(own.at, problem, "New and changed rows get the time of the load.")
        for key in own.outriggers:
            if key.column in self.outriggers:
                yield from self.outriggers[key.column].check()
            else:
                problem = f"outrigger '{key.column}' of {own} is never filled"
                remedy = f"Return it from the source, or the natural key of '{key.dimension}'."
                yield warning(own.at, problem, remedy)

    # The load

    @cached_property
    def surrogates(self) -> Surrogates:
        return Surrogates(self.own, self.target, self.dialect)

    @cached_property
    def members(self) -> Members:
        own, target = self.table, self.target
        compared = {target[a.name].name: a.policy for a in self.attributes}
        follows = Policy.VERSION if own.history == "type2" else Policy.OVERWRITE
        compared |= {target[name].name: follows for name in self.outriggers}
        return Members(
            context=self.context,
            settings=self.model.settings,
            dimension=own,
            target=target,
            keys=tuple(target[key] for key in own.natural_keys),
            compared=compared,
            copied_key=target[self.own.key].name if self.own.key_field else None,
            usable=self._usable,
            effective_field=self.effective_field,
            load_date_field=self.load_date_field,
            ties=self.ties,
            advice=self._ordering_advice,
        )

    @property
    def _ordering_advice(self) -> str:
        if self.effective_field:
            return f"Return one row per member and {self.effective_field}"
        if self.table.is_versioned:
            return (
                "Name the column that dates the rows as its effective_field (in Hop, "
                "effectiveDateSourceField)"
            )
        return f"Return the column that dates the rows as {self._load_date_name}"

    @cached_property
    def _has_key(self) -> Expr:
        return has_value((self.target[key].name for key in self.table.natural_keys), "s")

    @property
    def _usable(self) -> Expr:
        if not self.own.key_field:
            return self._has_key
        return all_of(self._has_key, sql.not_(self.surrogates.is_unknown("s")))

    def _keep_rejects(self) -> list[Step]:
        members, source = self.members, table(SOURCE, "s")
        content, nameless = (
            members.content("s"),
            all_of(*map(sql.is_null, members.key_columns("s"))),
        )
        rejects = [Rejects(NULL_KEY, select(content, source, where=nameless))]
        if self.own.key_field:  # A source that reads a whole hub has its unknown record.
            reserved = all_of(self._has_key, self.surrogates.is_unknown("s"))
            rejects.append(Rejects(_RESERVED, select(content, source, where=reserved), EXPECTED))
        rejects += members.duplicates.rejects()
        return keep_rejects(self.context, self.table, rejects, members.content_columns)

    def _stamps(self, load_date: sql.Operand = None) -> dict[str, sql.Operand]:
        clocks = [a.name for a in self.table.attributes if self._is_clock(a.source)]
        stamps: dict[str, sql.Operand] = {
            self.target[n].name: self.context.load_date for n in clocks
        }
        return stamps | self.stamps(self.target, load_date)

    def delta_rules(self) -> Sequence[DeltaRule]:
        """An outrigger's key may change under a member that has not."""
        if self.outriggers or self.table.strategy.watermark:
            return ()
        members, value = self.members, self.source.value
        key = tuple((value(column.name, column.type), column.type) for column in members.keys)
        faults = [all_of(*(sql.is_null(part) for part, _ in key))]
        if field := self.own.key_field:
            key_type = self.surrogates.key.type
            faults.append(sql.same(value(field, key_type), unknown_key(self.dialect, key_type)))
        rule = DeltaRule(
            feed=self.feed.name,
            fields=tuple(self.used_fields),
            key=key,
            allows_several=bool(self.effective_field),
            may_reject=sql.any_of(*faults),
            foresees_rejects=not members.is_timed,
        )
        return [rule]

    def pipeline(self) -> Pipeline:
        members, surrogates = self.members, self.surrogates
        steps = [*map(self._numbering, self._read()), *self._refuse_bad_dates()]
        unknown_row = self.stamps(self.target)
        if self.table.is_versioned:
            versions = self._versions()
            if members.has_versions and not self.context.reads_deltas:
                steps += versions.repairs()
            steps += [*surrogates.before(members), *members.steps()]
            steps += [*self._refuse_future_versions(), *versions.steps()]
            unknown_row = versions.first_version() | unknown_row
        else:
            steps += [*surrogates.before(members), *self._overwrite()]
        steps += surrogates.after(members, unknown_row)
        steps += [*self._keep_rejects(), *members.reject_late_rows()]
        return self.assemble("dm-dim", steps, tallies=members.tallies())

    def _read(self) -> list[Step]:
        target, dated = self.target, self.effective_field or self.load_date_field
        values: dict[str, sql.Operand] = {
            target[name].name: self.source.value(field, target[name].type)
            for name, field in self.copied_fields().items()
        }
        values |= {key.column.name: key.value() for key in self.outriggers.values()}
        if dated:
            values[AT] = self.source.value(dated, TIMESTAMP)
        values |= self.ties.columns()
        joins = [found for key in self.outriggers.values() for found in key.joins()]
        if not joins:
            return self.read_source(values)
        rows = select(values, table(_RAW, FEED), *joins)
        return [*self.read_source(name=_RAW), Prepare(SOURCE, rows, title="Look up the outriggers")]

    def _numbering(self, step: Step) -> Step:
        if self.members.is_numbered and isinstance(step, Prepare) and step.name == SOURCE:
            return replace(step, query=self.members.numbered(step.query))
        return step

    def _refuse_bad_dates(self) -> Iterator[Step]:
        members, source, at = self.members, table(SOURCE, "s"), col(AT, "s")
        if field := self.effective_field:
            unplaced = sql.any_of(sql.is_null(at), sql.op(at, ">=", self.model.settings.open_end))
            yield Guard(
                select(members.content("s"), source, where=all_of(members.usable, unplaced)),
                f"rows have a {field} that is NULL, or not before the open end",
                "Give each row the time from which it holds.",
                title=f"Refuse rows without a {field}",
            )
        if field := self.effective_field or self.load_date_field:
            shown = members.content("s") | {field: at}
            yield self.refuse_future(shown, source, field, members.usable)

    def _refuse_future_versions(self) -> Iterator[Step]:
        """Every change to such a member would count as late."""
        if self.members.may_be_late:
            start = self.target[self.model.settings.from_column].name
            shown = cols([*self.members.key_names, start])
            yield Guard(
                select(shown, table(LATEST), where=sql.op(col(start), ">", self.latest)),
                "members change whose stored version starts in the future",
                f"Correct its {start}, and the end of the version before it. {self.ahead_remedy}",
                title="Refuse to change a version that starts in the future",
            )

    def _versions(self) -> MemberVersions:
        target = self.target
        return MemberVersions(
            self.members,
            previous={
                target[a.name].name: target[a.previous_column].name
                for a in self.attributes
                if a.previous_column
            },
            generated_key=self.surrogates.generated,
            stamps=self._stamps(),
            starts_open=self.table.history == "hybrid",
        )

    def _overwrite(self) -> Iterator[Step]:
        members, target, is_new = self.members, self.target, None
        follows_date = self.load_date_field and not self.table.skip_unchanged
        stamps = self._stamps(col(AT, "w") if self.load_date_field else None)
        row: dict[str, sql.Operand] = {**cols(members.carried, "w"), **stamps}
        load_date = target[self.model.settings.load_date_column].name
        same_date = sql.same(col(AT, "s"), col(load_date, "t"))
        yield from members.steps(same_date if follows_date else None)
        if not target.is_empty:
            compared = [*members.compared, load_date] if follows_date else members.compared
            match = all_of(members.same_member(ROWS, TARGET), any_differs(compared, ROWS, TARGET))
            rows, columns = select(row, members.winners()), (*members.compared, *stamps)
            title = "Overwrite the changed members"
            yield Change(target, "update", rows, match, columns, title=title)
            is_new = sql.not_exists(table(target.relation, "t"), members.same_member("w", "t"))
        keyed = row | self.surrogates.next(sql.row_number(order=members.key_order("w")))
        new, when = select(keyed, members.winners(), where=is_new), members.unless_all_lone
        yield Change(target, "add", new, title="Insert the new members", when=when)
        if when := members.when_all_lone:
            rows = select(row | self.surrogates.next(col(NUMBER, "w")), members.numbered_rows())
            title = "Insert the rows as they are numbered, since each is a member"
            yield Change(target, "add", rows, title=title, when=when)


def _check_dimension(table: Dimension) -> Iterator[Finding]:
    if not table.natural_keys:
        yield error(table.at, f"{table} has no natural key", "Add the fields that name a member.")
    columns = [*table.natural_keys, *(a.name for a in table.attributes)]
    columns += filter(None, (a.previous_column for a in table.attributes))
    yield from check_columns(table, [*columns, *(key.column for key in table.outriggers)])
    if table.is_versioned and table.keyed_by == "none":
        problem = f"{table} keeps versions but has no surrogate key, so no fact can point to one"
        yield warning(table.at, problem, "Give it a generated surrogate (AUTO_INCREMENT).")
    if table.history == "type2" and table.strategy.kind == "incremental":
        problem = f"{table} loads incrementally, so a change that its SQL leaves out is never seen"
        yield warning(table.at, problem, "Make sure that every change moves the baseline column.")


def _check_scd(table: Dimension) -> Iterator[Finding]:
    """The attributes' policies decide what a change does, so `scd` must not promise otherwise."""
    versioned = [own.name for own in table.attributes if own.policy is Policy.VERSION]
    if table.scd == "type1" and versioned:
        problem = f"{table} is type1, and its attribute '{versioned[0]}' has the policy version"
        remedy = f"To keep history, remove `scd`. Otherwise write `{versioned[0]}: overwrite`."
        yield error(table.at, problem, remedy)
    if table.scd == "type2" and table.attributes and not (versioned or table.outriggers):
        listed = ", ".join(f"{own.name}: version" for own in table.attributes)
        yield error(
            table.at,
            f"{table} is type2, but no attribute has the policy version, so it keeps no history",
            f"To keep none, remove `scd`. Otherwise write:\n    attributes: {{{listed}}}",
        )


class AliasCompiler(TableCompiler[DimensionalModel, DimensionAlias]):
    def check_model(self) -> Iterator[Finding]:
        model, alias = self.model, self.table
        owner = model.dimension(alias.name, alias).model
        if owner.settings.target != model.settings.target:
            yield warning(
                alias.at,
                f"{alias} is on connection '{owner.settings.target}', and this model is on "
                f"'{model.settings.target}'",
                "A lookup works only if both reach one database.",
            )
