"""Classifies points by a vote among their k nearest neighbours."""

import numpy as np
from inlace import cols, pairs, rows

rng = np.random.default_rng(0)
known, unknown = rng.normal(size=(20_000, 3)), rng.normal(size=(1000, 3))

nearest = pairs(lambda xi, xj: np.linalg.norm(xi - xj), rows(unknown), cols(known)).k_smallest(5)

is_inside = np.linalg.norm(known, axis=1) < 1.5
votes = is_inside[nearest.indices].mean(axis=1) > 0.5
accuracy = np.mean(votes == (np.linalg.norm(unknown, axis=1) < 1.5))
print(f"{accuracy:.1%} right, with neighbours {nearest.values.mean():.3f} away on average")
assert accuracy > 0.97
