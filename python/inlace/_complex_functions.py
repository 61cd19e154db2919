"""The functions of complex numbers that the library lacks, in terms of those that it has.

The inverse ones are arranged as in W. Kahan, "Branch cuts for complex elementary functions", so
that they keep their digits near 0 and the sign of a zero picks the side of a cut.
"""

import math
from typing import Any

import numpy as np

from ._elementwise import where
from ._program import COMPLEX, Function
from ._traced import FUNCTIONS, OF_COMPLEX, Traced, broadcast, lifted


def from_parts(real: Traced, imaginary: Any) -> Traced:
    return broadcast("complex", lifted(real, imaginary), COMPLEX)


def _scaled(z: Traced, factor: float) -> Traced:
    return from_parts(z.real * factor, z.imag * factor)


def _swapped(function: Function) -> Function:
    """Turns asin into asinh, and atanh into atan."""

    def other(z: Traced) -> Traced:
        w = function(from_parts(z.imag, z.real))
        return from_parts(w.imag, w.real)

    return other


def _root(real: Traced, imaginary: Traced) -> Any:
    return np.sqrt(from_parts(real, imaginary))


def _asin(z: Traced) -> Traced:
    a, b = _root(1 - z.real, -z.imag), _root(1 + z.real, z.imag)
    return from_parts(np.arctan2(z.real, (a * b).real), np.arcsinh((a.conj() * b).imag))


def _acos(z: Traced) -> Traced:
    a, b = _root(1 - z.real, -z.imag), _root(1 + z.real, z.imag)
    return from_parts(2 * np.arctan2(a.real, b.real), np.arcsinh((a * b.conj()).imag))


def _acosh(z: Traced) -> Traced:
    a, b = _root(z.real - 1, z.imag), _root(z.real + 1, z.imag)
    return from_parts(np.arcsinh((a.conj() * b).real), 2 * np.arctan2(a.imag, b.real))


def _atanh(z: Traced) -> Traced:
    sign, y = where(z.real < 0, -1.0, 1.0), z.imag
    x = sign * z.real
    real = sign * np.log1p(4 * x / ((1 - x) ** 2 + y * y)) / 4
    return from_parts(real, np.arctan2(2 * y, (1 - x) * (1 + x) - y * y) / 2)


def _log1p(z: Traced) -> Traced:
    x, y = z.real, z.imag
    real = where(abs(z) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, np.log(abs(1 + z)))
    return from_parts(real, np.arctan2(y, 1 + x))


def _expm1(z: Traced) -> Traced:
    x, y = z.real, z.imag
    return from_parts(np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2, np.exp(z).imag)


def _erfcx(z: Traced) -> Any:
    return FUNCTIONS["wofz"](from_parts(-z.imag, z.real))


def _erfc(z: Traced) -> Traced:
    right = np.exp(-z * z) * _erfcx(where(z.real < 0, -z, z))
    return where(z.real < 0, 2 - right, right)


def _erf(z: Traced) -> Traced:
    """Near 0 by DLMF 7.6.1."""
    terms = [2 / math.sqrt(math.pi) / (math.factorial(k) * (2 * k + 1)) for k in range(13)]
    return where(abs(z) < 0.5, z * np.polyval(terms[::-1], -z * z), 1 - _erfc(z))


OF_COMPLEX.update(
    equal=lambda a, b: (a.real == b.real) & (a.imag == b.imag),
    not_equal=lambda a, b: (a.real != b.real) | (a.imag != b.imag),
    isnan=lambda z: np.isnan(z.real) | np.isnan(z.imag),
    isinf=lambda z: np.isinf(z.real) | np.isinf(z.imag),
    isfinite=lambda z: np.isfinite(z.real) & np.isfinite(z.imag),
    rint=lambda z: from_parts(np.rint(z.real), np.rint(z.imag)),
    exp2=lambda z: np.exp(_scaled(z, math.log(2))),
    log2=lambda z: _scaled(z.log(), 1 / math.log(2)),
    log10=lambda z: _scaled(z.log(), 1 / math.log(10)),
    log1p=_log1p,
    expm1=_expm1,
    asin=_asin,
    acos=_acos,
    atan=_swapped(_atanh),
    asinh=_swapped(_asin),
    acosh=_acosh,
    atanh=_atanh,
    erf=_erf,
    erfc=_erfc,
    erfcx=_erfcx,
)
