"""Errors that a function catches. A trace keeps one outcome of each `try` for all records."""

import contextlib
import dis
import sys
import traceback
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from ._errors import TraceError
from ._rebinding import is_of_library, is_of_user, package_of

_OF_ARITHMETIC = frozenset(
    (
        "ArithmeticError",
        "FloatingPointError",
        "OverflowError",
        "ZeroDivisionError",
        "RuntimeWarning",
    )
)


def _is_users(frame: FrameType) -> bool:
    return is_of_user(frame.f_globals.get("__name__"))


class Handlers:
    """What the user's code has caught while it was watched."""

    def __init__(self) -> None:
        self._codes: set[CodeType] = set()
        self._errors: list[BaseException] = []

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """As a debugger does, since a library may raise any error at a traced value."""
        previous = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 otherwise reports none of any frame.
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(previous)

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        if not (frame.f_code.co_exceptiontable and _is_users(frame)):
            return None
        self._codes.add(frame.f_code)
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, _: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and not isinstance(details[1], (StopIteration, GeneratorExit)):
            self._errors.append(details[1])
        return self._on_event

    def _caught(self) -> dict[Any, BaseException]:
        """By their origin. A `raise` of the user's own happens on the same path in a trace."""
        found = {}
        for error in self._errors:
            steps = list(traceback.walk_tb(error.__traceback__))
            if steps and _is_users(steps[0][0]) and not is_raised_by_user(error):
                *_, (frame, line) = (
                    x for x in steps if package_of(x[0].f_globals.get("__name__")) != "inlace"
                )
                found[frame.f_code, line, isinstance(error, TypeError)] = error
        return found

    def refuse_arithmetic(self) -> None:
        for code in self._codes:
            if names := _caught_names(code) & _OF_ARITHMETIC:
                raise TraceError(
                    f"{code.co_name} catches {min(names)}, and a kernel raises no errors: test the "
                    "operands with if"
                )

    def refuse_beyond(self, plain: "Handlers") -> None:
        """An error that plain numbers also meet, as that of len(x), may be caught."""
        harmless = plain._caught()
        for origin, error in self._caught().items():
            if origin not in harmless:
                raise TraceError(
                    "the function catches an error that comes of tracing, so its handler would "
                    f"stand for all records: {error}"
                )


def _caught_names(code: CodeType) -> set[str]:
    """The names between `except` and its colon."""
    found, names = set(), list[str]()
    for instruction in dis.get_instructions(code):
        if instruction.opname == "CHECK_EXC_MATCH":
            found.update(names)
        if instruction.opname == "LOAD_GLOBAL":
            names.append(instruction.argval)
        elif instruction.opname not in ("BUILD_TUPLE", "LOAD_ATTR", "EXTENDED_ARG"):
            names = []
    return found


def is_raised_by_user(error: BaseException) -> bool:
    """An error about types does not count, since plain numbers might pass."""
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    return (
        step is not None
        and dis.opname[step.tb_frame.f_code.co_code[step.tb_lasti]] == "RAISE_VARARGS"
        and not is_of_library(step.tb_frame.f_globals.get("__name__"))
        and not isinstance(error, TypeError)
        and error.__context__ is None
    )
