"""What the benchmarks of pair jobs from Python share."""

from typing import Any

import numpy as np
from contest import CHECKED_ROWS
from numpy.typing import NDArray
from report import Setting
from scipy.spatial.distance import cdist

KEOPS_GAUSSIAN = "Exp(-SqDist(x,y))*b"
# Loose enough for a peer that adds floats one by one.
TOLERANCE = 1e-4


def placed(setting: Setting, device: str, *arrays: NDArray[Any], dtype: str = "f4") -> list[Any]:
    """Tensors on the GPU, or NumPy arrays."""
    copies = [array.astype(dtype) for array in arrays]
    if device == "cpu":
        return copies
    return [setting.torch_on_cuda().from_numpy(array).cuda() for array in copies]


def keops_routine(
    setting: Setting, formula: str, features: int, outputs: int = 1, **reduction: Any
) -> Any:
    """Of x, y and weights b. Genred spares a call the work of a LazyTensor."""
    setting.module("pykeops").set_verbose(False)
    names = [
        f"x=Vi({features})",
        f"y=Vj({features})",
        *[f"b=Vj({outputs})"] * formula.endswith("*b"),
    ]
    return setting.module("pykeops.torch").Genred(formula, names, axis=1, **reduction)


def squared_distances(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """From the first rows, in f64, of the points as f32 holds them."""
    near, far = (a.astype(np.float32).astype(float) for a in (x[:CHECKED_ROWS], y))
    return np.asarray(cdist(near, far, "sqeuclidean"))


def squared_distance(xi: Any, xj: Any) -> Any:
    return ((xi - xj) ** 2).sum()


def gaussian(xi: Any, xj: Any, weight: Any) -> Any:
    return weight * np.exp(-((xi - xj) ** 2).sum())
