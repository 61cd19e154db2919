"""A traced function must compute what it computes under NumPy, or say why it cannot."""

import math

import inlace
import numpy as np
import pandas as pd
import pytest
from inlace import TraceError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

# The functions are good to a few ulp, and the arguments keep clear of cancellation.
RTOL = 1e-13


def check(functions, *arrays):
    """Traces all of them into one kernel, and compares with calling each on NumPy's records."""
    found = inlace.map(lambda *x: tuple(f(*x) for f in functions), *arrays)
    for k, (function, values) in enumerate(zip(functions, found, strict=True)):
        with np.errstate(all="ignore"):
            expected = np.array([function(*record) for record in zip(*arrays)])
        assert values.shape == expected.shape, (k, function)
        assert values.dtype.kind == expected.dtype.kind, (k, function)
        assert_allclose(values, expected, rtol=RTOL, atol=1e-15, err_msg=f"{k}: {function}")


def test_functions_of_one_real():
    names = (
        "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh "
        "tanh arcsinh arccosh arctanh fabs abs rint floor ceil trunc isnan isinf isfinite signbit "
        "sign square reciprocal round deg2rad rad2deg radians degrees sinc negative positive "
        "zeros_like ones_like logical_not real imag"
    )
    from_scipy = [special.erf, special.erfc, special.expit, special.logit, special.ndtr]
    x = np.array([-2.5, -0.75, -0.0, 0.25, 0.5, 1.5, 2.5, np.inf, np.nan])
    check([getattr(np, name) for name in names.split()] + from_scipy, x)
    check([special.gamma, special.gammaln, inlace.math.lgamma, inlace.math.rsqrt], x[3:7])


def test_functions_of_two_reals():
    names = (
        "add subtract multiply divide floor_divide remainder fmod power float_power arctan2 hypot "
        "copysign nextafter minimum maximum fmin fmax logaddexp heaviside less less_equal greater "
        "greater_equal equal not_equal logical_and logical_or logical_xor"
    )
    a, b = (x.ravel() for x in np.meshgrid(*[[-7.5, -2.0, 0.0, 0.1, 3.0, np.nan]] * 2))
    check([getattr(np, name) for name in names.split()] + [special.xlogy], a, b)


def test_integers_follow_python():
    a, b = (x.ravel() for x in np.meshgrid([-7, -1, 0, 6, 2**40 + 1], [-3, 0, 2, 5]))
    check(
        [
            lambda a, b: a / b,
            lambda a, b: a // b,
            lambda a, b: a % b,
            lambda a, b: b**3 - abs(a),
            lambda a, b: 2.0**b,
            lambda a, b: -a * 3 + True,
            lambda a, b: np.maximum(a, b) + np.floor(b).astype(int),
            lambda a, b: (b / 2).astype(int),
            lambda a, b: np.sign(a) * np.clip(b, -1, 2),
        ],
        a,
        b,
    )


def test_conditions():
    x, mask = np.array([-1.0, 0.0, 0.5, 2.0]), np.array([True, False, False, True])
    check(
        [
            lambda x, m: np.where(x > 0, np.sqrt(x), 0),
            lambda x, m: (0 <= x) & (x < 1) | m,
            lambda x, m: ~m ^ (x == 0),
            lambda x, m: (x > 0) + m,
            lambda x, m: x * (x > 0) + m,
            lambda x, m: np.where(m, x > 0, False),
            lambda x, m: np.select([x < 0, x < 1], [1, x], 7.0),
            lambda x, m: np.piecewise(x, [x < 1, x < 0], [np.exp, 3.0, lambda t: -t]),
            lambda x, m: np.interp(x, [-0.5, 0.25, 1], [3, 1, 2]),
            lambda x, m: np.polyval([2, -1, 3], x) + np.polynomial.polynomial.polyval(x, [1, 5]),
        ],
        x,
        mask,
    )


def test_vectors_and_matrices(rng):
    turn = rng.random((2, 3))
    check(
        [
            lambda v, m: v - v.mean() + v[0] * v[-1],
            lambda v, m: np.linalg.norm(v) + np.linalg.norm(v, 1) + np.linalg.norm(v, np.inf),
            lambda v, m: inlace.math.norm2(v) + sum(v) + len(v) + np.prod(v),
            lambda v, m: np.cross(v, m[0]) + np.cross([0, 0, 1], v),
            lambda v, m: turn @ v + v @ turn.T + np.dot(m, v)[:2],
            lambda v, m: m @ m.T + np.outer(v, v[::-1]) + np.trace(m) + m * v + m * v[:, None],
            lambda v, m: m.sum(0) + np.max(m, axis=1) + m.min(-1) + np.inner(m, v),
            lambda v, m: m.sum(1, keepdims=True) + m.reshape(9)[3:6],
            lambda v, m: np.concatenate([v, [1.0], m.ravel()]),
            lambda v, m: np.stack([v, np.roll(v, 1)], axis=1),
            lambda v, m: np.array([v[1], 2.0, np.exp(v[0])]) * v,
            lambda v, m: np.exp(np.asarray(v)),
            lambda v, m: [v[2], v[0]],
            lambda v, m: (v > 0.5).any() & np.all(m > 0.01),
            lambda v, m: (v > 0.5).sum(),
        ],
        rng.random((5, 3)),
        rng.random((5, 3, 3)),
    )


def test_complex_numbers(rng):
    functions = [
        *(np.exp, np.log, np.sqrt, np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh),
        *(np.abs, np.angle, np.conj, np.real, np.imag, inlace.math.norm2),
        lambda z: (z - 2) * z / (1j + z) - z**3,
        lambda z: z**0.3 + 2**z,
        lambda z: np.where(z.real > 0, z, 1.0),
        lambda z: np.sum(z * np.array([1, 2j])),
    ]
    check([lambda x, y, f=f: f(x + 1j * y) for f in functions], *rng.normal(size=(2, 6)))


def test_derivatives_nest():
    x, d = np.array([0.3, 1.2]), inlace.math.derivative
    assert_allclose(inlace.map(lambda x: d(lambda t: d(np.sin, t) * x, x), x), -x * np.sin(x), RTOL)
    v = np.array([[3.0, 4.0]])
    assert_allclose(inlace.map(lambda v: inlace.math.gradient(inlace.math.norm, v), v), v / 5, RTOL)


def test_tables_and_polynomials():
    by_label = pd.Series([4.0, 1.0, 2.0], index=[1, 0, -1])
    functions = [
        lambda v: np.interp(v, [0, 1, 2], by_label),
        lambda v: np.interp(v, np.uint8([0, 1]), np.uint8([2, 1]), left=5, right=6),
        lambda v: np.polyval([3.0], v),
        lambda v: np.piecewise(v, [v > 0, v > 1], [1, 2]),
    ]
    check(functions, np.array([[-1, 0, 0.5], [1, 1.5, 3], [np.nan, 2, 0.25]]))


def test_torch_spellings(torch, rng):
    def function(v):
        near = torch.where(v > 0.5, torch.exp(-v), v.sin()).clamp(min=0.2)
        near = near + torch.norm(v) * torch.norm(v, p=1, dim=-1) + torch.nn.functional.relu(v - 0.5)
        return (torch.tensor(2.0) * near + torch.sigmoid(v)).sum(dim=-1) + torch.linalg.norm(v)

    v = torch.tensor(rng.random((4, 3)))
    assert_allclose(inlace.map(function, v), torch.stack([function(row) for row in v]), RTOL)
    with pytest.raises(TraceError, match=r"torch\.amax"):  # Its [0] would pick an element.
        inlace.map(lambda matrix: torch.max(matrix, 0)[0], v.reshape(2, 2, 3))


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (np.vectorize(lambda x: max(x, 0)), "as objects"),
        (lambda x: x if np.stack([x, x]) > 0 else 0, r"x\.any\(\)"),
        (math.frexp, "NumPy's functions"),
        (lambda x: x > 0 & x, "parentheses"),
        (lambda x: [1, 2][x.astype(int)], "lookup"),
        (lambda x: x / x.sum(), "one record at a time"),
        (len, "one record at a time"),
        (np.sort, "np.sort does not work"),
        (np.emath.sqrt, "np.emath.sqrt does not work"),
        (lambda x: inlace.quad(np.exp, 0, x), "nquad"),
        (special.kei, "kei does not work"),
        (lambda x: np.ascontiguousarray(x, dtype=float), "leave out dtype"),
        (lambda x: x * np.ones(100_000), "pass it as an argument"),
        (lambda x: None, "got None"),
        (lambda x: 1j * x > 0, "complex"),
        (lambda x: inlace.map(np.exp, x), "inside another"),
    ],
)
def test_errors_say_what_to_write(function, advice):
    with pytest.raises(TraceError, match=advice):
        inlace.map(function, [1.0])


def test_a_kept_value_is_refused():
    kept = []
    inlace.map(lambda x: kept.append(x) or x, [1.0])
    for function in (lambda x: x + kept[0], lambda x: kept[0], lambda x: np.exp(kept[0])):
        with pytest.raises(TraceError, match="kept from another call"):
            inlace.map(function, [1.0])


SCALE = 1.0


def test_no_kernel_is_stale(monkeypatch):
    weights, state = np.ones(2), {"shift": 0.0, "wave": np.sin}

    def function(x):
        return np.copysign(SCALE, state["shift"]) * state["wave"](x * weights).sum()

    def agrees():
        assert_allclose(inlace.map(function, [0.5]), [function(0.5)], RTOL)

    agrees()
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    agrees()
    weights[1] = 2
    agrees()
    state["wave"] = np.cos
    agrees()
    state["shift"] = -0.0
    agrees()


def test_equal_functions_share_a_plan():
    before = inlace._job.cached_job.cache_info().misses
    for width in (1.0, 2.0, 3.0):
        assert_array_equal(inlace.map(lambda x, w: x * w + np.nan * 0, [1.0], width), [np.nan])
    assert inlace._job.cached_job.cache_info().misses == before + 1


def test_lists_are_arrays_of_numbers():
    check(
        [
            lambda x: np.sum([x > 0, x > 1, x > 2]),
            lambda x: np.mean([x > 0, x > 1]),
            lambda x: np.array([x > 0, x > 1]) + np.array([x > 2, x > 3]),
            lambda x: np.linalg.norm([1j * x, 2 * x]),
            lambda x: np.array([1j * x, 2 * x]).imag,
            lambda x: np.array([1j * x, 2 * x]).real,
            lambda x: np.imag([x, 1j]),
            lambda x: np.vdot([1j * x, x], [1j, 2]),
            lambda x: np.max([x, 2]) + np.exp([x, 1.0]) + np.asarray(x, dtype=float),
            lambda x: np.diff([x > 0, 2 * x]),
        ],
        np.array([5.0, 1.0, -1.0]),
    )
    assert np is __import__("numpy")


def test_lists_under_other_names_for_numpy():
    from numpy import array
    from numpy.linalg import norm

    assert inlace.map(lambda x: norm(array([3j * x, 4 * x])), [1.0]) == 5

    def imports(x):
        import numpy

        return numpy.sum([x > 0, x > 1])

    assert inlace.map(imports, [5.0]) == 2


def normalise(u):
    u /= np.linalg.norm(u)


@pytest.mark.parametrize("dtype", [float, int])
@pytest.mark.parametrize("alias", [lambda d: d, lambda d: d[:], lambda d: d[::-1].T, np.asarray])
def test_an_array_changes_under_all_its_names(alias, dtype):
    def function(v):
        d = v * 1
        normalise(alias(d))
        return d

    assert_allclose(inlace.map(function, np.array([[3, 4]], dtype)), [[0.6, 0.8]], RTOL)


def test_a_gradient_is_by_the_argument_before_it_changes():
    def energy(u):
        u *= 3
        return u @ u

    assert_array_equal(
        inlace.map(lambda v: inlace.math.gradient(energy, v), [[1.0, 2]]), [[18, 36]]
    )
