"""The least time in which the hardware could do a workload.

The programs in ceilings/ measure the hardware's rates, and each workload counts the work that any
program needs for it. Operations are counted as the formula is written, with constants folded and
invariants hoisted: a method that gains by losing digits or by approximating the sum is not counted.
"""

from dataclasses import dataclass

# The operations of an exp and of a root where no special-function unit does them. An exp reduces
# its range, evaluates a polynomial and scales. A root refines the hardware's estimate.
EXPANSIONS = {"f32": (8, 3), "f64": (10, 4)}


@dataclass(frozen=True)
class Work:
    precision: str
    count: float
    """Of the pairs, nodes or points that the next three are for each of."""
    operations: float
    """Additions, multiplications and fused multiply-adds."""
    exps: float = 0
    """Also logarithms, sines and cosines."""
    roots: float = 0
    """Reciprocals, square roots and both at once."""
    memory: float = 0
    """The bytes read and written, if they are more than a cache holds."""
    transfer: float = 0
    """The bytes between the host and a GPU, in the direction that has more."""


@dataclass(frozen=True)
class Limit:
    seconds: float
    name: str


@dataclass(frozen=True)
class Ceilings:
    """Operations or bytes per second. Only a GPU has the last three."""

    f32: float
    f64: float
    memory: float
    special: float | None = None
    transfer: float | None = None
    launch: float | None = None
    """The seconds from the launch of an empty kernel until the host knows of its end."""

    @classmethod
    def parse(cls, output: str) -> "Ceilings":
        return cls(**{name: float(number) for name, number in map(str.split, output.splitlines())})

    def limit(self, work: Work) -> Limit:
        """All units may work at once, so the busiest sets it."""
        times = {"memory": work.memory / self.memory}
        operations = work.operations
        if self.special and work.precision == "f32":
            times["SFU"] = work.count * (work.exps + work.roots) / self.special
        else:
            per_exp, per_root = EXPANSIONS[work.precision]
            operations += work.exps * per_exp + work.roots * per_root
        times["FMA"] = work.count * operations / getattr(self, work.precision)
        if self.transfer and self.launch:
            times |= {"transfer": work.transfer / self.transfer, "launch": self.launch}
        return Limit(*max((seconds, name) for name, seconds in times.items()))

    def __str__(self) -> str:
        text = f"FMA {self.f32 / 1e12:.3g} T/s in f32 and {self.f64 / 1e12:.3g} in f64"
        text += f", memory {self.memory / 1e9:.0f} GB/s"
        if self.special and self.transfer and self.launch:
            text += f", SFU {self.special / 1e12:.3g} T/s, transfer {self.transfer / 1e9:.0f} GB/s"
            text += f", launch {self.launch * 1e6:.1f} µs"
        return text
