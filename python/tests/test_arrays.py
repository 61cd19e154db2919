"""What passes for an array on the host, and what comes back."""

import tracemalloc
import weakref

import inlace
import numpy as np
import pandas as pd
import pytest
from inlace import InputError
from numpy.testing import assert_array_equal


def halve(x):
    return x / 2


def unaligned(values):
    return np.frombuffer(b"?" + np.array(values, float).tobytes(), offset=1)


@pytest.mark.parametrize(
    "source",
    [
        [1, 2.0, 3],
        (1, 2, 3),
        range(1, 4),
        np.arange(3.0, 0, -1)[::-1],
        np.array([[1.0, 9], [2, 9], [3, 9]])[:, 0],
        unaligned([1, 2, 3]),
        np.ma.array([1, 2, 3]),
        pd.Series([1.0, 2, 3], index=[7, 5, 6]),
        pd.Series([1, 2, 3], dtype="Int64"),
        *[np.array([1, 2, 3], dtype) for dtype in (">f8", "u1", "i2", "i4", "u4", "u8", "g", "O")],
    ],
    ids=lambda source: f"{type(source).__name__}-{getattr(source, 'dtype', '')}",
)
def test_whatever_holds_numbers(source):
    found = inlace.map(halve, source)
    assert (type(found), found.dtype, found.tolist()) == (np.ndarray, np.float64, [0.5, 1, 1.5])


def test_a_data_frame_is_a_record_per_row():
    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 0.25]})
    assert inlace.map(lambda row: row[0] * row[1], frame).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a"], "str"),
        (np.array(["2020-01-01"], "M8[D]"), "datetime"),
        (np.array([1], "m8[s]"), "divide it by a unit"),
        (np.array([2**63], "u8"), "convert it to float64"),
        (pd.Series([2**60 + 1, pd.NA], dtype="Int64"), "would be rounded"),
        (pd.DataFrame({"t": [2**60 + 1], "y": [0.5]}), "column 't'"),
        (np.ma.array([1.0], mask=True), "mask"),
        (pd.Series(["a", pd.NA], dtype=object), "not an array of numbers"),
    ],
)
def test_whatever_does_not(source, message):
    with pytest.raises(InputError, match=message):
        inlace.map(halve, source)


@pytest.mark.parametrize("dtype", ["u8", ">u8", ">i8", "O"])
def test_large_integers_keep_every_digit(dtype):
    k = np.array([2**60 + 3, 2**60 + 1, 2**60 + 2], dtype)
    assert inlace.map(lambda v: v - 2**60, k).tolist() == [3, 1, 2]
    values, indices = inlace.reduce(lambda v: v, k).k_smallest(2)
    assert (values.tolist(), indices.tolist()) == ([2**60 + 1, 2**60 + 2], [1, 2])


def test_integer_positions_under_a_cutoff():
    def nearby(k, **options):
        job = inlace.pairs(np.subtract, inlace.rows(k), inlace.cols(k), device="cpu", **options)
        return job.cutoff(1.5).sum().tolist()

    k = np.array([50, 51, 53])
    assert nearby(k + 1700000000) == nearby(k + 1700000000, precision="f32") == [-1, 1, 0]
    with pytest.raises(InputError, match="subtract an offset"):
        nearby(k + 2**60)


def test_a_missing_value_is_nan():
    assert_array_equal(inlace.map(halve, pd.Series([1, pd.NA], dtype="Int64")), [0.5, np.nan])


def test_a_duration_is_no_number():
    with pytest.raises(InputError, match="divide it by a unit"):
        inlace.map(np.add, [1.0], np.timedelta64(5, "ns"))


def test_precision_follows_the_arrays():
    single, double, whole = np.ones(1, "f"), np.ones(1), np.ones(1, int)
    assert inlace.map(np.add, single, whole).dtype == np.float32
    assert inlace.map(np.add, single, np.float64(2)).dtype == np.float32
    assert inlace.map(np.add, single, double).dtype == np.float64
    assert inlace.map(halve, np.ones(1, "e")).dtype == np.float32
    assert inlace.map(halve, double, precision=np.float32).dtype == np.float32
    assert inlace.map(lambda x: x / 3, single, precision="f64")[0] == 1 / 3


def test_a_read_only_array_is_not_copied():
    x = np.ones(1_000_000)
    x.flags.writeable = False
    tracemalloc.start()
    total = inlace.reduce(halve, x).sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 500_000
    assert peak < x.nbytes / 10


def test_tensors(torch):
    x = torch.arange(6.0).reshape(2, 3)
    found = inlace.map(lambda v, w: v.sum() * w, x.T, np.ones(3, "f"))
    assert torch.equal(found, x.sum(0))
    assert torch.equal(inlace.map(halve, x.bfloat16()), x / 2)
    assert torch.equal(inlace.map(lambda v: v > 2, x), x > 2)
    assert torch.equal(inlace.map(halve, (1j * x).conj().imag[0, 1:2]), -x[0, 1:2] / 2)
    assert torch.equal(inlace.reduce(lambda v: 1j * v, x).sum(), 1j * x.sum(0))
    assert inlace.map(halve, x[:0]).shape == (0, 3)

    view = x[1]
    inlace.map_plan(halve, view)(view, out=view)
    assert x.tolist() == [[0, 1, 2], [1.5, 2, 2.5]]


def test_jax_arrays(jax):
    x = jax.numpy.arange(1.0, 4.0)
    for found, expected in [
        (inlace.map(halve, x), [0.5, 1, 1.5]),
        (inlace.map(lambda v: 1j * v, x), [1j, 2j, 3j]),
        (inlace.reduce(halve, x).argmax(), 2),
        (inlace.map(halve, x[:0]), []),
    ]:
        assert isinstance(found, jax.Array)
        assert found.devices() == x.devices()
        assert_array_equal(found, expected)
    assert_array_equal(jax.jit(lambda x: inlace.map(halve, x))(x), [0.5, 1, 1.5])


def test_a_repeated_call_notices_every_change(rng):
    scale = 2.0

    def check(x, y, shift):
        for _ in range(3):
            job = inlace.pairs(
                lambda a, b, c: scale * a * b + c,
                inlace.rows(x),
                inlace.cols(y),
                shift,
                device="cpu",
            )
            expected = (scale * np.outer(x, y) + float(shift)).sum(1)
            np.testing.assert_allclose(job.sum(), expected, rtol=1e-6)

    x, y = rng.random((2, 8))
    check(x, x, 1.0)
    check(x, y, 1.0)
    scale = 3.0
    x[:] = rng.random(8)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1)
    for other in (x, x[:5], x[::-1], x.astype(">f8"), x.astype("f"), unaligned, list(x)):
        check(other, y, 1.0)
    for shift in (2, 2.5, np.array(3.5), np.array(4.5), 10**30):
        check(x, y, shift)


def test_a_repeated_call_notices_a_gradient_or_a_view(torch):
    def doubled(x):
        return inlace.map(lambda v: 2 * v, x, device="cpu")

    x = torch.arange(4.0)
    for other in (x, x, x, x._neg_view(), torch.arange(8.0)[::2]):
        assert torch.equal(doubled(other), 2 * other)
    x.requires_grad_()
    with torch.no_grad():
        assert not doubled(x).requires_grad
    doubled(x).sum().backward()
    assert x.grad.tolist() == [2] * 4


def test_a_call_keeps_no_array_alive():
    x = np.arange(3.0)
    for _ in range(3):
        inlace.map(lambda v: 2 * v, x, device="cpu")
    reference = weakref.ref(x)
    del x
    assert reference() is None


def test_a_reduction_reads_its_arrays_when_it_runs():
    x = np.zeros(6)
    job = inlace.reduce(lambda v: v, x[::2], device="cpu")
    x += 1
    assert job.sum() == 3
