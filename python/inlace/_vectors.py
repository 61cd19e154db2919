"""NumPy's functions of whole arrays, on the small arrays that a traced function handles."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._errors import TraceError
from ._program import BOOL, COMPLEX, INT, Kind, Shape
from ._traced import FUNCTIONS, ONE_RECORD, Traced, define, lifted

Function = Callable[..., Traced]
Axes = int | Sequence[int] | None


def _fold(x: Traced, operation: str, axes: Axes, keeps_axes: bool) -> Traced:
    # Taking a number for its own sum would silently turn x / x.sum() into 1.
    if not x.shape:
        raise TraceError(f"a traced number has no axis to reduce: {ONE_RECORD}")
    if (size := x.size) == 0:
        raise TraceError("an empty array cannot be reduced in a traced function")
    if not keeps_axes and (axes is None or (axes in (0, -1) and len(x.shape) == 1)):
        return x.tape.record(("fold", operation, x.value, size), x.kind, ())
    named = tuple(range(x.ndim) if axes is None else np.ravel(axes).tolist())
    shape: Shape = np.shape(np.zeros(x.shape).sum(named, keepdims=keeps_axes))
    runs = x.rearranged(np.moveaxis, named, range(-len(named), 0))
    return x.tape.record(("fold", operation, runs.value, size // math.prod(shape)), x.kind, shape)


def _reduction(operation: str, least: Kind, most: Kind = COMPLEX) -> Function:
    def function(
        x: Traced,
        axis: Axes = None,
        keepdims: bool = False,
        dim: Axes = None,
        keepdim: bool = False,
    ) -> Traced:
        if not least <= x.kind <= most:
            x = x.converted(least)
        return _fold(x, operation, dim if axis is None else axis, keepdims or keepdim)

    return function


_sum = _reduction("add", INT)
_max = _reduction("max", INT)


def _mean(x: Traced, *axes: Any, **options: Any) -> Traced:
    total = _sum(x, *axes, **options)
    return total / (x.size // total.size)


def _norm(x: Traced, ord: Any = None, *axes: Any, p: Any = None, **options: Any) -> Any:
    """`p` is PyTorch's name for the order."""
    ord = next((order for order in (ord, p) if order not in (None, "fro")), None)
    if ord is not None and x.ndim > 1 and not isinstance(options.get("axis"), int):
        raise TraceError("of the norms of a matrix, only the default traces")
    if x.kind == COMPLEX:
        x = abs(x)
    if ord in (None, 2):
        return np.sqrt(_sum(x * x, *axes, **options))
    if ord == math.inf:
        return _max(abs(x), *axes, **options)
    if not ord > 0:
        raise TraceError(f"norm(x, {ord}) does not trace: its order must be positive")
    return _sum(abs(x) ** ord, *axes, **options) ** (1 / ord)


def _matmul(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[0] or b.ndim > 2:
        raise TraceError(f"cannot multiply a matrix or vector of shape {a.shape} by {b.shape}")
    return _sum(a * b, -1) if b.ndim == 1 else _sum(a[..., None] * b, -2)


def _dot(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    return _matmul(a, b) if a.shape and b.shape else a * b


def _outer(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    return a.viewed((a.size, 1)) * b.viewed((b.size,))


def _cross(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise TraceError(f"cross takes vectors of 3 elements, not shapes {a.shape} and {b.shape}")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _rearranging(move: Callable[..., Any]) -> Function:
    return lambda x, *arguments, **options: x.rearranged(move, *arguments, **options)


def _joining(join: Callable[..., Any]) -> Function:
    def function(arrays: Sequence[Any], *arguments: Any, **options: Any) -> Traced:
        parts = lifted(*arrays)
        if "dim" in options:
            options["axis"] = options.pop("dim")

        def move(places: Any) -> Any:
            pieces = np.split(places, np.cumsum([part.size for part in parts])[:-1])
            shaped = [piece.reshape(part.shape) for piece, part in zip(pieces, parts)]
            return join(shaped, *arguments, **options)

        return parts[0].tape.join(parts).rearranged(move)

    return function


_MOVES = "transpose ravel squeeze expand_dims broadcast_to flip roll tile diagonal atleast_1d"
_JOINS = "stack concatenate hstack vstack column_stack"
define({name: _rearranging(getattr(np, name)) for name in _MOVES.split()})
define({name: _joining(getattr(np, name)) for name in _JOINS.split()})
define(
    {
        "reshape": _rearranging(np.ndarray.reshape),
        "flatten": FUNCTIONS["ravel"],
        "cat": FUNCTIONS["concatenate"],
        "sum": _sum,
        "prod": _reduction("mul", INT),
        "min": _reduction("min", INT),
        "amin": _reduction("min", INT),
        "max": _max,
        "amax": _max,
        "any": _reduction("or", BOOL, BOOL),
        "all": _reduction("and", BOOL, BOOL),
        "mean": _mean,
        "norm": _norm,
        "vector_norm": _norm,
        "matmul": _matmul,
        "dot": _dot,
        "inner": lambda a, b: _dot(a, lifted(a, b)[1].T),
        "outer": _outer,
        "cross": _cross,
        "trace": lambda x: _sum(x.rearranged(np.diagonal), -1),
        "iscomplexobj": lambda x: x.kind == COMPLEX,
        "shape": lambda x: x.shape,
        "ndim": lambda x: x.ndim,
        "size": lambda x: x.size,
    }
)
