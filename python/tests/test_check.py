"""A new function is compared with what was traced, and only a clear mismatch is an error."""

import itertools
import math
import random

import inlace
import numpy as np
import pytest
from inlace import TraceError, cols, lookup, rows
from numpy.testing import assert_allclose, assert_array_equal

X = np.linspace(0.1, 0.9, 8)

JOBS = {
    "map": lambda f: inlace.map(f, X),
    "map of records": lambda f: inlace.map(f, X.reshape(2, 4)),
    "plan": lambda f: inlace.map_plan(f, X),
    "reduce": lambda f: inlace.reduce(f, X).sum(),
    "batch": lambda f: inlace.reduce(f, X.reshape(2, 4), batch=1).max(),
    "pairs": lambda f: inlace.pairs(lambda a, b: f(a - b), rows(X), cols(X)).sum(),
    "cutoff": lambda f: inlace.pairs(lambda a, b: f(b), rows(X), cols(X)).cutoff(0.3).plan("sum"),
    "integrate": lambda f: inlace.integrate(f, (0, 1)),
    "limit": lambda f: inlace.integrate(lambda x, y: x * y, [(0, 1), (0, f)]),
    "quad": lambda f: inlace.quad(f, 0, 1),
    "dblquad": lambda f: inlace.dblquad(lambda y, x: f(x) * y, 0, 1, 0, 1),
    "quadrature": lambda f: inlace.quadrature(f, [("legendre:4", 0, 1)]),
    "momentum": lambda f: inlace.momentum_integral(lambda q, k: f(q), 1.0),
}


def by_type(x):
    return x + 0.5 if "traced" in repr(x) else 2 * x


@pytest.mark.parametrize("job", JOBS)
def test_every_job_is_checked(job):
    JOBS[job](lambda x: x + 0.5)
    for _ in range(2):
        with pytest.raises(TraceError, match="changes from call to call"):
            JOBS[job](lambda x: x + np.random.rand())
    if job == "quad":
        assert_allclose(JOBS[job](by_type)[0], 1)
    elif job not in ("pairs", "cutoff", "momentum", "dblquad"):
        with pytest.raises(TraceError, match="with NumPy, and .* as traced"):
            JOBS[job](by_type)


def test_a_swallowed_error_is_found():
    def function(x):
        try:
            return math.exp(x)
        except TypeError:
            return 0.0

    with pytest.raises(TraceError, match=r"for \(0.1\) the function gives 1.105.* and 0.0 as"):
        inlace.map(function, X)


def test_draws_and_counters_are_refused():
    generator, counter, own = np.random.default_rng(0), itertools.count(), random.Random(0)
    for function in (
        lambda v: v + np.random.rand(),
        lambda v: v + random.random(),
        lambda v: v + generator.normal(size=2),
        lambda v: v + next(counter),
        lambda v: 1e6 + v + 1e-9 * generator.random(),
        lambda v: np.where(v > 1, own.random(), v),
        lambda v: v + 1 if own.random() < 0.1 else v,
        lambda v: v + np.random.randint(2),
        lambda v: random.choice([np.sin, np.cos])(v),
    ):
        with pytest.raises(TraceError, match="pass them as an array"):
            inlace.map(function, np.zeros(8))


def test_a_draw_by_pytorch_is_refused(torch):
    with pytest.raises(TraceError, match="changes from call to call"):
        inlace.map(lambda v: torch.exp(v) + torch.rand(()), torch.zeros(8))


def test_a_repeated_call_traces_once():
    calls = []

    def function(x):
        calls.append(np.random.rand())
        return np.array([x, x]).sum()

    for job in ("map", "reduce", "batch", "pairs", "integrate", "quad", "quadrature"):
        JOBS[job](function)
        calls.clear()
        JOBS[job](function)
        assert len(calls) == 1, job


def chaos(x):
    for _ in range(200):
        x = np.sin(3.1 * np.exp(x) ** 1.5)
    return x


class Term:
    def __init__(self, weight):
        self.weight = weight


SENSITIVE = [
    chaos,
    lambda x: np.sin(1e15 * np.exp(x)),
    lambda x: np.sin(x * 12.9898) * 4.3e15 % 1,
    lambda x: (np.exp(np.log(x)) - x) * 1e16,
    lambda x: 1 / (x**7 / x**3 - x**4),
    lambda x: np.exp(np.log(x)) == x,
    lambda x: np.floor(x**3 / x / x / x),
    lambda x: np.where(np.linalg.norm(x * np.array([0.6, 0.8])) > x, 1, -1),
    lambda x: np.sum(x * np.array([1e20, 1, -1e20, 1] * 8)),
    lambda x: np.tan(np.arccos(0 * x) + x - x),
    lambda x: np.angle(1 / (-x + 0j)),
    lambda x: (x.astype(np.float32) - x) * 1e9,
    lambda x: np.exp(x > 0) - 2.7,
    lambda x: 10 ** (30 * x).astype(int) * 7,
    lambda x: np.exp(1000 * x) / np.exp(999 * x) + np.log(x - 0.5),
    lambda x: (x * 1e-30) ** -12 * 1e-300,
    lambda x: sum(term.weight * x for term in {Term(k / 7) for k in range(9)}),
    lambda x: x * np.random.default_rng(3).random(),
]


@pytest.mark.parametrize("function", SENSITIVE)
def test_what_rounding_decides_is_no_mismatch(function, rng):
    # Making a plan checks the function each time, and compiles nothing yet.
    for _ in range(10):
        plan = inlace.map_plan(function, rng.random(7), device="cpu")
    assert plan(X).shape == X.shape


def test_any_data_pass():
    odd = np.array([np.nan, np.inf, -0.0, 1e-320, 1e308])
    assert_array_equal(inlace.map(lambda x: x * 4 / 4, odd)[:2], odd[:2])
    assert inlace.map(lambda x: x * 3 + 1, np.empty(0)).shape == (0,)
    assert_allclose(inlace.map(lambda x: (x + 1e4) - 1e4, X.astype("f")), X, atol=1e-3)
    assert inlace.map(lambda k: k * k * k, np.uint8([200])) == 200**3
    assert inlace.map(lambda x: x + 7, np.ones((2, 100_000))).sum() == 1_600_000


def test_the_check_leaves_the_data_alone():
    def function(v, table):
        v *= 2
        row = table[0]
        row += v
        return row

    v = np.ones((3, 2))
    assert_array_equal(inlace.map(function, v, lookup(v)), 3 * v)
    assert_array_equal(v, 1)


def test_functions_that_need_traced_values_pass():
    twice = inlace.Source("double twice(double x) { return 2 * x; }")["twice"]
    for function in (
        twice,
        lambda x: inlace.Source("double f(double x) { return x + x; }")["f"](x),
        lambda x: inlace.Interpolator([[0, 1]], [0, 2])(x),
        lambda x: inlace.math.derivative(np.square, x),
        lambda x: 2 * x.log().exp(),
        lambda x: x * inlace.quad(lambda t: 4 * t, 0, 1)[0],
    ):
        assert_allclose(inlace.map(function, X), 2 * X, 1e-14)


def test_records_on_a_gpu_are_checked(torch, cuda):
    x = torch.tensor(X, device="cuda")
    assert_allclose(inlace.map(lambda v, t: v * t[-1], x, lookup(x)).cpu(), X * X[-1])
    with pytest.raises(TraceError, match="as traced"):
        inlace.map(lambda v: 3 * by_type(v), x)
