"""Complex arguments. A job takes their two parts, which its function puts together again."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arguments import PARAMETER, Group, one_by_one
from ._libraries import NUMPY, library_of
from ._lookup import Table
from ._program import COMPLEX, Function
from ._samples import PlainTable
from ._traced import Traced, broadcast

Places = tuple[int, ...]
"""Those of a function's parameters that are complex."""


@functools.lru_cache(64)
def _is_complex(dtype: Any) -> bool:
    return str(dtype).startswith(("complex", "torch.complex"))


def _parts_of(source: Any) -> Any:
    """None unless it is complex."""
    if isinstance(source, (complex, np.complexfloating, list, tuple)):
        source = NUMPY.adopt(source)
    if not _is_complex(getattr(source, "dtype", None)):
        return None
    library = library_of(source)
    return library.as_parts(library.adopt(source))


def split(given: Sequence[Any], batch: int) -> tuple[Sequence[Any], Places]:
    """The arguments, in which each complex one has become reals with a last axis of two."""
    flat, places = one_by_one(given), []
    for k, (role, source) in enumerate(flat):
        if (parts := _parts_of(source)) is not None:
            flat[k] = (PARAMETER, parts[(None,) * batch]) if parts.ndim == 1 else (role, parts)
            places.append(k)
    if not places:
        return given, ()
    return [x if role is None else Group(role, (x,)) for role, x in flat], tuple(places)


class _ComplexTable:
    def __init__(self, table: Table | PlainTable) -> None:
        self._table, self.length = table, table.length

    def __getitem__(self, key: Any) -> Any:
        return _joined(self._table[(*(key if isinstance(key, tuple) else (key,)), slice(None))])


def _joined(parts: Any) -> Any:
    if type(parts) in (Table, PlainTable):
        return _ComplexTable(parts)
    if type(parts) is Traced:
        return broadcast("complex", (parts[..., 0], parts[..., 1]), COMPLEX)
    return parts[..., 0] + 1j * parts[..., 1]


def on_parts(function: Function, places: Places) -> Function:
    """The function, for the arguments that split() gives."""

    def on_complex(*received: Any) -> Any:
        return function(*[_joined(x) if k in places else x for k, x in enumerate(received)])

    return on_complex if places else function
