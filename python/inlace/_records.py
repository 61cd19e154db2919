"""What results and options have in common."""

import dataclasses
import enum
import textwrap
from typing import Any, TypeVar

import numpy as np

from ._errors import InputError

Member = TypeVar("Member", bound=enum.Enum)

_LONGEST_SHOWN = 16


def member(choices: type[Member], option: str, name: str) -> Member:
    """The value of an option that is given by name."""
    if name not in choices.__members__:
        names = ", ".join(map(repr, choices.__members__))
        raise InputError(f"{option} is one of {names}, and not {name!r}")
    return choices[name]


@dataclasses.dataclass(frozen=True, repr=False)
class Record:
    """A dataclass whose repr has a line per field, and only the shape of a long array."""

    def __repr__(self) -> str:
        fields = [field.name for field in dataclasses.fields(self) if field.repr]
        lines = [f"{name}={_shown(getattr(self, name))}," for name in fields]
        return "\n".join([f"{type(self).__name__}(", textwrap.indent("\n".join(lines), "  "), ")"])


def _shown(value: Any) -> str:
    shape = tuple(getattr(value, "shape", ()))
    if np.prod(shape) > _LONGEST_SHOWN:
        return f"<{type(value).__name__} {shape} of {value.dtype}>"
    return repr(value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value)
