"""Type aliases that every layer shares."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
NanPolicy = Literal["raise", "propagate"]
#: One name or several.
Names: TypeAlias = str | Iterable[str]
