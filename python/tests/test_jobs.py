"""map, reduce, pairs and plans, against NumPy on the whole matrix."""

import ast
import doctest
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import inlace
import numpy as np
import pytest
from inlace import InputError, cols, indices, lookup, rows
from inlace.math import norm2
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

RTOL = 1e-12  # Sums of a few hundred positive terms, in another order.


def distance2(xi, xj):
    return norm2(xi - xj)


def matrix(x, y):
    return ((x[..., :, None, :] - y[..., None, :, :]) ** 2).sum(-1)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, RTOL), (np.float32, 1e-5)])
def test_a_pair_sum_on_every_device(device, dtype, rtol, rng):
    x, y, q = rng.random((37, 3)), rng.random((131, 3)), rng.random(131)
    found = inlace.pairs(
        lambda xi, xj, qj, width: qj * np.exp(-distance2(xi, xj) / width),
        rows(x.astype(dtype)),
        cols(y.astype(dtype), q.astype(dtype)),
        0.5,
        device=device,
    ).sum()
    assert found.dtype == dtype
    assert_allclose(found, np.exp(-matrix(x, y) / 0.5) @ q, rtol)


def test_reducers(rng):
    x, y = rng.random((9, 2)), rng.random((40, 2))
    job, whole = inlace.pairs(distance2, rows(x), cols(y)), matrix(x, y)
    for name in ("min", "max", "argmin", "argmax"):
        assert_allclose(getattr(job, name)(), getattr(whole, name)(1), RTOL)
    assert_allclose(job.logsumexp(), logsumexp(whole, 1), RTOL)
    nearest = job.k_smallest(3)
    assert_array_equal(nearest.indices, whole.argsort(1)[:, :3])
    assert_allclose(nearest.values, np.sort(whole)[:, :3], RTOL)
    value, slope = job.with_gradient(reducer="min")
    assert_allclose(value, whole.min(1), RTOL)
    assert_allclose(slope, 2 * (x - y[whole.argmin(1)]), RTOL)


def test_reduce_gives_one_record():
    x = np.arange(6.0).reshape(3, 2)
    total, count, wave = inlace.reduce(lambda v: (v, v[0] > 0, 1j * v[1]), x).sum()
    assert (total.tolist(), count, wave) == ([6, 9], 2, 9j)
    assert isinstance(count, np.int64)
    assert inlace.reduce(lambda k: k, indices(10**5)).sum() == 10**5 * (10**5 - 1) // 2
    assert inlace.reduce(lambda x: x, []).argmin() == -1


def test_cutoff_in_a_periodic_box(rng):
    x = rng.random((200, 2)) * 4
    apart = x[:, None] - x
    apart[..., 0] -= 4 * np.rint(apart[..., 0] / 4)
    squares = (apart**2).sum(-1)
    job = inlace.pairs(lambda xi, xj: 1 / distance2(xi, xj), rows(x), cols(x)).skip_self()
    np.fill_diagonal(squares, np.inf)
    expected = np.where(squares < 1, 1 / squares, 0).sum(1)
    assert_allclose(job.cutoff(1, box=np.array([4, np.inf])).sum(), expected, 1e-10)
    mixed = inlace.pairs(lambda *_: 1, rows([0, 5]), cols(np.float32([0.5, 1, 9])))
    assert mixed.cutoff(2).sum().tolist() == [2, 0]


def test_lookups_and_parameter_arrays():
    table = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    found = inlace.map(lambda k, t: t[k, 1] + t[-1][0] * t.length, [0, 2, 7], lookup(table))
    np.testing.assert_array_equal(found, [17, 21, np.nan])
    scaled = inlace.pairs(lambda i, v, s: i + v @ s, rows(indices(2)), cols(table), [1, 10]).sum()
    assert scaled.tolist() == [129, 132]


def test_batch_axes_broadcast(rng):
    x, y, width = rng.random((2, 3, 5, 2)), rng.random((1, 3, 7, 2)), rng.random((2, 1)) + 1
    job = inlace.pairs(
        lambda a, b, w, c: distance2(a, b) / w + c, rows(x), cols(y), width, 1, batch=2
    )
    assert_allclose(job.sum(), (matrix(x, y) / width[..., None, None] + 1).sum(-1), RTOL)
    assert_allclose(inlace.reduce(np.exp, x[0], batch=1).max(), np.exp(x[0]).max(1), RTOL)
    assert inlace.pairs(distance2, rows(x[:0]), cols(y), batch=2).sum().shape == (0, 3, 5)
    with pytest.raises(InputError, match="do not broadcast"):
        inlace.pairs(distance2, rows(x), cols(y[:, :2]), batch=2).sum()


def test_an_elementwise_map_takes_records_of_any_width(rng):
    image = rng.random((3, 70000))
    assert_allclose(inlace.map(lambda x, a: np.exp(a * x), image, 2), np.exp(2 * image), RTOL)
    with pytest.raises(InputError, match="70000 features"):
        inlace.map(lambda x: x - x[0], image)


def test_a_plan_is_traced_once_and_fills_out():
    calls = []
    plan = inlace.map_plan(lambda x, a: calls.append(x) or a * x, [1.0], 1.0)
    calls.clear()
    out = np.empty(3)
    assert plan(np.arange(3.0), 2.0, out=out) is out
    assert out.tolist() == [0, 2, 4]
    assert plan(out, 3, out=out).tolist() == [0, 6, 12]
    assert plan([1, 2], 0.5).tolist() == [0.5, 1]
    assert not calls
    assert repr(plan) == "<inlace.Plan: map of <lambda>(row f64, f64)>"
    for bad in (
        np.empty(2),
        np.empty(6)[::2],
        np.empty(3, int),
        [0.0] * 3,
        np.frombuffer(bytes(24)),
    ):
        with pytest.raises(InputError, match="must be"):
            plan(np.arange(3.0), 2.0, out=bad)
    with pytest.raises(InputError, match=r"made for \(row f64, f64\).*\(row f64\[2\], f64\)"):
        plan(np.ones((3, 2)), 1.0)


def test_threads_share_a_plan(rng):
    x = rng.random((8, 300, 2))
    plan = inlace.pairs(distance2, rows(x[0]), cols(x[0])).plan("max")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda points: plan(rows(points), cols(points)), x))
    assert_allclose(found, matrix(x, x).max(-1), RTOL)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inlace.map(np.add, [1.0], [1.0, 2.0]), "mismatched lengths"),
        (lambda: inlace.map(np.exp, 1.0), "no array"),
        (lambda: inlace.map(np.exp, [1.0], device="tpu"), "no device 'tpu'"),
        (lambda: inlace.map(np.exp, [1.0], precision="f16"), "'f32' or 'f64'"),
        (lambda: inlace.pairs(np.add, [1.0], [2.0]).sum(), r"rows\(x\), cols\(y\)"),
        (lambda: inlace.pairs(np.add, rows(1.0), cols([2.0])).sum(), "numbers go after"),
        (lambda: inlace.reduce(np.exp, [1.0]).plan("mean"), "no reducer 'mean'"),
        (lambda: inlace.reduce(np.exp, [1.0]).k_smallest(-1), "at least 1"),
        (lambda: inlace.reduce(lambda x: 1j * x, [1.0]).min(), "no order"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_misspelt_option():
    with pytest.raises(TypeError, match="'devise'"):
        inlace.map(np.exp, [1.0], devise="cpu")


@pytest.mark.parametrize("back_end", ["cpu", "cuda"])
def test_another_thread_runs_and_interrupts_a_long_job(back_end, request):
    if back_end == "cuda":
        request.getfixturevalue("cuda")
    few, x, y = np.linspace(0, 1, 100), np.linspace(0, 1, 10**7), np.linspace(0, 1, 5 * 10**5)
    job = inlace.pairs(lambda a, b: np.sin(a * b), rows(few), cols(few), device=back_end)
    plan, out = job.plan("max"), np.full_like(x, np.nan)

    # A process that a shell starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        plan(rows(x), cols(y), out=out)
    assert np.isnan(out).any()
    assert_allclose(plan(rows(few), cols(few)), np.sin(few), RTOL)


def test_importing_touches_no_driver_and_no_other_array_library():
    script = "import inlace, sys; print(open('/proc/self/maps').read(), *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "libinlace" in loaded
    assert not any(name in loaded for name in ("libcuda", "libOpenCL", " torch", " scipy", " jax"))


def test_the_examples_in_docstrings():
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == "inlace"]
    names = vars(inlace) | {"np": np}
    outcomes = [doctest.testmod(module, globs=names) for module in modules]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_the_stub_declares_only_what_exists():
    def check(body, owner):
        for node in body:
            name = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", None)
            is_alias = getattr(getattr(node, "annotation", None), "id", None) == "TypeAlias"
            assert name is None or is_alias or hasattr(owner, name), (owner, name)
            if isinstance(node, ast.ClassDef):
                check(node.body, getattr(owner, name))

    stub = Path(__file__).parents[1] / "inlace" / "_native.pyi"
    check(ast.parse(stub.read_text()).body, inlace._native)
