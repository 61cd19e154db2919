"""scipy.integrate.quad, dblquad, tplquad and nquad."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from . import _native
from ._check import may_run_on_host
from ._devices import Options
from ._errors import InputError, IntegrationWarning, TraceError, warn
from ._fourier import by_windows
from ._host_integral import EPSILON, Estimate, HostIntegral, as_callable, points_of, tolerances_of
from ._integrate import evaluate
from ._program import Function
from ._ranks import collective
from ._seals import Seal
from ._state import without_keeping
from ._traced import tape_of
from ._weights import weighted

_REGIONS_PER_INTERVAL = 100
"""Our regions start finer than QUADPACK's intervals, so `limit` is scaled, and only raises ours."""

_ROUGH_REGIONS = 5000
"""For the integral of an absolute value, whose every kink takes a search."""

_MOST_PHASE = 1e6
"""Of a weight over a finite range. The budget of regions follows no more radians."""

_SETTINGS = {"epsabs", "epsrel", "limit", "points", "weight", "wvar", "wopts", "maxp1", "limlst"}


def _traced(
    function: Function,
    ranges: Sequence[Sequence[Any]],
    args: Sequence[Any],
    settings: Sequence[Mapping[str, Any]],
    options: Options,
    seal: Seal | None = None,
) -> Estimate:
    """The ranges and their settings are in our order, the outermost first. A `seal` is that of the
    function and the args."""
    epsrel, epsabs = tolerances_of(settings)
    points = list(map(points_of, settings))
    native = _native.IntegrationOptions(
        [epsrel], [epsabs], _native.Method.auto, 0, points if any(points) else [], []
    )
    limit = max([x.get("limit", 0) for x in settings])
    native.max_regions = max(native.max_regions, _REGIONS_PER_INTERVAL * int(limit))

    # The args stay plain numbers, so the function may branch on them.
    def with_args(f: Function) -> Function:
        def call(*x: Any) -> Any:
            value = f(*x, *args)
            return value[0] if getattr(value, "shape", ()) == (1,) else value

        return call

    limits = [[with_args(x) if callable(x) else float(x) for x in each] for each in ranges]
    # Ranks must trace the same function, whatever each has integrated before.
    is_alone = options.get("comm") is None
    result = evaluate(with_args(function), limits, (), native, options, is_alone, seal, True)
    if type(result.value) not in (float, complex):
        raise TraceError("the function must return one number; inlace.integrate takes several")
    found = Estimate(result.value, result.error, result.reason, result.evaluations)
    if result.converged:
        return found
    parts = [(result.value.real, result.error.real), (result.value.imag, result.error.imag)]
    if not any(abs(x) < error < math.inf for x, error in parts):
        return found

    # No relative tolerance fits an integral of 0, or such a part of a complex one, so it is held to
    # that of its absolute value.
    rough = _native.IntegrationOptions([0.01], [], _native.Method.auto, 0, [], [])
    rough.max_regions = _ROUGH_REGIONS
    absolute = with_args(lambda *x: abs(function(*x)))
    size = evaluate(absolute, limits, (), rough, options, is_alone, has_host=True)
    is_zero = size.converged and abs(result.error) <= epsrel * abs(size.value)
    return found._replace(reason="") if is_zero else found


def _either(
    func: Function, seal: Seal, traced: Callable[[], Estimate], on_host: Callable[[], Estimate]
) -> tuple[Estimate, dict[str, Any]]:
    """With its infodict."""
    try:
        found = without_keeping(func, traced, seal)
        return found, {"neval": found.evaluations, "on_host": ""}
    except Exception as error:
        if not may_run_on_host(error):
            raise
        refusal = error
    try:
        found = on_host()
    except TraceError as error:  # It may take only traced values, and so have one fault alone.
        raise error from refusal
    return found, {"neval": found.evaluations, "on_host": f"it does not trace: {refusal}"}


def _refuse_traced(limits: Sequence[Any]) -> None:
    if tape_of(limits):
        raise TraceError("an integral cannot start inside a traced function: nest them with nquad")


def _warn_unless_converged(result: Estimate) -> None:
    if result.reason:
        message = f"the integral has not converged: {result.reason}"
        warn(message, IntegrationWarning)


def _real(result: Estimate) -> Estimate:
    if isinstance(result.value, complex):
        raise TraceError("the function returns a complex number, which needs complex_func=True")
    return result


def _in_parts(func: Function, limits: Any, settings: Any, args: Any) -> Estimate:
    """Of a complex function, on the host. A part may well be 0 everywhere."""
    real, imaginary = (
        HostIntegral(lambda *x, part=part: part(func(*x)), [limits], [settings]).run(args)
        for part in (np.real, np.imag)
    )
    counted = [x for x in (real, imaginary) if x.value or x.error] or [real]
    return Estimate(
        complex(real.value, imaginary.value),
        complex(real.error, imaginary.error),
        max(x.reason for x in counted),
        real.evaluations + imaginary.evaluations,
    )


def _on_host(
    func: Function, a: float, b: float, args: Any, settings: Any, is_complex: bool
) -> Estimate:
    if is_complex:
        return _in_parts(func, (a, b), settings, args)
    return HostIntegral(func, [(a, b)], [settings]).run(args)


def _on_line(
    func: Function, a: float, b: float, args: Any, settings: Any, is_complex: bool, options: Options
) -> tuple[Estimate, dict[str, Any]]:
    function, *limits = weighted(func, a, b, settings)
    seal = Seal(function, args)
    return _either(
        func,
        seal,
        lambda: _traced(function, [limits], args, [settings], options, seal),
        lambda: _on_host(func, a, b, args, settings, is_complex),
    )


def _fourier(
    func: Function, a: float, b: float, args: Any, settings: Any, is_complex: bool, options: Options
) -> tuple[Estimate, dict[str, Any]] | None:
    on_host = ""

    def part(f: Function, low: float, high: float, own: dict[str, Any]) -> Estimate:
        nonlocal on_host
        own["limit"] = settings["limit"]
        found, infodict = _either(
            func,
            Seal(func, args),
            lambda: _traced(f, [(low, high)], args, [own], options),
            lambda: _on_host(f, low, high, args, own, is_complex),
        )
        on_host = on_host or infodict["on_host"]
        return found

    try:
        found = by_windows(func, a, b, settings, part)
    except (
        ArithmeticError,
        ValueError,
    ):  # It may overflow in a tail that the plain rule leaves out.
        return None
    if found is None:
        return None
    # Only samples have shown that the rest is smooth, so a rule that can follow it knows better.
    is_followed = not _MOST_PHASE < abs(settings["wvar"] * (b - a)) < math.inf
    if on_host and is_followed:
        plain = _on_line(func, a, b, args, settings, is_complex, options)
        if not plain[0].reason:
            return plain
    return found, {"neval": found.evaluations, "on_host": on_host}


@collective
def quad(
    func: Function,
    a: float,
    b: float,
    args: Any = (),
    full_output: int = 0,
    epsabs: float = 0.0,
    epsrel: float = EPSILON,
    limit: int = 50,
    points: Any = None,
    weight: str | None = None,
    wvar: Any = None,
    wopts: Any = None,
    maxp1: int = 50,
    limlst: int = 50,
    complex_func: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, ...]:
    """As scipy.integrate.quad: (value, error), with IntegrationWarning unless it converges.

    There is no `epsabs` unless one is given, since a default would depend on the units.

    A function that does not trace is called on the host. The infodict of `full_output` has "neval",
    and "on_host" with the reason for that.

    >>> round(quad(lambda x: 1 / (1 + x**2), -np.inf, np.inf)[0], 7)
    3.1415927
    """
    _refuse_traced((a, b))
    settings = {"epsabs": epsabs, "epsrel": epsrel, "limit": limit, "points": points}
    settings["weight"], settings["wvar"] = weight, wvar
    func, args = as_callable(func), args if isinstance(args, tuple) else (args,)
    line = func, a, b, args, settings, complex_func, options
    result, infodict = (weight in ("cos", "sin") and _fourier(*line)) or _on_line(*line)
    number = complex if complex_func else float
    found = (number((result if complex_func else _real(result)).value), number(result.error))
    if not full_output:
        _warn_unless_converged(result)
        return found
    facts = (infodict, *([result.reason] if result.reason else []))
    return (*found, {"real": facts, "imag": facts}) if complex_func else (*found, *facts)


@collective
def nquad(
    func: Function,
    ranges: Sequence[Any],
    args: Any = None,
    opts: Any = None,
    full_output: bool = False,
    **options: Unpack[Options],
) -> tuple[Any, ...]:
    """As scipy.integrate.nquad, whose first variable and range are the innermost.

    All variables are integrated at once, to the tightest tolerance in `opts`. They are nested on the
    host if the function does not trace, if `opts` has a function or a weight, or points for a
    range that is a function.

    >>> round(nquad(lambda x, y: x * y, [lambda y: (0, y), (0, 1)])[0], 9)
    0.125
    """
    count = len(ranges)
    is_shared = opts is None or isinstance(opts, Mapping) or callable(opts)
    settings = [opts or {}] * count if is_shared else list(opts)
    if len(settings) != count or count == 0:
        raise InputError(f"there are {count} ranges and {len(settings)} sets of options")
    for each in settings:
        if not callable(each) and not (isinstance(each, Mapping) and each.keys() <= _SETTINGS):
            raise InputError(f"opts has {each!r}, and takes a dict of {sorted(_SETTINGS)}")
    _refuse_traced(ranges)
    func, args = as_callable(func), () if args is None else tuple(args)

    def inside_out(f: Function, variables: int, end: int | None = None) -> Function:
        def call(*x: Any) -> Any:
            value = f(*reversed(x[:variables]), *x[variables:])
            return value if end is None else value[end]

        return call

    def traced() -> Estimate:
        for each, limits in zip(settings, ranges):
            if callable(each) or each.get("weight") or (callable(limits) and points_of(each)):
                raise TraceError("opts has a function, a weight, or points for a range that varies")
        region = [
            [inside_out(each, outer, end) for end in (0, 1)] if callable(each) else each
            for outer, each in enumerate(reversed(ranges))
        ]
        return _traced(inside_out(func, count), region, args, settings[::-1], options)

    result, infodict = _either(
        func, Seal(func, args), traced, lambda: HostIntegral(func, ranges, settings).run(args)
    )
    _warn_unless_converged(_real(result))
    found = (result.value, result.error)
    return (*found, infodict) if full_output else found


def _range(low: Any, high: Any, outer: int) -> Function:
    """dblquad's and tplquad's limits take the outer variables, the outermost first, and no args."""
    return lambda *x: [f(*reversed(x[:outer])) if callable(f) else f for f in (low, high)]


def dblquad(
    func: Function,
    a: float,
    b: float,
    gfun: Any,
    hfun: Any,
    args: Any = (),
    epsabs: float = 0.0,
    epsrel: float = EPSILON,
    **options: Unpack[Options],
) -> tuple[Any, ...]:
    """As scipy.integrate.dblquad."""
    ranges = [_range(gfun, hfun, 1), (a, b)]
    return nquad(func, ranges, args, {"epsabs": epsabs, "epsrel": epsrel}, **options)


def tplquad(
    func: Function,
    a: float,
    b: float,
    gfun: Any,
    hfun: Any,
    qfun: Any,
    rfun: Any,
    args: Any = (),
    epsabs: float = 0.0,
    epsrel: float = EPSILON,
    **options: Unpack[Options],
) -> tuple[Any, ...]:
    """As scipy.integrate.tplquad."""
    ranges = [_range(qfun, rfun, 2), _range(gfun, hfun, 1), (a, b)]
    return nquad(func, ranges, args, {"epsabs": epsabs, "epsrel": epsrel}, **options)
