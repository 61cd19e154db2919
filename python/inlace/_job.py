"""A traced function with its way of reducing: what runs a map, a reduction or a pair job."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._arguments import (
    COLUMN,
    LOOKUP,
    PARAMETER,
    ROW,
    Arguments,
    Slot,
    native_kinds,
    nodes_for,
    precision_of,
)
from ._arrays import Place
from ._devices import Options, Target, choose_target
from ._domain import Domain
from ._errors import InputError
from ._fold import Fold
from ._libraries import library_of
from ._program import BOOL, INT, KINDS, REAL, Kind, Nodes, Output, Program, Shape

_MOST_JOBS = 64
_MOST_TARGETS = 16


class Cutoff(NamedTuple):
    radius: float
    box: tuple[float, ...]
    skin: float | None
    row_position: int
    column_position: int
    row_radius: int | None
    column_radius: int | None

    def lengths(self) -> list[int]:
        """The arguments that hold positions and radii. They must have one element."""
        return [k for k in self[3:] if k is not None]


class Rule(NamedTuple):
    """Which pairs count, and how they are reduced."""

    reducer: str = "none"
    k: int = 0
    skip_self: bool = False
    cutoff: Cutoff | None = None
    gradient_by: tuple[int, ...] = ()
    edges: tuple[float, ...] = ()
    fold: Fold | None = None
    tolerance: float | None = None


class Kept(NamedTuple):
    """The elements of the arrays in which a framework keeps results."""

    reals: str
    wholes: str


Twins = tuple[tuple[int, int], ...]
"""Slots of a row and of a column that have one array."""


class Asked(NamedTuple):
    """A gradient by the arguments `by`, given seeds for the results `of`; without those, the
    tangents of the results."""

    by: tuple[int, ...]
    of: tuple[int, ...] | None
    kept: Kept
    twins: Twins = ()
    """If there are any, `by` are rows among them, and their gradients as columns are added."""
    is_exact: bool = False
    """Whether it drops the tolerance."""


class Job:
    """It keeps a native plan, with kernels and scratch memory, for each device and stream."""

    def __init__(self, program: Program, slots: tuple[Slot, ...], rule: Rule) -> None:
        self.program, self.slots, self.rule = program, slots, rule
        self.keeps_copies = False
        self.checked: dict[int, Any] = {}
        """By its id, the code of each function that has been found to agree with the program."""
        self.precision = precision_of(slots)
        rows = [k for k, slot in enumerate(slots) if slot[0] == ROW and rule.reducer != "histogram"]
        self.row = next(iter(rows), None)
        """An argument with as many records as the results have, unless those have no rows."""
        self.has_complex = any(output.is_complex for output in program.outputs)
        self.results = self._results()
        self.is_flat = self._is_flat()
        callees = [callee for name, callee, *_ in program.instructions if name == "call"]
        self.tables = [callee for callee in callees if type(callee) is _native.Interpolator]
        self.tables += [table for callee in callees for _, table in getattr(callee, "tables", ())]
        self._plans: dict[Target, _native.Plan] = {}
        self.last_target: Target
        self._derived: dict[Asked, DerivedJob] = {}

    def __repr__(self) -> str:
        """Jobs that differ never have the same."""
        return f"Job{self.program, self.slots, self.rule}"

    def _results(self) -> list[tuple[Kind, Shape]]:
        outputs, rule = self.program.outputs, self.rule
        if rule.reducer not in ("none", "sum") and self.has_complex:
            raise InputError(f"complex numbers have no order, and so no {rule.reducer}")
        if rule.fold is not None:
            rule.fold.require_state(self.program, "the function")
            return [(kind, shape) for _, kind, shape, _ in rule.fold.finish.outputs]
        if rule.reducer == "histogram":
            weights = outputs[1].kind if len(outputs) > 1 else INT
            return [(max(weights, INT), (len(rule.edges) - 1,))]
        if rule.reducer == "k_smallest":
            return [(max(outputs[0].kind, INT), (rule.k,)), (INT, (rule.k,))]
        if rule.gradient_by:
            return [(REAL, ()), *[(REAL, self.slots[k][2]) for k in rule.gradient_by]]
        if rule.reducer == "split_logsumexp":
            return [(REAL, output.shape) for output in outputs] * 2
        least = {"none": BOOL, "logsumexp": REAL}.get(rule.reducer, INT)
        most = INT if rule.reducer.startswith("arg") else REAL
        return [(min(max(kind, least), most), shape) for _, kind, shape, _ in outputs]

    def _is_flat(self) -> bool:
        """Whether it maps an elementwise function over records, which need no unrolling."""
        shapes = {shape for role, _, shape in self.slots if role == ROW}
        return (
            self.rule.reducer == "none"
            and len(shapes) == 1
            and shapes != {()}
            and shapes == {shape for _, shape in self.results}
            and not any(role != ROW and shape for role, _, shape in self.slots)
            and self.program.is_elementwise
        )

    def combined(self, results: Sequence[Any]) -> Sequence[Any]:
        """The results of run(), with complex numbers put together again."""
        outputs = itertools.cycle(self.program.outputs)
        return [
            library_of(x).as_complex(x) if output.is_complex else x
            for x, output in zip(results, outputs)
        ]

    def definition(self) -> _native.Definition:
        reducer, k, skip_self, cutoff, gradient_by, edges, fold, tolerance = self.rule
        definition = _native.Definition(_native.Reducer[reducer], k, skip_self, gradient_by)
        if cutoff is not None:
            definition.cut_off(*cutoff)
        definition.edges, definition.tolerance = edges, tolerance
        if fold is not None:
            merge = functools.partial(_replay_on_state, fold.merge, fold.slots * 2)
            finish = functools.partial(_replay_on_state, fold.finish, fold.slots)
            definition.set_fold(fold.numbers(), merge, finish)
        # The collector cannot see into a definition, so that must not lead back to the job.
        definition.set_function(functools.partial(_replay, self.program, self.slots))
        return definition

    def make_plan(self, target: Target) -> _native.Plan:
        slots = [(*slot[:2], ()) for slot in self.slots] if self.is_flat else self.slots
        return self.definition().plan(native_kinds(slots), target.native())

    def derived(self, asked: Asked) -> DerivedJob:
        if (job := self._derived.get(asked)) is None:
            job = self._derived[asked] = DerivedJob(self, asked)
        return job

    def differentiable(self) -> list[int]:
        """The places of the results that have a derivative."""
        reals = [n for n, (kind, _) in enumerate(self.results) if kind == REAL]
        return reals[: len(reals) // 2] if self.rule.reducer == "split_logsumexp" else reals

    def winners(self) -> Job | None:
        """Of a minimum or a maximum, the job that finds its column."""
        if self.rule.reducer not in ("min", "max"):
            return None
        rule = self.rule._replace(reducer=f"arg{self.rule.reducer}")
        return cached_job(self.program, self.slots, rule)

    def plan(self, target: Target) -> _native.Plan:
        if (plan := self._plans.get(target)) is None:
            if len(self._plans) >= _MOST_TARGETS:
                self._plans.clear()
            plan = self._plans[target] = self.make_plan(target)
        self.last_target = target
        return plan

    def run(
        self, arguments: Arguments, options: Options, out: Sequence[Any] | None = None
    ) -> list[Any]:
        """One array for each result."""
        place = Place(arguments.arrays)
        target = choose_target(options, place.device, self.precision)
        plan = self.plan(target)
        leading = arguments.leading_shape()[: arguments.batch + (self.row is not None)]
        results, holders = [], []
        for k, (kind, shape) in enumerate(self.results):
            element = target.precision if kind == REAL else "i64"
            if out is None:
                result, holder = place.empty(leading + shape, element)
            else:
                result, holder = out[k], place.write(out[k], leading + shape, element)
            results.append(result)
            holders.append(holder)

        assert not isinstance(arguments.domain, Domain)
        plan.run(arguments.read(place), holders, arguments.batch, arguments.domain)
        place.settle()
        if not self.keeps_copies and place.leaves_large_copies(target):
            self._plans.pop(target, None)
        return self.finished(results, place) if out is None else results

    def finished(self, results: list[Any], place: Place) -> list[Any]:
        """Makes new arrays fit to return."""
        for k, (kind, _) in enumerate(self.results):
            result = place.library.finished(results[k], place)
            results[k] = result != 0 if kind == BOOL else result
        return results


class DerivedJob(Job):
    """include/inlace/derivatives.hpp says what it takes and gives."""

    def __init__(self, parent: Job, asked: Asked) -> None:
        by, of, kept, twins, is_exact = self.asked = asked
        if parent.rule.reducer in ("histogram", "fold"):
            raise InputError(f"a {parent.rule.reducer} is not differentiable: stop its gradient")
        if any(parent.slots[k][0] == LOOKUP for k in by):
            raise InputError("a lookup is not differentiable: stop the gradient of its array")
        self.parent, self.by, self.of = parent, by, of
        original, kinds = parent.definition(), native_kinds(parent.slots)
        if of is None:
            native = original.forward(kinds, by)
        elif twins:
            native = original.backward_by_twins(kinds, twins, [(k, dict(twins)[k]) for k in by], of)
        else:
            native = original.backward(kinds, by, of)
        self._definition, self.is_transposed = native.definition, native.is_transposed
        tolerance = self._definition.tolerance = None if is_exact else parent.rule.tolerance
        self.extras = [(source, k) for source, k, _ in native.extras]

        roles = {ROW: COLUMN, COLUMN: ROW} if self.is_transposed else {}
        slots = [(roles.get(role, role), element, shape) for role, element, shape in parent.slots]
        for source, k, role in native.extras:
            name = PARAMETER if role.name == LOOKUP else role.name
            slots.append((name, *self._record_of(source, k, kept)))
        reducer = "sum" if any(slot[0] == COLUMN for slot in slots) else "none"
        rule = Rule(reducer, cutoff=parent.rule.cutoff, tolerance=tolerance)
        super().__init__(parent.program, tuple(slots), rule)

    def __repr__(self) -> str:
        return f"DerivedJob{self.parent, self.asked, self.slots}"

    def _record_of(self, source: str, k: int, kept: Kept) -> tuple[str, Shape]:
        parent = self.parent
        if source == "columns":
            return "position", ()
        if source == "clue":
            is_real = parent.rule.reducer == "split_logsumexp"
            return kept.reals if is_real else kept.wholes, parent.results[k][1]
        if source == "vector" and self.of is not None:
            return kept.reals, parent.results[self.of[k]][1]
        return parent.slots[self.by[k] if source == "vector" else k][1:]

    def _results(self) -> list[tuple[Kind, Shape]]:
        if self.of is None:
            return [self.parent.results[n] for n in self.parent.differentiable()]
        return [(REAL, self.parent.slots[k][2]) for k in self.by]

    def _is_flat(self) -> bool:
        return False

    def definition(self) -> _native.Definition:
        return self._definition


def _replay(program: Program, slots: Sequence[Slot], received: list[Nodes]) -> list[Nodes]:
    outputs = program.replay(nodes_for(slots, received))
    one, zero = _native.integer(1), _native.integer(0)
    return [
        [_native.apply("select", (x, one, zero)) for x in nodes] if output.kind == BOOL else nodes
        for nodes, output in zip(outputs, program.outputs)
    ]


def _replay_on_state(program: Program, slots: Sequence[Slot], states: list[Nodes]) -> list[Nodes]:
    nodes = itertools.chain(*states)
    parts = [list(itertools.islice(nodes, math.prod(shape))) for _, _, shape in slots]
    return _replay(program, slots, parts)


cached_job = functools.lru_cache(_MOST_JOBS)(Job)


def copy_into(holder: _native.Memory, source: _native.Memory, target: Target) -> None:
    element = source.element.name
    identity = Program((), (Output(0, KINDS[element], ()),), False)
    cached_job(identity, ((ROW, element, ()),), Rule()).plan(target).run([source], [holder])


def copy_of(reals: _native.Memory, shape: Shape, target: Target, place: Place) -> Any:
    """An array of the place's library with the contents of memory on the target's device."""
    array, holder = place.empty(shape, target.precision)
    copy_into(holder, reals, target)
    place.settle()
    return place.library.finished(array, place)
