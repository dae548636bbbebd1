"""JDBC options as those of the Python drivers."""

import re
from collections.abc import Mapping

# A YAML connection may also use the Python driver's own names.
_PYTHON_NAMES = {
    "postgresql": "sslmode sslcert sslkey sslrootcert sslpassword sslnegotiation gssencmode "
    "channel_binding require_auth target_session_attrs options connect_timeout application_name",
    "mysql": "ssl_mode ssl_ca ssl_cert ssl_key unix_socket",
    "trino": "http_scheme verify staging_folder staging_location staging_schema",
}
# The Python driver's name, by the JDBC name in lower case.
_RENAMED = {
    "postgresql": {
        "channelbinding": "channel_binding",
        "requireauth": "require_auth",
        "targetservertype": "target_session_attrs",
    },
    "mysql": {"sslmode": "ssl_mode", "serversslcert": "ssl_ca"},
    "trino": {"accesstoken": "access_token", "sslverification": "verify"},
}
# The values that are spelled otherwise, by the Python driver's option.
_VALUES = {
    "ssl_mode": {"disable": "DISABLED", "trust": "REQUIRED", "verify-full": "VERIFY_IDENTITY"},
    "target_session_attrs": {
        "master": "primary",
        "secondary": "standby",
        "prefersecondary": "prefer-standby",
    },
    "verify": {"full": "true", "none": "false"},
}
# Switched off, these demand nothing.
_DEMANDS = (
    "ssl",
    "usessl",
    "requiressl",
    "verifyservercertificate",
    "encrypt",
    "integratedsecurity",
)
# These steer only how a Java driver fetches, waits, logs and presents values.
_OF_JAVA = re.compile(
    r"""fetch|batch|cache|buffer|timeout|keepalive|nodelay|reconnect|compress|prepare|prepstmt
    |cursor|^logger|^loglevel|applicationname|^source$|^clientinfo$|^stringtype$|^binarytransfer
    |^preferquerymode$|^autosave$|^assumeminserverversion$|^useunicode$|^character(encoding|setresults)$
    |timezone|datetime|^tinyint1isbit$|^yearisdatetype$|^allowmultiqueries$|localinfile$
    |^allowpublickeyretrieval$|^sendstringparametersasunicode$|^selectmethod$|^jdbc_
    |^readonly$|^charset$|^loadbalancehosts$|^applicationintent$|^multisubnetfailover$
    |^failoverreadonly$|^readonlymode$|^hostrecheckseconds$|^connectretry|^protocolversion$
    |^logunclosedconnections$|^logservererrordetail$|^unknownlength$|^escapesyntaxcallmode$
    |^nullcatalogmeanscurrent$|^useinformationschema$|^useoldaliasmetadatabehavior$
    |^jdbccomplianttruncation$|^uselocalsessionstate$|^maintaintimestats$|^usebulkstmts$
    |^permitmysqlscheme$|^maxallowedpacket$|^packetsize$|^lastupdatecount$|^workstationid$""",
    re.VERBOSE,
)


def driver_options(driver: str, options: Mapping[str, str]) -> dict[str, str]:
    """Raises ValueError for an option that might matter and cannot be honoured."""
    if driver == "mariadb":
        driver = "mysql"
    python_names = _PYTHON_NAMES.get(driver, "").split()
    names = _RENAMED.get(driver, {}) | {name: name for name in python_names}
    kept, is_tls = dict[str, str](), False
    for key, value in options.items():
        name, word = key.lower(), value.lower()
        if python_name := names.get(name):
            kept[python_name] = _VALUES.get(python_name, {}).get(word, value)
        elif name in _DEMANDS and word == "false":
            continue
        elif name == "ssl" and driver in ("postgresql", "trino"):
            is_tls = True  # Also without a value.
        elif driver == "duckdb" and name == "duckdb.read_only":
            kept["access_mode"] = "read_only" if word == "true" else "automatic"
        elif driver == "duckdb" and not name.startswith("jdbc_"):
            kept[key] = value
        elif not _OF_JAVA.search(name):
            known = f"; those that have one are {', '.join(names)}" if names else ""
            raise ValueError(f"its JDBC option {key} has no equivalent here{known}")
    if is_tls and driver == "postgresql":
        kept.setdefault("sslmode", "verify-full")
    elif is_tls:
        kept["http_scheme"] = "https"
    return kept
