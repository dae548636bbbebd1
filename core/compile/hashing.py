"""Hash keys, exactly as Data Hopper EDW computes them. No other code builds a hash input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vaultflow.core.compile.convert import convert, key_text
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import BINARY, TEXT, DataType, Family, Kind, SqlType
from vaultflow.core.model.variables import HEX_BYTES, hex_bytes
from vaultflow.core.model.vault.settings import DIGEST_BYTES, Hashing
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, case, coalesce, eq, fn, op

_BLANKS = "".join(map(chr, range(33)))


def fixed_digest(hashing: Hashing, text: str) -> bytes:
    """A configured hash key is hex escapes, hex or plain text, cut or padded to a digest's size."""
    if escapes := list(HEX_BYTES.finditer(text)):
        raw = b"".join(map(hex_bytes, escapes))
    else:
        raw = bytes.fromhex(text) if re.fullmatch(r"([0-9A-Fa-f]{2})+", text) else text.encode()
    size = DIGEST_BYTES[hashing.algorithm]
    return raw[:size].ljust(size, b"\0")


def encoded(hashing: Hashing, digest: bytes) -> str | bytes:
    if hashing.encoding == "binary":
        return digest
    return digest.hex() if hashing.encoding == "hex" else "-".join(map(str, digest))


@dataclass(frozen=True)
class Part:
    """One value of a key: `value` has the type `source`, and counts as one of type `declared`."""

    value: Expr
    source: SqlType
    declared: DataType
    label: str = "the key"
    # Set for a hash key, whose text is known to be ASCII without blanks.
    is_hash: bool = False


def _has_bytes(parts: Sequence[Part]) -> bool:
    return any(part.declared.kind is Kind.BINARY for part in parts)


@dataclass(frozen=True)
class Hasher:
    hashing: Hashing
    dialect: Dialect

    @property
    def key_type(self) -> SqlType:
        return self.dialect.native(self.hashing.key_type)

    def fingerprint(self, hash_key: Expr) -> Expr:
        return self.dialect.fingerprint(hash_key, self.key_type)

    def hash_part(self, hash_key: Expr) -> Part:
        """A hash key as a part of another, as a hub's is of its link's."""
        kind = Kind.BINARY if self.hashing.encoding == "binary" else Kind.STRING
        return Part(hash_key, self.key_type, DataType(kind=kind), is_hash=True)

    def key(self, parts: Sequence[Part]) -> Expr:
        """The encoded hash key, which is NULL if nothing is left to hash."""
        hashing, dialect = self.hashing, self.dialect
        text, as_hex = self.hash_input(parts), _has_bytes(parts)
        value = dialect.from_hex(text) if as_hex else text
        digest = dialect.digest(hashing.algorithm, value, binary=as_hex)
        if hashing.encoding == "dashed":
            return dialect.dashed(digest, DIGEST_BYTES[hashing.algorithm])
        return dialect.from_hex(digest) if hashing.encoding == "binary" else digest

    def hash_input(self, parts: Sequence[Part]) -> Expr:
        """The text that is hashed. Bytes may hold what text cannot, so with any, it is hex."""
        hashing, as_hex = self.hashing, _has_bytes(parts)
        prefix, delimiter, suffix = (
            text.encode().hex() if as_hex else text
            for text in (hashing.prefix, hashing.delimiter, hashing.suffix)
        )
        pieces = [self.normalised(part, as_hex=as_hex) for part in parts]
        if prefix:
            pieces.insert(0, sql.lit(prefix))
        text = pieces[0] if len(pieces) == 1 else fn("CONCAT_WS", delimiter, *pieces)
        if suffix:
            return sql.concat(coalesce(text, ""), suffix)
        return fn("NULLIF", text, "") if len(pieces) > 1 else text

    @property
    def keeps_hash_parts(self) -> bool:
        """Whether each hub adds something to a link's hash input, which is then never NULL.

        A NULL hash key adds only the placeholder, and a binary one of zeros is trimmed away.
        """
        return bool(self._tidy(self.hashing.null_placeholder)) and self.hashing.encoding != "binary"

    def always_hashes(self, parts: Sequence[Part]) -> bool:
        """Whether any key that is not empty has a hash. Binary blanks, for one, have none."""
        plain = {(Family.TEXT, Kind.STRING), (Family.INTEGER, Kind.INTEGER)}
        return all((p.source.family, p.declared.kind or Kind.STRING) in plain for p in parts)

    def key_unless_empty(self, part: Part) -> Expr:
        """The hash key of a key of one part, or NULL if that is empty."""
        hashing = self.hashing
        if hashing.prefix or hashing.suffix or part.source.padded or not self.always_hashes([part]):
            return case((sql.not_(self.is_empty([part])), self.key([part])))
        # Without a placeholder, an empty key leaves nothing to hash.
        bare = hashing.model_copy(update={"null_placeholder": ""})
        return replace(self, hashing=bare).key([part])

    def is_empty(self, parts: Sequence[Part]) -> Expr:
        """Whether a key says nothing, so that only placeholders would be hashed. Never NULL."""
        return sql.all_of(*map(self._is_empty, parts))

    def _is_empty(self, part: Part) -> Expr:
        value = part.value
        if part.source.family is Family.BINARY:
            return eq(coalesce(fn("OCTET_LENGTH", value), 0), 0)
        if part.source.family is not Family.TEXT:
            return sql.is_null(value)
        trimmed = self.dialect.trim(value) if self.hashing.trim else value
        # Trimming is slow, and nearly every key starts with a letter or a digit.
        starts_visibly = op(fn("ASCII", value), ">", 32)
        return case((starts_visibly, False), otherwise=eq(coalesce(trimmed, ""), ""))

    def normalised(self, part: Part, *, as_hex: bool = False) -> Expr:
        """What a part adds to the hash input; NULL if it is left out."""
        dialect, placeholder = self.dialect, self._tidy(self.hashing.null_placeholder)
        if part.declared.kind is Kind.BINARY:
            raw = convert(dialect, part.value, part.source, BINARY, part.label)
            spelled = dialect.spell_bytes(raw, self._byte_spellings, trim=self.hashing.trim)
            filled = op(fn("OCTET_LENGTH", raw), ">", 0), fn("NULLIF", spelled, "")
            return case(filled, otherwise=placeholder.encode().hex() or None)
        text = key_text(dialect, part.value, part.source, part.declared, part.label)
        if part.declared.kind is Kind.INTEGER or part.is_hash:
            has_letters = part.is_hash and self.hashing.encoding == "hex"
            text = self._ascii_cased(text) if has_letters else text
            text = coalesce(text, placeholder) if placeholder else text
        else:
            # Nearly every key is ASCII with nothing to trim, and the full rules are slow.
            text = case(
                (dialect.is_plain(text), self._ascii_cased(text)),
                (op(text, "<>", ""), fn("NULLIF", self._tidied(text), "")),
                otherwise=placeholder or None,
            )
        return dialect.to_hex(dialect.utf8(text)) if as_hex else text

    def composed(self, parts: Sequence[Part]) -> Expr:
        """The one text in which a hub stores a composite key."""
        texts = []
        for part in parts:
            text = key_text(self.dialect, part.value, part.source, part.declared, part.label)
            text = self.dialect.trim(text) if self.hashing.trim else text
            texts.append(coalesce(text, self.hashing.null_placeholder))
        return fn("CONCAT_WS", self.hashing.delimiter or "||", *texts)

    def fixed_key(self, text: str) -> Expr:
        """A configured hash key, such as that of the unknown record, in the model's encoding."""
        return self.dialect.constant(encoded(self.hashing, fixed_digest(self.hashing, text)), TEXT)

    def _ascii_cased(self, text: Expr) -> Expr:
        casing = self.hashing.casing
        return text if casing == "none" else self.dialect.ascii_cased(casing.upper(), text)

    def _tidied(self, text: Expr) -> Expr:
        casing = self.hashing.casing
        if self.hashing.trim:
            text = self.dialect.trim(text)
        if casing == "none":
            return text
        return self.dialect.upper(text) if casing == "upper" else self.dialect.lower(text)

    def _tidy(self, text: str) -> str:
        return self._cased(text.strip(_BLANKS) if self.hashing.trim else text)

    def _cased(self, text: str) -> str:
        return {"upper": text.upper(), "lower": text.lower(), "none": text}[self.hashing.casing]

    @cached_property
    def _byte_spellings(self) -> list[str]:
        """Hop reads each byte as a Latin-1 letter, cases it, and digests that as UTF-8."""
        return [self._cased(chr(byte)).encode().hex() for byte in range(256)]
