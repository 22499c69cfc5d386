"""What an embedding model must do."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class Model(Protocol):
    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """A vector of length one for each text."""


def unit(vector: NDArray[np.floating]) -> Vector:
    return (vector / np.linalg.norm(vector)).astype(np.float32)
