"""Arrays on a GPU: the caller's stream, no copy, and results of the same kind."""

import inlace
import numpy as np
import pytest
from inlace import InputError, cols, rows
from numpy.testing import assert_allclose

pytestmark = pytest.mark.usefixtures("cuda")

# About 0.5 s: far longer than it takes to queue what follows.
DELAY_CYCLES = 10**9


class Torch:
    def __init__(self):
        self.xp = pytest.importorskip("torch")

    def array(self, values):
        return self.xp.tensor(np.asarray(values), device="cuda")

    def stream(self):
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def delay(self):
        self.xp.cuda._sleep(DELAY_CYCLES)

    def is_busy(self):
        return not self.xp.cuda.current_stream().query()

    def allocated(self):
        return self.xp.cuda.memory_stats()["allocated_bytes.all.allocated"]


class CuPy:
    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        self.array = self.xp.array
        self.spin = self.xp.RawKernel(
            'extern "C" __global__ void spin() {'
            f"  for (long long end = clock64() + {DELAY_CYCLES}; clock64() < end;) {{}} }}",
            "spin",
        )
        self.spin.compile()

    def stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def delay(self):
        self.spin((1,), (1,), ())

    def is_busy(self):
        return not self.xp.cuda.get_current_stream().done

    def allocated(self):
        return self.xp.get_default_memory_pool().total_bytes()


@pytest.fixture(params=[Torch, CuPy])
def library(request):
    return request.param()


def product_sum(x, y, factor):
    return inlace.pairs(lambda xi, yj, a: a * xi * yj, rows(x), cols(y), factor).sum()


def test_a_job_takes_its_turn_on_the_callers_stream_without_waiting(library):
    with library.stream():
        x, y, factor = library.array([1.0, 2.0]), library.array([3.0, 4.0]), library.array(2.0)
        for is_warm in (False, True):  # Loading a kernel may wait for the device.
            x[:] = 0
            library.delay()
            x += 1
            result = product_sum(x, y, factor)
            x += 1
            later = result * 10
            assert library.is_busy() or not is_warm
            assert later.tolist() == [140, 140]
    assert (type(result), result.device) == (type(x), x.device)


def test_two_libraries_on_two_streams():
    for ours, theirs in ((Torch(), CuPy()), (CuPy(), Torch())):
        with ours.stream(), theirs.stream():
            x, y = ours.array([1.0, 2.0]), theirs.array([0.0])
            for step in (1, 3):
                theirs.delay()
                y += 1
                result = product_sum(x, y, 1.0)
                y += 1
                assert (type(result), result.tolist()) == (type(x), [step, 2 * step])


def test_nothing_is_copied(library):
    x = library.array(np.ones(1_000_001, "f"))
    tail = x[1:]  # It is aligned to 4 bytes only.
    before = library.allocated()
    inlace.map_plan(lambda v: 2 * v, tail)(tail, out=tail)
    total = inlace.reduce(lambda v: v, tail).sum()
    assert library.allocated() - before < 10_000
    assert (total.item(), x[:2].tolist()) == (2_000_000, [1, 2])


def test_other_layouts_and_host_arrays(library):
    whole = library.array(np.arange(6, dtype="i2").reshape(2, 3))
    assert product_sum(whole[:, 1], [1.0, 2.0], 1).tolist() == [3, 12]
    assert inlace.map(lambda v: 1j * v[0], whole.T).tolist() == [0, 1j, 2j]
    assert inlace.map(np.exp, whole[0, :0]).shape == (0,)
    with pytest.raises(InputError, match="live on cuda:0"):
        inlace.map(np.exp, whole, device="cpu")


def test_the_backward_thread_follows_the_stream():
    library = Torch()
    with library.stream():
        x, y = library.array([1.0, 2.0]).requires_grad_(), library.array([3.0, 4.0])
        for scale in (1.0, 2.0):
            result = product_sum(x, y, 1.0)
            library.delay()
            (slope,) = library.xp.autograd.grad(result, x, library.xp.ones_like(x) * scale)
            assert slope.tolist() == [7 * scale] * 2


def test_jax_waits_for_what_it_has_queued():
    jax = pytest.importorskip("jax")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 20_000, lambda _, v: v + 1, x))
    for _ in range(2):
        x = slow(jax.numpy.zeros(1000))
        result = product_sum(x, x, 1e-9)
        assert result.devices() == x.devices()
        assert next(iter(x.devices())).platform == "gpu"
        assert_allclose(result + 1, 401, 1e-5)
