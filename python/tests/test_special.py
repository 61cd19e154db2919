"""The special functions against mpmath, and scipy.special and scipy.stats on traced values."""

import re
from math import inf, nan, pi, sqrt
from pathlib import Path

import inlace
import numpy as np
import pytest
import scipy
import special_cases
from inlace import TraceError, _distributions, cols, rows
from inlace._special import OPERATIONS
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.special import spherical_jn
from special_cases import CASES

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", CASES)
def test_errors_are_within_their_bounds(name, any_device):
    points = special_cases.points_of(name, 40)
    exact = special_cases.exact_values(name, points)
    value, gradient = special_cases.value_and_gradient(name, points, device=any_device)
    single = inlace.map(lambda x: OPERATIONS[name](*x), np.float32(points), device=any_device)
    sizes = special_cases.sizes_of(name, points, exact, gradient)
    for found in (value, single):
        assert special_cases.errors_of(found, exact, sizes).max() <= CASES[name].bound
    assert special_cases.slope_errors(name, points[:6], gradient).max() < special_cases.SLOPE_BOUND


def test_the_manual_and_the_header_have_them_all():
    header = (ROOT / "include/inlace/math/special.hpp").read_text()
    assert set(re.findall(r"INLACE_SPECIAL\(\d, (\w+)\)", header)) == set(OPERATIONS)
    manual = (ROOT / "docs/special.md").read_text()
    assert set(re.findall(r"`(\w+)[`(]", manual)) >= set(OPERATIONS)
    for line in re.findall(r"^\| `.*\| (?:\d+) \|$", manual, re.MULTILINE):
        functions, *_, bound = line.strip("| ").split(" | ")
        cases = [CASES[name] for name in re.findall(r"`(\w+)", functions) if name in CASES]
        assert max(case.bound for case in cases) == int(bound), line


ENDS = np.array([-inf, -1e300, -3, -1, -0.5, 0, 1e-300, 0.5, 1, 2, 3.5, 1e300, inf, nan])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: [special.j0(x), special.i1e(x), special.k0e(x), special.y1(x), special.k1(x)],
        lambda x: [special.erfcx(x), special.erfinv(x), special.ndtri(x), special.log_ndtr(x)],
        lambda x: [special.psi(x), special.zeta(x), special.zeta(3, x), special.spence(x)],
        lambda x: [special.ellipk(x), special.ellipe(x), special.exp1(x), *special.sici(x)],
        lambda x: [special.gammainc(x, 2), special.betaincc(2, 3, x), special.stdtr(3, x)],
        lambda x: [
            special.wofz(x + 0.5j).imag,
            special.voigt_profile(1, 0, abs(x)),
            special.expi(x),
        ],
    ],
)
def test_ends_and_poles_are_as_in_scipy(function):
    with np.errstate(all="ignore"):
        expected = np.transpose(function(ENDS))
    found = inlace.map(function, ENDS)
    # SciPy gives NaN for some limits, and has lost the phase of a wave at 1e300.
    is_known = ~np.isnan(expected) | (abs(ENDS) < 1e300)[:, None] | np.isnan(ENDS)[:, None]
    assert_allclose(found[is_known], expected[is_known], 1e-13, 1e-140)


def test_waves_keep_their_phase_far_out():
    x = 10.0 ** np.arange(3, 19, 3)
    found = inlace.map(lambda x: [special.j0(x), special.yv(2.25, x)], x)
    exact = [special_cases.exact_values("j0", x[:, None])]
    exact.append(special_cases.exact_values("yv", [(2.25, each) for each in x]))
    assert_allclose(found * np.sqrt(x)[:, None], np.transpose(exact * np.sqrt(x)), 0, 2e-15)


def test_what_is_out_of_range_gives_nan_or_an_error():
    beyond = [
        lambda x: special.jv(2e5 * x, 3e5),
        lambda x: special.betainc(1e15, 3e15, x / 4),
        lambda x: special.eval_legendre(x / 2, 0.3),
        lambda x: special.lambertw(-x).real,
        lambda x: special.airy(-1e12 * x)[0],
    ]
    assert np.isnan(inlace.map(lambda x: [f(x) for f in beyond], [1.0])).all()
    for refused in (
        lambda x: special.eval_legendre(2.5, x),
        lambda x: special.eval_jacobi(2, -1.5, 0, x),
        lambda x: special.lambertw(x, 1).real,
        lambda x: special.jv(1, 1j * x).real,
        lambda x: stats.gamma.ppf(x, 2),
    ):
        with pytest.raises(TraceError):
            inlace.map(refused, [0.5])
        assert inlace.quad(refused, 0.25, 0.5, full_output=1)[2]["on_host"]


def test_scipys_other_spellings_trace():
    def function(x):
        return [
            spherical_jn(2, x, derivative=True),
            scipy.special.spherical_kn(1, x),
            special.polygamma(2, x),
            special.lambertw(-x / 20, k=-1).real,
            special.airy(x)[3],
            special.kn(2, x) * special.yn(3, x) * special.jn(1.5, x),
            special.chdtrc(3, x) + special.xlog1py(2, x),
            special.eval_laguerre(np.arange(3), x).sum(),
        ]

    x = [0.3, 1.7, 6.0]
    assert_allclose(inlace.map(function, x), [function(each) for each in x], 1e-13)


@pytest.mark.parametrize(
    ("function", "low", "high", "expected"),
    [
        (special.k0, 0, inf, pi / 2),
        (lambda x: special.j1(x), 0, 300, 1 - special.j0(300)),
        (lambda x: special.jv(0.5, x) * np.sqrt(x), 0, 21 * pi, 2 * sqrt(2 / pi)),
        (lambda x: special.airy(x)[0], 0, inf, 1 / 3),
        (special.ellipk, 0, 1, 2),
        (special.ndtri, 0, 0.5, -1 / sqrt(2 * pi)),
        # Only the interval rules can find these.
        (lambda x: special.voigt_profile(x - 370, 1e-3, 0), 0, 1000, 1),
        (lambda x: stats.gamma.pdf(x, 1e8, scale=3.7e-6), 0, 1000, 1),
        (lambda x: stats.beta.pdf(x, 3e8, 7e8), 0, 1, 1),
    ],
)
def test_integrals(function, low, high, expected):
    value, error, facts = inlace.quad(function, low, high, full_output=1)
    assert not facts["on_host"]
    assert abs(value - expected) <= error + 1e-11 < 1e-7


def test_a_fit_finds_an_order_and_a_shape():
    def model(t, order, shape, scale):
        return t**order * special.kv(order, t + 0.1) + stats.gamma.cdf(t, shape, scale=scale)

    t = np.linspace(0, 12, 60)
    found, _, facts, *_ = inlace.curve_fit(
        model, t, model(t, 1.3, 4.2, 0.9), (1, 3, 1), full_output=1
    )
    assert not facts["on_host"]
    assert_allclose(found, (1.3, 4.2, 0.9), 1e-8)


@pytest.mark.parametrize("width", [3, 100])
def test_in_pair_sums(width, any_device, rng):
    x, y = rng.uniform(size=(70, width)), rng.uniform(size=(45, width))

    def function(a, b):
        return special.kv(0.7, ((a - b) ** 2).sum(-1) / 3) + special.exp1(a + 3 * b).sum(-1)

    found = inlace.pairs(function, rows(x), cols(y), device=any_device).sum()
    assert_allclose(found, function(x[:, None], y).sum(1), 1e-12)


SHAPES = {"beta": (2.5, 1.0), "binom": (4, 0.3), "skewnorm": (-2.0,)}


@pytest.mark.parametrize("name", [*_distributions._CONTINUOUS, *_distributions._DISCRETE])
def test_distributions(name):
    distribution = getattr(stats, name)
    formulas = {**_distributions._CONTINUOUS, **_distributions._DISCRETE}[name]
    methods = ["pdf", "logpdf", *(m for m in ("cdf", "sf", "ppf") if getattr(formulas, m))]
    place = {"loc": -1, "scale": 2}
    if name in _distributions._DISCRETE:
        methods, place = [m.replace("pdf", "pmf") for m in methods], {"loc": -1}

    def function(x, *shapes):
        return [getattr(distribution, m)(x, *shapes, **place) for m in methods]

    x = np.array([-9, -1.5, -1, -0.7, 0, 0.25, 0.9, 1, 3, 4, 17, nan])
    shapes = SHAPES.get(name, (1.7,) * distribution.numargs)
    for given in (shapes, [-0.5] * len(shapes)):
        with np.errstate(all="ignore"):
            expected = np.transpose(function(x, *given))
        assert_allclose(inlace.map(function, x, *given), expected, 1e-12)


def test_frozen_distributions_and_their_methods():
    frozen, x = stats.lognorm(0.5, scale=2), np.array([0.5, 3.0])
    assert_allclose(inlace.map(frozen.pdf, x), frozen.pdf(x))
    assert_allclose(
        inlace.map(lambda x: frozen.sf(x) * frozen.mean(), x), frozen.sf(x) * frozen.mean()
    )
    assert_allclose(inlace.map(lambda s: scipy.stats.norm(1, s).cdf(2), x), stats.norm(1, x).cdf(2))


def test_a_fit_of_a_density_that_starts_at_its_edge():
    def model(t, a, shape, scale):
        return a * stats.gamma.pdf(t, shape, scale=scale) + stats.weibull_min.pdf(
            t, shape, 0, scale
        )

    t = np.linspace(0, 9, 40)
    found, _, facts, *_ = inlace.curve_fit(
        model, t, model(t, 3, 1.6, 2), (2, 1.4, 1.5), full_output=1
    )
    assert not facts["on_host"]
    assert_allclose(found, (3, 1.6, 2), 1e-8)


def test_pytorchs_functions_and_gradients(torch):
    def function(x, a):
        return torch.special.i0e(x) * torch.erfinv(x / 4) + torch.special.gammainc(a, x)

    x = torch.tensor([0.5, 3.0], dtype=torch.float64, requires_grad=True)
    results = [function(x, x.detach()), inlace.map(function, x, x.detach())]
    torch.testing.assert_close(*[(y, torch.autograd.grad(y.sum(), x)) for y in results])


def test_negative_degrees_and_endless_degrees_of_freedom():
    polynomials = (special.eval_legendre, special.eval_chebyt, special.eval_chebyu)

    def values(n, x):
        others = [special.eval_laguerre(n, x), special.lpmv(1, n, x)]
        return [
            *[f(n, x) for f in polynomials],
            *others,
            stats.t.cdf(x, np.inf) * stats.t.pdf(x, np.inf),
        ]

    n, x = np.arange(-5, 3), np.linspace(-0.9, 0.8, 8)
    assert_allclose(inlace.map(values, n, x), np.transpose(values(n, x)), 1e-13)


@pytest.mark.parametrize("a", [0.9e7, 1.1e7, 1e11])
def test_the_step_of_a_huge_shape(a):
    """SciPy's own expansion holds within 4.5 widths. The tolerance is what rounding x changes."""
    x = a + np.sqrt(a) * np.array([-4, -1, 0, 0.3, 4])
    found = inlace.map(lambda a, x: [special.gammainc(a, x), special.gammaincc(a, x)], a, x)
    assert_allclose(found.T, [special.gammainc(a, x), special.gammaincc(a, x)], 1e-15 * np.sqrt(a))
