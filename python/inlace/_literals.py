"""Turns the literals that change from call to call into arguments.

SciPy's users integrate a closure inside a loop, and could not afford a kernel for each turn.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from ._program import Program


def _replaced(program: Program, replace: Callable[[str], Any]) -> Program:
    """With each finite real literal replaced, always in the same order."""

    def visit(operand: Any) -> Any:
        return replace(operand) if type(operand) is str and "0x" in operand else operand

    instructions = tuple(tuple(map(visit, each)) for each in program.instructions)
    outputs = tuple(output._replace(value=visit(output.value)) for output in program.outputs)
    return Program(instructions, outputs, program.returns_tuple)


@functools.lru_cache(64)
def _history(forms: tuple[Program, ...]) -> dict[int, str | None]:
    """For programs without their literals: the value of each, or None once it has changed."""
    return {}


def loosened(programs: Sequence[Program]) -> tuple[list[Program], list[float]]:
    """The programs with references to `loose` numbers, and those numbers."""
    literals: list[str] = []
    history = _history(tuple(_replaced(program, literals.append) for program in programs))
    for k, literal in enumerate(literals):
        if history.setdefault(k, literal) != literal:
            history[k] = None

    loose: list[float] = []
    positions = itertools.count()

    def replace(literal: str) -> int | str:
        if history[next(positions)] is not None:
            return literal
        loose.append(float.fromhex(literal))
        return -len(loose)

    return [_replaced(program, replace) for program in programs], loose
