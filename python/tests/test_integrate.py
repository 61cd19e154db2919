"""Integrals against closed forms, and against SciPy where the interface is SciPy's."""

import functools
import math

import inlace
import numpy as np
import pytest
from inlace import InputError, IntegrationWarning
from numpy.testing import assert_allclose
from scipy import integrate

RTOL = 1e-8  # The default tolerance.


def test_one_integral():
    result = inlace.integrate(lambda x, a: np.exp(-a * x * x), (-np.inf, np.inf), 2.0)
    assert result.converged is True
    assert abs(result.value - math.sqrt(math.pi / 2)) <= result.error <= RTOL * result.value
    assert "converged=True" in repr(result)


def test_several_results_over_a_triangle():
    def function(x, y):
        return 1, np.stack([x, y]), 1j * x * y

    area, moments, product = inlace.integrate(function, [(0, 1), (0, lambda x: x)]).value
    assert_allclose([area, *moments, product], [1 / 2, 1 / 3, 1 / 6, 1j / 8], RTOL)


@pytest.mark.parametrize("home", ["numpy", "cpu", "cuda"])
def test_a_sweep_in_which_one_integral_diverges(home, request):
    powers, highs = np.array([0.5, -1.5, 2.0]), [1, 1, 3]
    if home != "numpy":
        request.getfixturevalue("cuda" if home == "cuda" else "torch")
        powers = request.getfixturevalue("torch").tensor(powers, device=home)
    with pytest.warns(IntegrationWarning, match="1 of 3 integrals"):
        result = inlace.integrate(np.power, (0, highs), powers)
    assert type(result.value) is type(powers)
    assert result.converged.tolist() == [True, False, True]
    assert [bool(reason) for reason in result.reason] == [False, True, False]
    assert_allclose(result.value[::2].tolist(), [2 / 3, 9], RTOL)


def test_a_vegas_map_serves_again():
    def run(**more):
        return inlace.integrate(np.multiply, [(0, 1)] * 2, method="vegas", rtol=1e-3, **more)

    first = run()
    again = run(vegas_map=first.vegas_map, seed=1)
    assert (first.method, len(first.vegas_map)) == ("vegas", 2)
    assert again.evaluations < first.evaluations
    assert_allclose([first.value, again.value], 0.25, 1e-3)


def test_a_product_rule_with_derivatives_and_errors():
    a = np.array([1.0, 2.0])
    axes = [("legendre:16", 0, lambda a: a), (([0.5], [1.0]), 0, 2)]
    value, slope, curvature = inlace.quadrature(
        lambda x, y, a: y * np.sin(x), axes, a, derivatives_by=[0], derivative_order=2
    )
    assert_allclose(
        [value, slope, curvature], 2 * np.array([1 - np.cos(a), np.sin(a), np.cos(a)]), 1e-13
    )
    value, error = inlace.quadrature(lambda x: 1j * x**2, [("trapezoid:2", 0, 1)], with_error=True)
    assert_allclose([value, error], [3j / 8, 1j / 8], 1e-13)


def test_momentum_integrals():
    k = np.array([1.0, 2.0])
    ball = inlace.momentum_integral(
        lambda q, cosine, k, c: c * cosine**2,
        k,
        3.0,
        constant=lambda k, c: k,
        angles=1,
        dimensions=3,
    )
    assert_allclose(ball, k + k**3 / (6 * np.pi**2), 1e-13)
    thermal = inlace.momentum_integral(
        lambda q, frequency, k, t: 1 / (frequency**2 + k**2), 1, temperature=0.5
    )
    assert_allclose(thermal, 1 / (2 * np.tanh(1)) / (6 * np.pi**2), 1e-9)


def clipped(x, limit, power):
    return x**power if limit > 0 else -x


@pytest.mark.parametrize(
    ("function", "a", "b", "keywords"),
    [
        (np.log, 0, 1, {}),
        (lambda x: 1, 2, -1, {}),
        (lambda x, a: np.exp(-a * x), 0, np.inf, {"args": 2.0, "epsabs": 0, "limit": 200}),
        (clipped, 0, 1, {"args": (1.0, 2)}),
        (lambda x: np.where(x > 0.3, x, 0), 0, 1, {"points": [0.3]}),
        (lambda x: np.exp(1j * x), 0, 1, {"complex_func": True}),
        (np.exp, 0, 1, {"weight": "cos", "wvar": 40}),
        (np.exp, 1, 3, {"weight": "alg-loga", "wvar": (-0.5, -0.75)}),
        (np.exp, -1, 3, {"weight": "cauchy", "wvar": 0.5}),
    ],
)
def test_quad_agrees_with_scipy(function, a, b, keywords):
    found, expected = (quad(function, a, b, **keywords) for quad in (inlace.quad, integrate.quad))
    assert [type(x) for x in found] == [type(x) for x in expected]
    assert_allclose(found[0], expected[0], 3e-8)  # The sum of both tolerances.


def test_quad_has_no_absolute_tolerance_of_its_own():
    line, _ = inlace.quad(lambda x: 1e-12 * np.exp(-((x - 6562.8) ** 2) / 0.5), 4000, 8000)
    assert_allclose(line, 1e-12 * math.sqrt(math.pi / 2), RTOL)
    bohr = 5.29e-11
    radial, _ = inlace.quad(lambda r: r**2 * np.exp(-2 * r / bohr), 0, np.inf)
    assert_allclose(radial, bohr**3 / 4, RTOL)
    plane, _ = inlace.dblquad(lambda y, x: np.exp(-(x + abs(y)) / bohr), 0, np.inf, -np.inf, np.inf)
    assert_allclose(plane, 2 * bohr**2, RTOL)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("function", "ranges"),
    [
        (np.sin, [(0, 2 * np.pi)]),
        (lambda x: np.log(x) / (1 + x**2), [(0, np.inf)]),
        (lambda x: (2 * x**2 - 1) / np.sqrt(1 - x**2), [(-1, 1)]),
        (lambda x, y: x * np.exp(-(x**2) - y**2), [(-np.inf, np.inf)] * 2),
    ],
)
def test_an_integral_of_zero_converges_quietly(function, ranges):
    value, error = inlace.nquad(function, ranges)
    assert abs(value) <= error < 1e-8


@pytest.mark.filterwarnings("error")
def test_a_complex_integral_with_a_part_of_zero_converges_quietly():
    value, _ = inlace.quad(lambda x: np.exp(1j * x) / np.sqrt(1 - x**2), -1, 1, complex_func=True)
    assert_allclose(value, np.pi * 0.7651976865579666, RTOL)  # J0(1)


@pytest.mark.parametrize("temperature", [2.7, 5778, 1e8])
def test_plancks_law_in_hertz(temperature):
    unit = 1.380649e-23 * temperature / 6.62607015e-34
    value, _ = inlace.quad(lambda f: f**3 / (np.exp(f / unit) - 1), 0, np.inf)
    assert_allclose(value, (np.pi * unit) ** 4 / 15, RTOL)


def test_a_thermal_integral_tells_how_rough_its_rules_are():
    def kernel(q, frequency, k, temperature, mass):
        return 1 / (frequency**2 + mass**2)

    mass = np.array([1, 1000])
    value, error = inlace.momentum_integral(kernel, 1, mass, temperature=1, with_error=True)
    exact = 1 / (12 * np.pi**2 * mass * np.tanh(mass / 2))
    assert_allclose(value, exact, 1e-12)
    assert np.all(error < 1e-6 * exact)
    value, error = inlace.momentum_integral(
        kernel, 1, mass, temperature=1, matsubara_order=18, with_error=True
    )
    assert error[0] < 1e-12 * exact[0]
    assert 0.1 * exact[1] < abs(value - exact)[1] < error[1]


def test_a_kernel_that_takes_p_before_k_is_refused():
    with pytest.raises(InputError, match="takes p where it is given k"):
        inlace.momentum_integral(lambda q, cos, p, k: q * p / k, 1.0, [2.0], angles=1)
    with pytest.raises(InputError, match="put k and then T first"):
        inlace.momentum_integral(lambda q, w, k, p, T: q * p, 1.0, 2.0, temperature=0.1)


def test_a_table_gives_nan_beyond_its_ends_on_request():
    table = inlace.Interpolator([[0, 1]], [1, 3], outside="nan")
    assert_allclose(inlace.map(table, [-1, 0.5, 1, 2]), [np.nan, 2, 3, np.nan])


def test_a_closure_in_a_loop_needs_few_kernels():
    before = inlace._integrate._plan.cache_info().misses
    for a, b in [(1.0, 2.0), (2.0, 2.0), (3.0, 2.0), (1.0, 5.0), (4.0, 3.0), (2.0, 1.0)]:
        found, _ = inlace.dblquad(lambda y, x, a=a: a * np.cbrt(x) ** 3, 0, 1, 0, b)
        assert_allclose(found, a * b / 2, RTOL)
    assert inlace._integrate._plan.cache_info().misses == before + 3


def test_quad_reports_failure_as_scipy_does():
    with pytest.warns(IntegrationWarning):
        inlace.quad(np.reciprocal, 0, 1)
    _, _, facts, message = inlace.quad(np.reciprocal, 0, 1, full_output=1)
    assert facts["neval"] > 0 and message
    assert len(inlace.quad(np.reciprocal, 1, 2, full_output=1)) == 3


def lopsided(z, y, x, a):
    return z + a * y**2 + x**3


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("nquad", (lopsided, [lambda y, x, a: (y, a * x), lambda x, a: (0, x), (1, 2)], (3.0,))),
        ("nquad", (np.hypot, [(1, 2), (0, 1)], None, [{"epsrel": 1e-10}, {"points": [0.5]}])),
        ("dblquad", (lopsided, 0, 1, 0.5, lambda x: 2 * x, (1, 2))),
        ("tplquad", (lopsided, 0, 1, 0, lambda x: x, 0, lambda x, y: x + 2 * y, (2.0,))),
    ],
)
def test_nested_integrals_agree_with_scipy(name, arguments):
    found, error = getattr(inlace, name)(*arguments)
    assert_allclose(found, getattr(integrate, name)(*arguments)[0], 3e-8)
    assert 0 <= error < 1e-6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inlace.quad(np.exp, 0, np.inf, weight="cauchy", wvar=1), "finite range"),
        (lambda: inlace.quad(lambda x: 1j * x, 0, 1), "complex_func"),
        (lambda: inlace.quad(lambda x: [x, x], 0, 1), "one number"),
        (lambda: inlace.nquad(np.exp, [(0, 1)], opts=[{"tol": 1}]), "takes a dict"),
        (lambda: inlace.nquad(np.exp, [(0, 1)], opts={"weight": "cos"}), "needs wvar"),
        (lambda: inlace.integrate(np.exp, (0, 1, 2)), r"\(low, high\)"),
        (lambda: inlace.integrate(np.exp, (0, 1), method="simpson"), "'vegas'"),
        (lambda: inlace.quadrature(np.exp, ("legendre:4", 0, 1)), "a list of"),
    ],
)
def test_bad_integrals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("home", ["numpy", "cpu", "cuda"])
def test_a_repeated_rule_sees_all_that_changes(home, request):
    array = np.array
    if home != "numpy":
        request.getfixturevalue("cuda" if home == "cuda" else "torch")
        array = functools.partial(request.getfixturevalue("torch").tensor, device=home)

    def moments(powers, high, factor):
        return inlace.quadrature(
            lambda x, n, a: a * x**n, [("legendre:4", 0, high)], powers, factor
        )

    for n, high, factor in (([1.0, 2.0], 1.0, 1.0), ([3.0, 0.0], 2.0, 5.0), ([1.0], 2, 3.0)):
        expected = [factor * high ** (k + 1) / (k + 1) for k in n]
        for _ in range(2):
            assert_allclose(moments(array(n), high, factor).tolist(), expected, 1e-6)
    if home != "numpy":
        with pytest.raises(inlace.InputError, match="not differentiable"):
            moments(array([1.0], requires_grad=True), 2, 3.0)


@pytest.mark.parametrize(
    ("a", "b", "c", "s"),
    [(201064179.9, 1.394793444e-16, 0.915902, 0.0133678), (3.42e-6, 7.044e10, 2.91855, 0.00332)],
)
def test_a_narrow_peak_at_another_scale_counts(a, b, c, s):
    def both(x, y):
        narrow = np.exp(-((x / b - 1) ** 2 + (y / b - c) ** 2) / s**2) / (b * s) ** 2
        return np.exp(-(x**2 + y**2) / a**2) / a**2 + 0.1 * narrow

    found = inlace.integrate(both, [(-np.inf, np.inf)] * 2, rtol=1e-2)
    assert found.converged
    assert_allclose(found.value, 1.1 * np.pi, 1e-2)
