"""Python's own functions of numbers on traced values: `math`, `cmath` and some builtins."""

import cmath
import dis
import functools
import inspect
import math
import operator
from collections.abc import Iterable
from types import CodeType
from typing import TYPE_CHECKING, Any

import numpy as np

from ._program import COMPLEX, EITHER, INT, PYTHONS, REAL, WHOLE, Function, Kind
from ._python_numbers import as_python, to_integer
from ._rebinding import is_of_library
from ._traced import FUNCTIONS, Traced, lifted, origin_of, tape_of

if TYPE_CHECKING:
    from ._tape import Tape

_IN_BOTH = "sqrt exp log10 sin cos tan sinh cosh tanh"
_OF_REALS = (
    "cbrt exp2 expm1 log2 log1p asin acos atan atan2 asinh acosh atanh erf erfc gamma lgamma fabs "
    "copysign fmod pow nextafter degrees radians isnan isinf isfinite"
)
_PARTIAL = "sqrt asin acos acosh atanh pow fmod gamma lgamma factorial log log2 log10 log1p"
"""They raise outside their domains."""


def _as_kind(kind: Kind, function: Function) -> Function:
    return lambda *operands: function(*[x.converted(kind) for x in lifted(*operands)])


def _log(x: Traced, base: Traced | None = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _hypot(*parts: Any) -> Any:
    return functools.reduce(np.hypot, parts[1:], abs(parts[0]))


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    limit = np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return (a == b) | (np.isfinite(a - b) & (abs(a - b) <= limit))


_FUNCTIONS: dict[Any, Function] = {
    **{getattr(math, f): _as_kind(REAL, FUNCTIONS[f]) for f in f"{_IN_BOTH} {_OF_REALS}".split()},
    **{getattr(cmath, f): _as_kind(COMPLEX, FUNCTIONS[f]) for f in _IN_BOTH.split()},
    math.log: _as_kind(REAL, _log),
    math.hypot: _as_kind(REAL, _hypot),
    math.dist: lambda p, q: _hypot(*[1.0 * a - b for a, b in zip(p, q, strict=True)]),
    math.fsum: lambda terms: sum(terms, 0.0),
    math.factorial: lambda n: np.rint(FUNCTIONS["gamma"](n + 1)),
    math.isclose: _isclose,
    math.ldexp: FUNCTIONS["ldexp"],
    cmath.log: _as_kind(COMPLEX, _log),
    cmath.phase: FUNCTIONS["angle"],
    cmath.polar: lambda z: (abs(z), np.angle(z)),
    cmath.rect: lambda r, angle: r * np.exp(1j * angle),
}


@functools.lru_cache(1024)
def _has_try(code: CodeType) -> bool:
    """A `with` has a handler too, which passes errors on."""
    names = [instruction.opname for instruction in dis.get_instructions(code)]
    return names.count("PUSH_EXC_INFO") > names.count("WITH_EXCEPT_START")


def _refuse_try(tape: "Tape", name: str) -> None:
    for frame in tape.frames(inspect.currentframe()):
        if not is_of_library(frame.f_globals.get("__name__")) and _has_try(frame.f_code):
            tape.fail(
                f"{frame.f_code.co_name} has a try, which may count on an error of {name}, and a "
                "kernel raises none: test the argument with if"
            )


def stand_in_for(function: Any) -> Function | None:
    if (traced := _FUNCTIONS.get(function)) is None:
        return None
    is_partial = function.__module__ == "math" and function.__name__ in _PARTIAL.split()

    def stand_in(*arguments: Any, **options: Any) -> Any:
        if function is math.fsum:
            arguments = (list(*arguments),)
        if (tape := tape_of(arguments)) is None:
            return function(*arguments, **options)
        _refuse_try(tape, f"{function.__module__}.{function.__name__}")
        found = traced(*arguments, **options)
        if is_partial and tape.has_host and found.size == 1:
            tape.suspect(found)
        if type(found) is tuple:
            return tuple(map(as_python, found))
        return as_python(found, WHOLE if function is math.factorial else PYTHONS)

    return stand_in


def _extremum(builtin: Function, beats: Function) -> Function:
    """Without a path for each comparison. Of equals or NaN it keeps the first, as Python does."""

    def stand_in(*arguments: Any, **options: Any) -> Any:
        items: Iterable[Any] = list(*arguments) if len(arguments) == 1 else arguments
        is_plain = (isinstance(x, (int, float)) or getattr(x, "size", 0) == 1 for x in items)
        if options or not all(is_plain) or not tape_of(list(items)):
            return builtin(items, **options)
        found = functools.reduce(lambda a, b: FUNCTIONS["where"](beats(b, a), b, a), lifted(*items))
        origins = list(map(origin_of, items))
        return as_python(found, min(origins) or min(max(origins), EITHER))

    return stand_in


class _Conversion(type):
    """Of the stand-ins for float, int and complex, which also serve as types."""

    original: type
    kind: Kind

    def __call__(cls, *arguments: Any) -> Any:
        if (tape := tape_of(arguments)) is None:
            return cls.original(*arguments)
        _refuse_try(tape, cls.__name__)
        numbers = [x.reshape(()).copy() for x in lifted(*arguments)]
        if cls.kind == INT:
            return to_integer(*map(as_python, numbers, map(origin_of, arguments)))
        first, *imaginary = (x.converted(cls.kind) for x in numbers)
        return as_python(first + 1j * imaginary[0] if imaginary else first)

    def __instancecheck__(cls, x: Any) -> bool:
        return isinstance(x, cls.original)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.original

    def __hash__(cls) -> int:
        return hash(cls.original)


def _conversion(original: type, kind: Kind) -> type:
    members = {"original": original, "kind": kind, "dtype": np.dtype(original)}
    return _Conversion(original.__name__, (original,), members)


BUILTINS: dict[str, Any] = {
    "min": _extremum(min, operator.lt),
    "max": _extremum(max, operator.gt),
    "int": _conversion(int, INT),
    "float": _conversion(float, REAL),
    "complex": _conversion(complex, COMPLEX),
}
