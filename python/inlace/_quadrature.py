"""Integrals by fixed product rules, and over loop momenta."""

import functools
import inspect
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Unpack

from . import _native
from ._arguments import ROW, Slot, native_kinds
from ._callables import FlowKernel, Interpolator, SourceFunction
from ._devices import Options, Target
from ._errors import InputError
from ._integrate import Integrand, given_to, replay_of
from ._job import Job, Rule
from ._libraries import to_host
from ._program import Function, Program
from ._ranks import collective
from ._routine import look_up, remember
from ._seals import Seal


class _Scheme(NamedTuple):
    """Either rules and their limits, or the arguments of Quadrature.over_momenta()."""

    rules: tuple[Any, ...] = ()
    limits: tuple[Program, ...] = ()
    momenta: tuple[Any, ...] = ()
    constant: Program | None = None
    estimates_error: bool = False
    derivatives_by: tuple[int, ...] = ()
    derivative_order: int = 1

    @property
    def blocks(self) -> int:
        """The value and its derivatives, each shaped like what the integrand returns."""
        count = len(self.derivatives_by)
        return 1 + count + (self.derivative_order == 2) * count * (count + 1) // 2


@functools.lru_cache(32)
class _QuadratureJob(Job):
    def __init__(self, program: Program, slots: tuple[Slot, ...], scheme: _Scheme) -> None:
        super().__init__(program, slots, Rule("sum"))
        self.scheme = scheme
        self.results *= scheme.blocks * (1 + scheme.estimates_error)

    def make_plan(self, target: Target) -> _native.Plan:
        scheme, replay = self.scheme, functools.partial(replay_of, slots=self.slots)
        if scheme.momenta:
            native = _native.Quadrature.over_momenta(replay(self.program), *scheme.momenta)
        else:
            native = _native.Quadrature(replay(self.program))
        for rule, low, high in zip(scheme.rules, scheme.limits[::2], scheme.limits[1::2]):
            nodes = _native.Rule.parse(rule) if isinstance(rule, str) else _native.Rule(*rule)
            native.add_axis(nodes, replay(low), replay(high))
        if scheme.constant is not None:
            native.add_constant(replay(scheme.constant))
        native.estimates_error = scheme.estimates_error
        native.derivatives_by = scheme.derivatives_by
        native.derivative_order = scheme.derivative_order
        return native.plan(native_kinds(self.slots), target.native())


class _Call(Integrand):
    """It takes the short cut of a plain job."""

    def __init__(self, args: Sequence[Any], limits: Sequence[Any], options: Options) -> None:
        self._options = options
        self._routine, self._form, self._values = look_up(given_to(args, limits), ROW, 0, options)
        super().__init__(args, limits, self._routine.slots if self._routine else None)

    def run(self, job: Job) -> list[Any]:
        results = self._routine.run(job, self._values, None) if self._routine else None
        if results is None:
            results = job.run(self.arguments, self._options)
            if self._form is not None:
                remember(self._form, self._values, self.arguments, self._options)
        return results


def _run(integrand: _Call, program: Program, scheme: _Scheme) -> Any:
    job = _QuadratureJob(program, integrand.slots, scheme)
    results, count = integrand.run(job), len(program.outputs)
    results = list(job.combined(results)) if job.has_complex else results
    blocks = [
        tuple(results[k : k + count]) if program.returns_tuple else results[k]
        for k in range(0, len(results), count)
    ]
    return tuple(blocks) if len(blocks) > 1 else blocks[0]


@collective
def quadrature(
    function: Function,
    axes: Sequence[tuple[Any, Any, Any]],
    *args: Any,
    derivatives_by: Sequence[int] = (),
    derivative_order: Literal[1, 2] = 1,
    with_error: bool = False,
    **options: Unpack[Options],
) -> Any:
    """The integral of `function(*variables, *args)` by a product rule, on the device throughout.

    Each axis is (rule, low, high), the outermost first. A rule is text such as "legendre:32" or
    "jacobi:8:0.5:0.5", or a pair (nodes, weights) for the limits 0 and 1. Limits and args are as
    for integrate().

    With `derivatives_by`, positions among the args, it gives a tuple: the value, the derivative by
    each, and at order 2 those by (0, 0), (0, 1), ... (1, 1), ... `with_error` appends an error for
    each of these, from a comparison with half the orders.

    >>> quadrature(lambda x, n: x**n, [("legendre:4", 0, 1)], [1.0, 3.0])
    array([0.5 , 0.25])
    """
    if not axes or any(isinstance(axis, str) or len(axis) != 3 for axis in axes):
        raise InputError("axes is a list of (rule, low, high), such as [('legendre:32', 0, 1)]")
    integrand = _Call(args, [limit for axis in axes for limit in axis[1:]], options)
    rules = tuple(
        rule if isinstance(rule, str) else tuple(tuple(to_host(x).tolist()) for x in rule)
        for rule, _, _ in axes
    )
    limits, program = integrand.recalled(
        Seal(function),
        "by a rule",
        lambda: (integrand.limits(), integrand.trace(function, len(axes))),
    )
    scheme = _Scheme(
        rules,
        limits,
        estimates_error=with_error,
        derivatives_by=tuple(derivatives_by),
        derivative_order=derivative_order,
    )
    return _run(integrand, program, scheme)


def _check_order(function: Function, variables: int, scales: Sequence[str]) -> None:
    """Refuses a function whose own names show that it takes k or T at another place."""
    if not inspect.isroutine(function) or inspect.isbuiltin(function):
        return
    names = list(inspect.signature(function).parameters)[variables:]
    for name, scale in zip(names, scales):
        if name != scale and scale in names and re.fullmatch(r"p\d*|k|T", name):
            raise InputError(
                f"{function.__name__} takes {name} where it is given {scale}: put "
                f"{' and then '.join(scales)} first among its arguments, after the variables"
            )


def _with_scales_first(
    flow: FlowKernel, inputs: Sequence[Any], angles: int, is_thermal: bool
) -> tuple[Function, Function, list[Any]]:
    """Its kernel and constant as functions of k, T and the other arguments, and those."""
    scales = flow._native.scales(angles, is_thermal, len(inputs))
    others = [
        k for k, x in enumerate(inputs) if k not in scales and not isinstance(x, Interpolator)
    ]
    order = scales + others

    def reordered(function: SourceFunction) -> Function:
        def call(*given: Any) -> Any:
            variables, arguments = given[: -len(order)], dict(zip(order, given[-len(order) :]))
            return function(*variables, *[arguments.get(k, x) for k, x in enumerate(inputs)])

        return call

    return reordered(flow.kernel), reordered(flow.constant), [inputs[k] for k in order]


@collective
def momentum_integral(
    kernel: Function | FlowKernel,
    k: Any,
    *args: Any,
    constant: Function | None = None,
    angles: int = 0,
    temperature: float | None = None,
    is_thermal: bool = False,
    dimensions: int = 4,
    x_extent: float = 1.0,
    radial_order: int = 32,
    angular_order: int = 8,
    is_even: bool = False,
    matsubara_order: int = 0,
    with_error: bool = False,
    **options: Unpack[Options],
) -> Any:
    """`constant(k, *args)` plus the integral d^dq / (2 pi)^d of `kernel(q, *angles, k, *args)`.

    |q| goes up to k sqrt(x_extent). At a temperature T one dimension is a sum over the frequencies
    2 pi n T, and the calls are `kernel(q, *angles, frequency, k, T, *args)` and
    `constant(k, T, *args)`. Arrays among the arguments make a sweep. `with_error` is as for
    quadrature().

    A FlowKernel brings its constant, and takes all its inputs in its own order, Interpolators too.
    Their names tell which are k and T, and `is_thermal` asks for the sum over frequencies.
    """
    if isinstance(kernel, FlowKernel):
        if constant is not None or temperature is not None:
            raise InputError("a FlowKernel has its own constant, and takes T among its inputs")
        kernel, constant, (k, *rest) = _with_scales_first(kernel, [k, *args], angles, is_thermal)
        temperature, args = rest.pop(0) if is_thermal else None, tuple(rest)
    if is_thermal and temperature is None:
        raise InputError("a thermal integral needs its temperature")
    is_thermal = temperature is not None
    scales = [float(k) if isinstance(k, int) else k] + (
        [] if temperature is None else [float(temperature)]
    )
    integrand, variables = _Call([*scales, *args], (), options), 1 + angles + is_thermal

    def traced(function: Function, variables: int) -> Program:
        def make() -> Program:
            _check_order(function, variables, "kT"[: len(scales)])
            return integrand.trace(function, variables)

        return integrand.recalled(Seal(function), (variables, is_thermal), make)

    program = traced(kernel, variables)
    space = (dimensions, x_extent, radial_order, angular_order, is_even, matsubara_order)
    scheme = _Scheme(
        momenta=(angles, is_thermal, *space),
        constant=constant and traced(constant, 0),
        estimates_error=with_error,
    )
    return _run(integrand, program, scheme)
