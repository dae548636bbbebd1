"""The one shape of Hop pipeline (`.hpl`) that runs without Hop: XML input, then constants."""

from pathlib import Path

from vaultflow.core.formats.hop.elements import Element, read_xml
from vaultflow.core.formats.hop.feed_fields import text_format
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.hop.types import declared_type
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.sources import PathField, XmlSource
from vaultflow.core.model.variables import Variables

# Settings of the XML input that change its rows in ways that are not built.
_XML_FLAGS = ("IsInFields", "IsAFile", "readurl", "usetoken", "include", "rownum", "validating")


class _NeedsHop(Exception):
    def __init__(self, reason: str, where: Element) -> None:
        self.reason, self.at = reason, where.at


def read_pipeline(feed: str, path: Path, output: str, home: HopHome, at: Location) -> XmlSource:
    pipeline = read_xml(path, "pipeline", home.variables, at)
    defaults = parameter_defaults(pipeline.child("info"))
    unset = {name: value for name, value in defaults.items() if name not in home.variables.values}
    unset["Internal.Pipeline.Filename.Directory"] = home.portable(path.parent)
    variables = home.variables.with_values(unset)
    try:
        first, *later = _chain(Element(pipeline.node, path, variables), output)
        if first.text("type") != "getXMLData":
            raise _unknown(first)
        source = _xml_input(first)
        for transform in later:
            if transform.text("type") == "Constant":
                constants = map(_constant, transform.all("fields/field"))
                source = source.but(fields=(*source.fields, *constants))
            elif transform.text("type") != "Dummy":
                raise _unknown(transform)
    except _NeedsHop as failure:
        raise VaultflowError(
            f"feed '{feed}' is a Hop pipeline that only Hop can run: {failure.reason}",
            f"Give the same rows another source under feeds.{feed}.replacement in vaultflow.yaml; "
            "docs/hop-sources.md shows how.",
            failure.at,
        ) from None
    return Variables(unset, partial=True).expand_all(source, pipeline.at)


def parameter_defaults(owner: Element) -> dict[str, str]:
    """Of a workflow, or of a pipeline's `info`."""
    return {p.text("name"): p.text("default_value") for p in owner.all("parameters/parameter")}


def enabled_hops(owner: Element, path: str) -> list[tuple[str, str]]:
    return [(h.text("from"), h.text("to")) for h in owner.all(path) if h.flag("enabled", True)]


def _unknown(transform: Element) -> _NeedsHop:
    kind = transform.text("type")
    return _NeedsHop(f"transform '{transform.text('name')}' is a {kind}", transform)


def _chain(pipeline: Element, output: str) -> list[Element]:
    """The transforms whose rows reach the output, first to last."""
    transforms = {transform.text("name"): transform for transform in pipeline.all("transform")}
    hops = enabled_hops(pipeline, "order/hop")
    names = [pipeline.variables.expand(output, pipeline.at)]
    while True:
        if names[0] not in transforms:
            problem = f"the pipeline has no transform '{names[0]}'"
            raise VaultflowError(problem, choices(names[0], transforms, "transforms"), pipeline.at)
        before = [start for start, end in hops if end == names[0]]
        if not before:
            return [transforms[name] for name in names]
        targets = [end for start, end in hops if start == before[0]]
        if len(before) > 1 or len(targets) > 1 or before[0] in names:
            raise _NeedsHop(f"its rows branch or merge at '{names[0]}'", transforms[names[0]])
        names.insert(0, before[0])


def _xml_input(transform: Element) -> XmlSource:
    if flag := next(filter(transform.flag, _XML_FLAGS), None):
        raise _NeedsHop(f"its XML input sets {flag}", transform)
    if transform.integer("limit"):
        raise _NeedsHop("its XML input has a limit", transform)
    if len(names := transform.texts("file/name")) != 1:
        raise _NeedsHop(f"its XML input lists {len(names)} files or folders", transform)
    mask = transform.optional("file/filemask")
    return XmlSource(
        file=None if mask else names[0],
        folder=names[0] if mask else None,
        include=mask,
        exclude=transform.optional("file/exclude_filemask"),
        subfolders=transform.flag("file/include_subfolders"),
        rows=transform.required("loopxpath", "the XML input"),
        fields=tuple(map(_xml_field, transform.all("fields/field"))),
    )


def _xml_field(field: Element) -> PathField:
    name, path = field.text("name"), field.text("xpath") or field.required("xPath", "a field")
    if field.flag("repeat") or field.text("result_type", "valueof").lower() != "valueof":
        raise _NeedsHop(f"field '{name}' repeats values or returns XML", field)
    if field.text("element_type").lower().startswith("attribut") and "@" not in path:
        parent, slash, last = path.rpartition("/")
        path = f"{parent}{slash}@{last}"
    return _typed(field).but(path=path)


def _constant(field: Element) -> PathField:
    value = "" if field.flag("set_empty_string") else field.raw("nullif") or None
    return _typed(field).but(constant=value)


def _typed(field: Element) -> PathField:
    return PathField(
        name=field.required("name", "a field"),
        type=declared_type(field, "type"),
        format=text_format(field, "decimal", "group", "currency", "trim_type"),
    )
