"""What a traced function can call besides Python: helper functions in C, and tables."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _native
from ._errors import InputError, TraceError
from ._libraries import to_host
from ._operation import note_change
from ._program import INT, REAL, Nodes, Shape
from ._records import member
from ._traced import Traced, lifted, tape_of


def _call(function: Callable[[Nodes], Nodes], arguments: Sequence[Traced], shape: Shape) -> Traced:
    """`function` is part of a plan's key, so it must compare equal from call to call."""
    return arguments[0].tape.record(("call", function, *[x.value for x in arguments]), REAL, shape)


_Path = str | os.PathLike[str]


def _flags(
    include: Sequence[_Path], define: Mapping[str, Any] | None
) -> tuple[list[str], list[str]]:
    folders = [include] if isinstance(include, str | os.PathLike) else include
    macros = [
        f"{name}={int(x) if isinstance(x, bool) else x}" for name, x in (define or {}).items()
    ]
    return [os.fspath(folder) for folder in folders], macros


class Source:
    """Helper functions in the C and C++ of CUDA and OpenCL, for traced functions to call.

    >>> twice = Source("__device__ float twice(float x) { return 2 * x; }")["twice"]
    >>> map(twice, [1.0, 2.0])
    array([2., 4.])
    """

    def __init__(
        self,
        text: str,
        name: str = "source",
        *,
        include: Sequence[_Path] = (),
        define: Mapping[str, Any] | None = None,
    ) -> None:
        """`name` stands for the file in messages. `include` and `define` are like -I and -D."""
        self._native = _native.Source.of_text(text, name, *_flags(include, define))

    @classmethod
    def read(
        cls, *files: _Path, include: Sequence[_Path] = (), define: Mapping[str, Any] | None = None
    ) -> Source:
        """As one text, so that each file may use what another defines."""
        source = cls.__new__(cls)
        source._native = _native.Source.read(
            [os.fspath(file) for file in files], *_flags(include, define)
        )
        return source

    def __getitem__(self, name: str) -> SourceFunction:
        """By a plain name, or as C++ spells it: "sph::Kernel<3>::value"."""
        self._native.find(name)
        return SourceFunction(self._native, name)


class FlowKernel:
    """A class of a source with `kernel` and `constant`, as DiFfRG generates, for momentum_integral.

    Its name is as in C++: "ZA_kernel<DiFfRG::LitimRegulator<>>".
    """

    def __init__(self, source: Source, name: str) -> None:
        self._native = _native.FlowKernel(source._native, name)
        self.kernel, self.constant = source[f"{name}::kernel"], source[f"{name}::constant"]


@dataclass(frozen=True)
class _SourceCall:
    source: _native.Source
    name: str
    way: str
    size: int
    tables: tuple[tuple[int, _native.Interpolator], ...]
    """Each with its position among all the numbers and tables."""

    def __call__(self, nodes: Nodes) -> Nodes:
        function = self.source.find(self.name)
        if self.way == "basis":
            return function.basis(nodes[0], self.size)
        results = (function.value if self.way == "value" else function.results)(nodes, self.tables)
        if len(results) != self.size:
            raise TraceError(f"{self.name} gives {len(results)} results, and not {self.size}")
        return results


class SourceFunction:
    """It takes the C function's inputs only. A small array counts as its elements.

    An Interpolator may stand for a parameter that the function calls.
    """

    def __init__(self, source: _native.Source, name: str) -> None:
        self._source, self.__name__ = source, name

    @property
    def parameters(self) -> list[str]:
        """Their names in the source."""
        return self._source.find(self.__name__).parameters()

    def __call__(self, *arguments: Any) -> Traced:
        """The returned value, or without one the only output."""
        return self._record("value", (), arguments, INT)

    def results(self, *arguments: Any, count: int) -> Traced:
        """The returned value and then the outputs in their order, `count` numbers in all."""
        return self._record("results", (count,), arguments, INT)

    def basis(self, x: Any, terms: int) -> Traced:
        """What a `void f(real x, real* out, int n)` writes to `out`."""
        return self._record("basis", (terms,), (x,), REAL)

    def _record(self, way: str, shape: Shape, arguments: Sequence[Any], least: int) -> Traced:
        values = lifted(*[x for x in arguments if not isinstance(x, Interpolator)])
        values = [x.converted(REAL if x.kind > INT else least) for x in values]
        sizes, position, tables = (x.size for x in values), 0, []
        for argument in arguments:
            if isinstance(argument, Interpolator):
                tables.append((position, argument._native))
            position += 1 if isinstance(argument, Interpolator) else next(sizes)
        call = _SourceCall(self._source, self.__name__, way, max(shape, default=1), tuple(tables))
        return _call(call, values, shape)

    def __repr__(self) -> str:
        return f"<inlace.SourceFunction {self.__name__}>"


class Grid:
    """The points along one axis of a table. An ascending array does too, but is searched."""

    def __init__(self, points: Any) -> None:
        """Any ascending points."""
        self._native = points if type(points) is _native.Grid else _native.Grid(_flat(points))
        self.points = np.array(self._native.points())

    @classmethod
    def linear(cls, n: int, first: float, last: float) -> Grid:
        """Evenly spaced, with both ends."""
        return cls(_native.Grid.linear(n, first, last))

    @classmethod
    def logarithmic(cls, n: int, first: float, last: float, bias: float) -> Grid:
        """Point j is first + (last - first) expm1(bias j / (n - 1)) / expm1(bias)."""
        return cls(_native.Grid.logarithmic(n, first, last, bias))

    @classmethod
    def periodic(cls, n: int, first: float, period: float) -> Grid:
        """Point j is first + period j / n, and the axis wraps around."""
        return cls(_native.Grid.periodic(n, first, period))

    def __repr__(self) -> str:
        return f"<inlace.Grid of {len(self.points)} points, {self.points[0]} to {self.points[-1]}>"


class Interpolator:
    """A function given by its values on a grid, for traced functions to call, and on numbers too.

    Along each of 1 to 3 axes it is linear, or with `spline` the natural or periodic cubic spline.
    Beyond an axis it keeps the value at the nearer end, or with `outside="nan"` gives NaN.

    >>> map(Interpolator([[0, 1, 3]], [0, 10, 20]), [0.5, 2.0])
    array([ 5., 15.])
    """

    def __init__(
        self,
        grids: Sequence[Any],
        values: Any,
        *,
        spline: bool = False,
        outside: Literal["hold", "nan"] = "hold",
    ) -> None:
        axes = [(x if isinstance(x, Grid) else Grid(x))._native for x in grids]
        self.shape = tuple(len(axis.points()) for axis in axes)
        given = self._checked(values), member(_native.Outside, "outside", outside)
        make = _native.Interpolator.spline if spline else _native.Interpolator.linear
        self._native = make(axes, *given)

    def assign(self, values: Any) -> None:
        """Plans that call the table see the new values, without compiling."""
        self._native.assign(self._checked(values))
        note_change(self._native)

    def __call__(self, *point: Any) -> Any:
        if not tape_of(point):
            return self._on_host(point)
        values = [x.converted(REAL) for x in lifted(*point)]
        shape = np.broadcast_shapes(*[x.shape for x in values])
        if not shape:
            return _call(self._native, values, ())
        columns = [x.broadcast_to(shape).ravel() for x in values]
        return np.stack([self(*each) for each in zip(*columns)]).reshape(shape)

    def _on_host(self, point: Sequence[Any]) -> Any:
        points = np.empty((*np.broadcast(*point).shape, len(point)))
        for axis, coordinates in enumerate(point):
            np.copyto(points[..., axis], coordinates)
        values = self._native.evaluate(points.reshape(-1, len(point)))
        return np.frombuffer(values).reshape(points.shape[:-1]).copy()[()]

    def _checked(self, values: Any) -> list[float]:
        if np.shape(values) != self.shape:
            raise InputError(
                f"the grids have shape {self.shape}, and the values {np.shape(values)}"
            )
        return _flat(values)

    def __repr__(self) -> str:
        return f"<inlace.Interpolator of shape {self.shape}>"


def _flat(values: Any) -> list[float]:
    flat: list[float] = to_host(values).astype(float).ravel().tolist()
    return flat
