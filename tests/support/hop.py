"""Hop's file formats, written from plain values."""

from xml.sax.saxutils import escape

HOP_TYPES = {"Number": 1, "String": 2, "Date": 3, "Boolean": 4, "Integer": 5, "BigNumber": 6}
HOP_TYPES |= {"Binary": 8, "Timestamp": 9}


def xml(tag, value):
    """A dict gives children, a list repeats the tag, a bool is Y or N, and None is left out."""
    if value is None:
        return ""
    if isinstance(value, list):
        return "".join(xml(tag, item) for item in value)
    if isinstance(value, dict):
        return f"<{tag}>\n{''.join(xml(name, item) for name, item in value.items())}</{tag}>\n"
    text = "NY"[value] if isinstance(value, bool) else escape(str(value))
    return f"<{tag}>{text}</{tag}>\n"


def typed(spec):
    """'price:Number:9:2' as name, type, length and precision; the type defaults to String."""
    name, kind, length, precision = (*spec.split(":"), None, None, None)[:4]
    return {"name": name, "dataType": kind or "String", "length": length, "precision": precision}


def table(kind, name, **elements):
    return {"name": name, "tableName": name, "tableType": kind, **elements}


def hub(name, keys, feeds, **elements):
    """`keys` are specs for `typed`, or whole businessKeys elements."""
    return (
        table(
            "HUB",
            name,
            hashKeyFieldName=f"{name.removeprefix('hub_')}_hk",
            businessKeys=[typed(key) if isinstance(key, str) else key for key in keys],
            recordSources={"recordSource": list(feeds)},
        )
        | elements
    )


def link(name, hubs, feeds, **elements):
    """`hubs` maps each hub to its {business key: field} mappings, which may be empty."""
    mappings = [
        {
            "hubName": hub_name,
            "businessKeySources": {
                "businessKeySource": [
                    {"businessKeyField": key, "sourceFieldName": field}
                    for key, field in keys.items()
                ]
            },
        }
        for hub_name, keys in hubs.items()
    ]
    sources = [{"source": f, "hubSourceKeyFields": {"hubSourceKeyField": mappings}} for f in feeds]
    return (
        table(
            "LINK",
            name,
            linkHashKeyFieldName=f"{name}_hk",
            hubNames=list(hubs),
            linkHubSources={"linkHubSource": sources},
        )
        | elements
    )


def satellite(name, parent, feed, attributes, untracked=(), **elements):
    columns = [typed(spec) | {"includeInChangeDataCapture": True} for spec in attributes]
    columns += [typed(spec) | {"includeInChangeDataCapture": False} for spec in untracked]
    parent_element = {"link" if parent.startswith("lnk") else "hub": parent}
    return (
        table("SATELLITE", name, **parent_element, recordSource=feed, attributes=columns) | elements
    )


def catalog_field(spec):
    field = typed(spec)
    kind = field.pop("dataType")
    return field | {"sourceDataType": kind, "hopType": HOP_TYPES[kind]}
