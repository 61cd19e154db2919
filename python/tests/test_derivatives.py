"""Derivatives at the points where a guard or an overflow could spoil them."""

import inlace
import numpy as np
import pytest
from inlace import cols, rows
from inlace.math import derivative
from numpy.testing import assert_allclose
from scipy import special


def test_a_logistic_function_is_flat_where_its_exponential_overflows(device):
    r = np.array([60, 100, 1000], "f")
    slopes = inlace.map(lambda x: derivative(lambda r: 1 / (1 + np.exp(r)), x), r, device=device)
    assert_allclose(slopes, [-np.exp(-60), 0, 0], 1e-5)


def test_autograd_is_flat_there_to_second_order(torch):
    r = torch.tensor([100.0, 1000.0], requires_grad=True)
    total = inlace.map(lambda r: 1 / (1 + np.exp(r)), r).sum()
    (first,) = torch.autograd.grad(total, r, create_graph=True)
    assert first.tolist() == torch.autograd.grad(first.sum(), r)[0].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("function", "at", "expected"),
    [
        (lambda x: special.xlogy(x, x * x + 2), 0, np.log(2)),
        (lambda x: np.clip(x, 0, 1), 0, 1),
        (lambda x: np.clip(x, 0, 1), 1, 1),
        (lambda x: derivative(np.sinc, x), 0, -(np.pi**2) / 3),
        (np.sinc, 1e-9, -(np.pi**2) / 3 * 1e-9),
        (lambda x: np.logaddexp(x, 0), 0, 0.5),
    ],
)
def test_a_guarded_value_keeps_its_slope(function, at, expected):
    assert_allclose(inlace.map(lambda x: derivative(function, x), [float(at)]), expected, 1e-14)


def test_many_early_exits_compile_on_the_cpu():
    source = inlace.Source("""
        const double edges[] = {-1, 0, 0.5, 1, 2, 4}, weights[] = {3, 1, 4, 1, 5, 9};
        double capped(double x, double least) {
          double sum = 0;
          int i, j = 0;
          for (i = 0; i < 6; i++) {
            for (j = 0; j < 6; j++) {
              if (edges[j] > x) break;
              if (weights[j] < least) continue;
              sum += weights[i] * edges[j] * x;
              if (sum > 30) return sum + i;
            }
            if (sum < -12) break;
          }
          return sum + 100 * i + 1000 * j;
        }""")
    capped, x, least = source["capped"], [0.3, 1.4], [1.7, 0.6]
    assert_allclose(inlace.map(capped, x, least, device="cpu"), [2593.1, 4616.1], 1e-14)
    job = inlace.pairs(lambda x, y, w: capped(x, y) * w, rows(x, least), cols([1.0]), device="cpu")
    _, slopes = job.with_gradient(0, "sum")
    assert_allclose(np.ravel(slopes), [-1 * 23, (-1 + 0.5 + 1) * 23], 1e-14)


def test_kinks_have_pytorchs_slopes(torch):
    def function(x):
        return torch.clamp(x, 0, 1) + 2 * torch.relu(x) + 4 * torch.maximum(x, 0 * x) + 8 * abs(x)

    x = torch.tensor([0.0, 1.0], requires_grad=True)
    found, expected = (
        torch.autograd.grad(y.sum(), x)[0] for y in (inlace.map(function, x), function(x))
    )
    assert found.tolist() == expected.tolist()


def test_logsumexp_does_not_take_a_weight_of_zero_for_one_without_effect(torch):
    w = torch.tensor([0.0, 1, 2], requires_grad=True)
    a = torch.tensor([1.0, 2, 3], requires_grad=True)
    inlace.reduce(lambda w, a: np.log(w) + a, w, a).logsumexp().backward()
    shares = np.exp([1, 2, 3]) / (np.exp(2) + 2 * np.exp(3))
    assert_allclose(w.grad, [np.nan, *shares[1:]], 1e-6)
    assert_allclose(a.grad, shares * [0, 1, 2], 1e-6)

    job = inlace.pairs(lambda w, k: np.log(w + k), rows([0.0]), cols([0.0, 1.0]))
    assert not np.isfinite(job.with_gradient(reducer="logsumexp")[1]).any()


@pytest.mark.parametrize(
    ("terms", "dtype", "shares"),
    [
        ([-1e9, -1e9, -2e9, -1e9], "f", [1, 1, 0, 1]),
        ([1e7, 1e7 - 1, 1e7, 1e7 - 3], "f", np.exp([0, -1, 0, -3])),
        ([1e20, 0, 1e20, -np.inf], "d", [1, 0, 1, 0]),
        ([np.inf, 1, np.inf, -np.inf], "f", [1, 0, 1, 0]),
    ],
    ids=["masked", "nearly_tied", "double", "infinite"],
)
def test_the_largest_terms_of_a_logsumexp_share_its_gradient(torch, terms, dtype, shares):
    terms, shares = torch.tensor(np.array(terms, dtype)), shares / np.sum(shares)

    def total(a):
        return inlace.reduce(lambda v: v, a, device="cpu").logsumexp()

    assert total(terms.requires_grad_()) == torch.logsumexp(terms, 0)
    assert_allclose(torch.func.grad(total)(terms.detach()), shares, 1e-6)
    _, tangent = torch.func.jvp(total, (terms.detach(),), (torch.arange(4.0).to(terms),))
    assert_allclose(tangent, shares @ np.arange(4), 1e-6)


def test_tied_terms_of_a_logsumexp_have_a_second_derivative(torch):
    def total(a):
        return inlace.reduce(lambda v: v, a, device="cpu").logsumexp()

    found = torch.autograd.functional.hessian(total, torch.full((2,), 1e9))
    assert_allclose(found, [[0.25, -0.25], [-0.25, 0.25]], 1e-6)
