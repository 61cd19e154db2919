"""A plain call of map, reduce or pairs, and the form in which it and a plan give results."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _frameworks, _routine
from ._arguments import COLUMN, PARAMETER, ROW, Arguments, first_in_groups, trace
from ._check import check_job
from ._closures import code_of
from ._complex import on_parts, split
from ._devices import Options
from ._domain import Domain, ReadDomain
from ._errors import InputError
from ._job import Cutoff, Job, Rule, cached_job
from ._program import FLOATS, Function

NO_PAIRS = "pairs needs rows and columns, as in pairs(f, rows(x), cols(y))"


class Smallest(NamedTuple):
    """The k smallest values of each row in ascending order, and the columns that they come from."""

    values: Any
    indices: Any


def returned(job: Job, results: Sequence[Any], are_new: bool = True) -> Any:
    if job.has_complex and are_new:
        results = job.combined(results)
    if job.rule.reducer == "k_smallest":
        return Smallest(*results)
    if job.rule.reducer == "histogram":
        return results[0]
    last = job.program if job.rule.fold is None else job.rule.fold.finish
    return tuple(results) if last.returns_tuple or job.rule.gradient_by else results[0]


def take(
    given: Sequence[Any], bare_role: str, batch: int, rule: Rule, domain: ReadDomain = None
) -> Arguments:
    if operator.index(batch) < 0:
        raise InputError(f"batch counts axes, and cannot be {batch}")
    arguments = Arguments(given, bare_role, batch, domain)
    if bare_role == PARAMETER and not {ROW, COLUMN} <= first_in_groups(given).keys():
        raise InputError(NO_PAIRS)
    if rule.cutoff is not None:
        _match_positions(arguments, rule.cutoff)
    return arguments


def _match_positions(arguments: Arguments, cutoff: Cutoff) -> None:
    """A search for neighbours needs positions and radii all in float32, or all in float64."""
    lengths = cutoff.lengths()
    element = "f32" if all(arguments.slots[k][1] in FLOATS for k in lengths) else "f64"
    for k in lengths:
        arguments.convert(k, element)


def run(
    function: Function,
    given: Sequence[Any],
    bare_role: str,
    batch: int,
    rule: Rule,
    options: Options,
    domain: Domain,
) -> Any:
    """It traces the function whichever way it goes."""
    pairs = domain.read()
    routine, form, values = _routine.look_up(given, bare_role, batch, options)
    if rule.cutoff is not None or isinstance(pairs, Domain):
        form = None
    elif routine is not None and not (program := trace(function, routine.slots, [])).captures:
        job = cached_job(program, routine.slots, rule)
        if id(code_of(function)) not in job.checked:
            check_job(job, function, take(given, bare_role, batch, rule))
        if (found := routine.run(job, values, pairs)) is not None:
            return returned(job, found)

    parts, places = split(given, batch)
    if places:
        return run(on_parts(function, places), parts, bare_role, batch, rule, options, domain)
    arguments = take(given, bare_role, batch, rule, pairs)
    captured: list[Any] = []
    program = trace(function, arguments.slots, captured)
    for array in captured:
        arguments.add(array[(None,) * batch], PARAMETER)
    job = cached_job(program, tuple(arguments.slots), rule)
    if not captured:
        check_job(job, function, arguments)
    results = _frameworks.run(job, arguments, options)
    if form is not None:
        _routine.remember(form, values, arguments, options)
    return returned(job, results)
