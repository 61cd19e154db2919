"""quad and its kin on functions that do not trace, against known integrals."""

import ctypes
import ctypes.util
import math
import re
from math import exp, inf, log, pi, sqrt

import inlace
import numpy as np
import pytest
from inlace import InputError, IntegrationWarning, TraceError
from numpy.testing import assert_allclose
from scipy import LowLevelCallable, integrate, interpolate, special, stats


def opaque(function):
    return lambda *x: function(*[float.fromhex(float.hex(each)) for each in x])


@pytest.mark.parametrize(
    ("function", "low", "high", "expected"),
    [
        (math.sin, pi, 0, -2),
        (lambda x: 1 / sqrt(1 - x * x), -1, 1, pi),
        (lambda x: log(x) / sqrt(x), 0, 1, -4),
        (lambda x: log(abs(x - 0.3)), 0, 1, 0.3 * log(0.3) + 0.7 * log(0.7) - 1),
        (lambda x: math.sin(x) / x, -1, 1, 2 * special.sici(1)[0]),
        (lambda x: math.sin(x) / x, 0, inf, math.pi / 2),
        (lambda x: (math.sin(3 * x) / x) ** 2, -inf, inf, 3 * math.pi),
        (special.j0, 0, inf, 1),
        (math.floor, 0, 4.5, 8),
        (lambda x: exp(-(((x - 0.37) / 1e-3) ** 2)), 0, 1, 1e-3 * sqrt(pi)),
        (lambda x: x**3 / math.expm1(x), 0, inf, pi**4 / 15),
        (lambda x: x**-1.1, 1, inf, 10),
        (lambda x: exp(x / 1e-9), -inf, 0, 1e-9),
        (lambda x: x * x * exp(-x / 1e9), 0, inf, 2e27),
        (lambda x: exp(-x * x) + exp(-((x - 30) ** 2)), -inf, inf, 2 * sqrt(pi)),
        (special.k0, 0, inf, pi / 2),
        (stats.norm(116, 3.81).pdf, 0, inf, 1),
    ],
)
def test_the_error_is_within_its_estimate(function, low, high, expected):
    value, error, facts = inlace.quad(opaque(function), low, high, full_output=1)
    assert abs(value - expected) <= error + 1e-15 * abs(expected) < 1.5e-8 * abs(expected)
    assert "does not trace" in facts["on_host"]


def test_a_pole_between_the_nodes_is_within_the_estimate():
    place, power = 0.8969435976692188, 0.28
    pole = opaque(lambda x: abs(x - place) ** (power - 1))
    for epsrel in (0.1, 0.03, 0.01):
        value, error = inlace.quad(pole, 0, 1, epsrel=epsrel, full_output=1)[:2]
        assert abs(value - (place**power + (1 - place) ** power) / power) <= error


def test_a_function_that_traces_says_so():
    assert inlace.quad(math.sin, 0, 1, full_output=1)[2]["on_host"] == ""


def test_points_weights_and_complex_values():
    seen = []
    root = opaque(lambda x, c: seen.append(x) or abs(x - c) ** -0.5)
    assert_allclose(inlace.quad(root, 0, 1, 0.36, points=[0.36])[0], 2.8)
    assert 0 < min(seen) and max(seen) < 1 and 0.36 not in seen
    one = opaque(lambda x: 1)
    assert_allclose(inlace.quad(one, 0, 1, weight="alg", wvar=(-0.5, -0.5))[0], pi)
    assert_allclose(inlace.quad(one, 0, 3, weight="cauchy", wvar=1)[0], log(2))
    for decay in (np.exp, opaque(exp)):
        assert_allclose(inlace.quad(decay, -inf, 0, weight="cos", wvar=2)[0], 0.2)
    for wave, expected in ((lambda x: np.exp(1j * x), 2j), (lambda x: x + 0j, pi**2 / 2)):
        assert_allclose(inlace.quad(opaque(wave), 0, pi, complex_func=True)[0], expected)


def test_nested_integrals():
    assert_allclose(inlace.quad(lambda y: inlace.quad(lambda x: x * y, 0, y)[0], 0, 2)[0], 2)
    disc = inlace.dblquad(opaque(lambda y, x: 1), -1, 1, 0, lambda x: sqrt(1 - x * x))
    assert abs(disc[0] - pi / 2) <= disc[1] < 1e-7
    assert_allclose(
        inlace.nquad(opaque(lambda *x: exp(sum(x))), [(0, 1)] * 3)[0], (exp(1) - 1) ** 3
    )
    assert abs(inlace.nquad(opaque(lambda x, y: math.sin(x) * y), [(-1, 1), (0, 1)])[0]) < 1e-14


def test_options_that_vary_or_weigh():
    opts = [lambda y, slope: {"points": [slope * y]}, {"weight": "alg", "wvar": (-0.5, 0)}]
    found, _, facts = inlace.nquad(
        lambda x, y, slope: x < slope * y, [(0, 1), (0, 1)], (0.6,), opts, full_output=True
    )
    assert_allclose(found, 0.4)
    assert "opts" in facts["on_host"]


def test_functions_written_in_c():
    double = ctypes.c_double
    sine = ctypes.CDLL(ctypes.util.find_library("m")).sin
    sine.restype, sine.argtypes = double, (double,)
    for function in (sine, LowLevelCallable(sine)):
        assert_allclose(inlace.quad(function, 0, pi)[0], 2)

    @ctypes.CFUNCTYPE(double, ctypes.c_int, ctypes.POINTER(double), ctypes.c_void_p)
    def product(count, x, data):
        return math.prod(x[:count]) * double.from_address(data).value

    factor = double(5)
    function = LowLevelCallable(product, ctypes.c_void_p(ctypes.addressof(factor)))
    assert_allclose(inlace.nquad(function, [(0, 1), (0, 2)], (3,))[0], 15)


@pytest.mark.parametrize(
    ("function", "high", "reason"),
    [
        (lambda x: 1 / x, 1, "diverges"),
        (math.sin, inf, "settles too slowly"),
        (lambda x: x * x * exp(-x / 1e-9), inf, "0 at every sample"),
        (lambda x: x + np.random.rand(), 1, "budget"),
    ],
)
def test_what_has_not_converged_warns_at_the_callers_line(function, high, reason):
    with pytest.warns(IntegrationWarning, match=reason) as caught:
        inlace.quad(opaque(function), 0, high)
    assert caught[0].filename == __file__


def test_an_inner_failure_is_not_lost():
    with pytest.warns(IntegrationWarning, match="diverges"):
        inlace.nquad(opaque(lambda x, y: y / x), [(0, 1), (0, 1)])


def test_errors_keep_their_causes():
    with pytest.raises(ValueError, match="math domain error|expected a"):
        inlace.quad(opaque(sqrt), -1, 1)
    with pytest.raises(KeyError):
        inlace.quad(lambda x: {}[x > 0], 0, 1)
    with pytest.raises(TraceError, match="complex_func"):
        inlace.quad(opaque(lambda x: np.exp(1j * x)), 0, 1)
    with pytest.raises(TraceError, match="one number"):
        inlace.quad(opaque(lambda x: [x, x]), 0, 1)
    with pytest.raises(InputError, match="NaN"):
        inlace.quad(opaque(sqrt), 0, math.nan)


def test_a_handler_does_not_stand_for_the_function():
    def guarded(x):
        try:
            return float(interpolate.interp1d([0, 1], [1, 2])(x))
        except Exception:  # noqa: BLE001
            return 0.0

    assert_allclose(inlace.quad(guarded, 0, 100, points=[1])[0], 1.5)


def test_no_traced_value_stays_in_the_function():
    farthest = 0.0

    def watched(x):
        nonlocal farthest
        farthest = max(farthest, x)
        return special.kei(x)

    assert_allclose(inlace.quad(watched, 0, 1)[0], integrate.quad(special.kei, 0, 1)[0])
    assert 0.99 < farthest < 1


@pytest.mark.parametrize(
    ("function", "low", "high", "reason"),
    [
        (lambda x: special.jv(2e5, x) ** 2, 2e5, 2.001e5, "orders up to"),
        (lambda x: special.lambertw(x).real, -3, 3, "NaN somewhere.*lambertw"),
        (lambda n: special.eval_legendre(n, 0.3), 0, 3, "NaN somewhere.*eval_legendre"),
        (lambda x: special.lpmv(0, 3, x), 0, 3, "NaN somewhere.*lpmv"),
        (lambda x: max(0, special.lambertw(x).real), -30, -1, "tests a value of lambertw"),
        (lambda n: np.fmax(special.eval_chebyt(n, 2), 0), 0, 3, "tests a value of eval_chebyt"),
        (lambda x: max(0, special.jv(2, x)), 0, 6, "^$"),
    ],
)
def test_scipy_fills_the_gaps_of_special_functions(function, low, high, reason):
    value, _, facts = inlace.quad(function, low, high, full_output=1)
    assert_allclose(value, integrate.quad(function, low, high, epsabs=1e-12, limit=200)[0], 1e-7)
    assert re.search(reason, facts["on_host"])


@pytest.mark.parametrize("powers", [(-0.5, -0.5), (-0.999, 0.3), (2, -0.9)])
@pytest.mark.parametrize("function", [np.cos, opaque(math.cos)])
def test_an_algebraic_weight_may_be_nearly_divergent(function, powers):
    for weight in ("alg", "alg-loga", "alg-logb"):
        arguments = {"a": 1, "b": 4, "weight": weight, "wvar": powers}
        expected = integrate.quad(math.cos, **arguments)[0]
        assert_allclose(inlace.quad(function, **arguments)[0], expected, 3e-8)
