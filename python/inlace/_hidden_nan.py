"""Which values a comparison sees, and so turns their NaN into an answer that looks right."""

from collections.abc import Sequence

from ._program import Instruction, places_of_references
from ._traced import Traced

TESTS = frozenset(("copysign", "equal", "less", "less_equal", "not_equal", "signbit", "to_integer"))


def reaching_a_test(
    values: Sequence[Traced], instructions: Sequence[Instruction], first: int
) -> list[Traced]:
    """The instructions are numbered from `first`. Beyond a select, the function has chosen itself
    where a value counts."""
    numbers = [x.value for x in values if type(x.value) is int]
    tested = set[int | str]()
    for number in range(first + len(instructions) - 1, min(numbers, default=1 << 62), -1):
        instruction = instructions[number - first]
        if instruction[0] in TESTS or (number in tested and instruction[0] != "select"):
            tested.update(instruction[k] for k in places_of_references(instruction))
    return [x for x in values if x.value in tested]
