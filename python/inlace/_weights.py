"""The weights of scipy.integrate.quad."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import InputError
from ._program import Function

_STEEPEST = 1000
"""Under a higher power of u, the first samples would miss all of the function but its end."""


def weighted(
    func: Function, a: float, b: float, settings: Mapping[str, Any]
) -> tuple[Function, float, float]:
    """A function and limits that have the integral of func times the weight, if there is one."""
    weight, wvar = settings.get("weight"), settings.get("wvar")
    if weight is None:
        return func, a, b
    if wvar is None:
        raise InputError(f"weight={weight!r} needs wvar")
    if settings.get("points") is not None and weight not in ("cos", "sin"):
        raise InputError(f"weight={weight!r} cannot have points")
    if weight in ("cos", "sin"):
        return (lambda x, *args: func(x, *args) * getattr(np, weight)(wvar * x)), a, b
    if not (math.isfinite(a) and math.isfinite(b)):
        raise InputError(f"weight={weight!r} needs a finite range")
    # The function is to receive Python's floats.
    a, b, wvar = float(a), float(b), np.asarray(wvar, float).tolist()
    low, high = min(a, b), max(a, b)

    if weight in ("alg", "alg-loga", "alg-logb", "alg-log"):
        half = (high - low) / 2 or 1

        def beside(end: int, u: Any, args: Any) -> Any:
            """The distance from that end, which x - a would round away, is the power of u that
            cancels the weight's. Where it underflows, the function still stays off the end."""
            own, other = wvar[end], wvar[1 - end]
            power = min(1 / (1 + own), _STEEPEST) if -1 < own < 0 else 1
            rest = own if power == 1 else min(_STEEPEST * (1 + own) - 1, 0)
            near = half * (u**power + 1e-290)
            far = (high - low) - near
            value = func(high - near if end else low + near, *args) * far**other
            value = value * (power * half ** (1 + own) * u**rest)
            if weight in (("alg-loga", "alg-logb")[end], "alg-log"):
                value = value * (np.log(half) + power * np.log(u))
            if weight in (("alg-logb", "alg-loga")[end], "alg-log"):
                value = value * np.log(far)
            return value

        def folded(u: Any, *args: Any) -> Any:
            return np.sign(b - a) * (beside(0, u, args) + beside(1, u, args))

        return folded, 0, float(a != b)

    if weight != "cauchy":
        raise InputError(f"there is no weight {weight!r}")
    if wvar in (a, b):
        raise InputError("the pole of the weight 'cauchy' cannot be a limit")
    if not low < wvar < high:
        return (lambda x, *args: func(x, *args) / (x - wvar)), a, b

    def principal_value(s: Any, *args: Any) -> Any:
        jump = func(wvar + s * (b - wvar), *args) - func(wvar + s * (a - wvar), *args)
        return jump / s + func(wvar + 0 * s, *args) * math.log((b - wvar) / (wvar - a))

    return principal_value, 0, 1
