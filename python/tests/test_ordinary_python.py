"""Branches, masks and the math module, against the same function on plain numbers."""

import cmath
import functools
import math
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from math import cos as cosine

import inlace
import numpy as np
import pytest
from inlace import TraceError, cols, rows
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([-2.5, -1.0, -0.3, 0.0, 0.4, 1.0, 1.5, 7.0])
V = np.random.default_rng(0).normal(size=(12, 3))


def agrees(function, records=X):
    assert_allclose(inlace.map(function, records), [function(x) for x in records], 1e-13, 1e-15)


def ladder(x):
    if x < -1:
        y = 3
    elif x <= 0.4 and x != 0:
        y = x * x
    else:
        y = 1 / (1 + x)
    return -y if not x or 1 <= x < 2 else y


def root(x):
    guess = 1 + abs(x)
    for _ in range(30):
        step = (guess * guess - abs(x) - 1) / (2 * guess)
        guess -= step
        if step < 1e-3:
            break
    return guess


def masked(x):
    y, is_low = np.empty_like(x), x < 0.4
    y[is_low] = np.exp(x[is_low])
    y[~is_low] = 2
    y[x > 1] += x[x > 1] ** 2
    return y


def filled(v):
    y = np.zeros(3)
    y += np.add(v, 1, out=np.empty(3))
    for k in range(3):
        if v[k] > 0:
            y[k] = math.sqrt(v[k])
    return y


@pytest.mark.parametrize(
    "function",
    [
        ladder,
        root,
        masked,
        lambda x: min(max(x, -1), 1) + sorted([x, 0.5, -x])[1] + (x in (1, 7)),
        lambda x: [x, 1] if x > 0 else np.array([2j, 3]),
        lambda x: sum(max(x - k / 10, 0) for k in range(30)),
        lambda x: math.floor(x) + math.ceil(x) * round(x) + math.trunc(x) + round(x, 1) + int(x),
        lambda x: math.log(x, 3) if x > 0 else math.atan2(x, 2) * math.erf(float(x)),
        lambda x: math.fsum(math.hypot(x, k, 1) for k in range(3)) + math.isclose(x, 1),
        lambda x: cmath.sqrt(x) * cmath.exp(complex(0.1, x)) + cmath.rect(*cmath.polar(x + 1j)),
        lambda x: np.asarray(x) if np.asarray(x) > 0 else np.array([x, 1.0], dtype=float).max(),
    ],
)
def test_functions_of_a_number(function):
    agrees(function)


@pytest.mark.parametrize(
    "function",
    [masked, filled, lambda v: v[v > 0].sum() + len(v[v > 0]), lambda v: math.dist(v, (1, 2, 3))],
)
def test_functions_of_a_vector(function):
    agrees(function, V)


def test_each_path_finds_the_arguments_unchanged():
    def function(v):
        v *= 2
        if v[0] > 0:
            v[1:] += 1
        return v

    assert_array_equal(inlace.map(function, V), [function(v.copy()) for v in V])


def test_a_condition_keeps_its_answer_along_a_path():
    agrees(lambda x: sum(k if x > 0 else -x for k in range(40)))


def test_a_path_without_a_result_gives_nan():
    def function(x):
        if x > 5:
            raise ValueError("out of range")
        if x < 0:
            y = -x
        if x >= 1:
            y = x
        if x > -2:
            return y

    assert_array_equal(inlace.map(function, X), [np.nan, 1, 0.3, np.nan, np.nan, 1, 1.5, np.nan])


def test_fits_and_integrals_take_a_path_that_only_nan_reaches():
    def hinge(x, slope=2):
        if x < 0:
            return 0
        if x >= 0:
            return slope * x

    assert_allclose(inlace.fit(hinge, X, 3 * np.maximum(X, 0), start=[1]).params, [3])
    assert_allclose(inlace.integrate(hinge, (-1, 2)).value, 4)


def test_a_mistake_on_any_path_is_raised():
    with pytest.raises(AttributeError, match="expp"):
        inlace.map(lambda x: x if x < 100 else np.expp(x), X)
    with pytest.raises(TraceError, match=r"a number on one path, and an array of shape \(2,\)"):
        inlace.map(lambda x: x if x < 100 else [x, x], X)


def test_too_many_paths_are_refused_even_if_that_is_caught():
    def halved(x):
        try:
            while x > 100:
                x /= 2
        except ValueError:
            pass
        return x

    with pytest.raises(TraceError, match="more than 256 paths"):
        inlace.map(halved, X)


def test_an_error_of_math_cannot_be_counted_on():
    def function(x):
        y = math.sin(x)
        try:
            return math.exp(1e-3 / (y + 1))
        except OverflowError:
            return 0.0

    with pytest.raises(TraceError, match=r"function has a try, .* of math\."):
        inlace.map(function, X)


def test_a_refusal_that_is_caught_on_a_rare_path_is_raised():
    def function(x):
        try:
            return np.spacing(x) if x == 1 else x
        except ValueError:
            return 0.0

    with pytest.raises(TraceError, match="spacing does not work"):
        inlace.map(function, X)


@pytest.mark.parametrize("is_number", [np.isscalar, lambda x: isinstance(x, float)])
def test_a_type_that_is_asked_on_a_rare_path_is_the_plain_one(is_number):
    def function(x):
        return 1.0 if 0.6 < x < 0.61 and is_number(x) else 1e-3

    assert_allclose(inlace.map(function, [0.5, 0.605]), [1e-3, 1])
    assert_allclose(inlace.quad(function, 0, 1)[0], 0.01 + 0.99e-3)


def test_derivatives_follow_the_branch():
    slopes = inlace.map(
        lambda x: inlace.math.derivative(lambda t: math.sqrt(t) if t > 0 else t * t, x), X
    )
    assert_allclose(slopes, [0.5 / math.sqrt(x) if x > 0 else 2 * x for x in X], 1e-14)


class Wave:
    def __init__(self, inner=None):
        self.inner, self.calls = inner, 0

    def phase(self, x):
        return math.atan(x)

    def __call__(self, x):
        self.calls += 1
        return self.phase(x) + (self.inner(x) if isinstance(self.inner, Wave) else 0)


def imports(x):
    import math as m
    from math import tanh

    return m.exp(tanh(x))


def test_math_however_it_is_reached():
    helpers = types.ModuleType("helpers")
    exec("from math import *\ndef bell(x): return exp(-x * x / pi)", vars(helpers))  # noqa: S102
    settings = types.SimpleNamespace(parts=[Wave(), {"f": math.sinh}])

    def nested(x, depth=2):
        return math.sin(nested(x, depth - 1)) if depth else x

    for function in (
        math.exp,
        lambda x: cosine(x),
        lambda x, f=math.cosh: f(x),
        functools.partial(lambda f, x: f(x), math.atan),
        imports,
        nested,
        lambda x: helpers.bell(x),
        Wave(Wave()),
        Wave().phase,
        lambda x: Wave()(x),
        lambda x: settings.parts[0](x) * settings.parts[1]["f"](x),
    ):
        agrees(function)


COUNT = 0


def test_a_copy_shares_the_state_of_its_function():
    def counts(x):
        global COUNT
        y = math.exp(x)
        COUNT += 1
        return y * COUNT

    with pytest.raises(TraceError, match="changes from call to call"):
        inlace.map(counts, X)


def test_other_threads_see_no_stand_in():
    real, seen = (math, np, cosine), []

    def look():
        seen.append((math, np, cosine) == real)

    def function(x):
        y = math.exp(cosine(x)) + np.sum([x > 0, x > 1])
        thread = threading.Thread(target=outside.pop)
        thread.start()
        thread.join()
        return y

    class Outside:
        def pop(self):
            look()

    outside = Outside()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(agrees, [function] * 3))
    assert seen and all(seen)


def test_jobs_of_every_kind(device):
    def bump(a, b):
        r = math.dist(a, b)
        return 0 if r >= 2 else math.exp(-1 / (4 - r * r))

    sums = inlace.pairs(bump, rows(V), cols(V), device=device).sum()
    assert_allclose(sums, [sum(bump(a, b) for b in V) for a in V], 1e-13)


def test_fits_and_integrals():
    def hinge(x, knee, slope):
        return 1.0 if x < knee else 1 + slope * math.log1p(x - knee)

    def on_arrays(x, knee, slope):
        y = np.ones(len(x))
        y[x >= knee] += slope * np.log1p(x[x >= knee] - knee)
        return y

    x = np.linspace(0, 4, 40)
    for model in (hinge, on_arrays):
        assert_allclose(inlace.curve_fit(model, x, on_arrays(x, 1.3, 2), [1, 1])[0], [1.3, 2])
    area = inlace.quad(hinge, 0, 2, (1, 3))[0]
    assert_allclose(area, 2 + 3 * (2 * math.log(2) - 1), 1e-8)
    assert_allclose(inlace.quad(math.sin, 0, math.pi)[0], 2, 1e-12)


def test_a_branch_under_the_frameworks(torch, jax):
    def function(x):
        return math.exp(x) if x < 0 else x * x

    expected = [function(x) for x in X]
    compiled = torch.compile(lambda x: inlace.map(function, x), backend="eager")
    assert_allclose(compiled(torch.tensor(X)), expected)
    assert_allclose(jax.jit(lambda x: inlace.map(function, x))(X), expected, 1e-6)


def test_a_handler_does_not_stand_for_a_rare_path():
    def looked_up(x):
        try:
            return {7.0: 3.0}[x] if x > 5 else 0.0
        except (KeyError, TypeError):
            return 0.0

    def inverse(x):
        try:
            return 1 / x
        except ZeroDivisionError:
            return 0.0

    def whole(x):
        try:
            return int(x)
        except LookupError:
            return -1

    def among(x):
        return 1.0 if x > 5 and x in (1, None, 7) else 0.0

    records = np.r_[np.linspace(1, 2, 50), 7.0, np.linspace(1, 2, 77)]
    for function, message in (
        (looked_up, "comes of tracing"),
        (inverse, "catches ZeroDivisionError"),
        (whole, "an error of int"),
        (among, "got None"),
    ):
        with pytest.raises(TraceError, match=message):
            inlace.map(function, records)


def test_errors_that_plain_numbers_meet_too_may_be_caught():
    def positive(x):
        if x <= 0:
            raise ValueError("not positive")
        return x

    def function(x):
        try:
            count = len(x)
        except TypeError:
            count = 1
        try:
            return positive(x) + count
        except ValueError:
            return -1.0

    agrees(function)


def test_a_loop_on_one_condition_ends():
    def settled(x):
        old, new = 0.0, x
        while new - old > 1e-12:
            old, new = new, x
        return new

    with pytest.raises(TraceError, match="one condition more than"):
        inlace.map(settled, X)
