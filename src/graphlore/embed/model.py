"""What an embedding model must do."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from graphlore.errors import ModelUnavailable

Vector = NDArray[np.float32]


class Model(Protocol):
    """Every vector has length one."""

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """A vector for each passage."""

    def embed_question(self, text: str) -> Vector: ...


def unit(vector: NDArray[np.floating]) -> Vector:
    with np.errstate(over="ignore"):
        length = np.linalg.norm(vector)
    if not 0 < length < np.inf:  # it would have no cosine, and Neo4j would refuse it
        raise ModelUnavailable("a vector is zero or not a number")
    return (vector / length).astype(np.float32)
