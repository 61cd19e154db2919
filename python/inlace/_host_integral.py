"""Integrals whose function is called on the host: one variable at a time, nested as in SciPy."""

import ctypes
import math
import sys
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import Error, InputError, TraceError
from ._program import Function
from ._weights import weighted

EPSILON = 1.49e-8
"""SciPy's default tolerance."""

_FIRST_REGIONS = {1: 16, 2: 2}
"""By the number of variables, whose evaluations multiply. From three on there is one."""
_REGIONS_PER_INTERVAL = 20, 4
"""Of SciPy's `limit`: for the innermost variable, and for the others."""
_PATIENCE, _REGIONS_AFTERWARDS = 20, 16
"""So many inner integrals that spend their budget show noise, which no more regions would mend."""
_ANY_ERROR = 1e300


class Estimate(NamedTuple):
    value: Any
    error: Any
    reason: str
    """Why it has not converged, or else empty."""
    evaluations: int


def tolerances_of(settings: Sequence[Mapping[str, Any]]) -> tuple[float, float]:
    """The tightest relative and absolute one."""
    epsabs = max(min([x.get("epsabs", 0) for x in settings]), 0)
    epsrel = max(min([x.get("epsrel", EPSILON) for x in settings]), 0)
    return epsrel if epsabs or epsrel else EPSILON, epsabs


def points_of(settings: Mapping[str, Any]) -> list[float]:
    points = settings.get("points")
    return [] if points is None else list(np.ravel(points).tolist())


def as_callable(function: Any) -> Any:
    """A scipy.LowLevelCallable, or a ctypes function that takes (n, x), as one of Python's."""
    if type(function) is FunctionType:
        return function
    double, array = ctypes.c_double, ctypes.POINTER(ctypes.c_double)
    if getattr(function, "argtypes", None) in ((ctypes.c_int, double), [ctypes.c_int, double]):
        address, signature, data = (
            ctypes.cast(function, ctypes.c_void_p).value,
            "(int, double *)",
            0,
        )
    elif "scipy" in sys.modules and isinstance(function, sys.modules["scipy"].LowLevelCallable):
        capsule, signature = tuple.__getitem__(function, 0), function.signature
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        context = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)
        address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature.encode())
        data = context(("PyCapsule_GetContext", ctypes.pythonapi))(capsule)
    else:
        return function
    takes = signature.removeprefix("double ").replace(", void *", "")
    if takes not in ("(double)", "(int, double *)"):
        raise InputError(f"the signature {signature!r} is none that quad takes")
    # A C function that takes no user data ignores the last argument.
    if takes == "(double)":
        of_one = ctypes.CFUNCTYPE(double, double, ctypes.c_void_p)(address or 0)
        return lambda x, *_, owner=function: of_one(x, data)
    of_all = ctypes.CFUNCTYPE(double, ctypes.c_int, array, ctypes.c_void_p)(address or 0)
    return lambda *x, owner=function: of_all(len(x), (double * len(x))(*x), data)


class HostIntegral:
    """The ranges and their settings are in SciPy's order, the innermost first. Each may be a
    function of the outer variables and the args."""

    def __init__(self, function: Function, ranges: Sequence[Any], settings: Sequence[Any]) -> None:
        self._function, self._ranges, self._settings = function, ranges, settings
        self._evaluations = self._spent_budgets = 0
        self._error: Exception | None = None

    def run(self, args: tuple[Any, ...]) -> Estimate:
        with np.errstate(all="ignore"):
            value, error, reason, _ = self._over(len(self._ranges) - 1, args)
        if math.isnan(value) and self._error:
            raise self._error
        if self._evaluations and not (value or error or reason):
            reason = "the function was 0 at every sample, and may have a narrow peak: give points"
        return Estimate(value, error, reason, self._evaluations)

    def _value(self, *x: Any) -> float:
        self._evaluations += 1
        try:
            value = self._function(*x)
        except Error:
            raise
        except (ArithmeticError, ValueError) as error:
            # It counts only if the integral needs that place.
            self._error = error
            return math.nan
        return value if type(value) is float else _as_real(value)

    def _over(self, k: int, outer: tuple[Any, ...]) -> Estimate:
        limits, settings = (
            x(*outer) if callable(x) else x for x in (self._ranges[k], self._settings[k])
        )
        failures = []

        def inner(x: float, *outer: Any) -> complex:
            """With its error as the imaginary part, which a weight then scales alike."""
            value, error, reason, _ = self._over(k - 1, (x, *outer))
            if reason:
                failures.append(reason)
            # Nothing but rounding would keep the outer integral from converging.
            return complex(value if not abs(value) <= error < math.inf else 0, error)

        a, b = limits
        if k + 1 < len(self._ranges) and (math.isnan(a) or math.isnan(b)):
            return Estimate(math.nan, math.inf, "a limit of an inner variable is NaN", 0)
        function, low, high = weighted(inner if k else self._value, a, b, settings)

        def components(x: float) -> tuple[float, float, float]:
            z = function(x, *outer)
            return z.real, abs(z.real), abs(z.imag) + abs(z.real) * sys.float_info.epsilon

        epsrel, epsabs = tolerances_of([settings])
        options = _native.IntegrationOptions(
            [epsrel],
            [epsabs, _ANY_ERROR, _ANY_ERROR],
            _native.Method.adaptive,
            0,
            [points_of(settings)],
            [],
        )
        options.max_regions = _REGIONS_PER_INTERVAL[k > 0] * max(int(settings.get("limit", 0)), 50)
        if self._spent_budgets > _PATIENCE:
            options.max_regions = _REGIONS_AFTERWARDS
        regions = _FIRST_REGIONS.get(len(self._ranges), 1)
        (value, size, inherited), (error, *_), reason = _native.integrate_on_host(
            components, 3, regions, float(low), float(high), options
        )
        self._spent_budgets += "budget" in reason
        error += abs(inherited)
        # No relative tolerance fits an integral of 0, so that is held to its absolute value's.
        is_close = error <= max(epsabs, epsrel * abs(size if abs(value) < error else value))
        return Estimate(value, error, "" if is_close else next(iter(failures), reason), 0)


def _as_real(value: Any) -> float:
    number = np.asarray(value)
    if number.size != 1:
        raise TraceError("the function must return one number; inlace.integrate takes several")
    if number.dtype.kind == "c" and number.imag:  # np.where(x > 0, x**0.5, 0) is a complex 0.
        raise TraceError("the function returns a complex number, which needs complex_func=True")
    return float(number.real.item())
