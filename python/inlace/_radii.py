"""A radius per point, which a job takes as one of its arguments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arguments import COLUMN, ROW, Group, one_by_one
from ._errors import InputError
from ._program import Function


class Borrowed(NamedTuple):
    """Radii for one side that are an argument of the other."""

    role: str
    position: int


Radii = tuple[Group | Borrowed, ...]
"""Those that the user's function does not take. A job's arguments end in them."""


def _leading_length(array: Any, batch: int) -> int | None:
    """None for what has none, or only a symbolic one."""
    shape = np.shape(array) if isinstance(array, (list, tuple)) else getattr(array, "shape", ())
    return shape[batch] if 0 <= batch < len(shape) and type(shape[batch]) is int else None


def find_radii(given: Sequence[Any], role: str, radii: Any, batch: int) -> tuple[int | None, Radii]:
    """Their position among the arguments, and what has to be appended for them to be there."""
    if radii is None:
        return None, ()
    if isinstance(radii, (int, float)) or getattr(radii, "ndim", 1) == 0:
        raise InputError(f"the {role}s' radii must be an array; for one radius, write cutoff(r)")
    flat = one_by_one(given)
    positions = next(array for own_role, array in flat if own_role == role)
    own, wanted = _leading_length(radii, batch), _leading_length(positions, batch)
    if own != wanted and None not in (own, wanted):
        raise InputError(f"there are {own} radii for {wanted} {role}s: give one for each")
    added: Group | Borrowed = Group(role, (radii,))
    for position, (own_role, array) in enumerate(flat):
        if array is radii and own_role == role:
            return position, ()
        if array is radii and own_role in (ROW, COLUMN):
            added = Borrowed(role, position)
    return len(flat), (added,)


def with_radii(given: Sequence[Any], radii: Radii) -> tuple[Any, ...]:
    """The arguments of the job. If too few are given, it is for a plan to say so."""
    for each in radii:
        if type(each) is not Borrowed:
            given = (*given, each)
        elif each.position < len(flat := one_by_one(given)):
            given = (*given, Group(each.role, (flat[each.position][1],)))
    return tuple(given)


def without_last(function: Function, count: int) -> Function:
    """The function, for arguments that end in some that it does not take."""

    def on_own(*received: Any) -> Any:
        return function(*received[:-count])

    return on_own if count else function
