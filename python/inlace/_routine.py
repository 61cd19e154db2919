"""A short cut for repeated calls, which would otherwise spend most of their time on arguments.

The form of a call is all that decides how its arguments are taken: options, batch, and each array's
role, type, shape, layout and device. If a call needed no conversion, what it found out is kept as
the routine of its form. Neither data nor the function are part of it.
"""

import math
from collections.abc import Sequence
from typing import Any

from . import _native
from ._arguments import Arguments, Group, precision_of
from ._arrays import Array, Place
from ._devices import Options, choose_target
from ._job import Job
from ._libraries import LIBRARY_OF_TYPE, PER_THREAD_STREAM
from ._program import REAL

_MOST_ROUTINES = 256
MOST_ON_HOST = 1 << 16
"""A call with more elements there gains nothing, and may leave copies that have to be dropped."""

Form = tuple[Any, ...]


class Routine:
    __slots__ = (
        "batch",
        "follows_default",
        "leading",
        "lent",
        "place",
        "repeated",
        "slots",
        "target",
    )

    def __init__(self, arguments: Arguments, options: Options, place: Place) -> None:
        self.slots, self.place = tuple(arguments.slots), place
        place.like = place.empty((0,), "f32")[0]  # The caller's array must not be kept alive.
        self.target = choose_target(options, place.device, precision_of(self.slots))
        self.follows_default = place.device is None and options.get("device") is None

        values = arguments.values
        self.batch, self.leading = arguments.batch, arguments.leading_shape()
        firsts = [(k, values.index(x)) for k, x in enumerate(values) if type(x) is Array]
        self.lent = [k for k, first in firsts if k == first]
        self.repeated = [(k, first) for k, first in firsts if k != first]

    def is_current(self) -> bool:
        """Whether the stream and the default device are still the same, and no tracer looks on."""
        place, target = self.place, self.target
        if place.library.is_watched(place.like):
            return False
        if place.gpu is not None:
            return place.library.stream(place.gpu) == place.stream
        return (
            not self.follows_default
            or _native.preferred_device(target.precision == "f32") == target.device.id
        )

    def run(self, job: Job, values: list[Any], domain: _native.Domain | None) -> list[Any] | None:
        """As Job.run(), unless torch.func is at work. It overwrites the arrays among `values` with
        their memory."""
        place, library, target = self.place, self.place.library, self.target
        leading = self.leading if job.row is not None else self.leading[: self.batch]
        results, holders = [], []
        for kind, shape in job.results:
            element = target.precision if kind == REAL else "i64"
            try:
                result, holder = library.empty(leading + shape, element, place)
            except RuntimeError:
                if library.is_traced(place.like):
                    return None
                raise
            results.append(result)
            holders.append(holder)
        for k in self.lent:
            values[k] = _native.read_from(library.lend(values[k], None), place.device)
        for k, first in self.repeated:
            values[k] = values[first]
        job.plan(target).run(values, holders, self.batch, domain)
        return job.finished(results, place)


_routines: dict[Form, Routine] = {}


def look_up(
    given: Sequence[Any], bare_role: str, batch: int, options: Options
) -> tuple[Routine | None, Form | None, list[Any]]:
    """The routine of a call if there is one, its form if it can have one, and a value per slot."""
    if "comm" in options:
        return None, None, []
    parts: list[Any] = [bare_role, batch, *options.items()]
    values: list[Any] = []
    positions: dict[int, int] = {}
    for source in given:
        kind = type(source)
        if kind is float or (kind is int and abs(source) < 1 << 63):
            parts.append(kind)
            values.append(source)
            continue
        role, arrays = (source.role, source.arrays) if kind is Group else (None, (source,))
        for array in arrays:
            part: Any = positions.setdefault(id(array), len(values))
            if part == len(values):
                library = LIBRARY_OF_TYPE.get(type(array))
                if library is None or (part := library.form_of(array)) is None:
                    return None, None, []
            parts += role, part
            values.append(array)
    routine = _routines.get(form := tuple(parts))
    return (routine if routine is not None and routine.is_current() else None, form, values)


def remember(form: Form, values: list[Any], arguments: Arguments, options: Options) -> None:
    """After a call that succeeded."""
    if any(array.is_traced for array in arguments.arrays):
        return
    place = Place(arguments.arrays)
    is_unconverted = all(
        source is (x.data if type(x) is Array else x) for source, x in zip(values, arguments.values)
    )
    if (
        is_unconverted
        and all(x.library is place.library and x.gpu == place.gpu for x in arguments.arrays)
        and sum(math.prod(x.shape) for x in arguments.arrays if x.gpu is None) <= MOST_ON_HOST
        and place.stream != PER_THREAD_STREAM
    ):
        if len(_routines) >= _MOST_ROUTINES:
            _routines.clear()
        _routines[form] = Routine(arguments, options, place)
