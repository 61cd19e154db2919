"""The arguments of a job, and the traced values that its function receives for them."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from . import _native
from ._arrays import Array, Place
from ._domain import ReadDomain
from ._errors import InputError
from ._libraries import LARGEST_EXACT
from ._lookup import Table
from ._program import FLOATS, INT, KINDS, Nodes, Program, Shape, loaded, look_up, stored_as
from ._tape import Tape
from ._traced import Traced
from ._tracing import program_of

ROW: Final = "row"
COLUMN: Final = "column"
LOOKUP: Final = "lookup"
NUMBER: Final = "number"
PARAMETER: Final = "parameter"
"""A small array that the function receives whole. It stays where it is, as a lookup."""


@dataclass(slots=True)
class Group:
    """Arrays in one role. rows(), cols() and lookup() make one."""

    role: str
    arrays: tuple[Any, ...]


@dataclass(slots=True)
class Indices:
    """What indices() makes."""

    length: int


def rows(*arrays: Any) -> Group:
    """The arrays of which the function of pairs() receives record i."""
    return Group(ROW, arrays)


def cols(*arrays: Any) -> Group:
    """The arrays of which the function of pairs() receives record j, and which are reduced over."""
    return Group(COLUMN, arrays)


def lookup(array: Any) -> Group:
    """An array that the function reads by an index of its own, as in `table[k]`."""
    return Group(LOOKUP, (array,))


def indices(length: int) -> Indices:
    """The array 0, 1, ..., length - 1, which takes no memory."""
    if type(length) is not int:  # Under torch.compile this would fix a symbolic one.
        length = operator.index(length)
    if length < 0:
        raise InputError(f"indices({length}) has a negative length")
    return Indices(length)


def one_by_one(given: Sequence[Any]) -> list[tuple[str | None, Any]]:
    """Each argument, with the role of its group if it has one."""
    flat: list[tuple[str | None, Any]] = []
    for source in given:
        is_group = type(source) is Group
        flat += [(source.role, array) for array in source.arrays] if is_group else [(None, source)]
    return flat


def first_in_groups(given: Sequence[Any]) -> dict[str, int]:
    """The position of the first argument of rows() and of cols()."""
    first: dict[str, int] = {}
    position = 0
    for source in given:
        if type(source) is Group and source.arrays:
            first.setdefault(source.role, position)
        position += len(source.arrays) if type(source) is Group else 1
    return first


Slot = tuple[str, str, Shape]
"""All that a kernel depends on of an argument: its role, its element and the shape of a record."""


class Arguments:
    """Of one call. Every array but a 0-d one starts with `batch` batch axes."""

    __slots__ = ("arrays", "batch", "domain", "slots", "values")

    def __init__(
        self, given: Sequence[Any], bare_role: str, batch: int = 0, domain: ReadDomain = None
    ) -> None:
        self.batch, self.domain = batch, domain
        self.slots: list[Slot] = []
        self.values: list[Any] = []
        """For each slot an Array, Indices or a number."""
        self.arrays: list[Array] = []
        for source in given:
            if type(source) is Group:
                for array in source.arrays:
                    self.add(array, source.role)
            else:
                self.add(source, bare_role, may_be_number=True)

    def add(self, source: Any, role: str, may_be_number: bool = False) -> None:
        if may_be_number and (
            type(source) is float or type(source) is int and -(1 << 63) < source < 1 << 63
        ):
            self.slots.append((NUMBER, "f64" if type(source) is float else "i64", ()))
            return self.values.append(source)
        if (
            may_be_number
            and isinstance(source, _NUMBERS)
            and not isinstance(source, np.timedelta64)
        ):
            return self._add_number(source)
        if may_be_number and type(source).__name__ == "SymInt":  # A size under torch.compile.
            self.slots.append((NUMBER, "i64", ()))
            return self.values.append(source)
        if type(source) is Indices:
            if role not in (ROW, COLUMN):
                raise InputError("indices() belongs in rows() or cols()")
            self.slots.append((role, "position", ()))
            return self.values.append(source)

        # One set often meets itself, and is then converted and lent once.
        for array in self.arrays:
            if array.source is source:
                break
        else:
            array = Array(source)
        if may_be_number and not array.shape:
            if array.gpu is None and not (array.library.is_recorded(array.data) or array.is_traced):
                return self._add_number(source.item() if hasattr(source, "item") else float(source))
            role, leading = PARAMETER, 0
        else:
            leading = self.batch + (role != PARAMETER)
        if len(array.shape) < leading:
            raise InputError(
                f"argument {len(self.slots) + 1} has shape {array.shape}, and needs {leading} or "
                "more axes; numbers go after rows() and cols()"
            )
        self.slots.append((role, array.element, tuple(map(int, array.shape[leading:]))))
        self.values.append(array)
        self.arrays.append(array)

    def _add_number(self, number: Any) -> None:
        if isinstance(number, (bool, np.bool_)):
            element, number = "bool", int(number)
        elif isinstance(number, (int, np.integer)) and abs(int(number)) < 1 << 63:
            element, number = "i64", int(number)
        else:
            element, number = "f64", float(number)
        self.slots.append((NUMBER, element, ()))
        self.values.append(number)

    def convert(self, position: int, element: str) -> None:
        role, held, shape = self.slots[position]
        if held != element and type(old := self.values[position]) is Array:
            if held == "i64" and max(map(abs, old.span())) > LARGEST_EXACT:
                raise InputError(
                    f"argument {position + 1} has whole numbers beyond 2^53, and this job takes it "
                    "as reals, which would round them: subtract an offset first"
                )
            self.values[position] = self.arrays[self.arrays.index(old)] = Array(old.data, element)
            self.slots[position] = (role, element, shape)

    def leading_shape(self) -> Shape:
        """Of the results, before their records: the batch, and the rows if there are any."""
        shape: Shape = ()
        if self.batch:
            shapes = [array.shape[: self.batch] for array in self.arrays]
            try:
                shape = np.broadcast_shapes((1,) * self.batch, *shapes)
            except ValueError:
                message = f"the batch axes of the arrays do not broadcast: {shapes}"
                raise InputError(message) from None
        for slot, x in zip(self.slots, self.values):
            if slot[0] == ROW:
                return (*shape, x.length if type(x) is Indices else x.shape[self.batch])
        return shape

    def read(self, place: Place) -> list[Any]:
        """What the native module takes."""
        values, lent = [], {}
        for x in self.values:
            if type(x) is Array:
                if x not in lent:
                    lent[x] = place.read(x)
                x = lent[x]
            elif type(x) is Indices:
                x = _native.positions(x.length)
            values.append(x)
        return values


_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


def receive(tape: Tape, slots: Sequence[Slot], first: int = 0) -> list[Any]:
    """What a function receives for arguments that are the tape's values from `first` on."""
    return [
        Table(Traced(tape, first + k, INT, ()), k, element, shape)
        if role == LOOKUP
        else Traced(tape, first + k, KINDS[element], shape)
        for k, (role, element, shape) in enumerate(slots)
    ]


def trace(
    function: Callable[..., Any], slots: Sequence[Slot], captured: list[Any] | None = None
) -> Program:
    tape = Tape(len(slots), captured)
    return program_of(tape, function, receive(tape, slots))


def precision_of(slots: Sequence[Slot]) -> str:
    """Parameters do not count, so that a float64 width leaves float32 points in float32."""
    elements = {element for role, element, _ in slots if role not in (NUMBER, PARAMETER)}
    return "f32" if elements.intersection(FLOATS) and "f64" not in elements else "f64"


def native_kinds(slots: Sequence[Slot]) -> list[tuple[_native.Role, _native.Element, int]]:
    return [
        (
            _native.Role[LOOKUP if role == PARAMETER else role],
            _native.Element.i64 if (role, element) == (NUMBER, "bool") else stored_as(element),
            int(np.prod(shape)),
        )
        for role, element, shape in slots
    ]


def nodes_for(slots: Sequence[Slot], received: Sequence[Nodes]) -> list[Nodes]:
    """Turns what the library passes for each argument into what a program expects."""
    return [
        look_up(k, _native.integer(0), element, int(np.prod(shape)))
        if role == PARAMETER
        else nodes
        if role == LOOKUP
        else loaded(nodes, element)
        for k, ((role, element, shape), nodes) in enumerate(zip(slots, received, strict=True))
    ]
