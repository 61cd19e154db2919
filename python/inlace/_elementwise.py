"""NumPy's and SciPy's elementwise functions on traced values, with their rules for kinds."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import TraceError
from ._program import BOOL, COMPLEX, INT, REAL, Kind
from ._traced import FUNCTIONS, Traced, apply, broadcast, define, lifted

Function = Callable[..., Traced]


def operation(name: str, least: Kind = REAL, result: Kind | None = None) -> Function:
    def function(x: Any, *others: Any) -> Traced:
        if not others and type(x) is Traced and x.kind == least:
            return x.tape.record((name, x.value), least if result is None else result, x.shape)
        return apply(name, (x, *others), least, result)

    return function


def on_traced(function: Function) -> Function:
    """Lifts the numbers among the operands, so that the function may use methods of each."""
    return lambda *operands: function(*lifted(*operands))


def where(condition: Any, a: Any, b: Any) -> Traced:
    condition, a, b = lifted(condition, a, b)
    condition, kind = condition.converted(BOOL), max(a.kind, b.kind)
    if kind == BOOL:
        return _or(_and(condition, a), _and(_not(condition), b))
    return broadcast("select", (condition, a.converted(kind), b.converted(kind)), kind)


def _logical(name: str) -> Function:
    return on_traced(lambda *x: broadcast(name, [each.converted(BOOL) for each in x], BOOL))


def _on_booleans(function: Function) -> Function:
    def checked(*operands: Traced) -> Traced:
        if any(x.kind != BOOL for x in operands):
            raise TraceError(
                "&, |, ^ and ~ take comparisons only, which need parentheses: (a < x) & (x < b)"
            )
        return function(*operands)

    return on_traced(checked)


def _unless_boolean(name: str, logical: Function) -> Function:
    """In NumPy the sum or the maximum of two booleans is a boolean."""
    return on_traced(
        lambda a, b: logical(a, b) if a.kind == b.kind == BOOL else apply(name, (a, b), INT)
    )


def _rounding(name: str) -> Function:
    return on_traced(lambda x: apply(name, (x,), REAL) if x.kind >= REAL else x)


def _power(base: Any, exponent: Any) -> Traced:
    (x, _), is_whole = lifted(base, exponent), isinstance(exponent, (int, np.integer))
    if x.kind == REAL or not is_whole or not 0 < exponent < 64:
        return apply("pow", (base, exponent), REAL)
    return functools.reduce(Traced.__mul__, [x.converted(max(x.kind, INT))] * exponent)


def _absolute(x: Traced) -> Traced:
    if x.kind == COMPLEX:
        return apply("hypot", (x.real, x.imag), REAL)
    return apply("fabs", (x,), REAL) if x.kind == REAL else where(x < 0, -x, x)


def _conjugate(z: Traced) -> Traced:
    return broadcast("complex", (z.real, -z.imag), COMPLEX) if z.kind == COMPLEX else z


def _fmod(a: Traced, b: Traced) -> Traced:
    if REAL in (a.kind, b.kind):
        return apply("fmod", (a, b), REAL)
    return where(b == 0, 0, a - apply("div", (a, b), INT) * b)


def _remainder(a: Traced, b: Traced) -> Traced:
    """With the sign of the divisor."""
    rest = _fmod(a, b)
    return where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _floor_divide(a: Traced, b: Traced) -> Traced:
    multiple = a - _remainder(a, b)
    if multiple.kind != REAL:
        return apply("div", (multiple, b), INT)
    return where(b == 0, a / b, _rint(multiple / b))


def _logaddexp(a: Traced, b: Traced) -> Traced:
    high, low = where(a > b, a, b), where(a > b, b, a)
    return where(_isinf(a) & (a == b), a, high + _log1p(_exp(low - high)))


def _expit(x: Traced) -> Traced:
    """Neither the value nor the slope overflows."""
    small = _exp(where(x > 0, -x, x))
    return where(x > 0, 1, small) / (1 + small)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for name, limit in (("max", a_min), ("max", min), ("min", a_max), ("min", max)):
        if limit is not None:
            x = apply(name, (x, limit), INT)
    return x


def _astype(x: Traced, dtype: Any) -> Traced:
    kinds = {"bool": BOOL, "int64": INT, "int32": INT, "float32": REAL, "float64": REAL}
    name = np.dtype(dtype).name
    if name not in kinds:
        raise TraceError(f"a traced value can become a bool, an int or a float, and not {name}")
    return x.converted(kinds[name])


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = where(condition, choice, default)
    return default


def _piecewise(x: Any, conditions: Any, pieces: Any, *arguments: Any, **options: Any) -> Any:
    conditions = list(conditions) if isinstance(conditions, (list, tuple)) else [conditions]
    values = [piece(x, *arguments, **options) if callable(piece) else piece for piece in pieces]
    default = values.pop() if len(values) == len(conditions) + 1 else 0
    chosen = _select(conditions[::-1], values[::-1], default)
    return chosen.converted(max(chosen.kind, chosen.tape.lift(x).kind))


def _horner(coefficients: Any, x: Any) -> Any:
    first, *others = coefficients
    if not others:
        return first + 0 * x
    return functools.reduce(lambda total, coefficient: total * x + coefficient, others, first)


def _interp(x: Traced, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Traced:
    """Every segment is tested, so a long table is better an Interpolator."""
    # As lists of reals, since a pandas column is indexed by label and unsigned differences wrap.
    xp, fp = ([1.0 * each for each in values] for values in (xp, fp))
    if len(xp) != len(fp) or not xp:
        raise TraceError(f"np.interp has {len(xp)} points and {len(fp)} values")
    value = fp[-1] if right is None else where(x > xp[-1], right, fp[-1])
    value = where(np.isnan(x), x, value)
    for k in reversed(range(len(xp) - 1)):
        share = (x - xp[k]) / (xp[k + 1] - xp[k])
        value = where(x < xp[k + 1], fp[k] + share * (fp[k + 1] - fp[k]), value)
    return where(x < xp[0], fp[0] if left is None else left, value)


def _filled(x: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    filled = x.tape.lift(fill_value).converted(x.kind)
    if x.shape:
        filled = filled.rearranged(np.broadcast_to, x.shape)
    return filled if dtype is None else _astype(filled, dtype)


_and, _or, _not = _logical("and"), _logical("or"), _logical("not")
_exp, _log, _log1p, _rint = map(operation, ("exp", "log", "log1p", "rint"))
_isinf = operation("isinf", REAL, BOOL)

_SAME_NAME = (
    "sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh "
    "cosh tanh asinh acosh atanh hypot erf erfc lgamma fabs copysign rint nextafter fmin fmax ldexp"
)
define({name: operation(name) for name in _SAME_NAME.split()})
define({name: _rounding(name) for name in ("floor", "ceil", "trunc")})
define({name: operation(name, REAL, BOOL) for name in ("isnan", "isinf", "isfinite", "signbit")})
define({name: operation(name, INT, BOOL) for name in ("less", "less_equal", "equal", "not_equal")})
define(
    {
        "add": _unless_boolean("add", _or),
        "subtract": operation("sub", INT),
        "multiply": _unless_boolean("mul", _and),
        "divide": operation("div"),
        "power": _power,
        "float_power": operation("pow"),
        "fmod": on_traced(_fmod),
        "remainder": on_traced(_remainder),
        "floor_divide": on_traced(_floor_divide),
        "minimum": _unless_boolean("min", _and),
        "maximum": _unless_boolean("max", _or),
        "greater": lambda a, b: apply("less", (b, a), INT, BOOL),
        "greater_equal": lambda a, b: apply("less_equal", (b, a), INT, BOOL),
        "logical_and": _and,
        "logical_or": _or,
        "logical_not": _not,
        "logical_xor": on_traced(lambda a, b: a.converted(BOOL) != b.converted(BOOL)),
        "bitwise_and": _on_booleans(_and),
        "bitwise_or": _on_booleans(_or),
        "bitwise_xor": _on_booleans(lambda a, b: a != b),
        "invert": _on_booleans(_not),
        "negative": lambda x: -x,
        "positive": lambda x: x,
        "absolute": _absolute,
        "conjugate": _conjugate,
        "real": lambda z: z.real,
        "imag": lambda z: z.imag,
        "angle": lambda z: apply("atan2", (z.imag, z.real), REAL),
        "sign": lambda x: where(x > 0, 1, where(x < 0, -1, where(x == 0, 0, x))),
        "heaviside": on_traced(
            lambda x, at: where(x > 0, 1.0, where(x < 0, 0, where(x == 0, at, x)))
        ),
        "square": lambda x: x * x,
        "reciprocal": lambda x: 1 / x,
        "round": lambda x, decimals=0: _rint(x * 10.0**decimals) / 10.0**decimals,
        "deg2rad": lambda x: x * (math.pi / 180),
        "rad2deg": lambda x: x * (180 / math.pi),
        "sinc": lambda x: where(x == 0, 1, apply("sin", (math.pi * x,), REAL) / (math.pi * x)),
        "logaddexp": on_traced(_logaddexp),
        "gamma": operation("tgamma"),
        "expit": _expit,
        "logit": lambda x: _log(x / (1 - x)),
        "ndtr": lambda x: apply("erfc", (x * -math.sqrt(0.5),), REAL) / 2,
        "xlogy": on_traced(lambda x, y: where((x == 0) & ~np.isnan(y), 0, x * _log(y))),
        "relu": lambda x, inplace=False: _clip(x, 0),
        "where": where,
        "select": _select,
        "piecewise": _piecewise,
        "clip": _clip,
        "interp": _interp,
        "polyval": _horner,
        "astype": _astype,
        "zeros_like": lambda x, dtype=None: _filled(x, 0, dtype),
        "ones_like": lambda x, dtype=None: _filled(x, 1, dtype),
        "full_like": _filled,
    }
)
FUNCTIONS["polynomial.polyval"] = lambda x, c: _horner(c[::-1], x)

# The other names that NumPy, SciPy and PyTorch have for them.
_SYNONYMS = (
    "arcsin=asin arccos=acos arctan=atan arctan2=atan2 arcsinh=asinh arccosh=acosh arctanh=atanh "
    "true_divide=divide around=round round_=round radians=deg2rad degrees=rad2deg "
    "conj=conjugate copy=positive gammaln=lgamma abs=absolute neg=negative pow=power clamp=clip "
    "sigmoid=expit sub=subtract mul=multiply div=divide lt=less le=less_equal gt=greater "
    "ge=greater_equal eq=equal ne=not_equal"
)
define({name: FUNCTIONS[known] for name, known in (s.split("=") for s in _SYNONYMS.split())})
