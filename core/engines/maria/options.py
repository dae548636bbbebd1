"""A connection's URL and block as PyMySQL's arguments."""

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pymysql.optionfile import Parser

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.options import flag, refuse_repeated, refuse_unknown

_NUMBERS = ("port", "connect_timeout", "read_timeout", "write_timeout", "max_allowed_packet")
_TEXTS = (
    *("user", "password", "host", "unix_socket", "bind_address", "program_name", "init_command"),
    *("read_default_file", "read_default_group", "server_public_key"),
)
# Usual in URLs, but every session sets these itself.
_OVERRULED = (
    *("charset", "collation", "use_unicode", "binary_prefix", "sql_mode", "autocommit"),
    *("local_infile", "client_flag"),
)
_FILES = ("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key", "ssl_key_password", "ssl_cipher")
_SWITCHES = ("ssl", "ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
_TLS = ("ssl_mode", *_FILES, *_SWITCHES)
_ALIASES = {
    "sslmode": "ssl_mode",
    "ssl_check_hostname": "ssl_verify_identity",
    "ssl_verify_server_cert": "ssl_verify_identity",
    "ssl_verify_mode": "ssl_verify_cert",
    "ssl_password": "ssl_key_password",
}
# What each of MySQL's modes says: whether to encrypt, to verify the CA, and to verify the host.
_MODES: dict[str, tuple[bool | None, bool | None, bool | None]] = {
    "DISABLED": (False, None, None),
    "PREFERRED": (None, None, None),
    "REQUIRED": (True, None, None),
    "VERIFY_CA": (True, True, False),
    "VERIFY_IDENTITY": (True, True, True),
}


def connect_arguments(address: Address) -> dict[str, Any]:
    url = address.url
    refuse_repeated(address, url.query)
    given = {**url.query, **address.connect_args}
    if isinstance(given.get("ssl"), dict):  # A block may have PyMySQL's own form.
        given |= {f"ssl_{name}": value for name, value in given["ssl"].items()} | {"ssl": True}
    options = {_usual_name(name): value for name, value in given.items()}
    options = _tls_in_option_file(options) | options
    refuse_unknown(address, options, (*_NUMBERS, *_TEXTS, *_OVERRULED, *_TLS))
    arguments: dict[str, Any] = {"host": url.host, "port": url.port, "connect_timeout": 10}
    arguments |= {"user": url.username, "password": url.password, "database": url.database}
    arguments |= {name: options[name] for name in _TEXTS if name in options}
    for name in options.keys() & _NUMBERS:
        if not str(options[name]).isdecimal() or int(options[name]) == 0:
            raise address.fault(f"has the option '{name}', which is not a number above 0")
        arguments[name] = int(options[name])
    return arguments | _tls_arguments(address, options)


def _usual_name(name: str) -> str:
    name = name.replace("-", "_")
    return _ALIASES.get(name.lower(), name)


def _tls_in_option_file(options: Mapping[str, Any]) -> dict[str, str]:
    """PyMySQL reads the rest of the file, but would pass over a demand to verify the server."""
    if not options.keys() & {"read_default_file", "read_default_group"}:
        return {}
    file, group = Parser(), options.get("read_default_group", "client")
    file.read(Path(options.get("read_default_file", "/etc/my.cnf")).expanduser())
    written = file.items(group, raw=True) if file.has_section(group) else []
    return {
        _usual_name(name): (value or "true").strip("'\"")
        for name, value in written
        if name.startswith(("ssl", "tls"))
    }


def _tls_arguments(address: Address, options: Mapping[str, Any]) -> dict[str, Any]:
    """PyMySQL's own options cancel each other out, so it is given a finished context."""

    def agreed(*answers: bool | None) -> bool | None:
        said = set(answers) - {None}
        if len(said) > 1:
            names = ", ".join(name for name in options if name in _TLS)
            remedy = "Keep ssl_mode, and the files that it needs."
            raise address.fault(f"has TLS options that contradict each other: {names}", remedy)
        return said.pop() if said else None

    mode = str(options.get("ssl_mode", "PREFERRED")).upper().replace("-", "_")
    if mode not in _MODES:
        raise address.fault("has an unknown ssl_mode", f"Use one of: {', '.join(_MODES)}.")
    enabled, disabled, verify_ca, verify_host = (flag(address, options, n) for n in _SWITCHES)
    by_mode, ca_by_mode, host_by_mode = _MODES[mode]
    files = {name: options[name] for name in _FILES if options.get(name)}
    has_ca = bool(files.keys() & {"ssl_ca", "ssl_capath"})
    verify_host = agreed(verify_host, host_by_mode)
    verify_ca = agreed(verify_ca, ca_by_mode, verify_host or None)
    if verify_ca is None and has_ca:
        verify_ca, verify_host = True, verify_host is not False
    is_needed = bool(files or verify_ca)
    encrypt = agreed(by_mode, enabled, False if disabled else None, is_needed or None)
    # Even to say that the certificate does not matter is to expect one.
    if encrypt is None and verify_ca is None and verify_host is None:
        return {}  # Encrypted if the server can, and not verified.
    if encrypt is False:
        return {"ssl_disabled": True}
    if "ssl_key" in files and "ssl_cert" not in files:
        raise address.fault("has ssl_key without ssl_cert", "Add ssl_cert=FILE.")
    try:
        return {"ssl": _context(files, verify_ca=bool(verify_ca), verify_host=bool(verify_host))}
    except OSError as failure:
        raise address.fault(f"cannot use its {', '.join(files)}: {failure}") from None


def _context(files: Mapping[str, str], *, verify_ca: bool, verify_host: bool) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=files.get("ssl_ca"), capath=files.get("ssl_capath"))
    # The certificates that a server makes for itself lack extensions that Python 3.13 asks for.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = verify_host
    context.verify_mode = ssl.CERT_REQUIRED if verify_ca else ssl.CERT_NONE
    if "ssl_cert" in files:
        # Without a password, OpenSSL would ask for one on the terminal.
        password = files.get("ssl_key_password", "")
        context.load_cert_chain(files["ssl_cert"], files.get("ssl_key"), password)
    if "ssl_cipher" in files:
        context.set_ciphers(files["ssl_cipher"])
    return context
