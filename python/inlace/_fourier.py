"""Integrals under a weight sin or cos, with more periods than any rule could follow.

Where the function is smooth the periods cancel, so all that counts lies near the finite ends. There
it is integrated under a window that fades slowly enough to add nothing. High differences of the
function then show whether the rest is smooth indeed. A phase is the distance from an end, in radians.
"""

import itertools
import math
import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ._host_integral import Estimate, tolerances_of
from ._program import Function
from .math import erfc

Integrate = Callable[[Function, float, float, dict[str, Any]], Estimate]
"""Of a function of one variable and the args, from, to, with some of quad's keywords."""

_FADING = 12.0
"""The window's own share is exp(-(_FADING / 2)^2). It takes 12 times this phase to go from 1 to 0."""
_REACHES = 300.0, 10_000.0
"""The phase at which the window starts to fade, in each attempt."""
_FARTHEST = 1e18
"""Beyond this phase a double cannot tell one period from the next."""
_DECADES = [10.0**k for k in range(-12, 2)]
"""At a low frequency all of the function may lie within a small part of the first period."""
_ORDER, _STEPS = 10, 64
"""Of the differences, and how many of their steps make the phase. They leave 3e-15 of 1 / x."""


class _End(NamedTuple):
    place: float
    unit: float
    """How far x moves in one radian, with its sign."""
    cosine: float
    sine: float
    """The weight is these times the cosine and the sine of the phase."""


def _end_at(place: float, side: int, weight: str, frequency: float) -> _End:
    start = frequency * place
    lost = float(Fraction(frequency) * Fraction(place) - Fraction(start))
    turn = complex(np.exp(1j * start) * np.exp(1j * lost)) * (1 if weight == "cos" else -1j)
    forward = math.copysign(1, side * frequency)
    return _End(place, side / abs(frequency), turn.real, -forward * turn.imag)


def _windowed(func: Function, ends: list[_End], reach: float) -> Function:
    def function(phase: Any, *args: Any) -> Any:
        total, cos, sin = 0.0, np.cos(phase), np.sin(phase)
        for place, unit, cosine, sine in ends:
            total = total + abs(unit) * func(place + unit * phase, *args) * (
                cosine * cos + sine * sin
            )
        return total * erfc((phase - reach) / _FADING - 6) / 2

    return function


def _size(func: Function, end: _End) -> Function:
    """Its integral is finite only if the function falls to 0."""
    return lambda phase, *args: abs(end.unit * func(end.place + end.unit * phase, *args)) / phase


def _roughness(func: Function, end: _End, allowed: float) -> Function:
    """Its integral over the logarithm of the phase is about the square of what a jump or a kink
    adds to the result, over what is allowed. An absolute value would have kinks of its own."""

    def function(logarithm: Any, *args: Any) -> Any:
        step = end.unit * math.e**logarithm / _STEPS
        first = _STEPS - _ORDER // 2
        values = [func(end.place + k * step, *args) for k in range(first, first + _ORDER + 1)]
        while len(values) > 1:
            values = [(b - a) / 2 for a, b in itertools.pairwise(values)]
        share = 4 * end.unit * values[0] / allowed
        return _STEPS * (share.real * share.real + share.imag * share.imag)

    return function


def by_windows(
    func: Function, a: float, b: float, settings: Mapping[str, Any], integrate: Integrate
) -> Estimate | None:
    """The integral of func times the weight, if this method applies."""
    frequency = float(settings["wvar"] or 0)
    if not (math.isfinite(frequency) and frequency) or settings["points"] is not None:
        return None
    low, high = sorted((float(a), float(b)))
    middle = (high - low) * abs(frequency) / 2
    places = (0.0, 0.0) if math.isinf(low) and math.isinf(high) else (low, high)
    for reach in (reach for reach in _REACHES if reach + 12 * _FADING < middle):
        sides = [(x, side) for x, side in zip(places, (1, -1)) if math.isfinite(x)]
        ends = [_end_at(x, side, settings["weight"], frequency) for x, side in sides]
        if found := _attempt(func, ends, reach, middle, settings, integrate):
            return found if a < b else found._replace(value=-found.value)
    return None


def _attempt(
    func: Function,
    ends: list[_End],
    reach: float,
    middle: float,
    settings: Mapping[str, Any],
    integrate: Integrate,
) -> Estimate | None:
    epsrel, epsabs = tolerances_of([settings])
    halved = {"epsrel": epsrel / 2, "epsabs": epsabs / 2, "points": _DECADES}
    near = integrate(_windowed(func, ends, reach), 0, reach + 12 * _FADING, halved)
    if near.reason and not near.reason.startswith("rounding"):
        return None
    error, evaluations = near.error, len(ends) * near.evaluations
    first, last = math.log(reach), math.log(min(middle, _FARTHEST))
    # The host's samples must fall close enough for one of them to straddle any jump.
    rough = {"epsrel": 0.1, "epsabs": 0.01, "points": np.arange(first + 1, last)}
    for end in ends:
        size = integrate(_size(func, end), reach, middle, {"epsrel": 0.1})
        if size.reason and size.error:
            return None
        # The last two are what rounding leaves of an integral of 0, and of the differences.
        allowed = (
            max(epsabs, epsrel * abs(near.value), abs(near.error), 1e-12 * abs(size.value)) / 4
        )
        rest = integrate(_roughness(func, end, allowed or sys.float_info.min), first, last, rough)
        if not (share := abs(rest.value) + abs(rest.error)) <= 1:
            return None
        error += allowed * math.sqrt(share)
        evaluations += size.evaluations + (_ORDER + 1) * rest.evaluations
    return Estimate(near.value, error, near.reason, evaluations)
