"""The common distributions of scipy.stats on traced values.

Their methods sort the points into masks, which cannot be traced. So a stand-in takes the place of
a distribution, and computes its formulas where an argument is traced.
"""

import functools
import math
import sys
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from ._elementwise import where
from ._errors import TraceError
from ._program import REAL, Function
from ._special import OPERATIONS
from ._traced import FUNCTIONS, Traced, lifted, tape_of

inf, pi = math.inf, math.pi
_LOG_NORMAL = -math.log(2 * pi) / 2
_lgamma, _xlogy, _xlog1py, _expit = map(
    FUNCTIONS.__getitem__, ("lgamma", "xlogy", "xlog1py", "expit")
)
_ndtr, _ndtri, _log_ndtr, _erfcx, _i0e, _stdtr = map(
    OPERATIONS.__getitem__, ("ndtr", "ndtri", "log_ndtr", "erfcx", "i0e", "stdtr")
)
_gammainc, _gammaincc, _gamma_density = map(
    OPERATIONS.__getitem__, ("gammainc", "gammaincc", "gamma_density")
)
_betainc, _betaincc, _beta_density, _betaln = map(
    OPERATIONS.__getitem__, ("betainc", "betaincc", "beta_density", "betaln")
)


class Formulas(NamedTuple):
    """Of the standard form, within its support. Each takes the point and then the shapes."""

    logpdf: Function
    cdf: Function | None = None
    sf: Function | None = None
    ppf: Function | None = None
    pdf: Function | None = None
    """Where it is more accurate than exp(logpdf), or has better derivatives."""
    low: float = -inf
    high: float = inf
    is_valid: Function = lambda *shapes: functools.reduce(np.minimum, shapes) > 0


def _log_gamma_density(x: Traced, a: Any) -> Any:
    return _xlogy(a - 1, x) - x - _lgamma(a)


def _of_gamma(shape: Function, inner: Function, slope: Function) -> Formulas:
    """The distribution of x if inner(x), which rises with that slope, has a gamma distribution."""

    def at(function: Function) -> Function:
        return lambda x, *shapes: function(*lifted(shape(*shapes), inner(x)))

    return Formulas(
        lambda x, *shapes: at(lambda a, y: _log_gamma_density(y, a))(x, *shapes) + np.log(slope(x)),
        at(_gammainc),
        at(_gammaincc),
        pdf=lambda x, *shapes: at(_gamma_density)(x, *shapes) * slope(x),
        low=0,
    )


def _of_hazard(hazard: Function, log_rate: Function, inverse: Function, low: float = 0) -> Formulas:
    """The distribution whose survival function is exp(-hazard)."""
    return Formulas(
        lambda x, *shapes: log_rate(x, *shapes) - hazard(x, *shapes),
        lambda x, *shapes: -np.expm1(-hazard(x, *shapes)),
        lambda x, *shapes: np.exp(-hazard(x, *shapes)),
        lambda p, *shapes: inverse(-np.log1p(-p), *shapes),
        low=low,
    )


def _symmetric(logpdf: Function, cdf: Function, ppf: Function | None = None) -> Formulas:
    return Formulas(logpdf, cdf, lambda x, *shapes: cdf(-x, *shapes), ppf)


def _log_student(x: Traced, df: Any) -> Any:
    df = np.minimum(df, 1e24)  # It may be infinite.
    return -_betaln(df / 2, 0.5) - np.log(df) / 2 - (df + 1) / 2 * np.log1p(x * x / df)


def _log_exponnorm(x: Traced, k: Traced) -> Any:
    """Each form keeps its digits on one side."""
    shifted = x - 1 / k
    rising = np.log(_erfcx(-shifted / math.sqrt(2)) / 2) - x * x / 2
    return where(shifted < 0, rising, (0.5 / k - x) / k + _log_ndtr(shifted)) - np.log(k)


def _is_count(n: Traced) -> Any:
    return (n >= 0) & (n == np.floor(n))


_CONTINUOUS = {
    "norm": _symmetric(lambda x: _LOG_NORMAL - x * x / 2, _ndtr, _ndtri),
    "cauchy": _symmetric(
        lambda x: -np.log1p(x * x) - math.log(pi), lambda x: np.arctan2(1, -x) / pi
    ),
    "laplace": _symmetric(
        lambda x: -abs(x) - math.log(2),
        lambda x: where(x < 0, np.exp(x) / 2, 1 - np.exp(-x) / 2),
        lambda p: where(p < 0.5, np.log(2 * p), -np.log(2 - 2 * p)),
    ),
    "logistic": _symmetric(
        lambda x: -np.logaddexp(0, x) - np.logaddexp(0, -x), _expit, FUNCTIONS["logit"]
    ),
    "t": _symmetric(
        _log_student,
        lambda x, df: _stdtr(df, x),
    ),
    "uniform": Formulas(np.zeros_like, lambda x: x, lambda x: 1 - x, lambda p: p, low=0, high=1),
    "expon": _of_hazard(lambda x: x, lambda x: 0, lambda h: h),
    "rayleigh": _of_hazard(lambda x: x * x / 2, np.log, lambda h: np.sqrt(2 * h)),
    "weibull_min": _of_hazard(
        np.power, lambda x, c: np.log(c) + _xlogy(c - 1, x), lambda h, c: h ** (1 / c)
    ),
    "pareto": _of_hazard(
        lambda x, b: b * np.log(x), lambda x, b: np.log(b / x), lambda h, b: np.exp(h / b), 1
    ),
    "gamma": _of_gamma(lambda a: a, lambda x: x, lambda x: 1),
    "chi2": _of_gamma(lambda df: df / 2, lambda x: x / 2, lambda x: 0.5),
    "maxwell": _of_gamma(lambda: 1.5, lambda x: x * x / 2, lambda x: x),
    "beta": Formulas(
        lambda x, a, b: _xlogy(a - 1, x) + _xlog1py(b - 1, -x) - _betaln(a, b),
        lambda x, a, b: _betainc(a, b, x),
        lambda x, a, b: _betaincc(a, b, x),
        pdf=lambda x, a, b: _beta_density(a, b, x),
        low=0,
        high=1,
    ),
    "lognorm": Formulas(
        lambda x, s: where(x > 0, _LOG_NORMAL - (np.log(x) / s) ** 2 / 2 - np.log(s * x), -inf),
        lambda x, s: _ndtr(np.log(x) / s),
        lambda x, s: _ndtr(-np.log(x) / s),
        lambda p, s: np.exp(s * _ndtri(p)),
        low=0,
    ),
    "halfnorm": Formulas(
        lambda x: math.log(2) + _LOG_NORMAL - x * x / 2,
        lambda x: FUNCTIONS["erf"](x / math.sqrt(2)),
        lambda x: 2 * _ndtr(-x),
        low=0,
    ),
    "gumbel_r": Formulas(
        lambda x: -x - np.exp(-x),
        lambda x: np.exp(-np.exp(-x)),
        lambda x: -np.expm1(-np.exp(-x)),
        lambda p: -np.log(-np.log(p)),
    ),
    "moyal": Formulas(lambda x: _LOG_NORMAL - (x + np.exp(-x)) / 2),
    "exponnorm": Formulas(_log_exponnorm),
    "skewnorm": Formulas(
        lambda x, a: math.log(2) + _LOG_NORMAL - x * x / 2 + _log_ndtr(a * x), is_valid=np.isfinite
    ),
    "rice": Formulas(
        lambda x, b: np.log(x * _i0e(x * b)) - (x - b) ** 2 / 2, low=0, is_valid=lambda b: b >= 0
    ),
    "vonmises": Formulas(
        lambda x, kappa: -2 * kappa * np.sin(x / 2) ** 2 - np.log(2 * pi * _i0e(kappa)),
        is_valid=lambda kappa: kappa >= 0,
    ),
}

_DISCRETE = {
    "poisson": Formulas(
        lambda k, mu: _log_gamma_density(mu, k + 1),
        lambda k, mu: _gammaincc(k + 1, mu),
        lambda k, mu: _gammainc(k + 1, mu),
        pdf=lambda k, mu: _gamma_density(k + 1, mu),
        is_valid=lambda mu: mu >= 0,
    ),
    "binom": Formulas(
        lambda k, n, p: where(
            k > n,
            -inf,
            _xlogy(k, p) + _xlog1py(n - k, -p) - _betaln(k + 1, n - k + 1) - np.log1p(n),
        ),
        lambda k, n, p: where(k < n, _betaincc(k + 1, n - k, p), 1),
        lambda k, n, p: where(k < n, _betainc(k + 1, n - k, p), 0),
        pdf=lambda k, n, p: where(k > n, 0, _beta_density(k + 1, n - k + 1, p) / (n + 1)),
        is_valid=lambda n, p: _is_count(n) & (p >= 0) & (p <= 1),
    ),
}


def _formula(formulas: Formulas, method: str) -> Function | None:
    if method not in ("pdf", "logpdf", "cdf", "sf", "ppf"):
        return None
    found: Function | None = getattr(formulas, method)
    return (lambda *x: np.exp(formulas.logpdf(*x))) if method == "pdf" and not found else found


def _continuous(
    formulas: Formulas, method: str, function: Function, x: Traced, *rest: Traced
) -> Any:
    *shapes, loc, scale = rest
    low, high = formulas.low, formulas.high
    if method == "ppf":
        return where((x < 0) | (x > 1), math.nan, function(x, *shapes) * scale + loc)
    z = (x - loc) / scale
    value = function(z, *shapes)
    if method in ("cdf", "sf"):
        below = float(method == "sf")
        value = where(z <= low, below, value) if low > -inf else value
        return where(z >= high, 1 - below, value) if high < inf else value
    outside = 0.0 if method == "pdf" else -inf
    for end, is_beyond in ((low, z < low), (high, z > high)):
        if math.isfinite(end):
            # Data often begin at this end, where a density that vanishes may have no derivative.
            at_end = function(x.tape.lift(float(end)), *shapes)
            value = where(is_beyond | ((z == end) & (at_end == outside)), outside, value)
    value = where(np.isinf(z), outside, value)
    return value / scale if method == "pdf" else value - np.log(scale)


def _discrete(method: str, function: Function, x: Traced, *rest: Traced) -> Any:
    *shapes, loc, _ = rest
    k = x - loc
    value = function(np.floor(k), *shapes)
    if method in ("cdf", "sf"):
        below = float(method == "sf")
        return where(k < 0, below, where(k == inf, 1 - below, value))
    is_outside = (k < 0) | (k > np.floor(k)) | (k == inf)
    return where(is_outside, 0.0 if method == "pdf" else -inf, value)


def _computed(distribution: Any, method: str, x: Any, *arguments: Any, **options: Any) -> Any:
    name, is_discrete = distribution.name, distribution.name in _DISCRETE
    formulas = (_DISCRETE if is_discrete else _CONTINUOUS)[name]
    kind = method.replace("pmf", "pdf")
    if (function := _formula(formulas, kind)) is None:
        message = f"scipy.stats.{name}.{method} does not work on traced values: write its formula"
        tape = tape_of([x, *arguments, *options.values()])
        raise tape.refusal(message) if tape else TraceError(message)
    shapes, loc, scale = distribution._parse_args(*arguments, **options)
    x, *shapes, loc, scale = (each.converted(REAL) for each in lifted(x, *shapes, loc, scale))
    if is_discrete:
        value = _discrete(kind, function, x, *shapes, loc, scale)
    else:
        value = _continuous(formulas, kind, function, x, *shapes, loc, scale)
    is_valid = (scale > 0) & formulas.is_valid(*shapes) if shapes else scale > 0
    return where(is_valid & ~np.isnan(x - loc), value, math.nan)


class _StandIn:
    """For a distribution, or with `frozen` for one that has been given these arguments."""

    def __init__(self, distribution: Any, frozen: tuple[Any, Any] | None = None) -> None:
        self._distribution, self._frozen = distribution, frozen

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _StandIn(self._distribution, (arguments, options))

    def __getattr__(self, name: str) -> Any:
        distribution, (given, named) = self._distribution, self._frozen or ((), {})

        def plain() -> Any:
            return getattr(distribution(*given, **named) if self._frozen else distribution, name)

        def method(*arguments: Any, **options: Any) -> Any:
            if not tape_of([*arguments, *given, *options.values(), *named.values()]):
                return plain()(*arguments, **options)
            point, *others = arguments or [options.pop(key) for key in "xkq" if key in options]
            return _computed(distribution, name, point, *others, *given, **options, **named)

        return method if type(getattr(distribution, name, None)) is MethodType else plain()


def stand_in_for(x: Any) -> Any:
    """Of one of these distributions, frozen or not, or of a method of one. Otherwise None."""
    if type(x) is MethodType:
        owner = stand_in_for(x.__self__)
        return owner and getattr(owner, x.__name__)
    if not str(type(x).__module__).startswith("scipy.stats."):
        return None
    distribution = getattr(x, "dist", x)
    name = str(getattr(distribution, "name", ""))
    if name not in _CONTINUOUS and name not in _DISCRETE:
        return None
    if type(distribution) is not type(getattr(sys.modules["scipy.stats"], name)):
        return None
    return _StandIn(distribution, None if distribution is x else (x.args, x.kwds))
