"""An identity map's layout, checks and rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from vaultflow.core.compile.business.base import BusinessCompiler, Need
from vaultflow.core.compile.business.changes import NEW
from vaultflow.core.compile.business.identity import choices
from vaultflow.core.compile.business.identity.choices import MASTERS, Choice, of_cluster
from vaultflow.core.compile.business.identity.clusters import EDGES, MEMBERS, find_members
from vaultflow.core.compile.business.scd2.ties import keep_one_remedy
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.compile.definitions import TIME_ZONE
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.compile.vault.definitions import hash_definition
from vaultflow.core.compile.vault.layouts import technical_column, text_column, timestamp_column
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.model.base import Finding, VaultflowError, error
from vaultflow.core.model.business.tables import OPEN_END, IdentityMap
from vaultflow.core.model.types import BIGINT, TEXT, TIMESTAMP, DataType, Family, Kind
from vaultflow.core.model.vault.settings import Hashing
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, ROWS, TARGET, Change, Guard, Pipeline, Prepare
from vaultflow.core.sql.tables import InputColumn, Layout, Way, columns_of
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

_CHANGING = ("hk_master", "preferred_bk", "valid_to")


class IdentityMapCompiler(BusinessCompiler[IdentityMap]):
    """Works on keys as text, since not every engine has a MIN for bytes."""

    prefix, priority = "bv-identity", 0

    def check_model(self) -> Iterator[Finding]:
        model, table = self.model, self.table
        model.raw(table.hub, Hub, table)
        if table.external:
            return
        if not (table.link and table.master_column and table.duplicate_column):
            remedy = "Name its same-as link, and its master and duplicate columns."
            raise VaultflowError(
                f"{table} lacks its same-as link or a column of it", remedy, table.at
            )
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
        target, raw = self.target, self.target["hk_raw"].name
        new, changed = (self.rows_in(NEW, col(flag)) for flag in ("_vf_is_new", "_vf_is_changed"))
        changing = tuple(target[name].name for name in (*_CHANGING, "rule_version"))
        match, updating = eq(col(raw, TARGET), col(raw, ROWS)), "Update the keys that changed"
        return self.build(
            [
                Prepare(EDGES, self._edges(), READ, title="Read the same-as link as edges"),
                *find_members(self.dialect.constant(None, TIMESTAMP)),
                Prepare(MASTERS, choices.MASTER.first(), title="Choose each cluster's master"),
                *self._refuse_ties(),
                Prepare(NEW, self._rows(), title="Work out each key's row"),
                Change(target, "update", changed, match, changing, title=updating),
                Change(target, "add", new, title="Insert the new keys"),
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
        link, joins = self.rows(need), []
        dated, alias = link, "l"
        if effectivity:
            dated, alias, key = self.rows(effectivity[0]), "e", need.columns[0]
            on = eq(link.value(key, self.key_type, "l"), dated.value(key, self.key_type, "e"))
            joins.append(sql.join(dated.source("e"), on, side="LEFT"))
        no_time = self.dialect.constant(None, TIMESTAMP)
        starts, ends = (
            dated.value(name, TIMESTAMP, alias) if name else no_time
            for name in (identity.from_column, identity.to_column)
        )
        sides = (identity.master_column, identity.duplicate_column)
        master, duplicate = (link.value(name, self.key_type, "l") for name in sides)
        values = {
            "master": self._text(master),
            "duplicate": self._text(duplicate),
            "loaded": link.value(need.columns[1], TIMESTAMP, "l"),
            "starts": starts,
            "ends": sql.fn("LEAST", sql.coalesce(ends, OPEN_END), OPEN_END),
        }
        optional = {"preferred": identity.preferred_key_column, "mdm_id": identity.mdm_id_column}
        for name, column in optional.items():
            if column:
                text = link.value(column, TEXT, "l")
                filled = sql.case((sql.op(sql.fn("TRIM", text), "<>", ""), text))
                values[name] = self.dialect.exact(filled, TEXT)
        where = all_of(sql.not_null(master), sql.not_null(duplicate))
        return select(values, link.source("l"), *joins, where=where)

    def _stored_row(self, side: Literal["LEFT"] | None = None) -> sql.Join:
        """Of each member `m`, for `_kept`."""
        on = eq(self._kept("hk_raw"), self._key(col("member", "m")))
        return sql.join(table(self.target.relation, "t"), on, side=side)

    @cached_property
    def _durable_key(self) -> Choice:
        """That of the member which has been stored the longest, and among those, the master."""
        values = {
            **cols(["cluster", "member"], "m"),
            "is_duplicate": sql.differs(col("member", "m"), col("member", "master")),
            "durable": self._text(self._kept("hk_durable")),
            "since": self._kept("valid_from"),
        }
        joins = self._stored_row(), of_cluster(table(MASTERS, "master"))
        stored = stage("stored_members", select(values, table(MEMBERS, "m"), *joins), "r")
        oldest_first = [sql.asc(col("since"), nulls_first=True), col("is_duplicate")]
        return Choice(stored, oldest_first, "durable", "member")

    def _refuse_ties(self) -> list[Guard]:
        """A stored durable key never changes, so a tie for one matters only to new members."""
        identity = self.table
        if identity.conflicts == "keep_one":
            return []
        known = sql.count(self._kept("hk_raw"))

        def clusters(having: Expr) -> Query:
            members, cluster = table(MEMBERS, "m"), [col("cluster", "m")]
            stored = self._stored_row("LEFT")
            return select(cluster, members, stored, group_by=cluster, having=having)

        ties = {"masters": choices.MASTER.ties()}
        if identity.preferred_key_column:
            ties["preferred keys"] = choices.PREFERRED_KEY.ties()
        if identity.mdm_id_column:
            ties["MDM ids"] = choices.MDM_ID.ties(among=clusters(eq(known, 0)))
        if not self.target.is_empty:
            growing = clusters(sql.op(known, "<", sql.count()))
            ties["durable keys for its new members"] = self._durable_key.ties(among=growing)
        return [
            Guard(
                rows,
                f"a cluster has several {what}, and nothing says which counts",
                keep_one_remedy(identity, "Load an edge that decides it.", "the smallest"),
                title=f"Check that no cluster has several {what}",
            )
            for what, rows in ties.items()
        ]

    def _rows(self) -> Query:
        settings, master = self.model.vault_settings, self._key(col("member", "master"))
        hashing = Hashing(algorithm=settings.hashing.algorithm, encoding=settings.hashing.encoding)
        hasher = Hasher(hashing, self.dialect)
        span = {"starts": sql.fn("MIN", col("starts")), "ends": sql.fn("MAX", col("ends"))}
        spans = select(cols(["cluster"]) | span, table(MEMBERS), group_by=[col("cluster")])
        is_stored_master = eq(col(self.target["hk_raw"].name, "old"), master)
        joins = [
            self._stored_row("LEFT"),
            of_cluster(table(MASTERS, "master")),
            sql.join(table(self.target.relation, "old"), is_stored_master, side="LEFT"),
            of_cluster(stage("cluster_spans", spans, "span")),
            of_cluster(stage("durable_keys", self._durable_key.first(), "oldest")),
        ]
        preferred = col(self.target["preferred_bk"].name, "old")
        if self.table.preferred_key_column:
            joins.append(of_cluster(stage("preferred_keys", choices.PREFERRED_KEY.first(), "p")))
            preferred = sql.coalesce(col("preferred", "p"), preferred)
        new_key = hasher.key([hasher.hash_part(master)])
        if self.table.mdm_id_column:
            joins.append(of_cluster(stage("mdm_ids", choices.MDM_ID.first(), "mdm")))
            mdm_id = col("mdm_id", "mdm")
            hashed = hasher.key([Part(mdm_id, TEXT, DataType(kind=Kind.STRING))])
            new_key = sql.case((sql.not_null(mdm_id), hashed), otherwise=new_key)
        durable = sql.coalesce(self._key(col("durable", "oldest")), new_key)
        is_master = eq(col("member", "m"), col("member", "master"))
        starts, ends = (sql.case((is_master, col(n, "span")), otherwise=col(n, "m")) for n in span)
        link_name = self.needs()[0].table.name[: settings.record_source_length]
        source = self.dialect.constant(link_name, TEXT)
        version = sql.op(sql.coalesce(self._kept("rule_version"), 0), "+", 1)
        values = self.fitted(
            {
                "hk_raw": (self._key(col("member", "m")), self.key_type),
                "hk_durable": (durable, self.key_type),
                "preferred_bk": (preferred, TEXT),
                "hk_master": (master, self.key_type),
                "valid_from": (starts, TIMESTAMP),
                "valid_to": (ends, TIMESTAMP),
                "record_source": (source, self.target["record_source"].type),
                "rule_version": (version, BIGINT),
            }
        )
        is_new = sql.is_null(self._kept("hk_raw"))
        moved = (sql.differs(values[self.target[n].name], self._kept(n)) for n in _CHANGING)
        is_changed = all_of(sql.not_(is_new), sql.any_of(*moved))
        flags = {"_vf_is_new": is_new, "_vf_is_changed": is_changed}
        return select(values | flags, table(MEMBERS, "m"), *joins)
