"""Which pairs a job visits: groups, blocks and exclusions."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _native
from ._errors import InputError
from ._libraries import library_of, to_host


class Domain(NamedTuple):
    """As the caller gave it."""

    offsets: tuple[Any, ...] = ()
    """Of the rows and of the columns, or none."""
    keep: Any = None
    """None for groups."""
    excluded: tuple[Any, ...] = ()

    def traced(self) -> list[Any]:
        """Those of its arrays that have no values yet."""
        return [x for x in (*self.offsets, self.keep, *self.excluded) if library_of(x).is_traced(x)]

    def read(self) -> ReadDomain:
        """As far as it can be."""
        if not self.offsets and not self.excluded:
            return None
        return self if self.traced() else self.native()

    def taken_apart(self) -> tuple[Layout, list[Any]]:
        """Into dense arrays."""
        keep = () if self.keep is None else (self.keep,)
        arrays = []
        for x in (*self.offsets, *keep, *self.excluded):
            if not library_of(x).is_traced(x):
                x = x.toarray() != 0 if hasattr(x, "toarray") else to_host(x).copy()
            arrays.append(x)
        is_symmetric = not keep and not self.excluded and self.offsets[0] is self.offsets[1]
        return Layout(len(self.offsets), bool(keep), is_symmetric), arrays

    def native(self) -> _native.Domain | None:
        """None for every pair."""
        if not self.offsets and not self.excluded:
            return None
        offsets = [_offsets(x, name) for x, name in zip(self.offsets, ("row", "col"))]
        kept = None if self.keep is None else _kept(self.keep, *offsets).tobytes()
        excluded = b"".join(_index_pairs(pairs).tobytes() for pairs in self.excluded)
        return _by_content(tuple(x.tobytes() for x in offsets), kept, excluded)


EVERY_PAIR = Domain()

ReadDomain = _native.Domain | Domain | None
"""A Domain that has been read, one with traced arrays, or every pair."""


class Layout(NamedTuple):
    """How a list of arrays makes a Domain."""

    offsets: int
    has_keep: bool
    is_symmetric: bool
    """Whatever values the arrays have."""

    def of(self, arrays: Sequence[Any]) -> Domain:
        keep = arrays[self.offsets] if self.has_keep else None
        excluded = arrays[self.offsets + self.has_keep :]
        return Domain(tuple(arrays[: self.offsets]), keep, tuple(excluded))


@functools.lru_cache(8)
def _by_content(offsets: tuple[bytes, ...], kept: bytes | None, excluded: bytes) -> _native.Domain:
    """An equal Domain is the same one, and so finds its tables and lists still on the device."""
    return _native.Domain(offsets, kept, excluded)


def _whole_numbers(given: Any, name: str) -> np.ndarray:
    array: np.ndarray = to_host(given)
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"{name} must hold integers, and holds {array.dtype}")
    return array.astype(np.int64, copy=False)


def _offsets(given: Any, side: str) -> np.ndarray:
    offsets = _whole_numbers(given, f"{side}_offsets")
    if offsets.ndim != 1:
        raise InputError(f"{side}_offsets has shape {offsets.shape}, and must have one axis")
    return offsets


def _index_pairs(given: Any) -> np.ndarray:
    pairs = _whole_numbers(given, "index_pairs")
    if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
        hint = ": transpose it" if pairs.ndim == 2 and len(pairs) == 2 else ""
        raise InputError(f"index_pairs has shape {pairs.shape}, and must have (n, 2){hint}")
    return pairs


def _kept(keep: Any, row_offsets: np.ndarray, col_offsets: np.ndarray) -> np.ndarray:
    """The positions of its true entries."""
    if not hasattr(keep, "tocoo"):
        # Two pairs (g, h), as C++ takes them, would pass for a matrix of zeros and ones.
        may_be_pairs = type(keep) is list and any(type(x) is tuple for x in keep)
        keep = to_host(keep)
        if keep.dtype != bool and (may_be_pairs or not np.isin(keep, (0, 1)).all()):
            raise InputError(f"keep must be a boolean matrix, and holds {keep.dtype}")
    if keep.shape != (shape := (len(row_offsets) - 1, len(col_offsets) - 1)):
        raise InputError(f"keep has shape {keep.shape}, and the offsets make {shape} blocks")
    return np.stack(keep.nonzero(), axis=1).astype(np.int64)


class OverDomain:
    """The methods that narrow the pairs. Each gives a new object."""

    _domain = EVERY_PAIR
    _STATE: tuple[str, ...]
    """The names of the other attributes."""

    def _copy(self) -> Self:
        """torch.compile does not follow copy.copy()."""
        copy = object.__new__(type(self))
        for name in ("_domain", *self._STATE):
            setattr(copy, name, getattr(self, name))
        return copy

    def _over(self, domain: Domain) -> Self:
        narrowed = self._copy()
        narrowed._domain = domain
        return narrowed

    def groups(self, row_offsets: Any, col_offsets: Any = None) -> Self:
        """Group g has the rows `row_offsets[g]:row_offsets[g + 1]`, and meets only its own columns.

        Offsets start at 0 and end at the number of records, and by default the columns have those
        of the rows. A group may be empty. Indices count in the whole array.
        """
        return self._cut(row_offsets, row_offsets if col_offsets is None else col_offsets, None)

    def blocks(self, row_offsets: Any, col_offsets: Any, keep: Any) -> Self:
        """The cuts of groups(), where the rows of group g meet the columns of h if `keep[g, h]`.

        `keep` is a boolean matrix, or a sparse one of SciPy.
        """
        if keep is None:
            raise InputError("keep must be a boolean matrix, and is None")
        return self._cut(row_offsets, row_offsets if col_offsets is None else col_offsets, keep)

    def _cut(self, row_offsets: Any, col_offsets: Any, keep: Any) -> Self:
        if self._domain.offsets:
            raise InputError("a job takes groups() or blocks() once, and not both")
        return self._over(Domain((row_offsets, col_offsets), keep, self._domain.excluded))

    def exclude(self, index_pairs: Any) -> Self:
        """Leaves out each (i, j) of an array of shape (n, 2), and not (j, i) unless it is there."""
        offsets, keep, excluded = self._domain
        return self._over(Domain(offsets, keep, (*excluded, index_pairs)))
