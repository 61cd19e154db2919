"""Integration to a tolerance."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np

from . import _frameworks, _native
from ._arguments import NUMBER, ROW, Arguments, Slot, native_kinds, nodes_for, precision_of, receive
from ._arrays import Place
from ._check import check_integrand
from ._devices import Options, Target, choose_target
from ._errors import InputError, IntegrationWarning, TraceError, warn
from ._gaps import blame_gaps, refuse_hidden_gaps
from ._libraries import NUMPY
from ._literals import loosened
from ._program import REAL, Function, Nodes, Program
from ._python_numbers import as_python
from ._ranks import collective
from ._records import Record, member
from ._seals import Seal, T
from ._tape import Tape
from ._traced import Traced
from ._tracing import program_of

_METHODS = tuple(_native.Method.__members__)


def _trace(
    function: Function, variables: int, slots: tuple[Slot, ...], own: int, has_host: bool = False
) -> Program:
    """The function takes the variables and the first `own` arguments. If it `has_host` to turn to,
    the variables are Python's floats, as they are there."""
    tape = Tape(1 + len(slots), has_host=has_host)
    received = receive(tape, slots, 1)[:own]

    def real(value: Any) -> Traced | None:
        if value is None:
            return None
        traced = tape.lift(value)
        return traced.converted(max(traced.kind, REAL))

    def call(*x: Traced) -> Any:
        value = function(*x)
        return tuple(map(real, value)) if issubclass(type(value), tuple) else real(value)

    point = Traced(tape, 0, REAL, (variables,))
    numbers = [as_python(x) if has_host else x for x in point]
    return program_of(tape, call, [*numbers, *received])


@functools.lru_cache(256)
def _argument_at(position: int, variables: int, slots: tuple[Slot, ...]) -> Program:
    return _trace(lambda *x: x[variables + position], variables, slots, len(slots))


def given_to(args: Sequence[Any], limits: Sequence[Any]) -> list[Any]:
    return [*args, *itertools.filterfalse(callable, limits)]


class Integrand:
    """The arguments of an integral, for tracing its function and its limits.

    A limit that is a number or an array is a further argument, so that it changes for free.
    """

    def __init__(
        self,
        args: Sequence[Any],
        limits: Sequence[Any] = (),
        slots: tuple[Slot, ...] | None = None,
        has_host: bool = False,
    ) -> None:
        """With the `slots` of an earlier call, the arguments are not looked at until needed."""
        self._given, self._has_host = given_to(args, limits), has_host
        self._arguments: Arguments | None = None
        self.slots = tuple(self.arguments.slots) if slots is None else slots
        self._own = len(self.slots) - (len(self._given) - len(args))
        positions = itertools.count(self._own)
        self._limits = [x if callable(x) else next(positions) for x in limits]

    @property
    def arguments(self) -> Arguments:
        if self._arguments is None:
            arguments = Arguments(self._given, ROW)
            _frameworks.refuse(arguments.arrays, "an integral")
            self._arguments = arguments
        return self._arguments

    def recalled(self, seal: Seal, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, which traces the function of this seal, and the limits."""
        limits: Hashable = tuple(self._limits)
        if any(map(callable, self._limits)):
            seal, limits = Seal(*seal.sources, limits), None
        return seal.recalled((key, self.slots, self._own, limits), make)

    def trace(self, function: Function | int, variables: int) -> Program:
        """Of a function of the first variables and the args, or of the argument at a position."""
        if not callable(function):
            return _argument_at(function, variables, self.slots)
        retrace = functools.partial(
            _trace, function, variables, self.slots, self._own, self._has_host
        )
        program = retrace()
        check_integrand(
            function,
            variables,
            program,
            retrace,
            self.arguments,
            self._own,
            self._limits,
            self._has_host,
        )
        return program

    def limits(self) -> tuple[Program, ...]:
        """The lower and then the upper of each variable."""
        programs = [self.trace(limit, k // 2) for k, limit in enumerate(self._limits)]
        if any([output.shape for output in each.outputs] != [()] for each in programs):
            raise TraceError("a limit is one real number for each integral")
        return tuple(programs)


def replay_of(program: Program, slots: Sequence[Slot]) -> Callable[[list[Nodes]], list[Nodes]]:
    """It receives the variables, the arguments in `slots`, and then any loose numbers."""
    end = 1 + len(slots)
    return lambda given: program.replay([given[0], *nodes_for(slots, given[1:end])], given[end:])


@dataclass(frozen=True, repr=False)
class Integral(Record):
    """Unless it has converged, the value is the best that was found.

    `value` and `error` are shaped like what the function returns. In a sweep, every field but the
    last has a first axis with an entry per integral.
    """

    value: Any
    error: Any
    converged: Any
    reason: Any
    """Why it has not converged and where, or else empty."""
    evaluations: Any
    method: Any
    vegas_map: list[list[float]] = field(repr=False)
    """Of a single integral by "vegas", for a later call to sample by without training."""


@functools.lru_cache(32)
def _plan(
    programs: tuple[Program, ...], slots: tuple[Slot, ...], loose: int, target: Target
) -> _native.IntegralPlan:
    """The programs are the integrand, and then the limits."""
    integrand, *limits = (replay_of(program, slots) for program in programs)
    kinds = native_kinds(slots + ((NUMBER, "f64", ()),) * loose)
    return _native.IntegralPlan(
        integrand, list(zip(limits[::2], limits[1::2])), kinds, target.native()
    )


@collective
def integrate(
    function: Function,
    region: Sequence[Any],
    *args: Any,
    rtol: Any = (),
    atol: Any = (),
    method: Literal["auto", "adaptive", "qmc", "vegas"] = "auto",
    points: Sequence[Any] = (),
    seed: int = 0,
    max_evaluations: int | None = None,
    max_regions: int | None = None,
    vegas_map: Sequence[Sequence[float]] = (),
    **options: Unpack[Options],
) -> Integral:
    """The integral of `function(*variables, *args)` to a tolerance. Unless it converges, it warns.

    `region` is a tuple (low, high), or a list of those with the outermost first. A limit is a
    number, an array, or a function of the earlier variables and the args. Arrays among the args and
    limits make a sweep, with one integral for each record. `points` lists, for each variable, jumps
    and peaks that a lookup hides. By default rtol is 1e-8, or 1e-4 in f32, and atol is 0.

    >>> round(integrate(lambda x, a: np.exp(-a * x), (0, np.inf), 4.0).value, 9)
    0.25
    """
    if isinstance(region, np.ndarray):
        region = region.tolist()
    is_list = len(region) > 0 and isinstance(region[0], (tuple, list))
    ranges = region if is_list else [region]
    if any(len(each) != 2 for each in ranges):
        raise InputError("the region is a pair (low, high), or a list of such pairs")
    native = _native.IntegrationOptions(
        np.ravel(rtol).tolist(),
        np.ravel(atol).tolist(),
        member(_native.Method, "method", method),
        seed,
        [np.ravel(each).tolist() for each in (points if is_list or not len(points) else [points])],
        vegas_map,
    )
    if max_evaluations is not None:
        native.max_evaluations = int(max_evaluations)
    if max_regions is not None:
        native.max_regions = int(max_regions)

    result = evaluate(function, ranges, args, native, options)
    if failures := [reason for reason in np.ravel(result.reason) if reason]:
        count = f"{len(failures)} of {np.size(result.reason)} integrals have"
        subject = count if np.ndim(result.reason) else "the integral has"
        warn(f"{subject} not converged: {failures[0]}", IntegrationWarning)
    return result


def evaluate(
    function: Function,
    ranges: Sequence[Sequence[Any]],
    args: Sequence[Any],
    native: _native.IntegrationOptions,
    options: Options,
    loosens: bool = False,
    seal: Seal | None = None,
    has_host: bool = False,
) -> Integral:
    """If it `loosens` literals, the last bits of a result may depend on earlier calls. If the
    function is a wrapper of ours, `seal` may be that of all that it is made of. If the caller
    `has_host` to turn to, what only the host can compute raises TraceError."""
    integrand = Integrand(args, [limit for each in ranges for limit in each], has_host=has_host)
    place, slots = Place(integrand.arguments.arrays), integrand.slots

    def traced() -> tuple[tuple[Program, ...], tuple[Program, ...], list[float], str, bool]:
        programs = (integrand.trace(function, len(ranges)), *integrand.limits())
        for each in programs if has_host else ():
            refuse_hidden_gaps(each, 1 + len(slots))
        compiled, loose = loosened(programs) if loosens else (programs, [])
        return programs, compiled, loose, precision_of(slots), any(x[0] == ROW for x in slots)

    programs, compiled, loose, precision, is_sweep = integrand.recalled(
        seal or Seal(function), ("to a tolerance", loosens, has_host), traced
    )
    program = programs[0]
    plan = _plan(compiled, slots, len(loose), choose_target(options, place.device, precision))
    given = integrand.arguments.read(place) + loose
    if is_sweep:
        return _swept(plan.sweep(given, native), program, place)
    values, errors, reason, evaluations, method, edges = plan.run(given, native)
    if has_host and reason and any(map(math.isnan, values)):
        for each in programs:
            blame_gaps(each, "the compiled function is NaN somewhere")
        if reason.startswith("a limit") or any(each.has_doubts for each in programs):
            raise TraceError(f"as compiled, {reason}")
    value, error = _of_one(values, program), _of_one(errors, program)
    return Integral(value, error, not reason, reason, evaluations, _METHODS[method], edges)


def _as_outputs(flat: Any, program: Program, finish: Callable[[Any], Any]) -> Any:
    """From a row of numbers for each integral."""
    parts, end = [], 0
    for output in program.outputs:
        first, end = end, end + math.prod(output.shape)
        part = flat[:, first:end].reshape(len(flat), *output.shape).copy()
        parts.append(finish(NUMPY.as_complex(part) if output.is_complex else part))
    return tuple(parts) if program.returns_tuple else parts[0]


def _of_one(numbers: list[float], program: Program) -> Any:
    if not (program.returns_tuple or program.outputs[0].shape):
        return numbers[0]
    return _as_outputs(np.array([numbers]), program, lambda x: x[0] if x.ndim > 1 else x.item())


def _swept(fields: dict[str, Any], program: Program, place: Place) -> Integral:
    evaluations, methods = np.frombuffer(fields["facts"], np.int64).reshape(-1, 2).T
    reasons = np.full(len(methods), "", object)
    for k, reason in fields["reasons"].items():
        reasons[k] = reason
    size = sum(math.prod(output.shape) for output in program.outputs)
    numbers = np.frombuffer(fields["numbers"]).reshape(len(methods), 2, size)

    def returned(array: Any) -> Any:
        return place.library.from_host(array, place)

    return Integral(
        _as_outputs(numbers[:, 0], program, returned),
        _as_outputs(numbers[:, 1], program, returned),
        returned(reasons == ""),
        reasons,
        returned(evaluations.copy()),
        np.array(_METHODS)[methods],
        fields["map"],
    )
