import numpy as np
from numpy.typing import NDArray


def relu(x: NDArray[np.float16]) -> NDArray[np.float16]:
    return np.maximum(x, np.float16(0))
