"""The special functions with mpmath's values, the ranges in which they are tested, and their bounds.

Run as a program, it prints the errors that it measures: `special_cases.py [POINTS [DEVICE [NAME...]]]`.
"""

import sys
import zlib
from typing import NamedTuple

import inlace
import mpmath as mp
import numpy as np
from inlace._special import OPERATIONS


def even(low, high):
    return lambda rng, n: rng.uniform(low, high, n)


def decades(low, high):
    return lambda rng, n: 10 ** rng.uniform(low, high, n)


def whole(low, high):
    return lambda rng, n: 1.0 * rng.integers(low, high + 1, n)


def signed(draw):
    return lambda rng, n: draw(rng, n) * rng.choice([-1, 1], n)


def mixed(*draws):
    return lambda rng, n: np.choose(rng.integers(len(draws), size=n), [f(rng, n) for f in draws])


def below_one(draw):
    return lambda rng, n: 1 - draw(rng, n)


class Case(NamedTuple):
    exact: object
    draws: tuple
    bound: float
    """On the error, in units of epsilon (|f| + the sum of |x df/dx| over the real operands)."""
    whole: int = 0
    """So many of the first operands are whole numbers."""
    tie: object = None
    """Moves half of the points to where the methods meet."""


def near_order(rng, order, x):
    return order, abs(order) * rng.uniform(0.7, 1.3, len(x)) + 0.1


def near_mean(rng, a, x):
    return a, abs(a + 2 * np.sqrt(a) * rng.normal(size=len(x)))


def near_share(rng, a, b, x):
    return (
        a,
        b,
        1 / (1 + b / a * np.exp(np.minimum(3, np.sqrt(1 / a + 1 / b)) * rng.normal(size=len(x)))),
    )


def spherical(function):
    return lambda n, x: function(n + 0.5, x) * mp.sqrt(mp.pi / 2 / x)


def besselk(order, x):
    with mp.extradps(int(x) if x < 2 * abs(order) else 0):  # Its series cancel there unnoticed.
        return mp.besselk(order, x)


def erfcinv(q):
    if q > 1:
        return -erfcinv(2 - q)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / q), mp.sqrt(-mp.log(q)) + 0.01)


def wofz(x, y):
    with mp.extradps(30):
        z = mp.mpc(x, y)
        return mp.exp(-z * z) * mp.erfc(-1j * z)


def betainc(a, b, x):
    """Of the smaller tail the series converges."""
    if x > (a + 1) / (a + b + 2):
        return 1 - betainc(b, a, 1 - x)
    series = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
    return x**a * (1 - x) ** b / a / mp.beta(a, b) * series


def stdtr(df, t):
    tail = betainc(df / 2, mp.mpf(0.5), df / (df + t * t)) / 2
    return tail if t < 0 else 1 - tail


def hurwitz(s, q):
    with mp.extradps(int(s * mp.log10(q + 1))):  # mpmath's error is absolute.
        return mp.zeta(s, q)


SLOPE_BOUND = 1e-9

X = mixed(even(0, 12), even(0, 45), decades(-8, 3))
LINE = signed(mixed(even(0, 7), decades(-8, 4)))
ORDER = mixed(even(-1, 3), even(-45, 45), whole(-3, 30), even(0, 300))
SHAPE = mixed(decades(-5, 3), even(0, 4), whole(1, 9))
SHARE = mixed(even(0, 1), decades(-8, 0), below_one(decades(-6, 0)))
DEGREE = mixed(whole(0, 8), whole(0, 60))
COSINE = mixed(even(-1, 1), even(-1, 1), even(-2, 2))
AIRY = mixed(even(-6, 6), even(-100, 100), signed(decades(-6, 1)))
PLANE = (signed(mixed(even(0, 8), decades(-5, 9))), mixed(even(-3, 8), decades(-12, 9)))

CASES = {
    "j0": Case(mp.j0, (signed(X),), 8),
    "j1": Case(mp.j1, (signed(X),), 4),
    "y0": Case(lambda x: mp.bessely(0, x), (X,), 4),
    "y1": Case(lambda x: mp.bessely(1, x), (X,), 4),
    "i0": Case(lambda x: mp.besseli(0, x), (signed(X),), 4),
    "i1": Case(lambda x: mp.besseli(1, x), (signed(X),), 4),
    "i0e": Case(lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), (LINE,), 4),
    "i1e": Case(lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), (LINE,), 4),
    "k0": Case(lambda x: mp.besselk(0, x), (X,), 4),
    "k1": Case(lambda x: mp.besselk(1, x), (X,), 4),
    "k0e": Case(lambda x: mp.besselk(0, x) * mp.exp(x), (X,), 16),
    "k1e": Case(lambda x: mp.besselk(1, x) * mp.exp(x), (X,), 8),
    "jv": Case(mp.besselj, (ORDER, X), 8, tie=near_order),
    "yv": Case(mp.bessely, (ORDER, X), 4, tie=near_order),
    "iv": Case(mp.besseli, (ORDER, X), 4, tie=near_order),
    "kv": Case(besselk, (ORDER, X), 8, tie=near_order),
    "ive": Case(lambda v, x: mp.besseli(v, x) * mp.exp(-x), (ORDER, X), 8),
    "kve": Case(lambda v, x: besselk(v, x) * mp.exp(x), (ORDER, X), 16),
    "spherical_jn": Case(spherical(mp.besselj), (DEGREE, X), 8, 1, near_order),
    "spherical_yn": Case(spherical(mp.bessely), (DEGREE, X), 8, 1, near_order),
    "spherical_in": Case(spherical(mp.besseli), (DEGREE, X), 8, 1),
    "spherical_kn": Case(spherical(mp.besselk), (DEGREE, X), 32, 1),
    "airy_ai": Case(mp.airyai, (AIRY,), 16),
    "airy_aip": Case(lambda x: mp.airyai(x, 1), (AIRY,), 32),
    "airy_bi": Case(mp.airybi, (AIRY,), 4),
    "airy_bip": Case(lambda x: mp.airybi(x, 1), (AIRY,), 8),
    "erfcx": Case(lambda x: mp.erfc(x) * mp.exp(x * x), (LINE,), 8),
    "erfi": Case(mp.erfi, (LINE,), 16),
    "dawsn": Case(lambda x: wofz(x, 0).imag * mp.sqrt(mp.pi) / 2, (LINE,), 16),
    "wofz_re": Case(lambda x, y: wofz(x, y).real, PLANE, 4),
    "wofz_im": Case(lambda x, y: wofz(x, y).imag, PLANE, 16),
    "voigt_profile": Case(
        lambda x, s, g: wofz(x / s / mp.sqrt(2), g / s / mp.sqrt(2)).real / s / mp.sqrt(2 * mp.pi),
        (LINE, decades(-2, 1), decades(-8, 2)),
        4,
    ),
    "erfinv": Case(mp.erfinv, (signed(SHARE),), 4),
    "erfcinv": Case(erfcinv, (mixed(even(0, 2), decades(-37, 0)),), 4),
    "ndtri": Case(lambda p: -mp.sqrt(2) * erfcinv(2 * p), (mixed(SHARE, decades(-37, 0)),), 4),
    "ndtr": Case(mp.ncdf, (LINE,), 4),
    "log_ndtr": Case(
        lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)), (LINE,), 16
    ),
    "digamma": Case(mp.digamma, (LINE,), 8),
    "polygamma": Case(lambda n, x: mp.psi(int(n), x), (whole(0, 6), X), 8, 1),
    "beta": Case(mp.beta, (SHAPE, SHAPE), 16),
    "betaln": Case(lambda a, b: mp.log(mp.beta(a, b)), (SHAPE, SHAPE), 4),
    "gamma_density": Case(
        lambda a, x: x ** (a - 1) * mp.exp(-x) / mp.gamma(a), (SHAPE, X), 16, tie=near_mean
    ),
    "beta_density": Case(
        lambda a, b, x: x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b),
        (SHAPE, SHAPE, SHARE),
        16,
        tie=near_share,
    ),
    "gammainc": Case(lambda a, x: mp.gammainc(a, 0, x, True), (SHAPE, X), 4, tie=near_mean),
    "gammaincc": Case(lambda a, x: mp.gammainc(a, x, mp.inf, True), (SHAPE, X), 8, tie=near_mean),
    "betainc": Case(betainc, (SHAPE, SHAPE, SHARE), 8, tie=near_share),
    "betaincc": Case(
        lambda a, b, x: betainc(b, a, 1 - x), (SHAPE, SHAPE, SHARE), 8, tie=near_share
    ),
    "stdtr": Case(stdtr, (mixed(decades(-1, 4), whole(1, 30)), LINE), 32),
    "exp1": Case(mp.e1, (X,), 4),
    "expi": Case(mp.ei, (signed(X),), 8),
    "expn": Case(mp.extradps(60)(mp.expint), (whole(0, 30), X), 4, 1),
    "sinint": Case(mp.si, (signed(X),), 4),
    "cosint": Case(mp.ci, (X,), 8),
    "ellipk": Case(mp.ellipk, (mixed(SHARE, below_one(decades(0, 8))),), 4),
    "ellipe": Case(mp.ellipe, (mixed(SHARE, below_one(decades(0, 8))),), 8),
    "ellipkm1": Case(lambda p: mp.pi / 2 / mp.agm(1, mp.sqrt(p)), (decades(-37, 8),), 8),
    "lambertw": Case(mp.lambertw, (mixed(even(-0.3678, 3), decades(-30, 37)),), 4),
    "lambertwm1": Case(
        lambda x: mp.lambertw(x, -1).real,
        (lambda rng, n: -0.367879 * mixed(SHARE, decades(-37, 0))(rng, n),),
        4,
    ),
    "zeta": Case(mp.zeta, (mixed(even(-3, 4), even(-200, 60), signed(decades(-6, 0))),), 128),
    "hurwitz_zeta": Case(hurwitz, (mixed(even(1, 3), even(1, 30)), X), 4),
    "spence": Case(lambda x: mp.polylog(2, 1 - x).real, (mixed(even(0, 3), decades(-8, 8)),), 4),
    "eval_legendre": Case(mp.legendre, (DEGREE, COSINE), 16, 1),
    "eval_chebyt": Case(mp.chebyt, (DEGREE, COSINE), 4, 1),
    "eval_chebyu": Case(mp.chebyu, (DEGREE, COSINE), 4, 1),
    "eval_hermite": Case(mp.hermite, (DEGREE, even(-12, 12)), 16, 1),
    "eval_hermitenorm": Case(
        lambda n, x: mp.hermite(n, x / mp.sqrt(2)) / mp.sqrt(2) ** n, (DEGREE, even(-12, 12)), 16, 1
    ),
    "eval_genlaguerre": Case(mp.laguerre, (DEGREE, even(-0.9, 9), X), 256, 1),
    "eval_gegenbauer": Case(mp.gegenbauer, (DEGREE, even(-0.4, 9), COSINE), 4, 1),
    "eval_jacobi": Case(mp.jacobi, (DEGREE, even(-0.9, 9), even(-0.9, 9), COSINE), 8, 1),
    "lpmv": Case(
        lambda m, n, x: mp.legenp(n, m, x), (whole(-4, 4), whole(4, 40), even(-1, 1)), 32, 2
    ),
    "sph_legendre": Case(
        lambda n, m, t: mp.spherharm(n, m, t, 0).real,
        (whole(8, 60), whole(0, 8), even(0, 3.1)),
        512,
        2,
    ),
}


def points_of(name, count):
    """One in each row. A float holds them, so that both precisions share the exact values."""
    case, rng = CASES[name], np.random.default_rng(zlib.crc32(name.encode()))
    points = np.transpose([draw(rng, count) for draw in case.draws])
    if case.tie:
        points[::2] = np.transpose(case.tie(rng, *points[::2].T))
    return points.astype(np.float32).astype(float)


def value_and_gradient(name, points, **options):
    def function(x):
        return OPERATIONS[name](*x)

    return inlace.map(lambda x: (function(x), inlace.math.gradient(function, x)), points, **options)


def exact_values(name, points):
    with mp.workdps(30):
        return np.array([float(CASES[name].exact(*map(mp.mpf, point))) for point in points])


def sizes_of(name, points, exact, gradient):
    """What rounding the operands and the result may do, over epsilon."""
    with np.errstate(all="ignore"):
        return abs(exact) + abs(points * gradient)[:, CASES[name].whole :].sum(1)


def errors_of(found, exact, sizes):
    """In the units of the bounds. Near overflow and underflow only the magnitude counts, and
    near overflow NaN will do.
    """
    kind = np.finfo(found.dtype)
    with np.errstate(all="ignore"):
        errors = abs(found - exact) / (kind.eps * sizes + float(kind.tiny) * 1e3)
        is_huge = (abs(exact) > float(kind.max) / 1e3) & ~(found * np.sign(exact) < kind.max / 2e3)
    return np.where(is_huge, 0, np.nan_to_num(errors, nan=np.inf))


def slope_errors(name, points, gradient):
    """Relative to the slope and to the value, over the operand's own scale."""
    case, errors = CASES[name], np.zeros(points.shape)
    with mp.workdps(50):
        for row, point in enumerate(points):
            at = list(map(mp.mpf, point))
            value = case.exact(*at)
            for k in range(case.whole, len(at)) if 1e-280 < abs(value) < 1e280 else ():
                step = (abs(at[k]) or 1) * mp.mpf(10) ** -22
                slope = (case.exact(*at[:k], at[k] + step, *at[k + 1 :]) - value) / step
                size = abs(slope) + abs(value) / max(1, abs(at[k]))
                errors[row, k] = abs(gradient[row, k] - slope) / size
    return np.nan_to_num(errors, nan=np.inf)


def main(count="1000", device="cpu", *names):
    print(f"{'':18}{'f32':>8}{'f64':>8}{'bound':>8}{'slopes':>10}")
    for name in names or CASES:
        points = points_of(name, int(count))
        exact = exact_values(name, points)
        _, gradient = value_and_gradient(name, points, device=device)
        sizes = sizes_of(name, points, exact, gradient)
        line, worst = f"{name:18}", []
        for dtype in (np.float32, np.float64):
            found = inlace.map(
                lambda x, f=OPERATIONS[name]: f(*x), points.astype(dtype), device=device
            )
            errors = errors_of(found, exact, sizes)
            line += f"{errors.max():8.3g}"
            worst.append(points[errors.argmax()].round(9).tolist())
        slopes = slope_errors(name, points[: int(count) // 20], gradient)
        worst.append(
            (points[slopes.max(1).argmax()].round(9).tolist(), int(slopes.max(0).argmax()))
        )
        print(f"{line}{CASES[name].bound:8}{slopes.max():10.1e}  at", *worst, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
