"""Every function that traces, with its keywords, over special values, against NumPy and SciPy."""

import itertools

import inlace
import numpy as np
import pytest
from inlace import TraceError
from inlace._special import OPERATIONS
from inlace._traced import FUNCTIONS
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

REALS = [-inf, -1e300, -2.5, -1, -0.5, -0.0, 0.0, 1e-300, 0.5, 1, 1.5, 3, 2.0**53, inf, nan]
WHOLE = [-(2**63) + 1, -25, -15, -1, 0, 1, 2, 7, 2**53 + 1, 2**63 - 1]
VALUES = {"real": REALS, "whole": WHOLE, "bool": [False, True]}

# test_special.py has these, with their own ranges. At some of the values here SciPy takes minutes.
SPECIAL = {*OPERATIONS, "psi", "airy", "sici", "wofz", "chdtr", "chdtrc"} - {"ndtr"}
UFUNCS = {
    name: function
    for name in FUNCTIONS
    if isinstance(function := getattr(np, name, getattr(special, name, None)), np.ufunc)
    and name not in ("matmul", *SPECIAL)
}
# A whole number to a traced power is a real, and these take booleans only.
DIFFER = {"power", "pow", "bitwise_and", "bitwise_or", "bitwise_xor", "invert"}


def agree(functions, *arrays):
    """Compares each function, traced into one kernel, with calling it on NumPy's records."""
    found = inlace.map(lambda *x: tuple(f(*x) for f in functions.values()), *arrays, device="cpu")
    for (name, function), values in zip(functions.items(), found, strict=True):
        with np.errstate(all="ignore"):
            expected = np.array([function(*record) for record in zip(*arrays)])
        assert (values.shape, values.dtype.kind) == (expected.shape, expected.dtype.kind), name
        if expected.dtype.kind in "bi":
            assert_array_equal(values, expected, name)
        else:
            # The tail of ndtr loses x^2 ulp, and NumPy takes half precision for booleans.
            rtol = 1e-3 if expected.dtype == np.half else 1e-6 if expected.dtype == "f" else 1e-13
            assert_allclose(values, expected, rtol, err_msg=name)


def by_text(texts, parameters):
    scope = {"np": np, "inf": inf, "nan": nan}
    lines = [text.strip() for text in texts.strip().replace("\n", ";").split(";")]
    return {text: eval(f"lambda {parameters}: {text}", scope) for text in lines}


def grid(*kinds):
    return [np.array(x) for x in zip(*itertools.product(*[VALUES[kind] for kind in kinds]))]


def takes(function, arrays):
    try:
        with np.errstate(all="ignore"):
            function(*arrays)
    except (TypeError, ValueError):
        return False
    return True


@pytest.mark.parametrize("kinds", [*zip(VALUES), *itertools.product(VALUES, repeat=2)], ids=str)
def test_ufuncs(kinds):
    arrays = grid(*kinds)
    functions = {n: f for n, f in UFUNCS.items() if f.nin == len(kinds) and takes(f, arrays)}
    if "real" not in kinds:
        functions = {name: f for name, f in functions.items() if name not in DIFFER}
    if kinds == ("whole",):  # NumPy's depends on the processor.
        functions["reciprocal"] = lambda k: np.reciprocal(np.where(k == 0, 2, k))
    if "bool" in kinds:  # In half precision, or by a division by zero.
        functions = {
            n: f for n, f in functions.items() if n not in ("nextafter", "reciprocal", "ldexp")
        }
    if kinds == ("real",):  # SciPy has -inf there, and C has inf.
        functions["gammaln"] = lambda x: special.gammaln(np.where(x == -inf, 1, x))
    if kinds == ("real", "real"):  # The ufunc takes a root for 0.5, which is NaN at -inf.
        functions["power"] = functions["pow"] = lambda a, b: a**b
    agree(functions, *arrays)


def test_zeros_keep_their_sign():
    texts = "a // b; a % b; np.fmod(a, b); np.round(a, 1) * b; np.ceil(a) * b"
    functions = by_text(texts, "a, b")
    signs = {
        n: lambda a, b, f=f: (f(a, b) == 0) & np.signbit(f(a, b)) for n, f in functions.items()
    }
    agree(signs, *grid("real", "real"))


def test_other_elementwise_functions():
    texts = """
        np.round(x); np.round(x, 1); np.around(x, decimals=-1); x.round(2); np.sinc(x % 4 / 7)
        np.clip(x, -1, 2); np.clip(x, None, 1); x.clip(min=0); np.clip(x, 2, 1); np.clip(x, nan, 1)
        np.angle(x); np.real(x); np.imag(x); np.copy(x); x.astype(bool); x.astype(complex)
        np.full_like(x, 2.5); np.full_like(x, 2.5, dtype=int); np.zeros_like(x, bool)
        np.where(x, 1, 2.5); np.select([x < 0, x < 2], [x, 1], default=-1); x**0; x**1; x**-2
        np.piecewise(x, [x < 0, x > 1], [1.5, lambda t, a: a * t], 3)
        np.interp(x, [-inf, 0, 1, inf], [0, 0, 1, 1]); np.interp(x, [-inf, 0, inf], [3, 1, 2])
        np.interp(x, [-1, 0.5, 3], [inf, 1, -inf]); np.interp(x, [-1, 1, 3], [inf, inf, 0])
        np.interp(x, [-1, 1, 1, 3], [0, 1, 5, 6], left=7, right=8); np.interp(x, [0, 1], [nan, 1])
        np.interp(x, [0, 2], [1j, 3]); np.interp(0.5, [0, 1], [x, 2])
    """
    agree(by_text(texts, "x"), *grid("real"))


def test_integers_stay_exact():
    texts = """
        np.round(k % 2**53); np.round(k % 1000 - 500, -1); np.round(k % 999, -2); k.astype(np.int32)
        np.full_like(k, 2.5); np.full_like(k, 2.5, dtype=float); np.clip(k, -3, 2**62); k**0; k**1
        np.imag(k); np.mean([k, k]); np.linalg.norm([k, 1]); np.piecewise(k, [k < 0], [1.5, 2.5])
        k // -7; k % -7; k + np.uint64([2**63 + 5])
    """
    (k,) = grid("whole")
    agree(by_text(texts, "k"), k)
    assert_array_equal(inlace.map(lambda k: [np.round(k), k.round(2)], k), np.stack([k, k], 1))
    assert inlace.map(lambda k: np.round(k, -1), [2**60 + 9]) == round(2**60 + 9, -1)


def test_complex_powers():
    texts = "(a + 1j * b) ** 0; (a + 1j * b) ** 0.0; (a + 1j * b) ** (0j * a); (a + 1j * b) ** 2"
    agree(by_text(texts, "a, b"), np.array([0, 0, 1.5]), np.array([0, 2, -1.0]))


ARRAY_FUNCTIONS = """
    np.sum(t); np.sum(t, 1); t.sum((0, 2)); np.sum(t, axis=-1, keepdims=True); np.sum(t, ())
    np.prod(m, 0); np.max(t, 1); np.amin(t, axis=(0, 1)); np.mean(t, 2); t.mean(keepdims=True)
    np.any(t, 0); np.all(m, axis=1, keepdims=True); np.cumsum(t, -1); np.cumprod(m, axis=0)
    np.linalg.norm(t); np.linalg.norm(m, 1, 0); np.linalg.norm(m, axis=1, keepdims=True)
    np.linalg.norm(v, 3); np.linalg.norm(m, "fro"); np.linalg.norm(t, inf, axis=-1)
    np.trace(t); np.trace(t, 1); np.trace(t, axis1=1, axis2=2); np.diagonal(t, -1, 2, 0)
    m @ v; t @ m; v @ m; np.dot(t, v); np.dot(v, 2); np.inner(t, m); np.outer(m, v)
    np.transpose(t, (1, 2, 0)); np.swapaxes(t, 0, 2); np.moveaxis(t, 0, -1); np.ravel(t, "F")
    t.flatten("F"); t.reshape(3, 6, order="F"); np.reshape(t, (-1, 2)); np.expand_dims(m, (0, 2))
    np.squeeze(m[None], 0); np.flip(t, 1); np.roll(t, (1, 2), (0, 2)); np.tile(v, (2, 2))
    np.stack([v, v], -1); np.stack([v, v > 0], dtype=float); np.concatenate([m, m], axis=None)
    np.concatenate((m, m.T), 1); np.hstack([m, m]); np.vstack([m, v]); np.column_stack([v, m])
    np.full_like(m, v); np.ones_like(t, dtype=int); np.polyval(v, m); np.shape(t); np.size(m)
"""
ARRAY_API = """
    np.linalg.trace(t); np.linalg.trace(t, offset=1); np.linalg.diagonal(t); np.linalg.outer(v, v)
    np.linalg.vector_norm(t, ord=1); np.linalg.vector_norm(t, axis=(0, 2)); np.linalg.matmul(m, m)
"""


@pytest.mark.parametrize("dtype", [float, int, bool])
def test_functions_of_arrays(dtype, rng):
    v, m, t = (rng.integers(-2, 4, (4, *s)).astype(dtype) for s in [(3,), (3, 3), (2, 3, 3)])
    functions = by_text(
        ARRAY_FUNCTIONS + (ARRAY_API.lstrip() * hasattr(np.linalg, "trace")), "v, m, t"
    )
    del functions["np.shape(t)"]  # A tuple is several results.
    if dtype is float:
        m[0, 1, 1], t[1, 0, 2, 1], t[2, 1, 0, 0] = nan, inf, nan
        del functions["np.polyval(v, m)"]  # NumPy starts from 0 * x.
    agree(functions, v, m, t)


IGNORABLE = """
    np.sum(v, 0, int); np.sum(v, dtype=int); np.sum(v, initial=1); np.sum(v, where=[1, 0, 1])
    np.max(v, initial=9); np.mean(v, 0, np.float16); np.exp(v, dtype=np.float32); np.add.reduce(v)
    np.add(v, 1, where=v > 0); np.interp(v, [0, 1], [0, 1], period=2)
    np.interp(v, [1, 0], [0, 1]); np.angle(v, deg=True); np.zeros_like(v, shape=2); np.size(m, 0)
    np.stack([v, v], dtype=np.int8); np.stack([v, v], casting="no"); np.cross(m, m, axis=0)
    np.trace(m, dtype=int); np.linalg.norm(m, 2); np.linalg.norm(m, 1, (0, 1)); np.atleast_1d(v, v)
    np.cumsum(v, 0, int); np.polynomial.polynomial.polyval(v, m); np.clip(v, 0, 1, dtype=int)
"""


@pytest.mark.parametrize("text", by_text(IGNORABLE, "v, m"))
def test_no_keyword_is_ignored(text):
    with pytest.raises(TraceError, match="trace|np.interp"):
        inlace.map(by_text(text, "v, m")[text], np.ones((1, 3)), np.ones((1, 3, 3)))


def test_names_that_differ_in_pytorch(torch):
    def function(k, t):
        u = t * 1
        torch.nn.functional.relu(u[0], inplace=True)
        torch.mul(u[1], 2, out=u[1])
        return torch.reciprocal(k), torch.equal(t[0], u[0]), torch.linalg.diagonal(t), u

    k, t = torch.tensor([2, 4]), torch.arange(-8.0, 28).reshape(2, 2, 3, 3)
    for found, *expected in zip(inlace.map(function, k, t), *map(function, k, t)):
        assert_array_equal(found, np.array(expected))
    with pytest.raises(TraceError, match="dim=-1"):
        inlace.map(lambda t: torch.cross(t[0], t[1]), t)


@pytest.mark.parametrize("dtype", ["f", "d"])
def test_functions_that_would_overlook_a_list_of_traced_values(dtype):
    def function(x):
        return (np.nan_to_num([x, -x]), np.count_nonzero([x > 0, x > 1]), np.isclose(x, 1.5))

    values = np.array([np.nan, np.inf, 1.5, 0.5], dtype)
    for found, expected in zip(inlace.map(function, values), zip(*map(function, values))):
        np.testing.assert_array_equal(found, expected)
