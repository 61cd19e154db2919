"""A job as an operation of PyTorch or JAX: what both need to differentiate and to batch it.

An operation takes values. First comes one for each slot of the job: an array, a number, or for
indices() their length. Then come the arrays of the Domain, if the framework traces any of them.
Derivatives are operations on derived jobs, and so can be differentiated and batched in turn.
"""

from __future__ import annotations

import collections
import dataclasses
import hashlib
import itertools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _native
from ._arguments import COLUMN, NUMBER, PARAMETER, ROW, Arguments, Indices
from ._arrays import Array
from ._devices import Options, precision_for
from ._domain import Domain, Layout
from ._errors import InputError
from ._job import Asked, DerivedJob, Job, Kept, Twins, cached_job
from ._program import Shape

_assignments: collections.Counter[int] = collections.Counter()
"""How often each table has had new values, by its id."""

_named: dict[str, Any] = {}

PLANS: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
"""Each Plan by its token, which torch.compile can guard and put into a graph."""


def note_change(table: Any) -> None:
    """A framework notices when an array changes before the backward pass, but not a table."""
    _assignments[id(table)] += 1


def _version(job: Job) -> int:
    return sum(_assignments[id(table)] for table in job.tables)


def name_for(operation: Any) -> str:
    """What stands for it in a compiled graph, which may run until the process ends.

    Equal operations have one name, in another process too, where a compiler's cache may serve.
    """
    name = hashlib.sha256(repr(operation).encode()).hexdigest()[:32]
    _named.setdefault(name, operation)
    return name


def named(name: str) -> Any:
    if name not in _named:
        raise InputError("a graph with a job of inlace runs only in the process that traced it")
    return _named[name]


def _twins_among(job: Job, values: Sequence[Any], known: Twins = ()) -> Twins:
    """Only a tolerance needs them. `known` are those of the job that this one is derived from."""
    if job.rule.tolerance is None or job.rule.cutoff is not None:
        return ()
    arrays = [(k, role) for k, (role, element, _) in enumerate(job.slots) if element != "position"]
    twins: dict[int, int] = {}
    for i, j in itertools.product(*([k for k, role in arrays if role == r] for r in (ROW, COLUMN))):
        is_same = values[i] is values[j] or (i, j) in known or (j, i) in known
        if is_same and i not in twins and j not in twins.values():
            twins[i] = j
    return tuple(twins.items())


@dataclasses.dataclass(frozen=True)
class Call:
    """All of an operation but its values. Every array among those has `batch` batch axes."""

    job: Job
    batch: int
    options: tuple[tuple[str, Any], ...]
    kept: Kept
    pairs: _native.Domain | None
    layout: Layout | None
    """Of the Domain among the values, if there is one."""
    is_transposed: bool
    version: int
    twins: Twins

    def has_array(self, position: int) -> bool:
        slots = self.job.slots
        return position >= len(slots) or (
            slots[position][0] != NUMBER and slots[position][1] != "position"
        )

    def length(self, values: Sequence[Any], position: int) -> Any:
        value = values[position]
        return value.shape[self.batch] if self.has_array(position) else value

    def shapes(self, values: Sequence[Any], xp: Any) -> list[Shape]:
        """Of the results. `xp` is the framework's NumPy, which knows its symbolic sizes."""
        job = self.job
        batches = [
            values[k].shape[: self.batch] for k in range(len(job.slots)) if self.has_array(k)
        ]
        try:
            leading = tuple(xp.broadcast_shapes((1,) * self.batch, *batches))
        except (ValueError, RuntimeError):
            raise InputError(f"the batch axes of the arrays do not broadcast: {batches}") from None
        if job.row is not None:
            leading += (self.length(values, job.row),)
        return [leading + shape for _, shape in job.results]

    def domain(self, arrays: Sequence[Any]) -> _native.Domain | None:
        pairs = self.pairs if self.layout is None else self.layout.of(arrays).native()
        return pairs.transposed() if pairs is not None and self.is_transposed else pairs

    def is_symmetric(self) -> bool:
        if self.layout is not None:
            return self.layout.is_symmetric
        return self.pairs is None or self.pairs.is_symmetric()

    def backward_jobs(self, wanted: Sequence[int], of: tuple[int, ...]) -> list[Asked]:
        """One for the columns and one for the rest. But where both would add to the gradient by
        one array, they may cancel, and each keeping the tolerance is not enough."""
        slots = self.job.slots
        twins = tuple(twin for twin in self.twins if max(twin) < len(slots))
        shared = {i: j for i, j in twins if i in wanted and j in wanted}
        jobs = []
        if shared and self.is_symmetric():
            jobs.append(Asked(tuple(shared), of, self.kept, twins))
        elif shared:
            jobs += [Asked(tuple(by), of, self.kept, (), True) for by in (shared, shared.values())]
        sides: dict[bool, list[int]] = {}
        for k in wanted:
            if k not in shared and k not in shared.values():
                sides.setdefault(slots[k][0] == COLUMN, []).append(k)
        return jobs + [Asked(tuple(by), of, self.kept) for by in sides.values()]

    def run(self, values: Sequence[Any]) -> list[Any]:
        """On arrays that have memory."""
        job = self.job
        arguments = Arguments((), ROW, self.batch, self.domain(values[len(job.slots) :]))
        arguments.slots += job.slots
        for (role, element, _), value in zip(job.slots, values):
            if element == "position":
                value = Indices(value)
            elif role != NUMBER:
                arguments.arrays.append(value := Array(value, element))
            arguments.values.append(value)
        return job.run(arguments, self.options_by_name())

    def options_by_name(self) -> Options:
        options: Any = dict(self.options)
        return options  # type: ignore[no-any-return]

    def refuse_stale_tables(self) -> None:
        if self.version != _version(self.job):
            raise InputError(
                "an Interpolator was assigned new values between a job and its backward pass: "
                "call backward() first, or make a new Interpolator"
            )


class Framework(NamedTuple):
    xp: Any
    """torch or jax.numpy."""
    apply: Callable[[Call, Sequence[Any]], Sequence[Any]]

    def start(
        self,
        job: Job,
        arguments: Arguments,
        options: Options,
        adopt: Callable[[Any], Any],
        widest: Kept,
    ) -> Sequence[Any]:
        """As Job.run(). `adopt` makes any array one of the framework's, where the job runs."""
        precision, batch = precision_for(options, job.precision), arguments.batch
        values = []
        for x in arguments.values:
            if type(x) is Array:
                x = adopt(x.data) if x.shape or not batch else adopt(x.data).reshape((1,) * batch)
            values.append(x.length if type(x) is Indices else x)
        pairs, layout = arguments.domain, None
        if isinstance(pairs, Domain):
            layout, arrays = pairs.taken_apart()
            pairs, values = None, values + [self.xp.asarray(x) for x in arrays]
        call = Call(
            job,
            batch,
            tuple({**options, "precision": precision}.items()),
            Kept(min(precision, widest.reals), widest.wholes),
            pairs,
            layout,
            False,
            _version(job),
            _twins_among(job, [x.data if type(x) is Array else x for x in arguments.values]),
        )
        if job.rule.reducer == "logsumexp" and not job.rule.gradient_by:
            return self._logsumexp(call, values)
        return self._flattened(call, values) if job.is_flat else self.apply(call, values)

    def _logsumexp(self, call: Call, values: list[Any]) -> Sequence[Any]:
        """In two parts, since a large result has lost how many terms share it."""
        job, count = call.job, len(call.job.results)
        split = cached_job(job.program, job.slots, job.rule._replace(reducer="split_logsumexp"))
        parts = self.apply(dataclasses.replace(call, job=split), values)
        return [shift + rest for rest, shift in zip(parts[:count], parts[count:])]

    def _flattened(self, call: Call, values: list[Any]) -> Sequence[Any]:
        """A derived job would unroll the records, so the arrays themselves are made flat."""
        job = call.job
        outputs = tuple(output._replace(shape=()) for output in job.program.outputs)
        slots = tuple((role, element, ()) for role, element, _ in job.slots)
        flat = cached_job(job.program._replace(outputs=outputs), slots, job.rule)
        rows = [k for k, slot in enumerate(slots) if slot[0] == ROW]
        shape = values[rows[0]].shape
        values = [x.reshape(-1) if k in rows else x for k, x in enumerate(values)]
        return [x.reshape(shape) for x in self.apply(dataclasses.replace(call, job=flat), values)]

    def clues(self, call: Call, values: Sequence[Any], results: Sequence[Any]) -> Sequence[Any]:
        """What tells a derived job how much each pair counts."""
        if (winners := call.job.winners()) is None:
            return results
        return self.apply(dataclasses.replace(call, job=winners), values)

    def _derive(
        self, call: Call, job: DerivedJob, values: Sequence[Any], vectors: Sequence[Any], clues: Any
    ) -> Sequence[Any]:
        call.refuse_stale_tables()
        given = {"vector": vectors, "clue": clues, "argument": values}
        extras = [
            call.length(values, k) if source == "columns" else given[source][k]
            for source, k in job.extras
        ]
        count, is_transposed = (len(call.job.slots), call.is_transposed != job.is_transposed)
        values = [*values[:count], *extras, *values[count:]]
        twins = _twins_among(job, values, tuple(twin for twin in call.twins if max(twin) < count))
        derived = dataclasses.replace(call, job=job, is_transposed=is_transposed, twins=twins)
        return self.apply(derived, values)

    def tangents(
        self, call: Call, values: Sequence[Any], clues: Any, tangents: Mapping[int, Any]
    ) -> list[Any]:
        """Of each result, or None if it has none, given those of some arguments."""
        job = call.job.derived(Asked(tuple(tangents), None, call.kept))
        found = self._derive(call, job, values, list(tangents.values()), clues)
        by_place = dict(zip(call.job.differentiable(), found))
        return [by_place.get(n) for n in range(len(call.job.results))]

    def gradients(
        self,
        call: Call,
        values: Sequence[Any],
        clues: Any,
        seeds: Mapping[int, Any],
        wanted: Mapping[int, Shape],
    ) -> dict[int, Any]:
        """By the wanted arguments and with the wanted shapes, given the seeds of some results. Of
        twins, the row may get the gradients of both."""
        slots, found = call.job.slots, {}
        for asked in call.backward_jobs(list(wanted), tuple(seeds)) if seeds else ():
            job = call.job.derived(asked)
            slopes = self._derive(call, job, values, list(seeds.values()), clues)
            for k, slope in zip(asked.by, slopes):
                if slots[k][0] == PARAMETER and call.job.row is not None:
                    slope = slope.sum(call.batch)
                shape = wanted[k]
                if axes := tuple(n for n in range(call.batch) if shape[n] != slope.shape[n]):
                    slope = slope.sum(axes, keepdims=True)
                found[k] = slope
        return found

    def batched(self, call: Call, values: Sequence[Any], axes: Sequence[Any]) -> Sequence[Any]:
        """Over one more batch axis, which comes first in the results. An array has it at its
        entry of `axes`, or lacks it if that is None."""
        count = len(call.job.slots)
        values = [x if n is None else self.xp.moveaxis(x, n, 0) for x, n in zip(values, axes)]
        if any(n is not None for n in axes[count:]):
            # One launch has one Domain.
            size = next(len(x) for x, n in zip(values, axes) if n is not None)
            each = [
                self.apply(call, [x if n is None else x[k] for x, n in zip(values, axes)])
                for k in range(size)
            ]
            return [self.xp.stack(results) for results in zip(*each)]
        for k in range(count):
            if axes[k] is None and call.has_array(k):
                values[k] = values[k][None]
        return self.apply(dataclasses.replace(call, batch=call.batch + 1), values)
