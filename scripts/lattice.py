"""Prints the generating vector in src/integrate/lattice_kernel.cpp.

Component by component, it keeps the random odd number whose lattices of 2^6 to 2^20 points are all
nearest to the best candidate's, by the worst-case error in a Korobov space of smoothness 2.
"""

import numpy as np

COMPONENTS = 16
CANDIDATES = 64
WEIGHT = 0.1
POWERS = range(6, 21)


def main() -> None:
    size = 1 << POWERS[-1]
    index = np.arange(size, dtype=np.uint32)
    x = index / size
    factor = 1 + WEIGHT * 2 * np.pi**2 * (x * x - x + 1 / 6)
    random = np.random.default_rng(0)
    product = factor
    vector = [1]
    while len(vector) < COMPONENTS:
        candidates = random.integers(1 << 32, size=CANDIDATES, dtype=np.uint32) | 1
        errors = np.empty((CANDIDATES, len(POWERS)))
        for row, candidate in zip(errors, candidates, strict=True):
            terms = product * factor[(index * candidate) & (size - 1)]
            row[:] = [terms[:: size >> power].mean() - 1 for power in POWERS]
        best = candidates[np.argmin((errors / errors.min(axis=0)).max(axis=1))]
        product = product * factor[(index * best) & (size - 1)]
        vector.append(int(best))
    print(", ".join(map(str, vector)))


if __name__ == "__main__":
    main()
