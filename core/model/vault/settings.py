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
    encoding: Literal["hex", "dashed", "binary"] = "hex"
    """How a hash key is stored. `dashed` is Hop's STRING."""
    casing: Literal["upper", "lower", "none"] = "upper"
    """Applied to each key before it is hashed."""
    delimiter: str = "||"
    """Between the parts of a key."""
    null_placeholder: str = "^^"
    """Stands for a part that is NULL."""
    trim: bool = True
    """Remove the blanks around each part."""
    prefix: str = ""
    """Put before the text that is hashed."""
    suffix: str = ""
    """Put after it."""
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
    hash_key: Late
    link_hash_key: Late
    record_source: str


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
    """Describes a vault that something else loads."""
    hashing: Hashing = Hashing()
    unknown: SpecialRecord | None = UNKNOWN
    """The row that a missing key points to. `null` for none."""
    invalid: SpecialRecord | None = INVALID
    """A second special row. `null` for none."""
    load_date_column: str = "LOAD_DATE"
    load_end_date_column: str | None = None
    """Give satellites an end date in this column."""
    record_source_column: str = "RECORD_SOURCE"
    record_source_length: int = 100
    orphan_policy: OrphanPolicy = OrphanPolicy.PASS
    """For a key that is NULL or not in its hub."""
    quarantine_table: str = "dv_orphan_quarantine"
    """Logs the orphans of the policy `quarantine`."""
    inferred_record_source: str = "INFERRED"
    """Of the hub rows that the policy `infer` adds."""
    inferred_flag_column: str | None = None
    """Marks those rows."""

    @property
    def special_records(self) -> tuple[SpecialRecord, ...]:
        return tuple(record for record in (self.unknown, self.invalid) if record)
