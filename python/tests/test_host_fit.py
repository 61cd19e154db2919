"""curve_fit of models that do not trace, against SciPy."""

import inlace
import numpy as np
import pytest
from inlace import InputError, OptimizeWarning, TraceError
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

T = np.linspace(0.1, 5, 60)
NOISE = np.random.default_rng(0).normal(0, 0.02, T.size)
COVARIANCE = 4e-4 * 0.6 ** abs(np.subtract.outer(*[np.arange(T.size)] * 2))


def decay(t, a, k):
    return a * np.exp(-k * t)


def untraced(t, a, k):
    return decay(np.sort(t), a, k)


def agrees(model, x, y, start, rtol=(1e-6, 1e-4), **keywords):
    *found, facts, _, _ = inlace.curve_fit(model, x, y, start, full_output=True, **keywords)
    expected = optimize.curve_fit(model, x, y, start, ftol=1e-14, xtol=1e-14, **keywords)
    assert_allclose(found[0], expected[0], rtol[0])
    assert_allclose(found[1], expected[1], atol=rtol[1] * abs(expected[1]).max())
    return facts["on_host"]


@pytest.mark.parametrize(
    "model",
    [
        lambda t, a, k: np.concatenate([decay(t[:30], a, k), a - decay(t[30:], a, k)]),
        lambda t, a, k: np.convolve(decay(t, a, k), np.hanning(7), "same"),
        lambda t, a, k: decay(t, a, k) / decay(t, 1, k).sum(),
        lambda t, a, k: a * stats.nakagami.pdf(t, 1 + k),
        lambda t, a, k: a * special.mathieu_cem(2, k, 30 * t)[0],
        lambda t, a, k: [integrate.quad(decay, 0, end, (a, k))[0] for end in t],
    ],
)
def test_models_of_the_whole_array(model):
    assert "does not trace" in agrees(model, T, model(T, 5, 0.7) + NOISE, (4, 1))


@pytest.mark.parametrize(
    "shift",
    [
        np.mean,
        len,
        lambda t: t[0],
        lambda t: t[::-1] / 2,
        lambda t: np.roll(t, 1) / 2,
        lambda t: NOISE[: len(t)],
        lambda t: np.concatenate([t[:28] / 2, t[28:29] / 3, t[29:] / 2]),
        lambda t: ("traced" not in repr(t)) & (t > 3) & (t < 3.9),
    ],
)
@pytest.mark.parametrize("start", [(1, 1), (0, 0)])
def test_models_that_trace_as_others(shift, start):
    assert agrees(lambda t, a, b: a * (t - shift(t)) + b, T, 2 * T + NOISE, start)


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize(
    "model",
    [
        lambda t, a, k: integrate.odeint(lambda y, _: -k * y, a, [0, *t])[1:, 0],
        lambda t, a, k: untraced(t, a, k).astype("f"),
    ],
)
def test_a_model_with_noise_of_its_own(model, noise):
    y = decay(T, 5, 0.7) + noise * NOISE
    found, expected = (inlace.curve_fit(f, T, y, (1, 2)) for f in (model, decay))
    assert_allclose(found[0], expected[0], 1e-5)
    assert_allclose(found[1], expected[1], 1e-2, 1e-12)


def test_steps_follow_the_model_and_not_the_parameter():
    def line(t, centre, width, base):
        return np.exp(-(((t - centre) / width) ** 2)) + base

    t, start = 5e5 + T / 100, (5e5 + 0.02, 0.01, 1e-30)
    y = line(t, 5e5 + 0.023, 0.008, 0.5) + NOISE
    found, covariance = inlace.curve_fit(lambda t, *p: line(np.sort(t), *p), t, y, start)
    expected = inlace.curve_fit(line, t, y, start)
    assert_allclose((found - expected[0]) / np.sqrt(covariance.diagonal()), 0, atol=1e-4)
    assert_allclose(covariance.diagonal(), expected[1].diagonal(), 1e-6)


def test_the_model_is_called_within_its_bounds():
    calls = []

    def model(t, a, k):
        return untraced(t, a, k), calls.append((a, k))

    y = decay(T, 5, 0.7) + NOISE
    assert agrees(lambda *x: model(*x)[0], T, y, (0, 1), bounds=(0, [4.5, 1]))
    assert 0 <= np.min(calls) and (np.max(calls, 0) <= [4.5, 1]).all()


def soft(z):
    return np.array([2 * (np.sqrt(1 + z) - 1), (1 + z) ** -0.5, -0.5 * (1 + z) ** -1.5])


def test_what_only_the_host_can_take():
    y = decay(T, 5, 0.7) + NOISE
    assert not agrees(decay, T, y, (1, 1))
    assert "correlated" in agrees(decay, T, y, (1, 1), sigma=COVARIANCE, absolute_sigma=True)
    assert "loss" in agrees(decay, T, y, (1, 1), method="trf", loss=soft, f_scale=0.01)
    assert agrees(untraced, T, y, (1, 1), method="trf", loss="cauchy", sigma=0.01 + T / 100)
    assert agrees(lambda d, a, k: decay(d["t"], a, k), {"t": T}, y, (1, 1))
    assert agrees(lambda _, a, k: decay(T, a, k) - y, None, 0, (1, 1))
    y[7] = np.nan
    assert agrees(decay, T, y, (1, 1), sigma=COVARIANCE, nan_policy="omit")


@pytest.mark.parametrize("model", [decay, untraced])
def test_the_factors_of_full_output_give_the_covariance(model):
    y = decay(T, 5, 0.7) + NOISE
    _, covariance, facts, *_ = inlace.curve_fit(model, T, y, absolute_sigma=True, full_output=True)
    r, order = np.triu(facts["fjac"].T[:2]), facts["ipvt"]
    assert_allclose(np.linalg.inv(r.T @ r), covariance[order][:, order], 1e-7)
    assert order.tolist() == [1, 0] and abs(facts["qtf"]).max() < 1e-8


def test_failures_keep_their_causes(rng):
    y = decay(T, 5, 0.7)
    with pytest.raises(NameError, match="typo"):
        inlace.curve_fit(lambda t, a: a * typo, T, y)  # noqa: F821
    with pytest.raises(TraceError, match="sort does not work"):
        inlace.curve_fit(lambda t, a: inlace.math.derivative(np.sort, a), T, y)
    with pytest.raises(InputError, match="from call to call"):
        inlace.curve_fit(lambda t, a: a * np.sort(t) + rng.random(), T, y)
    with pytest.raises(InputError, match=r"shape \(59,\) for 60 points"):
        inlace.curve_fit(lambda t, a: a * np.diff(np.sort(t)), T, y)
    with pytest.raises(InputError, match="y is NaN in row 3"):
        inlace.curve_fit(untraced, T, np.where(T == T[3], np.nan, y))
    with pytest.raises(InputError, match="model at the start is NaN in row 0"):
        inlace.curve_fit(lambda t, a: np.sqrt(np.sort(t) - a), T, y)
    with pytest.warns(OptimizeWarning, match="Covariance"):
        inlace.curve_fit(lambda t, a, b, k: untraced(t, a * b, k), T, y + NOISE)


def test_no_traced_value_stays_in_a_cache(capfd):
    def cached():
        cache = {}

        def model(t, a, k):
            if "scaled" not in cache:
                cache["scaled"] = t / max(t)
            return decay(cache["scaled"], a, k) + k * t

        return model

    class Solution:
        k = -1.0

        def __call__(self, t, a, k):
            if k != self.k:
                self.k, self.y = k, optimize.fsolve(lambda y: y + 0.1 * np.tanh(y) - k * t, 0 * t)
            return a * self.y

    for make in (cached, Solution):
        model, y = make(), make()(T, 2, 0.5)
        assert_allclose(inlace.curve_fit(model, T, y)[0], [2, 0.5], 1e-6)
        assert_allclose(model(T, 2, 0.5), y)
    assert not capfd.readouterr().err


def test_too_few_values_shorten_the_step():
    def model(t, a, k):
        values = untraced(t, a, k)
        return values[values < 2]

    assert_allclose(inlace.curve_fit(model, T, decay(T, 2, 0.2), [0.5, 2])[0], [2, 0.2], 1e-6)


@pytest.mark.parametrize(
    ("model", "truth", "start", "reason"),
    [
        (lambda t, a, b: a * special.lambertw(-b * t).real, (2, 0.5), (1, 0.4), "not finite"),
        (lambda t, a, b: a + np.sqrt(b) * t, (2, 0.5), (1, 0), "derivative by b"),
        (lambda t, a, n: a * special.eval_legendre(n, t / 5), (2, 2.4), (1, 2), "singular"),
        (
            lambda t, a, b: a * special.eval_jacobi(3, b, 0.5, t / 5),
            (2, -1.6),
            (2, -0.9),
            "converged",
        ),
        (lambda t, a, b: a * np.fmax(special.lambertw(-b * t).real, -9), (2, 1), (1, 0.9), "tests"),
    ],
)
def test_what_is_not_finite_only_when_compiled(model, truth, start, reason):
    assert reason in agrees(model, T, model(T, *truth) + NOISE, start, (1e-5, 1e-3))


def test_refusals_are_of_scipys_kinds():
    with pytest.raises(TypeError, match="fewer points"):
        inlace.curve_fit(decay, [1], [2])
    with pytest.raises(ValueError, match="'lm' takes no bounds"):
        inlace.curve_fit(decay, T, T, bounds=(0, 9), method="lm")
    with pytest.raises(InputError, match="model is not finite at the start in row 0"):
        inlace.curve_fit(lambda t, a: np.log(t - a), T, T)


def test_a_repeated_fit_sees_all_that_changes():
    power = 1.0

    def model(t, a, k):
        return a * np.exp(-k * t**power)

    y = decay(T, 3, 0.7) + NOISE
    for power in (1.0, 1.0, 1.5):
        for x, data, keywords in (
            (T, y, {}),
            (T[:20] / 2, 2 * y[:20], {}),
            (T[::2], y[::2], {}),
            (T, y, {"sigma": T}),
            (T, y, {"sigma": T + 1, "absolute_sigma": True}),
            (T, y, {"bounds": (0, 2.5)}),
        ):
            assert agrees(model, x, data, [1, 1], **keywords) == ""
    with pytest.raises(InputError, match="y is NaN in row 9"):
        inlace.curve_fit(model, T, np.where(T == T[9], np.nan, y), [1, 1])
