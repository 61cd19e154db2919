"""Turns the literals that change from call to call into arguments.

SciPy's users integrate a closure inside a loop, and could not afford a kernel for each turn.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from ._program import Output, Program

_HOLE = "literal to be filled in"


@functools.lru_cache(64)
def _split(program: Program) -> tuple[Program, list[str]]:
    """Its form, which has a hole for each finite real literal, and those literals."""
    literals: list[str] = []

    def emptied(operands: tuple[Any, ...]) -> tuple[Any, ...]:
        found = [x for x in operands if type(x) is str and "0x" in x]
        literals.extend(found)
        return tuple([_HOLE if x in found else x for x in operands]) if found else operands

    instructions = tuple(map(emptied, program.instructions))
    outputs = tuple([Output(*emptied(output)) for output in program.outputs])
    return Program(instructions, outputs, program.returns_tuple), literals


def _filled(form: Program, values: Iterator[int | str]) -> Program:
    def filled(operands: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(next(values) if x is _HOLE else x for x in operands)

    instructions = tuple(map(filled, form.instructions))
    outputs = tuple(Output(*filled(output)) for output in form.outputs)
    return Program(instructions, outputs, form.returns_tuple)


@functools.lru_cache(64)
def _history(forms: tuple[Program, ...]) -> dict[int, str | None]:
    """The value of each literal, or None once it has changed."""
    return {}


@functools.lru_cache(64)
def _with_loose(forms: tuple[Program, ...], fixed: tuple[str | None, ...]) -> tuple[Program, ...]:
    references = iter(range(-1, -1 - len(fixed), -1))
    values = (literal or next(references) for literal in fixed)
    return tuple(_filled(form, values) for form in forms)


def loosened(programs: Sequence[Program]) -> tuple[tuple[Program, ...], list[float]]:
    """The programs with references to `loose` numbers, and those numbers."""
    forms, lists = zip(*map(_split, programs))
    history = _history(forms)
    fixed: list[str | None] = []
    loose: list[float] = []
    for k, literal in enumerate([literal for each in lists for literal in each]):
        if history.setdefault(k, literal) != literal:
            history[k] = None
            loose.append(float.fromhex(literal))
            literal = None
        fixed.append(literal)
    return _with_loose(forms, tuple(fixed)), loose
