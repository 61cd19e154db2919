"""`is`, `type` and `hasattr`, of which a traced value learns nothing. Only the code shows them."""

import dis
import functools
import itertools
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from ._errors import TraceError
from ._handlers import Handlers
from ._rebinding import is_copy, is_of_user
from ._tape import Tape
from ._traced import Traced, tape_of

_REPLACED_TYPES = ("float", "int", "complex")
_CONTAINERS = frozenset(("list", "tuple", "range", "dict", "set", "str", "bytes"))
_LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")
_UNKNOWN = object()

Steps = list[dis.Instruction]


class _Question(NamedTuple):
    word: str
    operands: Steps
    """Of a call, its arguments. Of `is`, what leads up to it without a jump."""
    rivals: frozenset[str] | None = None
    """The names that a type is then compared with, if that is all that is done with it."""


def _names_in(steps: Steps) -> list[str]:
    loaded = (x.argval for x in steps if x.opname.startswith(_LOADS))
    return [name for each in loaded for name in (each if type(each) is tuple else (each,))]


def _call_at(steps: Steps) -> _Question:
    """From the instruction that loads the function, until the result alone is on the stack."""
    depths = itertools.accumulate(dis.stack_effect(x.opcode, x.arg) for x in steps)
    length = len(list(itertools.takewhile(lambda depth: depth > 1, depths)))
    rivals = set[str]()
    for step in steps[length + 1 :]:
        if step.opname in ("IS_OP", "COMPARE_OP", "CONTAINS_OP"):
            return _Question(steps[0].argval, steps[1:length], frozenset(rivals) or None)
        if step.opname in ("LOAD_GLOBAL", "LOAD_ATTR"):
            rivals.add(step.argval)
        elif not step.opname.startswith(("BUILD_", "CALL")):
            break
    return _Question(steps[0].argval, steps[1:length])


@functools.lru_cache(1024)
def _questions_in(code: CodeType) -> dict[int, _Question]:
    """By the offset of the instruction at which to look."""
    found, steps, start = {}, list(dis.get_instructions(code)), 0
    for k, (before, step) in enumerate(itertools.pairwise(steps), 1):
        start = k if step.is_jump_target else start
        is_other_constant = before.opname == "LOAD_CONST" and type(before.argval) is not bool
        if step.opname == "IS_OP" and not is_other_constant:
            found[step.offset] = _Question("is", steps[start:k])
        elif step.opname == "LOAD_GLOBAL" and step.argval in ("type", "hasattr"):
            found[(before if before.opname == "EXTENDED_ARG" else step).offset] = _call_at(
                steps[k:]
            )
    return found


def _pop_operand(steps: Steps, frame: FrameType) -> Any:
    """The value of a constant or a dotted name at the end. Anything else empties the list."""
    step = steps.pop() if steps else None
    if step and step.opname == "LOAD_CONST":
        return step.argval
    if step and step.opname == "LOAD_ATTR":
        owner = _pop_operand(steps, frame)
        return owner if type(owner) is Traced else getattr(owner, step.argval, _UNKNOWN)
    if step and step.opname.startswith(_LOADS) and type(step.argval) is str:
        own = frame.f_globals if step.opname == "LOAD_GLOBAL" else frame.f_locals
        for names in own, frame.f_builtins:
            try:
                return names[step.argval]
            except KeyError:
                continue
    steps.clear()
    return _UNKNOWN


class Watcher(Handlers):
    """It also notes a question that plain numbers might answer otherwise."""

    def __init__(self) -> None:
        super().__init__()
        self._tape: Tape | None = None
        self._refusal = ""

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        if frame.f_code is Tape.call.__code__:
            self._tape = frame.f_locals["self"]
        handler = super()._on_call(frame)
        if not (is_of_user(frame.f_globals.get("__name__")) and _questions_in(frame.f_code)):
            return handler
        frame.f_trace, frame.f_trace_lines, frame.f_trace_opcodes = self._on_event, False, True
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, details: Any) -> Any:
        question = _questions_in(frame.f_code).get(frame.f_lasti) if event == "opcode" else None
        if question and self._misleads(question, frame):
            self._refusal = (
                f"{frame.f_code.co_name} uses `{question.word}` in line {frame.f_lineno}"
            )
        return super()._on_event(frame, event, details)

    def _misleads(self, question: _Question, frame: FrameType) -> bool:
        if question.word == "is":
            return self._may_compare_a_boolean(list(question.operands), frame)
        values = list(map(frame.f_locals.get, _names_in(question.operands)))
        traced = [x for x in values if type(x) is Traced]
        if question.word == "hasattr":
            names = [str(x.argval) for x in question.operands if x.opname == "LOAD_CONST"]
            differs = any(hasattr(Traced, name) != hasattr(0.0, name) for name in names)
            return any(x.origin for x in traced) and (differs or not names)
        harmless = _CONTAINERS
        if traced and all(x.origin for x in traced):
            harmless |= {"np", "numpy", np.ndarray.__name__}
        elif traced and not any(x.origin for x in traced):
            harmless |= {"bool", *_REPLACED_TYPES}
        is_harmless = question.rivals is not None and question.rivals <= harmless
        return tape_of(values) is not None and not is_harmless

    def _may_compare_a_boolean(self, steps: Steps, frame: FrameType) -> bool:
        if is_copy(frame) and any(name in _REPLACED_TYPES for name in _names_in(steps[-1:])):
            return True
        # NumPy's booleans are neither True nor False.
        if self._tape is None or all(x() is None for x in self._tape.booleans):
            return False
        pair = _pop_operand(steps, frame), _pop_operand(steps, frame)
        may_be_traced = [x is _UNKNOWN or type(x) is Traced for x in pair]
        return any(may_be_traced) and all(
            may_be or type(x) is bool for may_be, x in zip(may_be_traced, pair)
        )

    def refuse_questions(self) -> None:
        if self._refusal:
            raise TraceError(
                f"{self._refusal}, which cannot see what a traced value stands for: write `if c` "
                "for `if c is True` or `case True`, and isinstance(x, float) to ask for a type"
            )
