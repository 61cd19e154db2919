"""Branches on traced values: the function runs once for each path, and selects join the results."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import TraceError
from ._handlers import is_raised_by_user
from ._program import REAL, Instruction, Reference, places_of_references
from ._traced import FUNCTIONS, NoValue, Traced

MOST_PATHS = 256
_MOST_REPEATS = 4096
"""Of one condition on one path. Its answer stays, so a while loop on it would never end."""

Results = Traced | tuple[Traced, ...]


class Numbering:
    """A tape's instructions without repeats, since each path computes what it shares anew."""

    def __init__(self, first: int, recorded: list[Instruction]) -> None:
        """`recorded` goes on growing, and its values are numbered from `first`."""
        self.instructions: list[Instruction] = []
        self.first, self._recorded = first, recorded
        self._numbers = list(range(first))
        self._known: dict[Instruction, int] = {}

    def __call__(self, value: Reference) -> Reference:
        first, numbers = self.first, self._numbers
        for each in self._recorded[len(numbers) - first :]:
            places = places_of_references(each)
            each = tuple(self._of(x) if k in places else x for k, x in enumerate(each))
            # A variable of a derivative is there to differ from its equals.
            if each[0] == "variable" or each not in self._known:
                self._known[each] = first + len(self.instructions)
                self.instructions.append(each)
            numbers.append(self._known[each])
        return self._of(value)

    def _of(self, value: Reference) -> Reference:
        return self._numbers[value] if type(value) is int and value >= 0 else value


class Paths:
    """It comes about at the first branch of the first path."""

    def __init__(self, numbering: Numbering) -> None:
        self.numbering = numbering
        self._count = 1
        self._course: list[bool] = []
        """How this path answers each new condition. Beyond that, it takes them to hold."""
        self._conditions: list[Traced] = []
        self._known: dict[tuple[Reference, int], bool] = {}
        self._repeats = Counter[Reference]()

    def decide(self, mask: Traced) -> np.ndarray[Any, Any]:
        """What the booleans are on this path."""
        number, is_negated = self.numbering(mask.value), False
        if type(number) is int and number >= self.numbering.first:
            name, *operands = self.numbering.instructions[number - self.numbering.first]
            if is_negated := name == "not":
                number = operands[0]
        self._repeats[number] += 1
        if self._repeats[number] > _MOST_REPEATS:
            mask.tape.fail(
                f"the function tests one condition more than {_MOST_REPEATS} times, as a while loop "
                "does that never ends on some path: give the loop a fixed number of turns"
            )
        found = np.empty(mask.shape, bool)
        for k, place in enumerate(np.ndindex(mask.shape)):
            if (number, k) not in self._known:
                self._known[number, k] = self._turn(mask[place] if place else mask) != is_negated
            found[place] = self._known[number, k] != is_negated
        return found

    def _turn(self, condition: Traced) -> bool:
        self._conditions.append(condition.copy())
        if len(self._conditions) > len(self._course):
            self._course.append(True)
            self._count += 1
            if self._count > MOST_PATHS:
                condition.tape.ask_for_stand_ins()
                condition.tape.fail(
                    f"the function has more than {MOST_PATHS} paths, as with a while loop or many "
                    "ifs in a row: give a loop a fixed number of turns, and write np.where(x > 0, "
                    "a, b), &, |, np.minimum or np.maximum, which do not branch"
                )
        return self._course[len(self._conditions) - 1]

    def joined(self, last: Results | None, run: Callable[[], Results | None], fixed: int) -> Any:
        """The results of the path just run, and of all that share its first `fixed` turns."""
        course, conditions = self._course, self._conditions
        for k in reversed(range(fixed, len(conditions))):
            self._course, self._conditions, self._known = [*course[:k], False], [], {}
            self._repeats.clear()
            last = _select(conditions[k], last, self.joined(run(), run, k + 1))
        return last


def is_dead_end(error: Exception) -> bool:
    """Whether the function means to give nothing on this path, which perhaps no record takes.

    `if x < 0` and then `if x >= 0` leave one for NaN alone.
    """
    return isinstance(error, (NoValue, UnboundLocalError)) or is_raised_by_user(error)


def _select(condition: Traced, a: Any, b: Any) -> Any:
    if a is None and b is None:
        return None
    a, b = _nan_like(b) if a is None else a, _nan_like(a) if b is None else b
    if type(a) is type(b) is Traced and a.size == b.size == 1:
        return FUNCTIONS["where"](condition, a, b)
    if _form(a) != _form(b):
        raise TraceError(f"the function returns {_form(a)} on one path, and {_form(b)} on another")
    if type(a) is tuple:
        return tuple(_select(condition, x, y) for x, y in zip(a, b))
    return FUNCTIONS["where"](condition, a, b)


def _form(x: Results) -> str:
    if isinstance(x, tuple):
        return f"({', '.join(map(_form, x))})"
    return f"an array of shape {x.shape}" if x.shape else "a number"


def _nan_like(x: Results) -> Any:
    if isinstance(x, tuple):
        return tuple(map(_nan_like, x))
    return FUNCTIONS["full_like"](x.converted(max(x.kind, REAL)), math.nan)
