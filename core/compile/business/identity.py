"""Identity maps: one durable key for the raw keys that a same-as link joins."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from vaultflow.core.compile.business.base import BusinessCompiler, Need
from vaultflow.core.compile.business.scd2.ties import keep_one_remedy
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.definitions import TIME_ZONE
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.compile.vault.definitions import hash_definition
from vaultflow.core.compile.vault.layouts import (
    technical_column,
    text_column,
    timestamp_column,
)
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.model.base import Finding, VaultflowError, error
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import OPEN_END, IdentityMap
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP, DataType, Family, Kind
from vaultflow.core.model.vault.settings import Hashing
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql import trees
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    INSERTED,
    READ,
    ROWS,
    TARGET,
    UPDATED,
    Change,
    Guard,
    Pipeline,
    Prepare,
)
from vaultflow.core.sql.tables import InputColumn, Layout, Way, columns_of
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

_CHANGING = ("hk_master", "preferred_bk", "valid_to")


class _Choice(NamedTuple):
    """Of each cluster's `rows`, the first in `order` gives the column `value`."""

    rows: Query
    order: Sequence[Expr]
    value: str
    # Among equals, the smallest of this column is taken.
    tie_breaker: str

    def first(self, alias: str) -> Expr:
        return sub(self._best(sql.row_number, [*self.order, col(self.tie_breaker)]), alias)

    def ties(self, among: Query | None = None) -> Query:
        """Two values each, of the clusters whose first rows differ in it."""
        best = self._best(
            lambda cluster, order: sql.over(sql.fn("RANK"), cluster, order), self.order
        )
        value = col(self.value)
        return select(
            {"one": sql.fn("MIN", value), "other": sql.fn("MAX", value)},
            sub(best, "b"),
            where=None if among is None else sql.is_in(col("cluster"), among),
            group_by=[col("cluster")],
            having=sql.op(sql.count(value), ">", 1),
        )

    def _best(
        self, place: Callable[[Sequence[Expr], Sequence[Expr]], Expr], order: Sequence[Expr]
    ) -> Query:
        placed = sql.extended(sub(self.rows, "r"), "r", {"place": place([col("cluster")], order)})
        return select([sql.STAR], sub(placed, "r"), where=eq(col("place"), 1))


class IdentityMapCompiler(BusinessCompiler[IdentityMap]):
    """Works on keys as text, since not every engine has a MIN for bytes."""

    prefix, priority = "bv-identity", 0

    def check_model(self) -> Iterator[Finding]:
        return _check_identity_map(self.model, self.table)

    def layout(self) -> Layout:
        own, place = self.table, self.model.place(self.table)
        # The link comes first. The dates are its satellite's, if it has one.
        read = [self.input_of(need.table, need.owner) for need in self.needs()]

        def of_link(*names: str | None, way: Way = Way.COPIED) -> list[InputColumn]:
            return columns_of(read[0], *names, way=way) if read else []

        def dated(name: str | None) -> list[InputColumn]:
            return columns_of(read[-1], name) if read else []

        durable = of_link(own.master_column, own.mdm_id_column, way=Way.HASHED)
        columns = (
            self.key_column("hk_raw").made_from(of_link(own.master_column, own.duplicate_column)),
            self.key_column("hk_durable").made_from(durable),
            text_column("preferred_bk", 256).made_from(of_link(own.preferred_key_column)),
            self.key_column("hk_master").made_from(of_link(own.master_column)),
            timestamp_column("valid_from").made_from(dated(own.from_column)),
            timestamp_column("valid_to").made_from(dated(own.to_column)),
            text_column("record_source", self.model.vault_settings.record_source_length),
            technical_column("rule_version", DataType(kind=Kind.INTEGER)),
        )
        return Layout(place.name, place.schema, columns)

    def definition(self) -> dict[str, str]:
        hub, owner = self.model.raw(self.table.hub, Hub, self.table)
        return {TIME_ZONE: self.context.time_zone} | hash_definition(owner, hub, self.context)

    def needs(self) -> Sequence[Need]:
        identity = self.table
        if identity.external:
            return ()
        link, owner = self.model.raw(identity.link, Link, identity)
        dates = tuple(filter(None, (identity.from_column, identity.to_column)))
        own: tuple[str, ...] = (link.hash_key, owner.settings.load_date_column)
        own += (identity.master_column, identity.duplicate_column)
        own += tuple(filter(None, (identity.preferred_key_column, identity.mdm_id_column)))
        if not identity.effectivity_satellite:
            return [Need(link, owner, own + dates)]
        satellite = self.model.raw(identity.effectivity_satellite, Satellite, identity)
        return [Need(link, owner, own), Need(*satellite, (link.hash_key, *dates))]

    def check(self) -> Iterator[Finding]:
        yield from super().check()
        if not self.table.external:
            remedy = "Build the map elsewhere, and declare it as external."
            yield from self.dialect.refusals(
                Feature.RECURSION, str(self.table), self.table.at, remedy
            )

    def pipeline(self) -> Pipeline | None:
        if self.table.external:
            return None
        target, names = self.target, [column.name for column in self.content]
        new = select(cols(names), table("_vf_due"), where=col("_vf_is_new"))
        changed = select(cols(names), table("_vf_due"), where=col("_vf_is_changed"))
        raw = target["hk_raw"].name
        changing = tuple(target[name].name for name in (*_CHANGING, "rule_version"))
        match = eq(col(raw, TARGET), col(raw, ROWS))
        return self.build(
            [
                Prepare("_vf_edges", self._edges(), READ),
                *self._clusters(),
                Prepare("_vf_members", self._members()),
                *self._refuse_ties(),
                Prepare("_vf_due", self._due()),
                Change(target, "update", changed, UPDATED, match, changing),
                Change(target, "add", new, INSERTED),
            ]
        )

    def _text(self, key: Expr) -> Expr:
        return self.dialect.exact(plain_text(self.dialect, key, self.key_type), TEXT)

    def _key(self, text: Expr) -> Expr:
        return self.dialect.from_hex(text) if self.key_type.family is Family.BINARY else text

    def _kept(self, name: str) -> Expr:
        return col(self.target[name].name, "t")

    def _edges(self) -> Query:
        identity, (need, *effectivity) = self.table, self.needs()
        link = self.rows(need)
        dated, alias = (self.rows(effectivity[0]), "e") if effectivity else (link, "l")
        same_link = eq(
            *(r.value(need.columns[0], self.key_type, a) for r, a in ((link, "l"), (dated, alias)))
        )

        def filled(name: str | None) -> Expr:
            if not name:
                return self.dialect.constant(None, TEXT)
            value = link.value(name, TEXT, "l")
            return self.dialect.exact(
                sql.case((sql.op(sql.fn("TRIM", value), "<>", ""), value)), TEXT
            )

        def moment(name: str | None) -> Expr:
            return (
                dated.value(name, TIMESTAMP, alias)
                if name
                else self.dialect.constant(None, TIMESTAMP)
            )

        ends = (identity.master_column, identity.duplicate_column)
        master, duplicate = (link.value(name, self.key_type, "l") for name in ends)
        values = {
            "master": self._text(master),
            "duplicate": self._text(duplicate),
            "loaded": link.value(need.columns[1], TIMESTAMP, "l"),
            "preferred": filled(identity.preferred_key_column),
            "mdm_id": filled(identity.mdm_id_column),
            "starts": moment(identity.from_column),
            "ends": sql.fn("LEAST", sql.coalesce(moment(identity.to_column), OPEN_END), OPEN_END),
        }
        joins = [sql.join(dated.source("e"), same_link, side="LEFT")] if effectivity else []
        where = all_of(sql.not_null(master), sql.not_null(duplicate))
        return select(values, link.source("l"), *joins, where=where)

    def _clusters(self) -> list[Prepare]:
        """_vf_clusters names, for each key, the smallest one that it is connected to.

        Each key first joins its smallest neighbour, which puts a small key at the centre of every
        star. Labels then spread only to greater keys, so no cluster is walked once per member.
        """
        both_ways = sql.union_all(
            select({"one": col(a), "other": col(b)}, table("_vf_edges"))
            for a, b in (("master", "duplicate"), ("duplicate", "master"))
        )
        smallest = sql.fn("LEAST", col("one"), sql.fn("MIN", col("other")))
        near = select(
            {"one": col("one"), "head": smallest}, sub(both_ways, "e"), group_by=[col("one")]
        )
        ties = select(
            {"one": col("head", "a"), "other": col("head", "b")},
            sub(both_ways, "e"),
            sql.join(table("_vf_near", "a"), eq(col("one", "a"), col("one", "e"))),
            sql.join(table("_vf_near", "b"), eq(col("one", "b"), col("other", "e"))),
            distinct=True,
        )
        seeds = select(
            {"head": col("one"), "cluster": col("one")},
            table("_vf_ties"),
            group_by=[col("one")],
            having=sql.op(col("one"), "<=", sql.fn("MIN", col("other"))),
        )
        spread = select(
            [col("other", "e"), col("cluster", "r")],
            table("reached", "r"),
            sql.join(table("_vf_ties", "e"), eq(col("one", "e"), col("head", "r"))),
            where=sql.op(col("cluster", "r"), "<", col("other", "e")),
        )
        reached = exp.CTE(
            this=exp.Union(this=seeds, expression=spread, distinct=True),
            alias=exp.TableAlias(this=trees.name("reached")),
        )
        clusters = select(
            {"member": col("one", "n"), "cluster": sql.fn("MIN", col("cluster", "r"))},
            table("_vf_near", "n"),
            sql.join(table("reached", "r"), eq(col("head", "r"), col("head", "n"))),
            group_by=[col("one", "n")],
        )
        clusters.set("with_", exp.With(expressions=[reached], recursive=True))
        return [
            Prepare("_vf_near", near),
            Prepare("_vf_ties", ties),
            Prepare("_vf_clusters", clusters),
        ]

    def _members(self) -> Query:
        """Each key with its cluster, and what its own edges say."""
        real = sql.op(col("master"), "<>", col("duplicate"))
        never = self.dialect.constant(None, TIMESTAMP)
        sides = (
            ("master", 0, col("loaded")),
            ("duplicate", sql.case((real, 1), otherwise=0), never),
        )
        ends = sql.union_all(
            select(
                {"member": col(side), "copy": copy, "led": led, **cols(["starts", "ends"])},
                table("_vf_edges"),
            )
            for side, copy, led in sides
        )
        keys = cols(["member", "cluster"], "c")
        latest = {name: sql.fn("MAX", col(name)) for name in ("copy", "led", "ends")}
        return select(
            {**keys, **latest, "starts": sql.fn("MIN", col("starts"))},
            table("_vf_clusters", "c"),
            sql.join(sub(ends, "e"), eq(col("member", "e"), col("member", "c"))),
            group_by=keys.values(),
        )

    # What each cluster takes from one of its members or edges

    @cached_property
    def _master(self) -> _Choice:
        members = select([sql.STAR], table("_vf_members"))
        return _Choice(members, [col("copy"), sql.desc(col("led"))], "member", "member")

    def _edges_with(self, name: str) -> Query:
        """`indirect` marks an edge that does not start at its cluster's master."""
        indirect = sql.differs(col("master", "e"), col("member", "head"))
        return sql.extended(
            table("_vf_edges", "e"),
            "e",
            {"cluster": col("cluster", "c"), "indirect": indirect},
            sql.join(table("_vf_clusters", "c"), eq(col("member", "c"), col("master", "e"))),
            sql.join(self._master.first("head"), eq(col("cluster", "head"), col("cluster", "c"))),
            where=sql.not_null(col(name)),
        )

    @cached_property
    def _named(self) -> _Choice:
        latest = [sql.desc(col("starts")), sql.desc(col("loaded")), col("indirect")]
        return _Choice(self._edges_with("preferred"), latest, "preferred", "preferred")

    @cached_property
    def _mdm(self) -> _Choice:
        earliest = [col("loaded"), col("indirect")]
        return _Choice(self._edges_with("mdm_id"), earliest, "mdm_id", "mdm_id")

    @cached_property
    def _elder(self) -> _Choice:
        stored = select(
            {
                **cols(["cluster", "member"], "m"),
                "copy": sql.differs(col("member", "m"), col("member", "master")),
                "durable": self._text(self._kept("hk_durable")),
                "since": self._kept("valid_from"),
                "preferred": self._kept("preferred_bk"),
            },
            table("_vf_members", "m"),
            sql.join(table(self.target.relation, "t"), self._is_stored("m")),
            sql.join(
                self._master.first("master"), eq(col("cluster", "master"), col("cluster", "m"))
            ),
        )
        seniority = [sql.asc(col("since"), nulls_first=True), col("copy")]
        return _Choice(stored, seniority, "durable", "member")

    def _refuse_ties(self) -> list[Guard]:
        """A stored durable key never changes, so a tie for one matters only to new members."""
        identity = self.table
        if identity.conflicts == "keep_one":
            return []
        known = sql.count(self._kept("hk_raw"))

        def clusters(having: Expr) -> Query:
            stored = sql.join(table(self.target.relation, "t"), self._is_stored("m"), side="LEFT")
            members, cluster = table("_vf_members", "m"), [col("cluster", "m")]
            return select(cluster, members, stored, group_by=cluster, having=having)

        ties = {"masters": self._master.ties()}
        if identity.preferred_key_column:
            ties["preferred keys"] = self._named.ties()
        if identity.mdm_id_column:
            ties["MDM ids"] = self._mdm.ties(among=clusters(eq(known, 0)))
        if not self.target.is_empty:
            growing = clusters(sql.op(known, "<", sql.count()))
            ties["durable keys for its new members"] = self._elder.ties(among=growing)
        remedy = keep_one_remedy(identity, "Load an edge that decides it.", "the smallest")
        return [
            Guard(rows, f"a cluster has several {what}, and nothing says which counts", remedy)
            for what, rows in ties.items()
        ]

    def _per_cluster(self) -> list[trees.Join]:
        """Joined to a member m: its master, whole span, preferred key, MDM id and elder."""
        span = {
            "cluster": col("cluster"),
            "starts": sql.fn("MIN", col("starts")),
            "ends": sql.fn("MAX", col("ends")),
        }
        stored_master = select([sql.STAR], sub(self._elder.rows, "s"), where=sql.not_(col("copy")))
        sources = {
            "master": self._master.first("master"),
            "span": sub(select(span, table("_vf_members"), group_by=[col("cluster")]), "span"),
            "named": self._named.first("named"),
            "mdm": self._mdm.first("mdm"),
            "elder": self._elder.first("elder"),
            "kept": sub(stored_master, "kept"),
        }
        return [
            sql.join(source, eq(col("cluster", alias), col("cluster", "m")), side="LEFT")
            for alias, source in sources.items()
        ]

    def _is_stored(self, member: str) -> Expr:
        return eq(self._kept("hk_raw"), self._key(col("member", member)))

    def _due(self) -> Query:
        settings, master = self.model.vault_settings, self._key(col("member", "master"))
        hashing = Hashing(algorithm=settings.hashing.algorithm, encoding=settings.hashing.encoding)
        hasher, mdm_id = Hasher(hashing, self.dialect), col("mdm_id", "mdm")
        fresh = sql.case(
            (sql.not_null(mdm_id), hasher.key([Part(mdm_id, TEXT, DataType(kind=Kind.STRING))])),
            otherwise=hasher.key([hasher.hash_part(master)]),
        )
        is_master = eq(col("member", "m"), col("member", "master"))
        starts, ends = (
            sql.case((is_master, col(n, "span")), otherwise=col(n, "m")) for n in ("starts", "ends")
        )
        source = self.needs()[0].table.name[: settings.record_source_length]
        values = self.fitted(
            {
                "hk_raw": (self._key(col("member", "m")), self.key_type),
                "hk_durable": (
                    sql.coalesce(self._key(col("durable", "elder")), fresh),
                    self.key_type,
                ),
                "preferred_bk": (
                    sql.coalesce(col("preferred", "named"), col("preferred", "kept")),
                    TEXT,
                ),
                "hk_master": (master, self.key_type),
                "valid_from": (starts, TIMESTAMP),
                "valid_to": (ends, TIMESTAMP),
                "record_source": (
                    self.dialect.constant(source, TEXT),
                    self.target["record_source"].type,
                ),
                "rule_version": (
                    sql.op(sql.coalesce(self._kept("rule_version"), 0), "+", 1),
                    BIGINT,
                ),
            }
        )
        is_new = sql.is_null(self._kept("hk_raw"))
        moved = sql.any_of(
            *(sql.differs(values[self.target[n].name], self._kept(n)) for n in _CHANGING)
        )
        return select(
            {**values, "_vf_is_new": is_new, "_vf_is_changed": all_of(sql.not_(is_new), moved)},
            table("_vf_members", "m"),
            *self._per_cluster(),
            sql.join(table(self.target.relation, "t"), self._is_stored("m"), side="LEFT"),
        )


def _check_identity_map(model: BusinessModel, table: IdentityMap) -> Iterator[Finding]:
    model.raw(table.hub, Hub, table)
    if table.external:
        return
    if not (table.link and table.master_column and table.duplicate_column):
        remedy = "Name its same-as link, and its master and duplicate columns."
        raise VaultflowError(f"{table} lacks its same-as link or a column of it", remedy, table.at)
    link, _ = model.raw(table.link, Link, table)
    if table.master_column.lower() == table.duplicate_column.lower():
        problem = f"{table} has one column for the master and the duplicate"
        yield error(table.at, problem, "Name the link's two hash columns.")
    if table.effectivity_satellite:
        satellite, owner = model.raw(table.effectivity_satellite, Satellite, table)
        if owner.parent(satellite)[0].name != link.name:
            problem = f"{table} uses {satellite}, which does not belong to {link}"
            yield error(table.at, problem, "Name a satellite of that link.")
        if not (table.from_column and table.to_column):
            problem = f"{table} names {satellite} without both of its columns"
            yield error(table.at, problem, "Name that satellite's from and to columns.")
