"""Compares a traced function with the function itself, once, before it is compiled.

The tracer imitates NumPy, and a function can do what no tracer sees: draw a random number, or ask
for the type of its argument. So it is traced again, and called on a few of the real records. Only
a clear mismatch is an error. A function that fails on plain numbers, and a value that rounding may
have decided, prove nothing.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import math
import pickle
import random
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import ROW, Arguments, trace
from ._closures import cells_of, code_of, with_wrapped
from ._errors import Error, TraceError
from ._handlers import Handlers
from ._identity import Watcher
from ._program import DTYPES, Function, Program
from ._samples import PLACES, Estimates, Sample, Trial, few_of, samples_of
from ._spellings import in_64_bits
from ._tape import LARGEST_ARRAY

if TYPE_CHECKING:
    from ._job import Job

_MOST_FUNCTIONS = 256
_TRACES_IF_RANDOM = 300
"""A function that has drawn a number may depend on it only rarely, as in `random() < 0.02`."""

_ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "div",
    "select",
    "join",
    "gather",
    "fold",
    "less",
    "less_equal",
    "equal",
    "not_equal",
]


_UNREPEATABLE = (
    "the function changes from call to call, as with a random number or a counter, and one call "
    "would stand for all records: draw the numbers beforehand, and pass them as an array"
)


def may_run_on_host(error: Exception) -> bool:
    """Whether it may have come of tracing alone. A random function has no integral on the host."""
    is_refusal = isinstance(error, TraceError) and str(error) != _UNREPEATABLE
    return is_refusal or not isinstance(error, Error)


def check_job(job: Job, function: Function, arguments: Arguments) -> None:
    """Of a map, a reduction or a pair job."""
    code, slots = code_of(function), job.slots
    if id(code) in job.checked:
        return
    is_wide = any(math.prod(shape) > LARGEST_ARRAY for _, _, shape in slots)
    # Reading from a GPU waits for it, which a call that compiles nothing must not.
    would_wait = job.checked and any(array.gpu is not None for array in arguments.arrays)
    is_captured = any(x.gpu is not None and x.library.is_capturing() for x in arguments.arrays)
    samples = [] if is_wide or would_wait or is_captured else samples_of(arguments)
    _check(
        function, job.program, lambda: trace(function, slots), Trial(slots, samples, job.is_flat)
    )
    if samples or is_wide or would_wait:
        if len(job.checked) >= _MOST_FUNCTIONS:
            job.checked.clear()
        job.checked[id(code)] = code


@functools.lru_cache(_MOST_FUNCTIONS)
def _passed(form: tuple[Any, ...]) -> list[Any]:
    """Empty until a function of this form has passed. Then its code, whose ids so stay taken."""
    return []


def _codes_of(function: Function) -> list[Any]:
    return [code_of(each) for each in with_wrapped(function)]


def check_integrand(
    function: Function,
    variables: int,
    program: Program,
    retrace: Callable[[], Program],
    arguments: Arguments,
    own: int,
    limits: Sequence[Any],
    takes_floats: bool,
) -> None:
    """The function takes the variables and the first `own` arguments, as do limits that are
    functions. Any other limit is the position of an argument. If it `takes_floats`, the variables
    are Python's.

    Literals are no part of what is remembered, since they can change without a new kernel.
    """
    codes = _codes_of(function)
    names = [instruction[0] for instruction in program.instructions]
    if passed := _passed((*map(id, codes), *names, *arguments.slots, takes_floats)):
        return
    samples = samples_of(arguments)
    for run, sample in enumerate(samples):
        sample.append(_point(run, variables, limits, sample, own))
    trial = Trial((*arguments.slots, (ROW, "f64", (variables,))), samples, leading=1)
    number = float if takes_floats else np.float64
    _check(lambda *x: function(*map(number, x[-1]), *x[:own]), program, retrace, trial)
    passed += codes


def check_model(
    function: Function,
    program: Program,
    retrace: Callable[[], Program],
    constants: Arguments,
    points: Callable[[], list[tuple[Any, Any]]],
) -> None:
    """Of a fit. `points` gives the predictors and the parameters for each sample."""
    codes = _codes_of(function)
    if passed := _passed((*map(id, codes), program)):
        return
    samples = [[*sample, *point] for sample, point in zip(samples_of(constants), points())]
    slots = [(ROW, "f64", np.shape(each)) for sample in samples[:1] for each in sample[-2:]]
    trial = Trial((*constants.slots, *slots), samples, leading=2)
    _check(lambda *x: function(x[-2], *x[-1], *x[:-2]), program, retrace, trial)
    passed += codes if samples else []


def _point(run: int, variables: int, limits: Sequence[Any], sample: Sample, own: int) -> Any:
    """Within the limits. Momenta and angles have none here, and lie between 0 and 1."""
    point: list[Any] = []
    for k in range(variables):
        low, high = 0.0, 1.0
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            low, high = sorted(
                float(x(*point, *_copies(sample[:own])) if callable(x) else sample[x])
                for x in limits[2 * k : 2 * k + 2]
            )
        if math.isinf(low):
            low = min(high, 0) - 2
        if math.isinf(high):
            high = low + max(4, abs(low))
        point.append(
            np.float64(low + (high - low) * (0.03 + 0.93 * PLACES[(run + k) % len(PLACES)]))
        )
    return np.array(point)


def _check(
    function: Function, program: Program, retrace: Callable[[], Program], trial: Trial
) -> None:
    traced, plain = Watcher(), Handlers()
    with traced.watching():
        others = _other_traces(function, retrace)
    for other in others - {program}:
        if _differ_in_literals(program, other) or any(
            map(_differ, trial.estimates(program), trial.estimates(other))
        ):
            raise TraceError(_UNREPEATABLE)

    traced.refuse_arithmetic()
    traced.refuse_questions()
    with plain.watching():
        results = [_plain_result(function, sample) for sample in trial.samples]
    if all(result is None for result in results):
        return
    if not _has_half_precision(program, len(trial.slots)):
        _compare(program, trial, results)
    traced.refuse_beyond(plain)


def _compare(program: Program, trial: Trial, results: list[Any]) -> None:
    for sample, result, estimates in zip(trial.samples, results, trial.estimates(program)):
        if result is not None and (
            mismatch := _mismatch(program, result, estimates, trial.is_flat)
        ):
            raise TraceError(
                f"for ({trial.shown(sample)}) the function gives {mismatch[0]} with NumPy, and "
                f"{mismatch[1]} as traced. It must not depend on earlier calls, on the type of an "
                "argument or on catching TraceError; and write np.stack([a, b]) for an array of "
                "traced values"
            )


def _has_half_precision(program: Program, inputs: int) -> bool:
    """Whether it takes a function such as exp of a boolean, which NumPy does in float16."""
    booleans = {
        value
        for value, instruction in enumerate(program.instructions, inputs)
        if instruction[0] == "select" and instruction[2:] == ((1.0).hex(), (0.0).hex())
    }
    return any(
        name not in _ARITHMETIC and any(type(x) is int and x in booleans for x in operands)
        for name, *operands in program.instructions
    )


def _other_traces(function: Function, retrace: Callable[[], Program]) -> set[Program]:
    programs = set()
    with contextlib.suppress(Exception):  # It may work only once.
        states = _random_states(function)
        programs.add(retrace())
        if _random_states(function) != states:
            programs.update(retrace() for _ in range(_TRACES_IF_RANDOM))
    return programs


def _random_states(function: Function) -> list[bytes]:
    """Of the global generators, and of those that the function names."""
    states: list[Any] = [random.getstate()]
    kinds: list[type] = [random.Random]
    if "numpy.random" in sys.modules:  # Importing it would take longer than the check.
        states.append(np.random.get_state(legacy=False))
        kinds += [np.random.Generator, np.random.RandomState]
    if torch := sys.modules.get("torch"):
        states.append(torch.get_rng_state().numpy())
    for each in with_wrapped(function):
        if type(each) is FunctionType:
            named = [cell.cell_contents for cell in cells_of(each)]
            named += map(each.__globals__.get, each.__code__.co_names)
            states += [x for x in named if type(x) in kinds]
    return [pickle.dumps(state) for state in states]


def _differ_in_literals(first: Program, second: Program) -> bool:
    """In any order, as from a loop over a set, and beyond what a parallel sum may change."""
    names = [sorted(name for name, *_ in program.instructions) for program in (first, second)]
    a, b = _literals(first), _literals(second)
    return names[0] == names[1] and len(a) == len(b) and not np.allclose(a, b, 1e-9, 0, True)


def _literals(program: Program) -> Any:
    found = []
    for name, *operands in (*program.instructions, ("", *[x.value for x in program.outputs])):
        if name == "literal":
            found.append(operands[1])
        elif name == "constant":
            found += np.frombuffer(operands[1], DTYPES[operands[0]]).tolist()
        else:
            found += [float.fromhex(x) for x in operands if type(x) is str and "0x" in x]
    return np.sort(np.array(found, float))


def _is_clear(difference: float, value: float, bound: float) -> bool:
    """An integer is certain in the graph, but NumPy may pass it through a real."""
    return abs(difference) > 8 * bound + 1e-7 * abs(value)


def _differ(first: Estimates, second: Estimates) -> bool:
    return len(first) != len(second) or any(
        _is_clear(a - b, a, bound + other) for (a, bound), (b, other) in zip(first, second)
    )


def _copies(sample: Sample) -> Sample:
    return [copy.copy(value) for value in sample]


def _plain_result(function: Function, sample: Sample) -> list[Any] | None:
    """An array for each output, unless the function works only on traced values."""
    try:
        with np.errstate(all="ignore"), in_64_bits():
            returned = function(*_copies(sample))
        arrays = [np.asarray(x) for x in (returned if isinstance(returned, tuple) else [returned])]
    except Exception:  # noqa: BLE001
        return None
    return arrays if all(x.dtype.kind in "biufc" and x.dtype != np.half for x in arrays) else None


def _mismatch(
    program: Program, result: list[Any], estimates: Estimates, is_flat: bool
) -> tuple[Any, Any] | None:
    """What NumPy gives and what the program gives, where they first differ clearly."""
    if len(result) != len(program.outputs):
        return f"{len(result)} results", len(program.outputs)
    remaining = iter(estimates)
    for array, output in zip(result, program.outputs):
        shape = output.shape[:-1] if output.is_complex else output.shape
        if array.size != math.prod(shape):
            return f"shape {array.shape}", shape
        for number in (few_of(array) if is_flat else array.ravel()).tolist():
            real, imaginary = (next(remaining), next(remaining) if output.is_complex else (0, 0))
            if np.isfinite(number) and any(
                _is_clear(part - value, value, bound)
                for part, (value, bound) in ((number.real, real), (number.imag, imaginary))
            ):
                return number, complex(real[0], imaginary[0]) if output.is_complex else real[0]
    return None
