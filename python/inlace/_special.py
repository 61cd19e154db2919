"""scipy.special on traced values. Most are the library's operations of the same name."""

import math
from typing import Any

import numpy as np

from . import _native
from ._elementwise import on_traced, operation, where
from ._errors import TraceError
from ._program import COMPLEX, REAL, Function
from ._traced import FUNCTIONS, Traced, apply, broadcast, define, lifted

OPERATIONS = {name: operation(name) for name in _native.special_functions()}


def _of_reals(name: str, *operands: Any) -> Traced:
    return apply(name, operands, REAL)


def _complex(real: Traced, imaginary: Any) -> Traced:
    return broadcast("complex", lifted(real, imaginary), COMPLEX)


def _wofz(z: Traced) -> Traced:
    return _complex(_of_reals("wofz_re", z.real, z.imag), _of_reals("wofz_im", z.real, z.imag))


def _lambertw(z: Any, k: Any = 0, tol: Any = None) -> Traced:
    """Complex as in SciPy, but only where it is real."""
    if type(k) is Traced or np.ndim(k) or k not in (0, -1):
        raise TraceError("lambertw traces on its real branches, k = 0 and k = -1")
    w = _of_reals("lambertwm1" if k else "lambertw", z)
    return _complex(w, where(np.isnan(w), math.nan, 0.0))


def _spherical(name: str, below: int, above: int) -> Function:
    """The signs are those of the neighbouring orders in its derivative."""

    def function(n: Any, z: Any, derivative: bool = False) -> Any:
        if not derivative:
            return _of_reals(name, n, z)
        n, z = lifted(n, z)
        lower = where(n == 0, 0.0, n * _of_reals(name, np.maximum(n - 1, 0), z))
        return (below * lower + above * (n + 1) * _of_reals(name, n + 1, z)) / (2 * n + 1)

    return function


def _polynomial(name: str, highest: int = 100_000) -> Function:
    """SciPy goes on to degrees and parameters that give no orthogonal polynomial."""
    least = {"eval_gegenbauer": -0.5, "eval_jacobi": -1, "eval_genlaguerre": -1}.get(name)

    def function(*operands: Any) -> Traced:
        degree, *parameters, _ = (x if type(x) is Traced else np.asarray(x) for x in operands)
        if name == "lpmv":
            degree, parameters = parameters[0], []
        if type(degree) is not Traced and np.any(
            (degree < 0) | (degree > highest) | (degree % 1 != 0)
        ):
            raise TraceError(f"{name} traces for whole degrees from 0 to {highest}")
        if any(type(x) is not Traced and np.any(x <= least) for x in parameters):
            raise TraceError(f"{name} traces for parameters above {least}")
        return _of_reals(name, *operands)

    return function


def _xlog1py(x: Traced, y: Traced) -> Any:
    return x * np.log1p(where((x == 0) & ((y <= -1) | np.isinf(y)), 0, y)) + 0.0


define(OPERATIONS)
define({name: _polynomial(name) for name in OPERATIONS if name.startswith("eval_")})
define(
    {
        "lpmv": _polynomial("lpmv", 128),
        "psi": OPERATIONS["digamma"],
        "zeta": lambda x, q=None: _of_reals("zeta", x) if q is None else FUNCTIONS["_zeta"](x, q),
        "_zeta": OPERATIONS["hurwitz_zeta"],
        "_riemann_zeta": OPERATIONS["zeta"],
        "lambertw": _lambertw,
        "_lambertw": _lambertw,
        "wofz": _wofz,
        "airy": lambda x: tuple(_of_reals(f"airy_{f}", x) for f in ("ai", "aip", "bi", "bip")),
        "sici": lambda x: (_of_reals("sinint", x), _of_reals("cosint", x)),
        "spherical_jn": _spherical("spherical_jn", 1, -1),
        "spherical_yn": _spherical("spherical_yn", 1, -1),
        "spherical_in": _spherical("spherical_in", 1, 1),
        "spherical_kn": _spherical("spherical_kn", -1, -1),
        "chdtr": lambda v, x: _of_reals("gammainc", v / 2, x / 2),
        "chdtrc": lambda v, x: _of_reals("gammaincc", v / 2, x / 2),
        "xlog1py": on_traced(_xlog1py),
    }
)
