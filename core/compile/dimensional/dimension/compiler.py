"""Dimensions of type 1, type 2 or both, and their aliases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile.audits import Audit, layout_audits, repeated_keys, stored_column
from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.confirmations import confirmations_layout
from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.dimensional.base import DimensionalCompiler
from vaultflow.core.compile.dimensional.dimension.checks import check_dimension
from vaultflow.core.compile.dimensional.dimension.late_rows import confirm, reject_late_rows
from vaultflow.core.compile.dimensional.dimension.layout import dimension_layout
from vaultflow.core.compile.dimensional.dimension.members import (
    AT,
    CONFIRMED,
    LATEST,
    NUMBER,
    UNTIL,
    Members,
)
from vaultflow.core.compile.dimensional.dimension.mirror import Mirror
from vaultflow.core.compile.dimensional.dimension.surrogates import Surrogates
from vaultflow.core.compile.dimensional.dimension.versions import MemberVersions
from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.removed_versions import removed_from, removed_layout
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    any_differs,
    has_value,
    unknown_key,
)
from vaultflow.core.compile.own_tables import NULL_KEY, Rejects, keep_rejects
from vaultflow.core.compile.rejected_rows import Rivalry
from vaultflow.core.model.base import Finding, warning
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    DimensionAlias,
    DimensionAttribute,
    Policy,
    same_name,
)
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.hop_hints import for_hop
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.types import BOOLEAN, TIMESTAMP, SqlType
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
from vaultflow.core.sql.tables import ChangeKey, Column, Layout, Table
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
        return check_dimension(self.table)

    def is_real(self, alias: str) -> Expr:
        return has_value((self.target[key].name for key in self.table.natural_keys), alias)

    def key_in(self, feed: Feed) -> Sequence[str]:
        return self.table.natural_keys

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        keys = self.table.natural_keys
        real = has_value((stored[key].name for key in keys), "t")
        yield from layout_audits(self.context, layout, stored, self.wording, real)
        if self.table.is_versioned:
            flag = stored[self.model.settings.current_column]
            value = stored_column(stored, flag.name)
            yield Audit(
                "members have several rows flagged current",
                for_hop(self.table.at, "Hop leaves the flag set on closed versions. ")
                + "The next load clears it.",
                repeated_keys(
                    stored, keys, convert(self.dialect, value, flag.type, BOOLEAN, flag.name)
                ),
            )

    def layout(self) -> Layout:
        return dimension_layout(self.star, self.own)

    def layouts(self) -> Sequence[Layout]:
        return [*super().layouts(), *filter(None, (self._removed, self._confirmations))]

    @cached_property
    def _removed(self) -> Layout | None:
        own = self.table
        if not (own.mirrors and own.keyed_by == "generated"):
            return None
        names = [self.own.key, *own.natural_keys, self.model.settings.from_column]
        return removed_layout(self.context, self.layout(), names)

    @cached_property
    def _confirmations(self) -> Layout | None:
        """For a dimension in which a dated row that changes nothing leaves no trace."""
        own = self.table
        has_load_date = self.star.described(own) and self.load_date_field
        by_load_date = own.history == "hybrid" or (own.history == "type1" and own.skip_unchanged)
        if own.write_mode == "replace" or not (
            self.effective_field or (by_load_date and has_load_date)
        ):
            return None
        layout = self.layout()
        keys = [column for column in layout.columns if column.name in own.natural_keys]
        columns = [*keys, Column(CONFIRMED, TIMESTAMP)]
        return confirmations_layout(self.context, layout, columns, own.natural_keys)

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
        dated = filter(None, [self.effective_field, self.table.end_field])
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
        elif not (own.is_versioned or isinstance(own.source, Calendar) or is_yaml(own.at.file)):
            # In YAML a source without that column is the usual case, and nothing to look into.
            problem = f"the source of {own} has no {self._load_date_name}"
            yield warning(own.at, problem, "New and changed rows get the time of the load.")
        if own.end_field:
            yield from self.check_type(own.end_field, TIMESTAMP, "the end of a version")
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
        removed = removed_from(self.context, self.table.table_name, self.model.settings.schema_name)
        if self._removed:
            removed = self.context.table(self._removed)
        return Surrogates(self.own, self.target, self.dialect, removed)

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
            confirmations=self.context.table(self._confirmations) if self._confirmations else None,
        )

    @property
    def _ordering_advice(self) -> str:
        if self.effective_field:
            return f"Return one row per member and {self.effective_field}"
        if self.table.is_versioned:
            in_hop = for_hop(self.table.at, " (in Hop, effectiveDateSourceField)")
            return f"Name the column that dates the rows as its effective_field{in_hop}"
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

    def key_types(self) -> Mapping[str, SqlType]:
        types = {key: self.target[key].type for key in self.table.natural_keys}
        dated = self.effective_field or self.load_date_field
        return {dated: TIMESTAMP} | types if dated else types

    def rivalry(self) -> Rivalry | None:
        """A mirror would take a rejected version for one that is gone."""
        key = self.key_values(self.table.natural_keys)
        if self.table.mirrors:
            return Rivalry(key, recency=None)
        if self.effective_field:
            return self.newest_wins([*key, *self.key_values([self.effective_field])])
        field = self.load_date_field
        return self.newest_wins(key, self.source.value(field, TIMESTAMP) if field else None)

    def delta_rules(self) -> Sequence[DeltaRule]:
        """An outrigger's key may change under a member that has not."""
        if self.outriggers or self.table.strategy.watermark or self.holds_rows_back:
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
            foresees_rejects=not (members.is_timed or members.load_date_field),
        )
        return [rule]

    def pipeline(self) -> Pipeline:
        members, surrogates = self.members, self.surrogates
        steps = [*map(self._numbering, self._read()), *self._refuse_bad_dates()]
        unknown_row = self.stamps(self.target)
        for own in filter(None, (surrogates.removed, members.confirmations)):
            if self.target.is_empty and not own.is_empty:
                steps.append(Change(own, "remove", counter=None, title="Forget the old rows' past"))
        if self.table.is_versioned:
            versions = self._versions()
            if members.has_versions and not self.context.reads_deltas:
                steps += versions.repairs()
            steps += [*surrogates.before(members), *members.steps()]
            if self.table.mirrors and not self.target.is_empty:
                steps += Mirror(versions).steps()
            else:
                steps += [*self._refuse_future_versions(), *versions.steps()]
            unknown_row = versions.first_version() | unknown_row
        else:
            steps += [*surrogates.before(members), *self._overwrite()]
        steps += surrogates.after(members, unknown_row)
        steps += [*self._keep_rejects(), *reject_late_rows(members), *confirm(members)]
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
        if self.table.end_field:  # An end that is far ahead is the source's open end.
            end = self.source.value(self.table.end_field, TIMESTAMP)
            values[UNTIL] = sql.case((sql.op(end, "<=", self.latest), end))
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
        if end := self.table.end_field:
            is_empty = all_of(members.usable, sql.op(col(UNTIL, "s"), "<=", at))
            yield Guard(
                select(members.content("s") | {end: col(UNTIL, "s")}, source, where=is_empty),
                f"rows have a {end} that is not after their {self.effective_field}",
                "Correct the rows, or leave them out.",
                title="Refuse rows that never hold",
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
            surrogates=self.surrogates,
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
