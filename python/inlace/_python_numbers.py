"""Operators on traced values that stand for Python's own numbers, whose rules are not NumPy's.

Those are the variables of SciPy's integrals, and what `math`, `float`, `int` and `round` give. A
boolean of Python counts as an integer, an integer has all its digits, and a root of a negative
number is complex. Where a kernel cannot follow, the tape gets a doubt, and the result is NaN.
"""

import functools
import math
import weakref
from typing import Any

import numpy as np

from ._elementwise import operation, where
from ._program import BOOL, COMPLEX, EITHER, EXACT, INT, NUMPYS, PYTHONS, REAL, WHOLE, Origin
from ._traced import FUNCTIONS, OF_PYTHON, Traced, lifted, origin_of

_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_LOGICAL = ("bitwise_and", "bitwise_or", "bitwise_xor")
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "power")
_UNARY = ("negative", "positive", "absolute", "invert")

_LARGEST_INTEGER = 2.0**63 * (1 - 2.0**-20)
"""Less what a product of two floats may round away."""
_MOST_EXACT_DECIMALS = 22
"""Of a power of ten that a double holds."""
_SMALL = 1 << 20
"""Adding less than this neither cancels a rounded integer, nor takes one past the largest."""


def as_python(x: Traced, origin: Origin = PYTHONS) -> Traced:
    """The same number with a type of Python's. An array has none."""
    x = x.copy()
    if x.size == 1:
        x.origin = EXACT if x.kind == BOOL and origin >= PYTHONS else origin
    if x.kind == BOOL and x.origin:
        x.tape.booleans.append(weakref.ref(x))
    return x


def to_integer(x: Traced) -> Traced:
    """int(x). A real never wraps around, but a kernel may need an index or a whole result."""
    if x.kind == REAL and x.tape.has_host:
        return _rounded("trunc", x)
    if x.kind == REAL:
        (_doubt_last_digit if x.origin == WHOLE else _doubt_unless_fits)(x.copy())
    return as_python(_counted(x) if x.kind == BOOL else x.converted(INT), EXACT)


def _counted(x: Traced) -> Traced:
    return x.converted(REAL if x.tape.has_host else INT) if x.kind == BOOL else x


def _rounded(name: str, x: Traced) -> Traced:
    whole: Traced = FUNCTIONS[name](x.copy())
    if x.size != 1:
        return whole
    return as_python(_without_sign_of_zero(_counted(whole)), WHOLE if x.origin == WHOLE else EXACT)


def _without_sign_of_zero(x: Traced) -> Traced:
    return x + 0.0 if x.kind == REAL else x


def _doubt_unless_fits(real: Traced) -> None:
    real.tape.doubt(where(real * real < _LARGEST_INTEGER**2, 0.0, math.nan))


def _lacks_digits(x: Traced) -> Traced:
    """Whether reals of the job's precision skip whole numbers there."""
    spacing: Traced = FUNCTIONS["nextafter"](x.tape.lift(1.0), 2.0) - 1
    return x * x >= (2 / spacing) ** 2


def _doubt_last_digit(x: Traced) -> None:
    x.tape.doubt(where(_lacks_digits(x), math.nan, 0.0))


def _may_be_rounded(x: Any) -> bool:
    return x.kind == REAL and x.origin < EXACT if type(x) is Traced else abs(x) > 1 << 53


def _is_small(x: Any) -> bool:
    return x.kind == BOOL if type(x) is Traced else abs(x) < _SMALL


def _doubt_whole(name: str, operands: tuple[Any, ...], result: Traced) -> None:
    """An integer may wrap around. A real is right to rounding until its last digits count."""
    tape, is_product = result.tape, name in ("multiply", "power")
    a, b = (x.converted(REAL) for x in lifted(*operands))
    may_be_rounded = any(map(_may_be_rounded, operands))
    if is_product and any(type(x) is Traced and x.kind == BOOL for x in operands):
        return
    if name in ("floor_divide", "remainder"):
        if may_be_rounded and result.kind == REAL:
            _doubt_last_digit(a)
    elif not is_product and any(map(_is_small, operands)):
        return
    elif result.kind == INT:
        _doubt_unless_fits(FUNCTIONS[name](a, b))
    elif is_product:
        tape.has_doubts = True  # It may overflow.
    elif may_be_rounded:
        # Without a branch, a divisor or abs() that the bounds of an integral would have to follow.
        gap = b / where(_lacks_digits(a), a, math.inf) + (1 if name == "add" else -1)
        tape.doubt(where(gap * gap < 1e-6, math.nan, 0.0))


def _operate(name: str, *operands: Any) -> Traced:
    values = lifted(*operands)
    tape, origin = values[0].tape, min(map(origin_of, operands))
    # Python's complex takes NumPy's float64 for a float, though not an array of it.
    if origin_of(operands[0]) and [(x.kind, x.shape) for x in values] == [
        (COMPLEX, ()),
        (REAL, ()),
    ]:
        origin = max(origin, EITHER)
    if tape.objects:  # It may be an element of an array of NumPy's.
        origin = min(origin, EITHER)
    if origin == EITHER and name in ("add", "invert") and all(x.kind == BOOL for x in values):
        raise tape.refusal(
            "+ and ~ differ between Python's booleans and NumPy's, and this may be either: write "
            "1 * a + b to count, a | b for `or`, np.logical_not(a), and np.stack([a, b]) for a list"
        )

    if origin >= PYTHONS and name not in (*_COMPARISONS, *_LOGICAL):
        values = list(map(_counted, values))
    if name == "invert" and origin >= WHOLE:
        return _operate("subtract", -1, *operands)
    # A plain exponent tells whether the power of an integer is one.
    given = [x if type(own) is Traced else own for x, own in zip(values, operands)]
    result: Traced = FUNCTIONS[name](*given)
    if origin == NUMPYS:
        return result

    if name == "power" and result.kind == REAL and _may_be_complex(*operands):
        tape.suspect(result)
    if origin < WHOLE or name == "divide":
        return as_python(result, min(origin, PYTHONS))
    if name in (*_ARITHMETIC, *_COMPARISONS):
        _doubt_whole(name, operands, result)
    is_kept = name in _UNARY or (tape.has_host and _keeps_size(name, operands))
    return as_python(_without_sign_of_zero(result), origin if is_kept else WHOLE)


def _keeps_size(name: str, operands: tuple[Any, ...]) -> bool:
    """Then the result lacks digits only where the variable of the integral does."""
    is_step = name in ("add", "subtract") and any(map(_is_small, operands))
    return is_step or name in ("floor_divide", "remainder")


def _may_be_complex(base: Any, exponent: Any) -> bool:
    is_whole = exponent.origin >= WHOLE if type(exponent) is Traced else exponent % 1 == 0
    return not is_whole and (type(base) is Traced or base < 0)


def _round(x: Traced, decimals: int | None) -> Traced:
    if decimals is None:
        return _rounded("round", x)
    if x.origin < PYTHONS or x.kind != REAL or not 0 < decimals <= _MOST_EXACT_DECIMALS:
        return as_python(FUNCTIONS["round"](x.copy(), decimals), x.origin)
    # Python rounds the exact product, so what rounding has taken off it decides a tie.
    plain, scale = x.copy(), 10.0**decimals
    scaled = plain * scale
    lost = operation("fma")(plain, scale, -scaled)
    is_tie = abs(scaled - np.rint(scaled)) == 0.5
    whole: Traced = FUNCTIONS["rint"](scaled + where(is_tie, 0.25 * np.sign(lost), 0.0))
    return as_python(whole / scale, x.origin)


def _imaginary_part(x: Traced) -> Traced:
    """A NaN may stand for a complex root."""
    part = where(np.isnan(x), x, 0.0) if x.kind == REAL else x.copy().imag
    return as_python(_counted(part), x.origin)


OF_PYTHON.update(
    {
        name: functools.partial(_operate, name)
        for name in (*_COMPARISONS, *_LOGICAL, *_ARITHMETIC, *_UNARY)
    },
    **{name: functools.partial(_rounded, name) for name in ("floor", "ceil", "trunc")},
    round=_round,
    real=lambda x: as_python(_counted(x.copy().real), x.origin),
    imag=_imaginary_part,
    conjugate=lambda x: as_python(FUNCTIONS["conjugate"](x.copy()), x.origin),
    copy=lambda x: as_python(x, x.origin),
)
