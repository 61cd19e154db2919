"""NumPy's functions of whole arrays, on the small arrays that a traced function handles."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._errors import TraceError
from ._program import BOOL, COMPLEX, INT, REAL, Kind, Shape
from ._traced import FUNCTIONS, ONE_RECORD, NoValue, Traced, define, lifted

Function = Callable[..., Traced]
Axes = int | Sequence[int] | None

_OF_NOTHING: dict[str, Callable[..., Any]] = {
    "add": np.sum,
    "mul": np.prod,
    "or": np.any,
    "and": np.all,
}


def _fold(x: Traced, operation: str, axes: Axes, keeps_axes: bool) -> Traced:
    # Taking a number for its own sum would silently turn x / x.sum() into 1.
    if not x.shape:
        raise TraceError(f"a traced number has no axis to reduce: {ONE_RECORD}")
    if (size := x.size) == 0:
        if operation not in _OF_NOTHING:
            raise NoValue(f"an empty array has no {operation}imum")
        return x.tape.lift(
            _OF_NOTHING[operation](np.zeros(x.shape, x.dtype), axes, keepdims=keeps_axes)
        )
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
        *,
        dim: Axes = None,
        keepdim: bool = False,
    ) -> Traced:
        # The third argument is keepdim to PyTorch, and dtype or out to NumPy.
        if not isinstance(keepdims, (int, np.bool_)):
            raise TraceError("a traced reduction takes an axis and keepdims, and no dtype or out")
        if not least <= x.kind <= most:
            x = x.converted(least)
        return _fold(x, operation, dim if axis is None else axis, keepdims or keepdim)

    return function


def _extremum(operation: str, of_booleans: Function) -> Function:
    of_numbers = _reduction(operation, INT)
    return lambda x, *axes, **options: (of_booleans if x.kind == BOOL else of_numbers)(
        x, *axes, **options
    )


_sum = _reduction("add", INT)
_any, _all = _reduction("or", BOOL, BOOL), _reduction("and", BOOL, BOOL)
_min, _max = _extremum("min", _all), _extremum("max", _any)


def _cumulative(step: Callable[[Traced, Traced], Traced]) -> Function:
    def function(x: Traced, axis: int | None = None, *, dim: int | None = None) -> Traced:
        if not x.shape:
            raise TraceError(f"a traced number has no axis to accumulate along: {ONE_RECORD}")
        axis = dim if axis is None else axis
        x = x.converted(max(x.kind, INT))
        slices = x.ravel() if axis is None else x.rearranged(np.moveaxis, axis, 0)
        stacked: Traced = FUNCTIONS["stack"](list(itertools.accumulate(slices, step)), axis or 0)
        return stacked

    return function


def _mean(x: Traced, *axes: Any, **options: Any) -> Traced:
    total = _sum(x.converted(max(x.kind, REAL)), *axes, **options)
    return total / (x.size // total.size)


def _vector_norm(x: Traced, ord: Any = 2, *axes: Any, **options: Any) -> Any:
    x = abs(x) if x.kind == COMPLEX else x.converted(REAL)
    if ord == 2:
        return np.sqrt(_sum(x * x, *axes, **options))
    if ord == math.inf:
        return _max(abs(x), *axes, **options)
    if not ord > 0:
        raise TraceError(f"norm(x, {ord}) does not trace: its order must be positive")
    return _sum(abs(x) ** ord, *axes, **options) ** (1 / ord)


def _norm(x: Traced, ord: Any = None, *axes: Any, p: Any = None, **options: Any) -> Any:
    """`p` is PyTorch's name for the order."""
    ord = next((order for order in (ord, p) if order not in (None, "fro")), None)
    axis = axes[0] if axes else options.get("axis", options.get("dim"))
    if ord is not None and x.ndim > 1 and not isinstance(axis, int):
        raise TraceError("of the norms of a matrix, only the default traces")
    return _vector_norm(x, 2 if ord is None else ord, *axes, **options)


def _matmul(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[0] or b.ndim > 2:
        raise TraceError(f"cannot multiply a matrix or vector of shape {a.shape} by {b.shape}")
    total = _any if a.kind == b.kind == BOOL else _sum
    return total(a * b, -1) if b.ndim == 1 else total(a[..., None] * b, -2)


def _dot(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    return _matmul(a, b) if a.shape and b.shape else a * b


def _outer(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    return a.shaped((a.size, 1)) * b.shaped((b.size,))


def _cross(first: Any, second: Any) -> Traced:
    a, b = lifted(first, second)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise TraceError(f"cross takes vectors of 3 elements, not shapes {a.shape} and {b.shape}")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _torch_cross(first: Any, second: Any, dim: int | None = None) -> Traced:
    if dim != -1 and any(x.ndim > 1 for x in lifted(first, second)):
        raise TraceError("torch.cross of matrices traces only with dim=-1")
    return _cross(first, second)


def _last_diagonal(x: Traced, *, offset: int = 0) -> Traced:
    return x.rearranged(np.diagonal, offset, -2, -1)


def _rearranging(move: Callable[..., Any]) -> Function:
    return lambda x, *arguments, **options: x.rearranged(move, *arguments, **options)


def _joining(join: Callable[..., Any]) -> Function:
    def function(
        arrays: Sequence[Any], *axis: int | None, dtype: Any = None, **options: Any
    ) -> Traced:
        parts = lifted(*arrays)
        if len(axis) > 1 or options.keys() - {"axis", "dim"}:
            raise TraceError(f"on traced values {join.__name__} takes an axis and a dtype only")
        if dtype is not None:
            parts = [part.astype(dtype) for part in parts]

        def move(places: Any) -> Any:
            pieces = np.split(places, np.cumsum([part.size for part in parts])[:-1])
            shaped = [piece.reshape(part.shape) for piece, part in zip(pieces, parts)]
            return join(shaped, *axis, *options.values())

        return parts[0].tape.join(parts).rearranged(move)

    return function


_MOVES = (
    "transpose ravel squeeze expand_dims broadcast_to flip roll tile diagonal swapaxes moveaxis"
)
_JOINS = "stack concatenate hstack vstack column_stack"
define({name: _rearranging(getattr(np, name)) for name in _MOVES.split()})
define({name: _joining(getattr(np, name)) for name in _JOINS.split()})
define(
    {
        "reshape": _rearranging(np.ndarray.reshape),
        "flatten": _rearranging(np.ndarray.flatten),
        "atleast_1d": lambda x: x.rearranged(np.atleast_1d),
        "cat": FUNCTIONS["concatenate"],
        "sum": _sum,
        "prod": _reduction("mul", INT),
        "min": _min,
        "amin": _min,
        "max": _max,
        "amax": _max,
        "any": _any,
        "all": _all,
        "cumsum": _cumulative(operator.add),
        "cumprod": _cumulative(operator.mul),
        "mean": _mean,
        "count_nonzero": lambda x, *axes, **options: _sum(x != 0, *axes, **options),
        "norm": _norm,
        "vector_norm": _vector_norm,
        "matmul": _matmul,
        "dot": _dot,
        "vdot": lambda a, b: _dot(a.ravel().conj(), a.tape.lift(b).ravel()),
        "inner": lambda a, b: _dot(a, lifted(a, b)[1].T),
        "outer": _outer,
        "cross": _cross,
        "torch.cross": _torch_cross,
        "trace": lambda x, offset=0, axis1=0, axis2=1: _sum(x.diagonal(offset, axis1, axis2), -1),
        "linalg.diagonal": _last_diagonal,
        "linalg.trace": lambda x, *, offset=0: _sum(_last_diagonal(x, offset=offset), -1),
        "iscomplexobj": lambda x: x.kind == COMPLEX,
        "shape": lambda x: x.shape,
        "ndim": lambda x: x.ndim,
        "size": lambda x: x.size,
    }
)
