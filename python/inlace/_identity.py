"""`is` and `type`, which ask a traced value nothing, so only the function's code shows them."""

import dis
import functools
import itertools
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ._errors import TraceError
from ._handlers import Handlers
from ._rebinding import is_copy, is_of_user
from ._tape import Tape
from ._traced import Traced, tape_of

_REPLACED_TYPES = ("float", "int", "complex")


class _Question(NamedTuple):
    word: str
    """`is`, `type` or `hasattr`."""
    names: tuple[str, ...]
    """Those that its operands are made of. Of `is` only the last is known."""


def _names_in(step: dis.Instruction) -> tuple[str, ...]:
    if not step.opname.startswith(("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")):
        return ()
    return step.argval if type(step.argval) is tuple else (step.argval,)


def _names_in_call(steps: list[dis.Instruction]) -> tuple[str, ...]:
    """From the instruction that loads the function, until the result alone is on the stack."""
    depths = itertools.accumulate(dis.stack_effect(x.opcode, x.arg) for x in steps)
    inside = itertools.takewhile(lambda pair: pair[0] > 1, zip(depths, steps))
    return tuple(name for _, step in inside for name in _names_in(step))[1:]


@functools.lru_cache(1024)
def _questions_in(code: CodeType) -> dict[int, _Question]:
    """By the offset of the instruction at which to look."""
    found, steps = {}, list(dis.get_instructions(code))
    for k, (before, step) in enumerate(itertools.pairwise(steps), 1):
        is_other_constant = before.opname == "LOAD_CONST" and type(before.argval) is not bool
        if step.opname == "IS_OP" and not is_other_constant:
            found[step.offset] = _Question("is", _names_in(before))
        elif step.opname == "LOAD_GLOBAL" and step.argval in ("type", "hasattr"):
            offset = (before if before.opname == "EXTENDED_ARG" else step).offset
            found[offset] = _Question(step.argval, _names_in_call(steps[k:]))
    return found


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
            if is_copy(frame) and any(name in _REPLACED_TYPES for name in question.names):
                return True
            # Its operands are out of sight. NumPy's booleans are neither True nor False.
            return self._tape is not None and any(x() is not None for x in self._tape.booleans)
        values = list(map(frame.f_locals.get, question.names))
        if question.word == "hasattr":
            return any(type(x) is Traced and x.origin for x in values)
        return tape_of(values) is not None

    def refuse_questions(self) -> None:
        if self._refusal:
            raise TraceError(
                f"{self._refusal}, which cannot see what a traced value stands for: write `if c` "
                "for `if c is True` or `case True`, and isinstance(x, float) to ask for a type"
            )
