"""What a function computes, as plain data, and its replay into the library's graph.

A function is traced again on every plain call, since nothing else can tell whether a closure or a
global has changed. So tracing only appends tuples to a list, one per NumPy operation however long
its arrays are. Equal lists share a plan, and only a new one is replayed, element by element.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from . import _native
from ._errors import TraceError
from ._native import Node

Kind = int
BOOL: Final = 0
INT: Final = 1
REAL: Final = 2
COMPLEX: Final = 3

Origin = int
"""Whose type a traced number stands for. That of an operator's result is its operands' least."""
NUMPYS: Final = 0
EITHER: Final = 1
"""It depends on the values, as for max(x, 0)."""
PYTHONS: Final = 2
WHOLE: Final = 3
"""Python's integer, though its kind may be REAL."""
EXACT: Final = 4
"""Python's boolean, or an integer on which no arithmetic has been done."""

FLOATS = ("f32", "f16", "bf16")
"""The elements that a job takes as float32."""
KINDS = {
    **dict.fromkeys(FLOATS, REAL),
    "f64": REAL,
    "i32": INT,
    "i64": INT,
    "position": INT,
    "bool": BOOL,
}
"""Of each element that an array can hold."""

Function = Callable[..., Any]
Shape = tuple[int, ...]
Nodes = list[Node]

Reference = int | str
"""A value's number, counting the arguments and then the instructions, or a real as float.hex().

Unlike floats, such strings tell 0.0 from -0.0 and find a NaN equal to itself. The numbers -1, -2...
stand for the `loose` values of a replay.
"""

Instruction = tuple[Any, ...]
"""The name of a method of _Replay and its arguments, or of a graph operation and its operands."""

_REFERENCES = {"literal": (), "constant": (), "gather": (1,), "fold": (2,), "subscript": (2,)}
"""Their places in those instructions that also hold other integers."""


def places_of_references(instruction: Instruction) -> Sequence[int]:
    return _REFERENCES.get(instruction[0], range(1, len(instruction)))


class Output(NamedTuple):
    value: Reference
    kind: Kind
    shape: Shape
    is_complex: bool = False
    """If so it is stored as reals, and the last axis of `shape` holds the two parts."""


class Program(NamedTuple):
    instructions: tuple[Instruction, ...]
    outputs: tuple[Output, ...]
    returns_tuple: bool
    captures: int = 0
    """So many of the last arguments are the `loose` values."""
    has_doubts: bool = False
    """Whether it may fail to be finite where Python has a value, or an error."""

    def replay(self, arguments: Sequence[Nodes], loose: Sequence[Nodes] = ()) -> list[Nodes]:
        """Inside a recording of the library: the elements of each output."""
        if self.captures:
            arguments, loose = arguments[: -self.captures], arguments[-self.captures :]
        replay = _Replay(arguments, loose)
        for instruction in self.instructions:
            replay.run(*instruction)
        return [replay[output.value] for output in self.outputs]

    @property
    def is_elementwise(self) -> bool:
        """Whether element k of each output depends on no other element of the arguments."""
        return not any(name in _STRUCTURAL and name != "literal" for name, *_ in self.instructions)


class _Replay:
    """Each value is the flat list of its elements. One of a single element broadcasts.

    A complex element is a pair of nodes, which only _apply() and parts() look into.
    """

    def __init__(self, arguments: Sequence[Nodes], loose: Sequence[Nodes]) -> None:
        self.values, self.loose = list(arguments), loose

    def __getitem__(self, value: Reference) -> Nodes:
        if isinstance(value, str):
            return [_native.real(float.fromhex(value))]
        return self.values[value] if value >= 0 else self.loose[-1 - value]

    def run(self, name: str, *operands: Any) -> None:
        if name in _STRUCTURAL:
            self.values.append(getattr(self, name)(*operands))
            return
        columns = [self[operand] for operand in operands]
        size = next((len(column) for column in columns if len(column) != 1), 1)
        rows = zip(*(column * size if len(column) == 1 else column for column in columns))
        self.values.append([_apply(name, *row) for row in rows])

    def literal(self, kind: Kind, value: int) -> Nodes:
        return [_LITERALS[kind](value)]

    def constant(self, kind: Kind, content: bytes) -> Nodes:
        return [_LITERALS[kind](value) for value in np.frombuffer(content, DTYPES[kind]).tolist()]

    def join(self, *parts: Reference) -> Nodes:
        return [node for part in parts for node in self[part]]

    def gather(self, source: Reference, positions: Sequence[int]) -> Nodes:
        nodes = self[source]
        return [nodes[position] for position in positions]

    def fold(self, operation: str, source: Reference, length: int) -> Nodes:
        """Combines each run of `length` elements."""
        nodes = self[source]
        combine = functools.partial(_apply, operation)
        return [
            functools.reduce(combine, nodes[k : k + length]) for k in range(0, len(nodes), length)
        ]

    def parts(self, source: Reference) -> Nodes:
        pairs: list[Any] = self[source]
        return [part for pair in pairs for part in pair]

    def subscript(self, argument: int, index: Reference, element: str, width: int) -> Nodes:
        records = (_native.subscript(argument, at, stored_as(element), width) for at in self[index])
        return loaded([node for record in records for node in record], element)

    def variable(self, source: Reference) -> Nodes:
        return [_native.variable(node) for node in self[source]]

    def forward(self, results: Reference, variable: Reference) -> Nodes:
        return _native.forward(self[results], self[variable][0])

    def reverse(self, result: Reference, variables: Reference) -> Nodes:
        return _native.reverse(self[result][0], self[variables])

    def call(self, function: Callable[[Nodes], Nodes], *arguments: Reference) -> Nodes:
        return function(self.join(*arguments))


def _apply(name: str, *operands: Any) -> Any:
    if name == "complex":
        return operands
    if type(operands[-1]) is not tuple:
        return _native.apply(name, operands)
    if name in ("real", "imag"):
        return operands[0][name == "imag"]
    if name in ("add", "sub", "neg", "select"):
        by_part = ([x[k] if type(x) is tuple else x for x in operands] for k in (0, 1))
        return tuple(_native.apply(name, parts) for parts in by_part)
    if result := _native.apply_complex(name, [part for z in operands for part in z]):
        return tuple(result)
    raise TraceError(f"'{name}' does not take complex numbers in a traced function")


_STRUCTURAL = frozenset(name for name in vars(_Replay) if name[0] != "_") - {"run"}
_LITERALS: dict[Kind, Callable[[Any], Node]] = {
    BOOL: _native.boolean,
    INT: _native.integer,
    REAL: _native.real,
}
DTYPES = {BOOL: np.bool_, INT: np.int64, REAL: np.float64, COMPLEX: np.complex128}


def stored_as(element: str) -> _native.Element:
    """The library has no arrays of booleans, so they reach it as integers."""
    return _native.Element["i32" if element == "bool" else element]


def loaded(nodes: Nodes, element: str) -> Nodes:
    """Undoes stored_as()."""
    if element != "bool":
        return nodes
    return [_native.apply("not_equal", (node, _native.integer(0))) for node in nodes]


def look_up(argument: int, index: Node, element: str, width: int) -> Nodes:
    return loaded(_native.look_up(argument, index, stored_as(element), width), element)
