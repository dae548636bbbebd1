"""XML files, streamed: an element is dropped as soon as its rows have been read."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from lxml import etree
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import empty_as_null
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.reader import Chunk, ValuePlace
from vaultflow.core.model.base import Location
from vaultflow.core.model.sources import PathField, XmlSource
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql.tables import Column

_BATCH_ROWS = 20_000
_BATCH_CHARACTERS = 2**25
_PARSER: dict[str, Any] = {
    "resolve_entities": "internal",
    "no_network": True,
    "attribute_defaults": True,
    # Allows a text of over 10 MB. Before 2.11 it would also let entities expand without a limit.
    "huge_tree": etree.LIBXML_VERSION >= (2, 11),
}
# A noncharacter. One XPath call gives a whole row, with this between its values.
_BETWEEN = "\ufdd0"
_NAME = r"(?:[^\W\d][\w.-]*:)?([^\W\d][\w.-]*)"
_EQUALS = rf"""(@?){_NAME}\s*=\s*('[^']*'|"[^"]*")"""
_STEP = re.compile(rf"(?:(\.\.?|text\(\))|(@?){_NAME}((?:\[\s*(?:\d+|{_EQUALS})\s*\])*))(?:/|\Z)")


@dataclass(frozen=True)
class _Path:
    """From a row's element, `../buyer/@id` goes `up` 1, then two `steps` into `branch` buyer."""

    up: int
    steps: tuple[str, ...]
    branch: str | None

    def xpath(self, *, from_ancestor: bool = False) -> str:
        up = [] if from_ancestor else [".."] * self.up
        return "/".join((*up, *self.steps)) or "."

    def first(self) -> str:
        """With [1], the search ends at the first node."""
        return f"{self.xpath()}[1]" if self.steps else self.xpath()

    def repeats(self) -> list[str]:
        """One of these finds a node if the path finds several. They are quicker than counting."""
        if not self.branch:
            return []
        ends = range(1, len(self.steps) + 1)
        return [f"{replace(self, steps=self.steps[:end]).xpath()}[2]" for end in ends]


class _NothingOutside(etree.Resolver):
    """To find attributes' defaults, the parser would also open any DTD that a file names."""

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        return self.resolve_string("", context)


class XmlReader(FileReader):
    source: XmlSource

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        columns = self.pick([Column(field.name, TEXT) for field in self.source.fields], names)
        loop = self._loop()
        self._paths([column.name for column in columns], loop)
        for file in self.files():
            _, root = next(self._events(file, ("start",), None))
            if (name := etree.QName(root).localname) != loop[0]:
                problem = f"finds the root element <{name}>, not <{loop[0]}>"
                at = Location(file=file, line=root.sourceline)
                raise self.fault(problem, "Correct the path of its rows, or the file.", at)
        return columns

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        loop = self._loop()
        paths = self._paths(names, loop)
        # What lies outside the rows' branch of the root, such as a header, is read beforehand.
        outside = {
            name: path
            for name, path in paths.items()
            if 0 < path.up == len(loop) - 1 and path.branch not in (None, ".", loop[1])
        }
        streamed = {name: path for name, path in paths.items() if name not in outside}
        fixed = {field.name: field.constant for field in self.source.fields if not field.path}
        if outside:
            fixed |= self._outside_rows(file, loop, outside)
        for texts, lines in self._rows(file, loop, streamed):
            split = pc.split_pattern(pa.array(texts, pa.string()), _BETWEEN)
            if len(split.values) != len(texts) * (len(streamed) + 1):
                problem, at = "finds the noncharacter U+FDD0", Location(file=file)
                raise self.fault(problem, "Remove it from the file.", at)
            found = {n: empty_as_null(pc.list_element(split, i)) for i, n in enumerate(streamed)}
            for name, value in fixed.items():
                found[name] = pa.repeat(pa.scalar(value, pa.string()), len(texts))
            yield Chunk([found[name] for name in names], partial(_place, file, lines))

    def _rows(
        self, file: Path, loop: list[str], paths: dict[str, _Path]
    ) -> Iterator[tuple[list[str], list[int]]]:
        # An ancestor's attributes are known at its start, but its children only at its end.
        depth = len(loop) - max((path.up for path in paths.values() if path.branch), default=0)
        below = "/".join(map(_named, loop[depth:])) or "."
        parts = "".join(f"{path.first()}, '{_BETWEEN}', " for path in paths.values())
        repeats = dict.fromkeys(test for path in paths.values() for test in path.repeats())
        several = " or ".join([*repeats, "false()"])
        xpaths = below, f"concat({parts}{several}, '')"
        compiled = {used: [_compiled(xpath, used) for xpath in xpaths] for used in (False, True)}
        texts: list[str] = []
        lines: list[int] = []
        has_rows, size = False, 0
        for element, namespaces in self._elements_at(file, loop[:depth]):
            rows_of, values_of = compiled[namespaces]
            rows = rows_of(element) if depth < len(loop) else [element]
            has_rows = has_rows or bool(rows)
            for row in rows:
                # The row's values, and then whether any of its paths finds several nodes.
                texts.append(values_of(row))
                if texts[-1].endswith("true"):
                    self._refuse_several_values(file, row, paths)
                lines.append(row.sourceline)
                size += len(texts[-1])
                if len(texts) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
                    yield texts, lines
                    texts, lines, size = [], [], 0
        if texts:
            yield texts, lines
        if not has_rows:
            self._refuse_near_miss(file, loop)

    def _refuse_several_values(
        self, file: Path, element: Any, paths: dict[str, _Path], *, from_ancestor: bool = False
    ) -> None:
        for name, path in paths.items():
            nodes = path.xpath(from_ancestor=from_ancestor)
            # In XPath, nodes are unequal to themselves if any two of them differ.
            if element.xpath(f"{nodes} != {nodes}"):
                raise self.fault(
                    f"finds several values for field '{name}' in one row",
                    "To read the first, add [1] to the name that repeats, as in phone[1]. To "
                    "read each, give them a feed whose rows they are.",
                    Location(file=file, line=element.sourceline),
                )

    def _refuse_near_miss(self, file: Path, loop: list[str]) -> None:
        """A file may have no rows, but not have them under a slightly different path."""
        path: list[str] = []
        wanted = loop[-1].casefold()
        seen = {tuple(loop[:depth]) for depth in range(len(loop))}
        for event, element in self._events(file, ("start", "end"), None):
            if event == "end":
                path.pop()
                element.clear()
                continue
            path.append(etree.QName(element).localname)
            name = path[-1].casefold()
            if tuple(path) not in seen and get_close_matches(wanted, [name], cutoff=0.75):
                problem = f"finds no rows at {self.source.rows}, but finds /{'/'.join(path)}"
                at = Location(file=file, line=element.sourceline)
                raise self.fault(problem, "Correct the path of its rows, or the file.", at)
            seen.add(tuple(path))

    def _elements_at(self, file: Path, path: list[str]) -> Iterator[tuple[Any, bool]]:
        """The elements at a path, each complete, and whether a namespace was declared so far."""
        namespaces = in_place = False
        last_parent: Any = ()
        for event, element in self._events(file, ("end", "start-ns"), f"{{*}}{path[-1]}"):
            if event == "start-ns":
                namespaces = True
                continue
            if (parent := element.getparent()) is not last_parent:
                ancestors, last_parent = list(element.iterancestors()), parent
                in_place = [etree.QName(a).localname for a in reversed(ancestors)] == path[:-1]
                if in_place:
                    for ancestor in ancestors[:-1]:
                        _drop_earlier(ancestor)
            if in_place:
                yield element, namespaces
                if parent is not None:
                    _drop_earlier(element)

    def _outside_rows(
        self, file: Path, loop: list[str], paths: dict[str, _Path]
    ) -> dict[str, str | None]:
        for _, element in self._events(file, ("end",), None):
            top = [element, *element.iterancestors()][-2:]
            if len(top) == 2 and etree.QName(top[0]).localname == loop[1]:
                element.getparent().remove(element)
        self._refuse_several_values(file, element, paths, from_ancestor=True)
        return {
            name: str(element.xpath(f"string({path.xpath(from_ancestor=True)})")) or None
            for name, path in paths.items()
        }

    def _events(self, file: Path, events: Any, tag: str | None) -> Iterator[Any]:
        try:
            with self.unpacked(file) as stream:
                parser = etree.iterparse(stream, events, tag=tag, **_PARSER)
                parser.resolvers.add(_NothingOutside())
                yield from parser
        except etree.XMLSyntaxError as failure:
            problem = f"finds XML that is not well-formed: {failure.msg}"
            at = Location(file=file, line=failure.lineno)
            raise self.fault(problem, "Correct the file, or deliver it again.", at) from None

    def _loop(self) -> list[str]:
        """The names that lead to a row's element: ["orders", "order"]."""
        if not re.fullmatch(f"(?:/{_NAME})+", self.source.rows):
            problem = f"has its rows at '{self.source.rows}', which is not supported"
            raise self.fault(problem, "Name each element from the root, as in /orders/order.")
        return re.findall(_NAME, self.source.rows)

    def _paths(self, names: Sequence[str], loop: list[str]) -> dict[str, _Path]:
        fields = {field.name: field for field in reversed(self.source.fields)}
        return {name: self._path(fields[name], loop) for name in names if fields[name].path}

    def _path(self, field: PathField, loop: list[str]) -> _Path:
        written = field.path or ""
        text = re.sub(rf"^/(?:[\w.-]+:)?{re.escape(loop[0])}/", "../" * (len(loop) - 1), written)
        found = list(_STEP.finditer(text))
        moves = [step for step in found if step[1] != "."]
        up = next((n for n, step in enumerate(moves) if step[1] != ".."), len(moves))
        down = moves[up:]
        if "".join(s[0] for s in found) != text or up >= len(loop) or ".." in [s[1] for s in down]:
            raise self.fault(
                f"has the path '{written}' for field '{field.name}', which is not supported",
                "Use .. first, then names, with [1] or [@a='b'], then @name or text(). For any "
                f"other path, give the feed a replacement under feeds.{self.feed.name} in "
                "vaultflow.yaml.",
            )
        steps = tuple(step[1] or step[2] + _named(step[3]) + _filters(step[4]) for step in down)
        is_attribute = bool(down) and down[0][2] == "@"
        return _Path(up, steps, None if is_attribute else (down and down[0][3]) or ".")


def _named(name: str) -> str:
    """In any namespace."""
    return f"*[local-name()='{name}']"


def _filters(written: str) -> str:
    return re.sub(_EQUALS, lambda test: f"{test[1]}{_named(test[2])}={test[3]}", written)


def _compiled(xpath: str, namespaces: bool) -> Any:
    """Without namespaces, plain names find the same nodes several times faster."""
    if not namespaces:
        xpath = re.sub(r"(?<!@)\*\[local-name\(\)='([^']+)'\]", r"\1", xpath)
    return etree.XPath(xpath, smart_strings=False, regexp=False)


def _drop_earlier(element: Any) -> None:
    while element.getprevious() is not None:
        del element.getparent()[0]


def _place(file: Path, lines: list[int], row: int, _: int) -> ValuePlace:
    return ValuePlace(Location(file=file, line=lines[row]), f"the element at line {lines[row]}")
