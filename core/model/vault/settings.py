"""A raw vault's settings: its hash recipe, special records and orphan policy."""

from enum import StrEnum
from typing import Literal

from vaultflow.core.model.base import Form, Late, Value
from vaultflow.core.model.tables import ModelSettings
from vaultflow.core.model.types import BINARY, SqlType, text

Algorithm = Literal["md5", "sha1", "sha256", "sha512"]
DIGEST_BYTES: dict[Algorithm, int] = {"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64}


class Hashing(Value):
    """The recipe of hash keys. It cannot change once a vault is loaded."""

    # Hop's defaults, below, would make one key of `ab` and `AB`.
    form = Form(
        usual={
            "algorithm": (lambda _: "sha256", "`sha256`"),
            "casing": (lambda _: "none", "`none`"),
        },
        stated=("algorithm", "casing"),
    )

    algorithm: Algorithm = "md5"
    """The hash function."""
    encoding: Literal["hex", "dashed", "binary"] = "hex"
    """How a hash key is stored: as hex digits, as decimal bytes between dashes, or as bytes."""
    casing: Literal["upper", "lower", "none"] = "upper"
    """The letter case that each key gets before it is hashed."""
    delimiter: str = "||"
    """The text between the parts of a key."""
    null_placeholder: str = "^^"
    """The text that stands for a part that is NULL."""
    trim: bool = True
    """Remove the blanks around each part."""
    prefix: str = ""
    """The text that is put before a key when it is hashed."""
    suffix: str = ""
    """The text that is put after a key when it is hashed."""
    composed: bool = False
    """Hash a composite key as the one text that the hub stores, instead of part by part."""

    @property
    def key_type(self) -> SqlType:
        size = DIGEST_BYTES[self.algorithm]
        if self.encoding == "binary":
            return BINARY
        return text(2 * size if self.encoding == "hex" else 4 * size - 1)


class SpecialRecord(Value):
    """The unknown or the invalid row of every hub and link."""

    business_key: str = ""
    """The value of a hub's text keys in this row. Default: NULL."""
    hash_key: Late
    """Its hash key in a hub. With `''`, that is the hash of its `business_key`."""
    link_hash_key: Late
    """Its hash key in a link. With `''`, that is made of its hash keys in the hubs."""
    record_source: str
    """Its record source."""


UNKNOWN = SpecialRecord(hash_key="0" * 32, link_hash_key="0" * 32, record_source="UNKNOWN")
INVALID = SpecialRecord(hash_key="F" * 32, link_hash_key="F" * 32, record_source="INVALID")


class OrphanPolicy(StrEnum):
    PASS = "pass"
    INFER = "infer"
    SENTINEL = "sentinel"
    QUARANTINE = "quarantine"
    FAIL = "fail"


class VaultSettings(ModelSettings):
    form = Form(stated=("hashing",))

    read_only: bool = False
    """Set this if something else loads the vault. An update then skips it."""
    hashing: Hashing = Hashing()
    """How business keys become hash keys."""
    unknown: SpecialRecord | None = UNKNOWN
    """The row that a missing key points to. With `null`, there is none."""
    invalid: SpecialRecord | None = INVALID
    """A second special row, for invalid keys. With `null`, there is none."""
    load_date_column: str = "LOAD_DATE"
    """The column of each table that holds a row's load date."""
    load_end_date_column: str | None = None
    """Give satellites an end date in this column."""
    record_source_column: str = "RECORD_SOURCE"
    """The column of each table that says where a row came from."""
    record_source_length: int = 100
    """The length of that column."""
    orphan_policy: OrphanPolicy = OrphanPolicy.PASS
    """What a link or satellite does with a key that has a NULL part or is not in its hub."""
    quarantine_table: str = "dv_orphan_quarantine"
    """The table that logs the orphans of the policy `quarantine`."""
    inferred_record_source: str = "INFERRED"
    """The record source of the hub rows that the policy `infer` adds."""
    inferred_flag_column: str | None = None
    """Give hubs a column of this name, which marks those rows."""

    @property
    def special_records(self) -> tuple[SpecialRecord, ...]:
        return tuple(record for record in (self.unknown, self.invalid) if record)
