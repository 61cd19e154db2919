"""Python's own numbers, which SciPy passes and `math` returns, against the plain function."""

import collections.abc
import itertools
import math
import numbers

import inlace
import numpy as np
import pytest
from inlace import IntegrationWarning, TraceError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate

# The check samples a range at 0.03 to 0.96 of its length, so it cannot see beyond EDGE.
EDGE = 2.95
PIECES = 0, 1, 2, EDGE, 3


def agrees(function, is_compiled):
    """The function is smooth on each of the pieces."""
    pieces = itertools.pairwise(PIECES)
    expected = sum(integrate.quad(function, a, b, epsabs=0, epsrel=1e-10)[0] for a, b in pieces)
    value, _, facts = inlace.quad(function, 0, 3, points=PIECES[1:-1], full_output=1)
    assert_allclose(value, expected, 1.5e-8)
    assert (not facts["on_host"]) == is_compiled


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x > 0) + (x > EDGE) + 10 * ((x > 1) * (x > 0) + (abs(-x) ** 2 > 4)) + ~(x > 2),
        lambda x: ((math.exp(x) > 0) + (max(x, 1) > EDGE)) * ((np.exp(x) > 0) + (x > EDGE)),
        lambda x: np.sum([x > 0, x > EDGE]) + np.add(x > 0, x > EDGE) + ~(np.square(x) > 4),
        lambda x: math.prod(int(x) + k for k in range(1, 30)) + int(x) ** 63,
        lambda x: math.prod(1 + (x > EDGE) for _ in range(70)),
        lambda x: (round(x - 0.5) + 1) % 2 + math.copysign(1, int(x - 2)),
        lambda x: (x > EDGE) * (isinstance(x, float) + isinstance(x > 0, numbers.Integral)),
        lambda x: (x > EDGE) * isinstance(x, (np.ndarray, np.floating)) + x**0.5,
        lambda x: x + (type(x) is list) + (type(x) in (tuple, np.ndarray)) + hasattr(x, "unit"),
        lambda x, flag=True: (x > EDGE) * (flag is True) + (x > 1) * (math.pi is np.e),
        lambda shape: shape + hasattr(shape, "unit"),
        lambda x: 0.0 if np.isscalar(x) and x < EDGE else x,
    ],
)
def test_quad_compiles_what_it_can_follow(function):
    agrees(function, True)


def matched(x):
    match x > EDGE:
        case True:
            return 5.0
    return 1.0


def is_set(flag):
    return flag is True


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 + ((EDGE - x) ** 0.5).imag,
        lambda x: 1 + (abs((EDGE - x) ** 0.5) >= 0),
        lambda x: 3 ** (40 * int(x / EDGE)) % 5,
        lambda x: (int(x / EDGE) * 10**20 + 2) - int(x / EDGE) * 10**20,
        lambda x: 1 + is_set(x > EDGE),
        matched,
        lambda x: 1 + (x > EDGE) * (type(2 * x) is float),
        lambda x: 1 + (x > EDGE) * hasattr(x, "__len__"),
        lambda x: 1 + (x > EDGE) * isinstance(x, collections.abc.Sized),
        lambda x, n=1: math.exp(x) + (x > EDGE) * (type(n) is int),
    ],
)
def test_quad_leaves_the_rest_to_the_host(function):
    agrees(function, False)


def test_questions_about_plain_values_are_harmless():
    agrees(lambda x, flag=True: x if x > 1 and is_set(flag) and type(flag) is bool else 1, True)


def test_a_complex_root_that_is_not_chosen_is_harmless():
    value, _, facts = inlace.quad(lambda x: np.where(x > 0, x**0.5, 0), -1, 1, full_output=1)
    assert_allclose(value, 2 / 3)
    assert not facts["on_host"]


@pytest.mark.parametrize("whole", [math.floor, lambda t: np.floor(t).astype(int)])
def test_steps_over_an_infinite_range(whole):
    value, _, facts = inlace.quad(
        lambda t: (whole(t) + 1) % 2 * math.exp(-t / 20), 0, math.inf, full_output=1
    )
    assert_allclose(value, 20 / (1 + math.exp(-1 / 20)), 1.5e-8)
    assert not facts["on_host"]


def test_a_rung_in_a_gap_loses_no_steps():
    def every_third(t):
        return (1 - np.minimum(np.floor(t).astype(int) % 3, 1)) * math.exp(-t / 20)

    expected = 20 * math.expm1(-1 / 20) / math.expm1(-3 / 20)
    assert_allclose(inlace.quad(every_third, 0, math.inf)[0], expected, 1.5e-8)


def test_round_breaks_a_tie_as_python_does():
    prices = np.arange(1000, 1200) / 1000
    found = inlace.map(lambda p: round(float(p), 2), prices)
    assert_array_equal(found, [round(p, 2) for p in prices.tolist()])


def test_a_limit_takes_floats_too():
    assert_allclose(inlace.dblquad(lambda y, x: 1, 0, 3, 0, lambda x: (x > 0) + (x > 2))[0], 4)


def test_an_error_of_math_is_not_lost():
    with pytest.raises(ValueError, match="math domain error|expected a"):
        inlace.quad(lambda x: max(0, math.log(x)), -1, 2)


def test_a_limit_may_be_infinite_in_places():
    def high(x):
        return math.inf if x > 0.5 else 1

    assert_allclose(inlace.dblquad(lambda y, x: np.exp(-y), 0, 1, 0, high)[0], 1 - 0.5 / math.e)


@pytest.mark.parametrize("power", [3, 4])
def test_a_pole_does_not_cancel_by_symmetry(power):
    with pytest.warns(IntegrationWarning, match="diverges"):
        inlace.dblquad(lambda y, x: (x - y) / (x + y) ** power, 0, 1, 0, 1)


def test_a_record_is_none_of_pythons_numbers():
    assert_array_equal(inlace.map(lambda x: x + (type(x) in (float, int)), np.ones(2)), 1)


def test_kernels_count_the_booleans_of_math():
    counts = inlace.map(lambda x: ((math.exp(x) > 0) + (float(x) > 1), (x > 0) + (x > 1)), [2.0])
    assert_array_equal(counts, [[2], [1]])


def test_kernels_show_what_they_cannot_follow():
    def function(x):
        return 1.0 * int(x) ** 3, (float(x) ** 0.5).imag

    found = inlace.map(function, [2.0, -1.0, 1e7, 1e19])
    assert_array_equal(found, [[8, -1, np.nan, np.nan], [0, np.nan, np.nan, np.nan]])
    squares = inlace.map(lambda x: int(x) * int(x), [3.5, 3e9, 4e9])
    assert_array_equal(squares, [9, 9 * 10**18, -(2**63)])
    hidden = inlace.map(lambda x: 1.0 * (abs(float(x) ** 0.5) > 1), [4.0, -4.0])
    assert_array_equal(hidden, [1, np.nan])
    for refused, message in (
        (lambda x: abs(float(x) ** 0.5) > 1, "may be complex"),
        (lambda x: 1.0 * is_set(math.exp(x) > 9), "uses `is`"),
        (lambda x: (x > 9) * (type(x) is np.float64), "uses `type`"),
        (lambda x: math.exp(x) * ((max(x, 0) < 9) + (max(x, 0) < 8)), "may be either"),
    ):
        with pytest.raises(TraceError, match=message):
            inlace.map(refused, [1.0])
