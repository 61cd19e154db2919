"""From a function to its Program, by as many calls as that takes."""

import contextlib
import functools
import traceback
from collections.abc import Sequence
from typing import Any

from ._closures import cells_of, with_wrapped
from ._paths import Results, is_dead_end
from ._program import COMPLEX, REAL, Function, Output, Program
from ._python_math import BUILTINS
from ._rebinding import Rebinding, is_of_library, note_caller
from ._spellings import is_foreign, is_jitted
from ._stand_ins import stand_in_for
from ._tape import Tape
from ._traced import Traced


def program_of(tape: Tape, function: Function, arguments: Sequence[Any]) -> Program:
    """It ends the recording."""
    try:
        try:
            program = _along_all_paths(tape, function, arguments)
        except Exception as error:
            if not (_names_foreign(tape, function, error) or tape.lacks_stand_ins):
                raise
        else:
            if tape.objects and (tape.numpy_has_objects or _objects_may_mislead(tape)):
                # Arrays of objects also work in functions that do not trace.
                with contextlib.suppress(Exception):
                    return _with_stand_ins(tape, function, arguments)
            return program
        return _with_stand_ins(tape, function, arguments)
    finally:
        tape.is_open = False


def _objects_may_mislead(tape: Tape) -> bool:
    """Real numbers alone behave as objects as they do in an array."""
    return any(x.kind != REAL or x.shape or x.window for x in tape.objects) or any(
        instruction[0] in ("complex", "or") for instruction in tape.instructions
    )


def _names_foreign(tape: Tape, function: Function, error: Exception) -> bool:
    """Whether the error may be that of JAX or CuPy. If so, the code it has passed is noted."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    callers: dict[Any, Any] = {}
    for frame in frames:
        note_caller(callers, frame)
    named = [cell.cell_contents for each in with_wrapped(function) for cell in cells_of(each)]
    named += [x for names in callers.values() for x in list(names.values())]
    if is_named := any(is_foreign(x) or is_jitted(x) for x in (function, *named)):
        tape.callers.update(callers)
    return is_named


def _with_stand_ins(tape: Tape, function: Function, arguments: Sequence[Any]) -> Program:
    """For as long as it gets further. New arrays are traced ones only as the last resort, since
    the function may need their values."""
    arrays_on = None
    while True:
        tape.objects, tape.lacks_stand_ins, known = [], False, len(tape.callers)
        stand_ins = functools.partial(stand_in_for, arrays_on=arrays_on)
        try:
            with contextlib.closing(Rebinding(tape.callers, stand_ins, BUILTINS)) as rebind:
                return _along_all_paths(tape, rebind(function), arguments)
        except Exception as error:
            _names_foreign(tape, function, error)
            if len(tape.callers) == known:
                if arrays_on or not tape.lacks_stand_ins:
                    raise
                arrays_on = tape


def _along_all_paths(tape: Tape, function: Function, arguments: Sequence[Any]) -> Program:
    dead_ends = []

    def run() -> Results | None:
        try:
            return tape.call(function, arguments)
        except Exception as error:
            if tape.paths is None or not is_dead_end(error):
                raise
            dead_ends.append(error)
            return None

    tape.paths, tape.failure, tape.refusals = None, None, []
    results = run()
    if paths := tape.paths:
        results = paths.joined(results, run, 0)
        # The check would find these only on the paths that its few records take.
        for refusal in filter(_is_caught_by_user, tape.refusals):
            raise refusal
    if results is None:
        raise dead_ends[0]
    outputs = (_output(results),) if isinstance(results, Traced) else tuple(map(_output, results))
    if paths:
        outputs = tuple(x._replace(value=paths.numbering(x.value)) for x in outputs)
    instructions = paths.numbering.instructions if paths else tape.instructions
    return Program(
        tuple(instructions),
        outputs,
        type(results) is tuple,
        len(tape.captured or ()),
        tape.has_doubts,
    )


def _is_caught_by_user(error: Exception) -> bool:
    """NumPy also tries what a value can do."""
    caught = error.__traceback__
    return caught is not None and not is_of_library(caught.tb_frame.f_globals.get("__name__"))


def _output(x: Traced) -> Output:
    if x.kind != COMPLEX:
        return Output(x.value, x.kind, x.shape)
    parts = x.tape.record(("parts", x.value), REAL, (*x.shape, 2))
    return Output(parts.value, REAL, parts.shape, True)
