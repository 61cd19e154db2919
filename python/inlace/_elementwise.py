"""NumPy's and SciPy's elementwise functions on traced values, with their rules for kinds."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import TraceError
from ._program import BOOL, COMPLEX, INT, REAL, Kind
from ._traced import FUNCTIONS, Traced, apply, broadcast, define, lifted, tape_of
from ._views import store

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


def _add(a: Traced, b: Traced) -> Traced:
    if not a.kind == b.kind == BOOL:
        return apply("add", (a, b), INT)
    if any(x.kind == BOOL for x in a.tape.objects):
        raise TraceError(
            "NumPy cannot count the booleans in a list of traced values here: write "
            "np.stack([a, b]) for the list, or a | b for a + b"
        )
    return _or(a, b)


def _ignoring_nan(name: str) -> Function:
    """Integers stay what they are."""
    return on_traced(
        lambda a, b: (
            FUNCTIONS[f"{name}imum"](a, b)
            if max(a.kind, b.kind) < REAL
            else apply(f"f{name}", (a, b), REAL)
        )
    )


def _on_reals(function: Function) -> Function:
    """Integers are converted first, since their differences could wrap around."""
    return on_traced(
        lambda *operands: function(*[x.converted(max(x.kind, REAL)) for x in operands])
    )


def _rounding(name: str) -> Function:
    return on_traced(lambda x: apply(name, (x,), REAL) if x.kind >= REAL else x.copy())


def _round(x: Traced, decimals: int = 0) -> Any:
    """A tie goes to the even neighbour."""
    if x.kind == INT and decimals >= 0:
        return x.copy()
    if x.kind == INT and decimals > -19:
        step = 10 ** -int(decimals)
        below, rest = x // step, x % step
        return (below + (2 * rest + below % 2 > step)) * step
    scale = 10.0 ** abs(decimals)
    return _rint(x * scale) / scale if decimals >= 0 else _rint(x / scale) * scale


def _power(base: Any, exponent: Any) -> Traced:
    (x, _), is_whole = lifted(base, exponent), isinstance(exponent, (int, np.integer))
    if x.kind == REAL or not is_whole or not 0 <= exponent < 64:
        return apply("pow", (base, exponent), REAL)
    x = x.converted(max(x.kind, INT)).copy()
    return functools.reduce(Traced.__mul__, [x] * exponent) if exponent else _filled(x, 1)


def _absolute(x: Traced) -> Traced:
    if x.kind == COMPLEX:
        return apply("hypot", (x.real, x.imag), REAL)
    if x.kind == REAL:
        return apply("fabs", (x,), REAL)
    return where(x < 0, -x, x) if x.kind == INT else x.copy()


def _conjugate(z: Traced) -> Traced:
    if z.kind == COMPLEX:
        return broadcast("complex", (z.real, -z.imag), COMPLEX)
    return z.converted(max(z.kind, INT)).copy()


def _sign(x: Traced) -> Traced:
    if x.kind == COMPLEX:
        return where(x == 0, 0, x / abs(x))
    return where(x > 0, 1, where(x < 0, -1, where(x == 0, 0, x)))


def _fmod(a: Traced, b: Traced) -> Traced:
    if REAL in (a.kind, b.kind):
        return apply("fmod", (a, b), REAL)
    return where(b == 0, 0, a - apply("div", (a, b), INT) * b)


def _has_other_sign(rest: Traced, divisor: Traced) -> Traced:
    return (rest != 0) & ((rest < 0) != (divisor < 0))


def _remainder(a: Traced, b: Traced) -> Traced:
    """With the sign of the divisor, even if it is zero."""
    rest = _fmod(a, b)
    signed = where(b < 0, -(0.0 - rest), rest + 0.0) if rest.kind == REAL else rest
    return where(_has_other_sign(rest, b), rest + b, signed)


def _floor_divide(a: Traced, b: Traced) -> Traced:
    rest = _fmod(a, b)
    if rest.kind != REAL:
        return apply("div", (a, b), INT) - _has_other_sign(rest, b)
    whole = _rint((a - rest) / b) - _has_other_sign(rest, b)
    # floor() has the right sign where the quotient is a zero, and no slope.
    return where(b == 0, a / b, where(whole == 0, 0.0 * np.floor(a / b), whole))


def _logaddexp(a: Traced, b: Traced) -> Traced:
    high, low = where(a > b, a, b), where(a > b, b, a)
    return where(_isinf(a) & (a == b), a, high + _log1p(_exp(low - high)))


def _expit(x: Traced) -> Traced:
    """Neither the value nor the slope overflows."""
    small = _exp(where(x > 0, -x, x))
    return where(x > 0, 1, small) / (1 + small)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    """On a limit it has the slope of x, as in PyTorch, where a maximum would have half of it."""
    x = x.copy()
    for limit, is_lower in ((a_min, True), (min, True), (a_max, False), (max, False)):
        if limit is not None:
            x, limit = lifted(x, limit)
            x = where((x < limit if is_lower else x > limit) | np.isnan(limit), limit, x)
    return x


def _relu(x: Traced, inplace: bool = False) -> Any:
    result = where(x <= 0, 0, x)
    return store(result, x) if inplace and x.shape else result


def _sinc(x: Traced) -> Traced:
    """Near 0 only the series has the digits of the derivatives."""
    angle = math.pi * x
    series = _horner([(-1) ** k / math.factorial(2 * k + 1) for k in range(6, -1, -1)], angle**2)
    return where(abs(x) < 0.1, series, apply("sin", (angle,), REAL) / angle)


def _xlogy(x: Traced, y: Traced) -> Traced:
    """Guards the logarithm and not the product, which has a slope by x at 0."""
    return x * _log(where((x == 0) & ((y <= 0) | _isinf(y)), 1, y)) + 0.0


def _astype(x: Traced, dtype: Any, *, copy: bool = True) -> Traced:
    name = np.dtype(dtype).name
    if name not in _KIND_OF_DTYPE:
        raise TraceError(
            f"a traced value can become a bool, an int, a float or a complex, and not {name}"
        )
    if name == "int32" and x.kind == INT:
        return (x + (1 << 31)) % (1 << 32) - (1 << 31)
    return (x.copy() if copy else x).converted(_KIND_OF_DTYPE[name])


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = where(condition, choice, default)
    return default


def _piecewise(x: Any, conditions: Any, pieces: Any, *arguments: Any, **options: Any) -> Any:
    conditions = list(conditions) if isinstance(conditions, (list, tuple)) else [conditions]
    values = [
        piece(x.copy(), *arguments, **options) if callable(piece) else piece for piece in pieces
    ]
    default = values.pop() if len(values) == len(conditions) + 1 else 0
    return _filled(x, _select(conditions[::-1], values[::-1], default))


def _horner(coefficients: Any, x: Any) -> Any:
    first, *others = coefficients
    if not others:
        return first + 0 * x
    return functools.reduce(lambda total, coefficient: total * x + coefficient, others, first)


def _polynomial(x: Traced, c: Any) -> Any:
    if x.shape and x.tape.lift(c).ndim > 1:
        raise TraceError("polyval of an array traces only with a vector of coefficients")
    return _horner(c[::-1], x)


def _interp(x: Traced, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Traced:
    """Every segment is tested, so a long table is better an Interpolator."""
    # As lists of reals, since a pandas column is indexed by label and unsigned differences wrap.
    xp, fp = (
        [1.0 * each if type(each) is Traced else np.asarray(each).item() * 1.0 for each in values]
        for values in (xp, fp)
    )
    if len(xp) != len(fp) or not xp:
        raise TraceError(f"np.interp has {len(xp)} points and {len(fp)} values")
    if not tape_of(xp) and not all(a <= b for a, b in itertools.pairwise(xp)):
        raise TraceError("the points of np.interp must ascend: sort them, and the values with them")
    value = fp[-1] if right is None else where(x > xp[-1], right, fp[-1])
    value = where(np.isnan(x), x, value)
    for k in reversed(range(len(xp) - 1)):
        value = where(x < xp[k + 1], _on_segment(x, *xp[k : k + 2], *fp[k : k + 2]), value)
    return where(x < xp[0], fp[0] if left is None else left, value)


def _on_segment(x: Traced, x0: Any, x1: Any, y0: Any, y1: Any) -> Any:
    from_left = y0 + (x - x0) / (x1 - x0) * (y1 - y0)
    if all(type(each) is not Traced and np.isfinite(each) for each in (x0, x1, y0, y1)):
        return from_left
    # Beside an infinity NumPy tries the other end, and then whether the segment is flat.
    from_right = y1 + (x - x1) / (x1 - x0) * (y1 - y0)
    otherwise = where(np.isnan(from_right) & (y0 == y1), y0, from_right)
    return where(np.isnan(from_left), where(x == x0, y0, otherwise), from_left)


def _nan_to_num(x: Traced, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Traced:
    if x.kind < REAL:
        return x.copy()
    if x.kind == COMPLEX:
        parts = [_nan_to_num(p, nan=nan, posinf=posinf, neginf=neginf) for p in (x.real, x.imag)]
        return broadcast("complex", parts, COMPLEX)
    largest = apply("nextafter", (x.tape.lift(math.inf), 0.0), REAL)  # In the job's precision.
    above, below = (largest if posinf is None else posinf, -largest if neginf is None else neginf)
    return where(np.isnan(x), nan, where(_isinf(x), where(x > 0, above, below), x))


def _isclose(a: Traced, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (a == b) | (np.isfinite(b) & (abs(a - b) <= atol + rtol * abs(b)))


def _filled(x: Traced, fill_value: Any, dtype: Any = None) -> Traced:
    filled = _astype(x.tape.lift(fill_value), x.dtype if dtype is None else dtype)
    return filled if filled.shape == x.shape else filled.rearranged(np.broadcast_to, x.shape).copy()


def _reciprocal(x: Traced) -> Traced:
    """NumPy's of an integer is an integer, and PyTorch's a real."""
    return apply("div", (1, x), INT)


_KIND_OF_DTYPE = {
    "bool": BOOL,
    **dict.fromkeys(("int32", "int64"), INT),
    **dict.fromkeys(("float32", "float64"), REAL),
    **dict.fromkeys(("complex64", "complex128"), COMPLEX),
}
_and, _or, _not = _logical("and"), _logical("or"), _logical("not")
_exp, _log, _log1p, _rint = map(operation, ("exp", "log", "log1p", "rint"))
_isinf = operation("isinf", REAL, BOOL)

_SAME_NAME = (
    "sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh "
    "cosh tanh asinh acosh atanh hypot erf erfc lgamma fabs copysign rint nextafter ldexp"
)
define({name: operation(name) for name in _SAME_NAME.split()})
define({name: _rounding(name) for name in ("floor", "ceil", "trunc")})
define({name: operation(name, REAL, BOOL) for name in ("isnan", "isinf", "isfinite", "signbit")})
define({name: operation(name, INT, BOOL) for name in ("less", "less_equal", "equal", "not_equal")})
define(
    {
        "add": on_traced(_add),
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
        "fmin": _ignoring_nan("min"),
        "fmax": _ignoring_nan("max"),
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
        "positive": Traced.copy,
        "absolute": _absolute,
        "conjugate": _conjugate,
        "real": lambda z: z.real,
        "imag": lambda z: z.imag,
        "angle": lambda z: apply("atan2", (z.imag, z.real), REAL),
        "sign": _sign,
        "heaviside": on_traced(
            lambda x, at: where(x > 0, 1.0, where(x < 0, 0, where(x == 0, at, x)))
        ),
        "square": lambda x: x * x if x.kind != BOOL else x.converted(INT),
        "reciprocal": lambda x: 1 / x,
        "round": _round,
        "deg2rad": lambda x: x * (math.pi / 180),
        "rad2deg": lambda x: x * (180 / math.pi),
        "sinc": _sinc,
        "logaddexp": _on_reals(_logaddexp),
        "gamma": operation("tgamma"),
        "expit": _on_reals(_expit),
        "logit": _on_reals(lambda x: _log(x / (1 - x))),
        "xlogy": on_traced(_xlogy),
        "relu": _relu,
        "where": where,
        "select": _select,
        "piecewise": _piecewise,
        "clip": _clip,
        "interp": _interp,
        "nan_to_num": _nan_to_num,
        "isclose": _isclose,
        "polyval": _horner,
        "astype": _astype,
        "zeros_like": lambda x, dtype=None: _filled(x, 0, dtype),
        "empty_like": lambda x, dtype=None: _filled(x, 0, dtype),
        "ones_like": lambda x, dtype=None: _filled(x, 1, dtype),
        "full_like": _filled,
    }
)
define(
    {
        "polynomial.polyval": _polynomial,
        "reciprocal": _reciprocal,
        "torch.reciprocal": lambda x: 1 / x,
        "torch.equal": lambda a, b: (a == b).ravel().all() if np.shape(a) == np.shape(b) else False,
    }
)

# The other names that NumPy, SciPy and PyTorch have for them.
_SYNONYMS = (
    "arcsin=asin arccos=acos arctan=atan arctan2=atan2 arcsinh=asinh arccosh=acosh arctanh=atanh "
    "true_divide=divide around=round round_=round radians=deg2rad degrees=rad2deg "
    "conj=conjugate copy=positive gammaln=lgamma abs=absolute neg=negative pow=power clamp=clip "
    "sigmoid=expit sub=subtract mul=multiply div=divide lt=less le=less_equal gt=greater "
    "ge=greater_equal eq=equal ne=not_equal"
)
define({name: FUNCTIONS[known] for name, known in (s.split("=") for s in _SYNONYMS.split())})
