"""Complex arrays and numbers as arguments."""

import cmath

import inlace
import numpy as np
import pytest
from inlace import InputError, cols, lookup, rows
from numpy.testing import assert_allclose
from scipy import special


@pytest.fixture
def z(rng):
    return rng.normal(size=(2, 37)) + 1j * rng.normal(size=(2, 37))


def test_a_map_takes_them_in_any_form(z):
    def function(a, b, c):
        return cmath.exp(a) * b.conjugate() / c

    expected = np.exp(z[0]) * z[1].conj() / (2 - 1j)
    for _ in range(2):  # A repeated call takes a short cut.
        assert_allclose(inlace.map(function, z[0], z[1], 2 - 1j), expected)
    assert_allclose(
        inlace.map(function, z[0].tolist(), z.T.copy()[:, 1], np.array(2 - 1j)), expected
    )
    single = inlace.map(function, *z.astype(np.complex64), 2 - 1j)
    assert single.dtype == np.complex64
    assert_allclose(single, expected, 1e-5)
    assert_allclose(inlace.map(lambda v: v[0] * abs(v).sum(), z.T), z[0] * abs(z).sum(0))


def test_pairs_batches_and_lookups(z):
    def function(a, b, shift):
        return 1 / (a - b + shift)

    found = inlace.pairs(function, rows(z), cols(z[:, :9]), 0.5j, batch=1).sum()
    assert_allclose(found, function(z[:, :, None], z[:, None, :9], 0.5j).sum(-1))
    entries = inlace.pairs(np.multiply, rows(z[0]), cols(z[1])).entries()
    assert_allclose(entries.values, np.outer(*z).ravel())
    assert_allclose(
        inlace.map(lambda k, t: t[k, 1] * t[0][0], [5, -1], lookup(z.T)), z[1, [5, -1]] * z[0, 0]
    )


def test_a_plan_keeps_its_kinds(z):
    plan = inlace.reduce(lambda a, w: a * w, z[0], 1j).plan("sum")
    assert_allclose(plan(z[1], 3 + 1j), z[1].sum() * (3 + 1j))
    with pytest.raises(InputError, match="complex numbers in argument 1, 2"):
        plan(z.real.T, 1j)
    with pytest.raises(InputError, match="complex128"):
        inlace.map_plan(np.sum, z.real.T)(z[0])


def test_pytorch_differentiates_them(torch, z):
    a, b = (torch.tensor(each, requires_grad=True) for each in z)
    ours = inlace.pairs(lambda x, y: (x * y).exp(), rows(a.conj()), cols(b)).sum()
    theirs = (a.conj()[:, None] * b).exp().sum(1)
    gradients = [torch.autograd.grad(each.abs().sum(), (a, b)) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients)
    compiled = torch.compile(lambda x: inlace.map(lambda v: v * v, x), backend="eager")
    torch.testing.assert_close(compiled(a.detach()), a.detach() ** 2)


def test_jax_differentiates_them(jax, z):
    def ours(a):
        return abs(inlace.map(lambda v: v * v + 1j, a)).sum()

    a = jax.numpy.asarray(z[0])
    assert_allclose(jax.jit(jax.grad(ours))(a), jax.grad(lambda a: abs(a * a + 1j).sum())(a), 1e-4)


def test_functions_agree_with_numpy_on_cuts_and_near_zero(z):
    names = "arcsin arccos arctan arcsinh arccosh arctanh log2 log10 exp2 expm1 sign rint"
    functions = [*map(np.__dict__.get, names.split()), special.log1p]
    functions += [special.erf, special.erfc, special.erfcx, lambda x: np.vdot(x, 2 * x)]
    on_cuts = [complex(x, zero) for x in (-2.5, 0.4, 1.5) for zero in (0.0, -0.0)]
    points = np.array([*z[0], *1e-9 * z[1], *on_cuts, *[complex(x.imag, x.real) for x in on_cuts]])
    found = inlace.map(lambda x: [f(x) for f in functions], points)
    assert_allclose(found, [[f(x) for f in functions] for x in points], 1e-13)


def test_they_can_be_tested():
    def tests(x):
        return [x == 1j, x != 0, np.isnan(x), np.isinf(x), np.isfinite(x), np.nan_to_num(x) == 2]

    points = np.array([0, 1j, 1 + 1j, complex(2, np.nan), complex(0, np.inf)])
    assert np.array_equal(inlace.map(tests, points), np.transpose(tests(points)))
