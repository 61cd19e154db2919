"""quad under the weights sin and cos, against closed forms."""

import cmath
import math

import inlace
import numpy as np
import pytest
from inlace import IntegrationWarning
from numpy import inf, pi
from numpy.testing import assert_allclose
from scipy import special
from test_host_integrals import opaque

FAST = complex(-1, 2.0**30)


@pytest.mark.parametrize("is_traced", [True, False])
@pytest.mark.parametrize(
    ("function", "low", "high", "weight", "frequency", "expected"),
    [
        (lambda x: 1 / x, 0, inf, "sin", 1, pi / 2),
        (lambda x: 1 / x, -inf, 0, "sin", -3e5, -pi / 2),
        (lambda x: 1 / x, inf, 1e6, "cos", 1, special.sici(1e6)[1]),
        (lambda x: 1 / math.sqrt(x), 0, inf, "cos", 2, math.sqrt(pi) / 2),
        (lambda x: 1 / (1 + x * x), -inf, inf, "cos", 2, pi * math.exp(-2)),
        (lambda x: 1 / math.cosh(x), 0, inf, "cos", 1e-3, pi / 2 / math.cosh(pi / 2000)),
        (lambda x: np.exp(-x), 0, 2, "cos", FAST.imag, ((cmath.exp(2 * FAST) - 1) / FAST).real),
    ],
)
def test_slow_tails_and_high_frequencies(
    function, low, high, weight, frequency, expected, is_traced
):
    given = function if is_traced else opaque(function)
    value, error, facts = inlace.quad(
        given, low, high, weight=weight, wvar=frequency, full_output=1
    )
    assert bool(facts["on_host"]) != is_traced
    assert abs(value - expected) <= error <= 2e-8 * abs(expected)


def test_args_a_complex_function_and_a_jump_after_many_periods():
    def function(x, place):
        return np.where(x > place, 2j, 1j) / x

    value, _ = inlace.quad(function, 0, inf, (3e3,), weight="sin", wvar=1, complex_func=True)
    assert_allclose(value, 1j * (pi - special.sici(3e3)[0]), 1e-8)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1e-5 + 1 / x,
        lambda x: np.where(x > 1e8, 1000, 1) / x,
        opaque(lambda x: (2 if x > 1e6 else 1) / x),
        lambda x: 1 / x + np.exp(-((x - 1e8) ** 2)),
        lambda x: 1 / (x - 1e5),
    ],
)
def test_a_tail_that_does_not_cancel_is_not_passed_over(function):
    with pytest.warns(IntegrationWarning):
        inlace.quad(function, 0, inf, weight="sin", wvar=1)


@pytest.mark.parametrize(
    ("function", "added"),
    [
        (lambda x: np.where(x > 1e6, 2, 1) / x, pi / 2 - special.sici(1e6)[0]),
        (lambda x: 1 / x + np.exp(-((x - 1e5) ** 2)), math.sin(1e5) * math.sqrt(pi / math.e**0.5)),
    ],
)
def test_the_periods_are_followed_to_a_feature_within_reach(function, added):
    value, error = inlace.quad(function, 0, inf, weight="sin", wvar=1)
    assert abs(value - pi / 2 - added) <= error <= 2e-8 * value
