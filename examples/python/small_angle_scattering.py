"""Fits a model in C to a scattering curve: an orientation average inside a size distribution.

Both sums stay loops, and the fit has their exact derivatives.
"""

from pathlib import Path

import inlace
import numpy as np

nodes, weights = np.polynomial.legendre.leggauss(40)
rule = {"NODES": ",".join(map(str, nodes)), "WEIGHTS": ",".join(map(str, weights))}
file = Path(__file__).parents[1] / "data" / "spheroids.c"
model = inlace.Source.read(file, define={"GAUSS_N": len(nodes), **rule})["Iq"]

q = np.geomspace(0.004, 0.25, 120)  # in 1/Å
truth = np.array([80, 42, 0.08, 2.2, 0.02])
clean = inlace.map(model, q, *truth)
sigma = 0.01 * clean
measured = np.random.default_rng(0).normal(clean, sigma)

fit = inlace.fit(model, q, measured, sigma, start=[60, 38, 0.12, 1.8, 0.01])

for name, value, sd in zip(model.parameters[1:], fit.params, fit.sd):
    print(f"{name:10} {value:8.4f} ± {sd:.4f}")
assert np.all(np.abs(fit.params - truth) < 4 * fit.sd)
assert np.all(fit.sd < 0.05 * truth)
