"""A call may skip the tracing of its function, and must never meet a stale kernel for that."""

import math
import sys
from types import ModuleType, SimpleNamespace

import inlace
import numpy as np
import pytest
from inlace._seals import Seal
from numpy.testing import assert_allclose
from scipy import special

SCALE = 1.0
SETTINGS = ModuleType("settings")
T = np.linspace(0, 1, 9)


def helper(x):
    return SCALE * x


def by_each_call(function):
    """The integral from 0 to 1 of a multiple of x, in three ways."""
    return [
        inlace.quad(function, 0, 1)[0],
        inlace.integrate(function, (0, 1)).value,
        inlace.quadrature(function, [("legendre:2", 0, 1)]),
    ]


def test_every_way_to_change_a_function_takes_effect(monkeypatch):
    here, factor, box, cell = sys.modules[__name__], 1.0, SimpleNamespace(a=1.0), [1.0]
    SETTINGS.a = 1.0

    def nested(x):
        def inner(y: float) -> float:
            return factor * y

        return inner(x)

    def with_default(x, a=1.0):
        return a * x

    def set_factor():
        nonlocal factor
        factor = 2.0

    def replaced(x):
        return x

    cases = [
        (lambda x: helper(x), lambda: monkeypatch.setattr(here, "SCALE", 2.0)),
        (lambda x: helper(x) / 2, lambda: monkeypatch.setattr(here, "helper", lambda x: 4 * x)),
        (lambda x: abs(x), lambda: monkeypatch.setattr(here, "abs", lambda x: 2 * x, False)),
        (lambda x: SETTINGS.a * x, lambda: setattr(SETTINGS, "a", 2.0)),
        (nested, set_factor),
        (with_default, lambda: setattr(with_default, "__defaults__", (2.0,))),
        (replaced, lambda: setattr(replaced, "__code__", (lambda x: 2 * x).__code__)),
        (lambda x: box.a * x, lambda: setattr(box, "a", 2.0)),
        (lambda x: cell[0] * x, lambda: cell.insert(0, 2.0)),
    ]
    assert [Seal(f).parts is not None for f, _ in cases] == [True] * 7 + [False] * 2
    for function, change in cases:
        assert_allclose(by_each_call(function) + by_each_call(function), 0.5)
        change()
        assert_allclose(by_each_call(function), 1)


def test_args_limits_and_models_that_change():
    def sign(x, a):
        return x * math.copysign(1, a)

    areas = [inlace.quad(sign, 0, 2, (a,))[0] for a in (0.0, -0.0, 0.0, np.float32(-1))]
    assert_allclose(areas, [2, -2, 2, -2])
    for top in (1.0, 2.0, 1.0):
        area = inlace.integrate(lambda x, y: x, [(0, 1), (0, lambda x: top)]).value  # noqa: B023
        assert_allclose(area, top / 2)
        slope = inlace.curve_fit(lambda t, a: a * top * t, T, T)[0]  # noqa: B023
        assert_allclose(slope, 1 / top)


def test_a_repeated_call_does_not_trace(monkeypatch):
    def calls():
        inlace.quad(lambda x, a: math.exp(-a * x) * special.erf(x), 0, 1, (2,))
        inlace.curve_fit(lambda t, a: np.where(t > 0.5, a, a * t), T, T)
        inlace.quadrature(lambda x, p: np.sin(p * x), [("legendre:4", 0, 1)], T)

    calls()
    monkeypatch.setattr("inlace._tape.Tape.__init__", lambda *_: pytest.fail("it was traced"))
    calls()


def counting(x):
    global SCALE
    SCALE += 0
    return x


def recursive(x):
    return recursive(x)


@pytest.mark.parametrize(
    "function",
    [
        counting,
        recursive,
        lambda x: x * np.random.random(),
        lambda x: x * T[0],
        lambda x: x * (math if x else SETTINGS).pi,
        lambda x, module=SETTINGS: x * module.a,
        lambda x, table=inlace.Interpolator([T], T): x * table(0.5),  # noqa: B008
        lambda x, f=np.frompyfunc(print, 1, 1): f(x),  # noqa: B008
        lambda x: x * undefined,  # noqa: F821
    ],
)
def test_what_may_hide_a_change_has_no_seal(function):
    assert Seal(function).parts is None


def test_what_may_mix_points_is_not_taken_for_elementwise():
    assert Seal(lambda x, a: a * np.exp(-abs(x)) + helper(x)).is_elementwise
    for model in (lambda x: x[0], lambda x: x @ x, lambda x: sum(x), lambda x: np.matmul(x, x)):
        assert not Seal(model).is_elementwise
