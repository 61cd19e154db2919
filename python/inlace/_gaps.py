"""Where a special function gives NaN and SciPy's may have a value. docs/special.md has the ranges.

SciPy's calls ask the host about a NaN that reaches their result, so none may get lost on its way.
"""

import functools
from collections.abc import Iterable

from ._errors import TraceError
from ._hidden_nan import TESTS
from ._program import Program, places_of_references
from ._special import OPERATIONS, ORDERS

_WITH_GAPS = frozenset((
    "beta", "betainc", "betaincc", "betaln", "lambertw", "lambertwm1", "lpmv", "spherical_kn",
))  # fmt: skip
_LOSE_NAN = TESTS | {"fmax", "fmin", "isfinite", "isinf", "isnan"}


@functools.lru_cache(64)
def refuse_hidden_gaps(program: Program, arguments: int) -> None:
    varying, doubtful = set(range(arguments)), dict[int, str]()
    for value, instruction in enumerate(program.instructions, arguments):
        name, operands = instruction[0], [instruction[k] for k in places_of_references(instruction)]
        origin = next((doubtful[x] for x in operands if x in doubtful), None)
        if origin and name in _LOSE_NAN:
            raise TraceError(
                f"it tests a value of {origin}, which would hide a NaN from beyond the range in "
                "which inlace computes that function"
            )
        if varying.intersection(operands):
            varying.add(value)
        # A fixed order has been vetted.
        if name in _WITH_GAPS or varying.intersection(instruction[1 : 1 + ORDERS.get(name, 0)]):
            origin = name
        if origin:
            doubtful[value] = origin


def blame_gaps(program: Program, failure: str, suspects: Iterable[str] = OPERATIONS) -> None:
    """Raises if the program has one of these special functions."""
    if names := sorted({name for name, *_ in program.instructions}.intersection(suspects)):
        raise TraceError(
            f"{failure}, and may have left the range in which inlace computes {' or '.join(names)}"
        )
