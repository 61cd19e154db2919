"""The pairs that count, as a sparse matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import (
    COLUMN,
    NUMBER,
    PARAMETER,
    ROW,
    Arguments,
    Group,
    Indices,
    native_kinds,
    trace,
)
from ._arrays import Place
from ._check import check_job
from ._complex import on_parts, split
from ._devices import Options, choose_target
from ._domain import EVERY_PAIR, Domain
from ._errors import InputError
from ._job import Rule, cached_job
from ._libraries import refuse_traced
from ._plain import returned, run, take
from ._program import REAL, Function


class Entries(NamedTuple):
    """A CSR matrix: the pairs of row i are those from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Any
    indices: Any
    """The column of each pair, ascending within a row."""
    values: Any
    """What the function gives for each."""


def entries(
    function: Function,
    given: Sequence[Any],
    batch: int,
    rule: Rule,
    options: Options,
    domain: Domain,
) -> Entries:
    if batch:
        raise InputError("entries() gives one matrix, so it takes no batch: use groups()")
    given, places = split(given, 0)
    function = on_parts(function, places)
    arguments = take(given, PARAMETER, 0, rule)
    if domain.traced() or any(array.is_traced for array in arguments.arrays):
        refuse_traced("entries(), whose size depends on the data,")
    place = Place(arguments.arrays)
    if any(array.library.is_recorded(array.data) for array in arguments.arrays):
        found = _recorded(function, arguments, rule, options, domain, place)
    else:
        found = _evaluated(function, arguments, rule, options, domain, place)
    offsets, indices = (place.library.from_host(x.view(np.int64), place) for x in found[:2])
    return Entries(offsets, indices, found.values)


def _evaluated(
    function: Function,
    arguments: Arguments,
    rule: Rule,
    options: Options,
    domain: Domain,
    place: Place,
) -> Entries:
    """With offsets and indices on the host."""
    slots = tuple(arguments.slots)
    job = cached_job(trace(function, slots), slots, rule)
    check_job(job, function, arguments)
    target = choose_target(options, place.device, job.precision)
    lent = arguments.read(place)
    found = _native.Entries(
        job.definition(), native_kinds(slots), lent, domain.native(), target.native()
    )
    indices = found.indices()
    made = [
        place.empty((len(indices), *shape), target.precision if kind == REAL else "i64")
        for kind, shape in job.results
    ]
    found.evaluate([holder for _, holder in made])
    place.settle()
    values = returned(job, job.finished([array for array, _ in made], place))
    return Entries(found.offsets(), indices, values)


def _recorded(
    function: Function,
    arguments: Arguments,
    rule: Rule,
    options: Options,
    domain: Domain,
    place: Place,
) -> Entries:
    """The framework gathers each pair's records for a map, and so can differentiate both steps."""
    wraps = rule.cutoff.column_position if rule.cutoff and rule.cutoff.box else None
    offsets, j, images = _evaluated(
        lambda *x: 0 if wraps is None else x[wraps], arguments, rule, options, domain, place
    )
    i = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    gathered = []
    for k, ((role, *_), value) in enumerate(zip(arguments.slots, arguments.values)):
        if role not in (ROW, COLUMN):
            gathered.append(value if role == NUMBER else Group(role, (value.data,)))
            continue
        index = i if role == ROW else j
        records: Any = index if type(value) is Indices else value.data[index]
        if k == wraps:
            is_recorded = value.library.is_recorded(records)
            records = images + (records - records.detach()) if is_recorded else images
        gathered.append(records)
    return Entries(offsets, j, run(function, gathered, ROW, 0, Rule(), options, EVERY_PAIR))
