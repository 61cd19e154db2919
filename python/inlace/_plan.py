"""Plans of map, reduce and pairs, and the form in which they and plain calls give results."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from . import _frameworks, _routine
from ._arguments import NUMBER, PARAMETER, Arguments, Slot, trace
from ._arrays import Place
from ._check import check_job
from ._complex import Places, on_parts, split
from ._devices import Options, choose_target
from ._domain import EVERY_PAIR, Domain, OverDomain
from ._errors import InputError
from ._job import Job, Rule, cached_job
from ._libraries import refuse_traced
from ._operation import PLANS
from ._plain import returned
from ._program import FLOATS, KINDS, Function
from ._radii import Radii, with_radii
from ._ranks import is_compiling, may_be_compiled, together

_numbers = itertools.count()


class Approximation(NamedTuple):
    """What one call of a sum with a tolerance did. Of several groups it tells the worst."""

    order: int
    """The points along each axis of a box that stood for all in it, or 0 for the direct sum."""
    error: float
    """Relative, as estimated from the rows that were also summed directly."""
    checked_rows: int
    work: float
    """The evaluations of the function, in all attempts and checks, as a share of all pairs."""
    attempts: int
    kept_tree: bool
    reason: str
    """Why some or all rows were summed directly."""


class Plan(OverDomain):
    """A job kept with its kernels and scratch memory, and none of its data.

    The function was traced when the plan was made, so whatever it captures is fixed. Call the plan
    with arguments of the same kinds; numbers and lengths are free to change. `out=` takes the
    array, or the tuple of arrays, to write to. Threads may share a plan. One of pairs that was made
    without groups serves any, as in `plan.groups(offsets)(rows(x), cols(x))`.
    """

    _STATE = (
        "_name",
        "_bare_role",
        "_batch",
        "_slots",
        "_complex",
        "_options",
        "_radii",
        "_job",
        "_last_job",
        "_token",
        "_is_for_graphs",
    )

    def __init__(
        self,
        function: Function,
        arguments: Arguments,
        complex_places: Places,
        bare_role: str,
        rule: Rule,
        options: Options,
        domain: Domain = EVERY_PAIR,
        radii: Radii = (),
    ) -> None:
        """The `radii` are the last of the arguments, and the only ones that it may keep."""
        self._domain, self._radii = domain, radii
        self._read_domain()
        self._name, self._bare_role, self._batch = (name_of(function), bare_role, arguments.batch)
        self._slots, self._options = tuple(arguments.slots), options
        self._complex, function = complex_places, on_parts(function, complex_places)
        self._job = job = Job(trace(function, self._slots), self._slots, rule)
        check_job(job, function, arguments)
        job.keeps_copies = True
        self._last_job = [job]
        """In a list, which the plans made of this one share."""
        # A compiled backward pass could not tell that a table has changed.
        self._is_for_graphs = not job.tables and "comm" not in options and not complex_places
        job.plan(choose_target(options, Place(arguments.arrays).device, job.precision))

    def _read_domain(self) -> None:
        """Now, so that calls spend no time on it."""
        self._pairs, self._is_unread = self._domain.read(), False
        self._token = str(next(_numbers))
        PLANS[self._token] = self

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        if self._radii:
            arguments = with_radii(arguments, self._radii)
        if may_be_compiled():
            from . import _compile

            return _compile.call_plan(self, arguments, out)
        return together(self._options, self._run, arguments, out)

    @property
    def approximation(self) -> Approximation:
        """What the last call did with its tolerance."""
        job = self._last_job[0]
        return Approximation(*job.plan(job.last_target).approximation())

    def _run(self, arguments: Sequence[Any], out: Any) -> Any:
        if self._is_unread:
            self._read_domain()
        if self._complex:
            arguments, places = split(arguments, self._batch)
            if places != self._complex:
                numbers = ", ".join(str(k + 1) for k in self._complex)
                raise InputError(f"the plan was made for complex numbers in argument {numbers}")
        job, options, pairs = self._job, self._options, self._pairs
        self._last_job[0] = job
        if out is not None:
            if isinstance(pairs, Domain):
                refuse_traced("a call with out=")
            given, holders = (self._take(arguments), out if isinstance(out, tuple) else (out,))
            if len(holders) != (count := len(job.results)):
                raise InputError(f"there are {count} results, and out has {len(holders)}")
            _frameworks.refuse(given.arrays, "a call with out=")
            job = self._job_for(given)
            return returned(job, job.run(given, options, holders), are_new=False)

        routine, form, values = _routine.look_up(arguments, self._bare_role, self._batch, options)
        if (
            routine is not None
            and routine.slots == self._slots
            and not isinstance(pairs, Domain)
            and (found := routine.run(job, values, pairs)) is not None
        ):
            return returned(job, found)
        given = self._take(arguments)
        results = _frameworks.run(self._job_for(given), given, options)
        if form is not None and routine is None:
            _routine.remember(form, values, given, options)
        return returned(job, results)

    def _job_for(self, given: Arguments) -> Job:
        job, slots = self._job, tuple(given.slots)
        if slots != self._slots:
            job = self._last_job[0] = cached_job(job.program, slots, job.rule)
        return job

    def _over(self, domain: Domain) -> Self:
        narrowed = super()._over(domain)
        narrowed._is_unread = True
        if not is_compiling():
            narrowed._read_domain()
        return narrowed

    def _take(self, arguments: Sequence[Any]) -> Arguments:
        """Converts what loses nothing by it."""
        given = Arguments(arguments, self._bare_role, self._batch, self._pairs)
        if tuple(given.slots) == self._slots:
            return given
        cutoff = self._job.rule.cutoff
        lengths = cutoff.lengths() if cutoff else []
        for k, (slot, (role, element, shape)) in enumerate(zip(given.slots, self._slots)):
            if k in lengths and slot[1] in FLOATS:
                given.convert(k, element)
            if slot[::2] == (role, shape) and element == "f64" and slot[1] != "position":
                given.convert(k, element)
                given.slots[k] = (role, element, shape)
                given.values[k] = float(given.values[k]) if role == NUMBER else given.values[k]
        # A number that a framework traces is an array without axes, and the other way round.
        if list(map(_as_received, given.slots)) != list(map(_as_received, self._slots)):
            raise InputError(
                f"the plan was made for ({describe(self._slots)}), and was given "
                f"({describe(given.slots)})"
            )
        return given

    def __repr__(self) -> str:
        reducer = self._job.rule.reducer.replace("none", "map")
        return f"<inlace.Plan: {reducer} of {self._name}({describe(self._slots)})>"


def _as_received(slot: Slot) -> Any:
    role, element, shape = slot
    if role in (NUMBER, PARAMETER) and not shape:
        return KINDS[element]
    return role, "f32" if element in FLOATS else element, shape


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def describe(slots: Sequence[Slot]) -> str:
    return ", ".join(
        f"{'' if role == NUMBER else role + ' '}{element}{list(shape) or ''}"
        for role, element, shape in slots
    )
