"""Type aliases that every layer shares."""

import os
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

AnyPath: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
NanPolicy = Literal["raise", "propagate"]
#: One name or several.
Names: TypeAlias = str | Iterable[str]
