"""Identity maps: one durable key for the raw keys that a same-as link joins."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from vaultflow.core.compile.business.base import BusinessCompiler, Need
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.compile.vault.layouts import hash_column, text_column, timestamp_column
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.model.base import Finding
from vaultflow.core.model.business import OPEN_END, BusinessModel, IdentityMap
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP, DataType, Family, Kind
from vaultflow.core.model.vault import Hashing, Link, Satellite
from vaultflow.core.sql import trees
from vaultflow.core.sql.pipeline import (
    INSERTED,
    READ,
    ROWS,
    TARGET,
    UPDATED,
    Change,
    Pipeline,
    Prepare,
)
from vaultflow.core.sql.tables import Layout, declared_column
from vaultflow.core.sql.trees import (
    STAR,
    Expr,
    Query,
    all_of,
    any_of,
    asc,
    case,
    coalesce,
    col,
    cols,
    desc,
    differs,
    eq,
    extended,
    fn,
    is_null,
    join,
    not_,
    not_null,
    op,
    row_number,
    select,
    sub,
    table,
    union_all,
)

_CHANGING = ("hk_master", "preferred_bk", "valid_to")


def identity_layout(model: BusinessModel, identity: IdentityMap) -> Layout:
    settings, place = model.vault_settings, model.place(identity)
    columns = (
        hash_column("hk_raw", settings.hashing),
        hash_column("hk_durable", settings.hashing),
        text_column("preferred_bk", 256),
        hash_column("hk_master", settings.hashing),
        timestamp_column("valid_from"),
        timestamp_column("valid_to"),
        text_column("record_source", settings.record_source_length),
        declared_column("rule_version", DataType(kind=Kind.INTEGER)),
    )
    return Layout(place.name, place.schema, columns)


def _first(rows: Query, alias: str, order: Sequence[Expr]) -> Expr:
    """The first row of each cluster."""
    numbered = extended(sub(rows, "r"), "r", {"place": row_number([col("cluster")], order)})
    return sub(select([STAR], sub(numbered, "r"), where=eq(col("place"), 1)), alias)


class IdentityMapCompiler(BusinessCompiler[IdentityMap]):
    """Works on keys as text, since not every engine has a MIN for bytes."""

    prefix, priority = "bv-identity", 0

    def layout(self) -> Layout:
        return identity_layout(self.model, self.table)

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
        new = select(cols(names), table("vf_due"), where=col("vf_is_new"))
        changed = select(cols(names), table("vf_due"), where=col("vf_is_changed"))
        raw = target["hk_raw"].name
        changing = tuple(target[name].name for name in (*_CHANGING, "rule_version"))
        match = eq(col(raw, TARGET), col(raw, ROWS))
        return self.build(
            [
                Prepare("vf_edges", self._edges(), READ),
                *self._clusters(),
                Prepare("vf_members", self._members()),
                Prepare("vf_due", self._due()),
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
            return self.dialect.exact(case((op(fn("TRIM", value), "<>", ""), value)), TEXT)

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
            "ends": fn("LEAST", coalesce(moment(identity.to_column), OPEN_END), OPEN_END),
        }
        joins = [join(dated.source("e"), same_link, side="LEFT")] if effectivity else []
        where = all_of(not_null(master), not_null(duplicate))
        return select(values, link.source("l"), *joins, where=where)

    def _clusters(self) -> list[Prepare]:
        """vf_clusters names, for each key, the smallest one that it is connected to.

        Each key first joins its smallest neighbour, which puts a small key at the centre of every
        star. Labels then spread only to greater keys, so no cluster is walked once per member.
        """
        both_ways = union_all(
            select({"one": col(a), "other": col(b)}, table("vf_edges"))
            for a, b in (("master", "duplicate"), ("duplicate", "master"))
        )
        smallest = fn("LEAST", col("one"), fn("MIN", col("other")))
        near = select(
            {"one": col("one"), "head": smallest}, sub(both_ways, "e"), group_by=[col("one")]
        )
        ties = select(
            {"one": col("head", "a"), "other": col("head", "b")},
            sub(both_ways, "e"),
            join(table("vf_near", "a"), eq(col("one", "a"), col("one", "e"))),
            join(table("vf_near", "b"), eq(col("one", "b"), col("other", "e"))),
            distinct=True,
        )
        seeds = select(
            {"head": col("one"), "cluster": col("one")},
            table("vf_ties"),
            group_by=[col("one")],
            having=op(col("one"), "<=", fn("MIN", col("other"))),
        )
        spread = select(
            [col("other", "e"), col("cluster", "r")],
            table("reached", "r"),
            join(table("vf_ties", "e"), eq(col("one", "e"), col("head", "r"))),
            where=op(col("cluster", "r"), "<", col("other", "e")),
        )
        reached = exp.CTE(
            this=exp.Union(this=seeds, expression=spread, distinct=True),
            alias=exp.TableAlias(this=trees.name("reached")),
        )
        clusters = select(
            {"member": col("one", "n"), "cluster": fn("MIN", col("cluster", "r"))},
            table("vf_near", "n"),
            join(table("reached", "r"), eq(col("head", "r"), col("head", "n"))),
            group_by=[col("one", "n")],
        )
        clusters.set("with_", exp.With(expressions=[reached], recursive=True))
        return [
            Prepare("vf_near", near),
            Prepare("vf_ties", ties),
            Prepare("vf_clusters", clusters),
        ]

    def _members(self) -> Query:
        """Each key with its cluster, and what its own edges say."""
        real = op(col("master"), "<>", col("duplicate"))
        never = self.dialect.constant(None, TIMESTAMP)
        sides = (("master", 0, col("loaded")), ("duplicate", case((real, 1), otherwise=0), never))
        ends = union_all(
            select(
                {"member": col(side), "copy": copy, "led": led, **cols(["starts", "ends"])},
                table("vf_edges"),
            )
            for side, copy, led in sides
        )
        keys = cols(["member", "cluster"], "c")
        latest = {name: fn("MAX", col(name)) for name in ("copy", "led", "ends")}
        return select(
            {**keys, **latest, "starts": fn("MIN", col("starts"))},
            table("vf_clusters", "c"),
            join(sub(ends, "e"), eq(col("member", "e"), col("member", "c"))),
            group_by=keys.values(),
        )

    def _per_cluster(self) -> list[trees.Join]:
        """Joined to a member m: its master, whole span, preferred key, MDM id and elder."""
        members = select([STAR], table("vf_members"))
        master = _first(members, "master", [col("copy"), desc(col("led")), col("member")])
        span = {
            "cluster": col("cluster"),
            "starts": fn("MIN", col("starts")),
            "ends": fn("MAX", col("ends")),
        }

        def edges_with(name: str) -> Query:
            cluster = join(table("vf_clusters", "c"), eq(col("member", "c"), col("master", "e")))
            values = {"cluster": col("cluster", "c")}
            return extended(table("vf_edges", "e"), "e", values, cluster, where=not_null(col(name)))

        stored = select(
            {
                **cols(["cluster", "member"], "m"),
                "copy": differs(col("member", "m"), col("member", "master")),
                "durable": self._kept("hk_durable"),
                "since": self._kept("valid_from"),
                "preferred": self._kept("preferred_bk"),
            },
            table("vf_members", "m"),
            join(table(self.target.relation, "t"), self._is_stored("m")),
            join(master, eq(col("cluster", "master"), col("cluster", "m"))),
        )
        seniority = [asc(col("since"), nulls_first=True), col("copy"), col("member")]
        latest = [desc(col("starts")), desc(col("loaded")), col("preferred")]
        sources = {
            "master": master,
            "span": sub(select(span, table("vf_members"), group_by=[col("cluster")]), "span"),
            "named": _first(edges_with("preferred"), "named", latest),
            "mdm": _first(edges_with("mdm_id"), "mdm", [col("loaded"), col("mdm_id")]),
            "elder": _first(stored, "elder", seniority),
            "kept": sub(select([STAR], sub(stored, "s"), where=not_(col("copy"))), "kept"),
        }
        return [
            join(source, eq(col("cluster", alias), col("cluster", "m")), side="LEFT")
            for alias, source in sources.items()
        ]

    def _is_stored(self, member: str) -> Expr:
        return eq(self._kept("hk_raw"), self._key(col("member", member)))

    def _due(self) -> Query:
        settings, master = self.model.vault_settings, self._key(col("member", "master"))
        hashing = Hashing(algorithm=settings.hashing.algorithm, encoding=settings.hashing.encoding)
        hasher, mdm_id = Hasher(hashing, self.dialect), col("mdm_id", "mdm")
        fresh = case(
            (not_null(mdm_id), hasher.key([Part(mdm_id, TEXT, DataType(kind=Kind.STRING))])),
            otherwise=hasher.key([hasher.hash_part(master)]),
        )
        is_master = eq(col("member", "m"), col("member", "master"))
        starts, ends = (
            case((is_master, col(n, "span")), otherwise=col(n, "m")) for n in ("starts", "ends")
        )
        source = self.needs()[0].table.name[: settings.record_source_length]
        values = self.fitted(
            {
                "hk_raw": (self._key(col("member", "m")), self.key_type),
                "hk_durable": (coalesce(col("durable", "elder"), fresh), self.key_type),
                "preferred_bk": (
                    coalesce(col("preferred", "named"), col("preferred", "kept")),
                    TEXT,
                ),
                "hk_master": (master, self.key_type),
                "valid_from": (starts, TIMESTAMP),
                "valid_to": (ends, TIMESTAMP),
                "record_source": (
                    self.dialect.constant(source, TEXT),
                    self.target["record_source"].type,
                ),
                "rule_version": (op(coalesce(self._kept("rule_version"), 0), "+", 1), BIGINT),
            }
        )
        is_new = is_null(self._kept("hk_raw"))
        moved = any_of(*(differs(values[self.target[n].name], self._kept(n)) for n in _CHANGING))
        return select(
            {**values, "vf_is_new": is_new, "vf_is_changed": all_of(not_(is_new), moved)},
            table("vf_members", "m"),
            *self._per_cluster(),
            join(table(self.target.relation, "t"), self._is_stored("m"), side="LEFT"),
        )
