"""scipy.special on traced values. Most are the library's operations of the same name."""

import functools
from typing import Any

import numpy as np

from . import _native
from ._complex_functions import from_parts
from ._elementwise import on_traced, operation, where
from ._errors import TraceError
from ._program import REAL, Function
from ._traced import FUNCTIONS, Traced, apply, define, lifted, tape_of

OPERATIONS = {name: operation(name) for name in _native.special_functions()}

_HIGHEST_ORDER = 100_000
_RECURRING = ("jv", "yv", "jn", "yn", "spherical_jn", "spherical_yn", "spherical_in")
_LEAST_PARAMETERS: dict[str, list[float]] = {
    "eval_gegenbauer": [-0.5],
    "eval_jacobi": [-1, -1],
    "eval_genlaguerre": [-1],
}
POLYNOMIALS = [name for name in OPERATIONS if name.startswith("eval_")]
_WITHOUT_NEGATIVE_DEGREES = ("eval_gegenbauer", "eval_jacobi", "eval_hermite", "eval_hermitenorm")
ORDERS = {name: 1 + len(_LEAST_PARAMETERS.get(name, ())) for name in (*_RECURRING, *POLYNOMIALS)}
"""So many first operands have limits that SciPy's do not. They are checked unless they are traced."""


def _of_reals(name: str, *operands: Any) -> Traced:
    return apply(name, operands, REAL)


def _wofz(z: Traced) -> Traced:
    return from_parts(_of_reals("wofz_re", z.real, z.imag), _of_reals("wofz_im", z.real, z.imag))


def _lambertw(z: Any, k: Any = 0, tol: Any = None) -> Traced:
    """Complex as in SciPy, but only where it is real."""
    if type(k) is Traced or np.ndim(k) or k not in (0, -1):
        raise TraceError("lambertw traces on its real branches, k = 0 and k = -1")
    w = _of_reals("lambertwm1" if k else "lambertw", z)
    return from_parts(w, np.minimum(abs(w), 0))  # It passes a NaN on.


def _of_order(name: str, order: Any, x: Any) -> Traced:
    if name in _RECURRING and not tape_of([order]) and np.any(np.abs(order) > _HIGHEST_ORDER):
        raise TraceError(f"{name} traces for orders up to {_HIGHEST_ORDER}")
    return _of_reals(name, order, x)


def _spherical(name: str, below: int, above: int) -> Function:
    """The signs are those of the neighbouring orders in its derivative."""

    def function(n: Any, z: Any, derivative: bool = False) -> Any:
        if not derivative:
            return _of_order(name, n, z)
        upper = _of_order(name, np.add(n, 1), z)
        n, z = lifted(n, z)
        lower = where(n == 0, 0.0, n * _of_reals(name, np.maximum(n - 1, 0), z))
        return (below * lower + above * (n + 1) * upper) / (2 * n + 1)

    return function


def _polynomial(name: str, highest: int = _HIGHEST_ORDER) -> Function:
    """SciPy goes on to degrees and parameters that give no orthogonal polynomial."""
    lowest = 0 if name in _WITHOUT_NEGATIVE_DEGREES else -highest

    def function(*operands: Any) -> Traced:
        degree, *parameters = (x if type(x) is Traced else np.asarray(x) for x in operands)
        if name == "lpmv":
            degree = parameters[0]
        if type(degree) is not Traced and np.any(
            (degree < lowest) | (degree > highest) | (degree % 1 != 0)
        ):
            raise TraceError(f"{name} traces for whole degrees from {lowest} to {highest}")
        for x, least in zip(parameters, _LEAST_PARAMETERS.get(name, ())):
            if type(x) is not Traced and np.any(x <= least):
                raise TraceError(f"{name} traces for parameters above {least}")
        return _of_reals(name, *operands)

    return function


def _xlog1py(x: Traced, y: Traced) -> Any:
    return x * np.log1p(where((x == 0) & ((y <= -1) | np.isinf(y)), 0, y)) + 0.0


define(OPERATIONS)
define({name: _polynomial(name) for name in POLYNOMIALS})
define({name: functools.partial(_of_order, name) for name in ("jv", "yv", "jn", "yn")})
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
