"""The softmax of rows that are spread over tiles."""

import numpy as np
from numpy.typing import NDArray


def softmax(x: NDArray[np.float32]) -> NDArray[np.float64]:
    """The axes are the tile, the row and the column."""
    whole_row = (0, 2)
    weights = np.exp(x.astype(np.float64) - x.max(axis=whole_row, keepdims=True))
    return np.asarray(weights / weights.sum(axis=whole_row, keepdims=True))
