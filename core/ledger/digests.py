"""A feed's digests, one for each key, and their comparison with those that a table has loaded.

    last night: key  city      tonight: key  city      delta: key  city
                C1   Rome               C1   Rome             C2   Oslo
                C2   Oslo               C2   Oslo             C2   Lima
                                        C2   Lima

The rows are divided by their keys into parts, which wait in a temporary file. Memory holds one.
"""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vaultflow.core.engines.digests import PLACE_BYTES, DigestBatch

# A power of two, up to 256.
PARTS = 256
# A part may be this large, or four times its share. Beyond that, few keys have most of the rows.
_LARGE_PART_ROWS = 2_000_000
_FETCHED_AT_ONCE = 200_000
# Alike on every machine, since digests are stored.
_DIGEST = np.dtype("<u8")
# It stands for a key that is in every delta.
_NO_DIGEST = 0

Array: TypeAlias = NDArray[Any]


class _Stretch(NamedTuple):
    offset: int
    size: int


class _Spill:
    """Numbers of 64 bits, in a file that goes with this object."""

    def __init__(self) -> None:
        self._file, self._size = tempfile.TemporaryFile(), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, numbers: Array) -> _Stretch:
        stretch = _Stretch(self._size, numbers.size)
        self._size += self._file.write(np.ascontiguousarray(numbers, _DIGEST).data)
        self._file.flush()
        return stretch

    def read(self, *stretches: _Stretch) -> Array:
        pieces = (os.pread(self._file.fileno(), 8 * n, offset) for offset, n in stretches)
        return np.frombuffer(b"".join(pieces), _DIGEST)


class _Part(NamedTuple):
    """The digest of each row's key, sorted; the rows' places in that order; each digest once."""

    digests: _Stretch
    places: _Stretch
    distinct: _Stretch


class Delta:
    """The rows of the keys that are new or have changed."""

    def __init__(self) -> None:
        self.rows = 0
        # How many of the earlier digests are gone, since their keys have changed or left.
        self.lost = 0
        self._spill = _Spill()

    def add(self, places: Array) -> None:
        self.rows += len(places)
        self._spill.add(places)

    def places(self) -> Iterator[bytes]:
        for first in range(0, self.rows, _FETCHED_AT_ONCE):
            batch = _Stretch(8 * first, min(_FETCHED_AT_ONCE, self.rows - first))
            as_bytes = np.sort(self._spill.read(batch)).astype(">u8").view(np.uint8)
            yield as_bytes.reshape(-1, 8)[:, -PLACE_BYTES:].tobytes()


class FeedDigests:
    def __init__(self, batches: Iterable[DigestBatch], *, allows_several: bool) -> None:
        self._spill, self._parts, content = _Spill(), list[_Part](), hashlib.sha256()
        unsorted, stretches = _divided(batches)
        sizes = [sum(stretch.size for stretch in own) // 3 for own in stretches]
        self.rows = sum(sizes)
        self.is_lopsided = max(sizes) > max(_LARGE_PART_ROWS, 4 * self.rows // PARTS)
        for own in [] if self.is_lopsided else stretches:
            keys, digests, places = unsorted.read(*own).reshape(-1, 3).T
            digests = _of_keys(keys, digests, allows_several=allows_several)
            order = np.argsort(digests)
            digests = digests[order]
            distinct = digests[_starts(digests) & (digests != _NO_DIGEST)]
            content.update(len(distinct).to_bytes(8) + distinct.tobytes())
            self._parts.append(_Part(*map(self._spill.add, (digests, places[order], distinct))))
        self.name = content.hexdigest()[:32]

    def parts(self) -> Iterator[bytes]:
        """What is kept for the next load."""
        return (self._spill.read(part.distinct).tobytes() for part in self._parts)

    def since(self, kept: Iterable[bytes]) -> Delta | None:
        """`kept` are the `parts` of an earlier reading. None if any is missing."""
        if self.is_lopsided:
            return None
        delta, compared = Delta(), 0
        for stored, part in zip(kept, self._parts, strict=False):
            earlier, digests = np.frombuffer(stored, _DIGEST), self._spill.read(part.digests)
            is_known = np.zeros(len(digests), bool)
            if len(earlier):
                is_known = earlier.take(np.searchsorted(earlier, digests), mode="clip") == digests
            delta.lost += len(earlier) - int(np.count_nonzero(is_known & _starts(digests)))
            delta.add(self._spill.read(part.places)[~is_known])
            compared += 1
        return delta if compared == PARTS else None


def _divided(batches: Iterable[DigestBatch]) -> tuple[_Spill, list[list[_Stretch]]]:
    """Each row as its key, digest and place, and for each part where its rows are."""
    spill, stretches = _Spill(), [list[_Stretch]() for _ in range(PARTS)]
    for batch in batches:
        digests = np.frombuffer(batch.digests, ">u8")
        keys = np.frombuffer(batch.keys or batch.digests, ">u8")
        places = np.zeros((len(digests), 8), np.uint8)
        places[:, -PLACE_BYTES:] = np.frombuffer(batch.places, np.uint8).reshape(-1, PLACE_BYTES)
        rows = np.stack([keys, digests, places.view(">u8").ravel()], axis=1, dtype=_DIGEST)
        part_numbers = (keys >> 56).astype(np.uint8) & (PARTS - 1)
        offset, _ = spill.add(rows.take(np.argsort(part_numbers, kind="stable"), axis=0))
        for own, size in zip(stretches, np.bincount(part_numbers).tolist(), strict=False):
            own.append(_Stretch(offset, 3 * size))
            offset += 24 * size
    return spill, stretches


def _of_keys(keys: Array, digests: Array, *, allows_several: bool) -> Array:
    """For each row, the digest of all rows of its key."""
    if _starts(np.sort(keys)).all():
        return np.where(digests & 1, _mixed(digests), _NO_DIGEST)
    order = np.argsort(keys)
    digests, is_first = digests[order], _starts(keys[order])
    firsts = np.flatnonzero(is_first)
    is_sound = (np.bitwise_and.reduceat(digests, firsts) & 1).astype(bool)
    if allows_several:
        of_key = np.add.reduceat(_mixed(digests), firsts)
    else:  # Copies of a row count as one, and different rows conflict.
        of_key = _mixed(digests[firsts])
        is_sound &= np.minimum.reduceat(digests, firsts) == np.maximum.reduceat(digests, firsts)
    of_row = np.empty_like(digests)
    of_row[order] = np.where(is_sound, of_key, _NO_DIGEST)[np.cumsum(is_first) - 1]
    return of_row


def _starts(ordered: Array) -> Array:
    """Whether each value differs from the one before it."""
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return is_first


def _mixed(digests: Array) -> Any:
    """SplitMix64's last steps. A plain sum could miss two rows that swap a value."""
    mixed = (digests ^ digests >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> 31
    return mixed
