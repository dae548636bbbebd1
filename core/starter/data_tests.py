"""Drafting the feeds' data tests: which rows are asked, which hubs may be named, and the text."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import yaml

from vaultflow.core.draft.words import is_secret
from vaultflow.core.engines.connections import Connections
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.starter.cursors import cursor_offer
from vaultflow.core.starter.evidence import Evidence
from vaultflow.core.starter.found import MOST_COUNTED, Found
from vaultflow.core.starter.profile import Scratch
from vaultflow.core.starter.rules import Rule, row_count_rule, row_rules
from vaultflow.core.starter.vault import VaultDraft

_HEADING = "# These held for the rows that init read. Without `severity: warn`, one stops a load."
_WIDTH = 98


class DraftedTests:
    """By feed, the `rules` that held. A feed that no table loads has none."""

    def __init__(
        self, vault: VaultDraft, scratch: Scratch, evidence: Evidence, connections: Connections
    ) -> None:
        self._vault, self._evidence = vault, evidence
        loaded = [found for name, found in vault.found.items() if vault.tables_of[name]]
        # The feeds of which every row was read, with the fields that were.
        self._read = {found.feed.name: found.feed for found in loaded if not found.declares_key}
        self._read_small_tables(loaded, scratch, connections)
        # By feed: those whose loads its tests wait for.
        self._awaited: dict[str, set[str]] = {}
        self.rules = {found.feed.name: list(self._rules(found)) for found in loaded}

    def _read_small_tables(
        self, loaded: list[Found], scratch: Scratch, connections: Connections
    ) -> None:
        """Nothing else reads a table that declares its key, so this must stay quick."""
        left = MOST_COUNTED
        for found in sorted((f for f in loaded if f.counted_rows), key=lambda f: f.counted_rows):
            if (left := left - found.counted_rows) <= 0:
                return
            fields = (
                field
                for field in found.feed.fields
                if field.name in found.feed.primary_key
                or not (field.type.kind is Kind.BINARY or is_secret(field.name))
            )
            own = replace(found, feed=found.feed.but(fields=tuple(fields)), decisions={})
            with suppress(VaultflowError):  # A load will tell what is wrong with its rows.
                scratch.copy(replace(own), connections)
                self._read[own.feed.name] = own.feed

    def _rules(self, found: Found) -> Iterator[Rule]:
        rows = found.counted_rows
        if feed := self._read.get(found.feed.name):
            rows = self._evidence.rows(feed)
            yield from row_rules(feed, self._evidence, declares_key=found.declares_key)
            yield from self._references(feed)
        offered = bool(cursor_offer(found.feed, self._vault.tables.values()))
        yield from row_count_rule(found.feed, rows, may_get_cursor=offered)

    def _references(self, feed: Feed) -> Iterator[Rule]:
        for name, parent_name, hub in self._vault.hubs_referred_to(feed.name):
            parent = self._read.get(parent_name)
            if parent and not self._waits_for(hub, feed.name) and self._holds(feed, name, parent):
                self._awaited.setdefault(feed.name, set()).update(hub.feeds)
                rule = {"field": name, "table": hub.name}
                column = hub.keys[0].name
                yield {"references": rule if column == name else rule | {"column": column}}

    def _waits_for(self, hub: dv.Hub, feed: str) -> bool:
        """A hub waits for its feeds' tests, and those for the hubs that they name."""
        reached, pending = set(), set(hub.feeds)
        while pending:
            reached.add(name := pending.pop())
            pending |= self._awaited.get(name, set()) - reached
        return feed in reached

    def _holds(self, feed: Feed, name: str, parent: Feed) -> bool:
        field, key = feed.field(name), parent.field(parent.primary_key[0])
        if not field or not key or field.type.kind is not key.type.kind:
            return False
        evidence = self._evidence
        are_exact = evidence.is_as_loaded(feed, field) and evidence.is_as_loaded(parent, key)
        return are_exact and evidence.are_all_keys(feed, name, parent)


def tests_text(rules: list[Rule]) -> str:
    """A line for each, so that it is easily removed."""
    if not rules:
        return ""
    lines = ["", _HEADING, "tests:"]
    for rule in rules:
        ((key, content),) = rule.items()
        whole = _flow([rule | {"severity": "warn"}], sys.maxsize)[1:-1]
        if len(whole) <= _WIDTH - len("- "):
            lines.append(f"- {whole}")
        else:
            wrapped = _flow(content, _WIDTH - 20 - len(key)).replace("\n", "\n  ")
            lines += [f"- {key}: {wrapped}", "  severity: warn"]
    return "\n".join([*lines, ""])


def _flow(content: object, width: int) -> str:
    text: str = yaml.safe_dump(
        content, default_flow_style=True, sort_keys=False, allow_unicode=True, width=width
    )
    return text.strip()
