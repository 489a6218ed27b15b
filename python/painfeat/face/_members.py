"""What the fusion's members are: their names, their features and their selectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._util.parameters import as_names, one_of
from .._util.types import Floats
from ._bag import CODERS, areas_of, word_histograms
from ._frames import Frames
from ._gold import GRIDS, flattened, gaussians, texture_of, with_filters
from ._texture import ltp

MEMBERS = ("global", "bag_of_features", "gold", "tb")

_GLOBAL = ("lpq", "riclbp", "lcp", "bsif", "morpho")
_BUILT_IN = (*_GLOBAL, "lbp", "ltp")

#: A member, a descriptor, and a region's or a codebook's number.
Key: TypeAlias = tuple[str, str, int]
Describe: TypeAlias = Callable[[Frames], ArrayLike]
Globals: TypeAlias = Sequence[str | tuple[str, Describe]]


def plan_of(
    members: Sequence[str], descriptors: Sequence[str] | None, global_descriptors: Globals | None
) -> tuple[dict[str, list[str]], dict[str, Describe]]:
    """Give each member's descriptors, and the user's functions among them."""
    known = [*_GLOBAL, "lbp"]
    kept = known if descriptors is None else as_names("descriptors", descriptors)
    kept = [one_of("descriptors", name, known) for name in kept]
    plan: dict[str, list[str]] = {}
    functions: dict[str, Describe] = {}
    for member in (one_of("members", name, MEMBERS) for name in as_names("members", members)):
        own = CODERS if member == "bag_of_features" else _GLOBAL
        plan[member] = ["gold"] if member == "gold" else [name for name in own if name in kept]
    if global_descriptors is not None:
        if "global" not in plan:
            raise ValueError('global_descriptors needs "global" among the members')
        plan["global"], functions = _as_globals(global_descriptors)
    if not plan or not all(plan.values()):
        raise ValueError(
            f"expected members that each have a descriptor, got {plan}; LBP, LTP and functions "
            'join "global" through global_descriptors'
        )
    return plan, functions


def _as_globals(given: object) -> tuple[list[str], dict[str, Describe]]:
    names, functions = [], {}
    for item in given if isinstance(given, list | tuple) else [given]:
        match item:
            case str():
                names.append(one_of("global_descriptors", item, _BUILT_IN))
            case (str(name), function) if callable(function) and name not in _BUILT_IN:
                names.append(name)
                functions[name] = function
            case _:
                raise TypeError(
                    "global_descriptors must list names, and pairs of a new name and a function, "
                    f"got {item!r}"
                )
    if len(set(names)) < len(names):
        raise ValueError(f"global_descriptors repeats a name: {names}")
    return names, functions


def groups_of(plan: dict[str, list[str]]) -> dict[str, list[tuple[str, str]]]:
    """Give the name of each partial sum of the fusion, with the descriptors in it."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for member, names in plan.items():
        if member != "gold":
            groups |= {f"{member}/{name}": [(member, name)] for name in names}
        groups[member] = [(member, name) for name in names]
    if "gold" in plan and "tb" in plan:
        groups["gold+tb"] = groups["gold"] + groups["tb"]
    return groups


def selectors_of(
    plan: dict[str, list[str]], selectors: Mapping[str, Any] | None
) -> dict[tuple[str, str], Any]:
    """Give each descriptor's selector. One for a descriptor overrides one for its member."""
    if selectors is None:
        return {}
    if not isinstance(selectors, Mapping):
        raise TypeError(f'selectors must be a dict such as {{"global": ...}}, got {selectors!r}')
    groups = groups_of(plan)
    for name, selector in selectors.items():
        one_of("a key of selectors", name, groups)
        if not hasattr(selector, "get_support"):
            raise TypeError(f"selectors[{name!r}] must have get_support, got {selector!r}")
    widest_first = sorted(selectors, key=lambda name: ("/" in name, "+" not in name))
    return {own: selectors[name] for name in widest_first for own in groups[name]}


def features(
    frames: Frames, state: dict[str, Any], n_jobs: int | None
) -> Iterator[tuple[Key, Floats]]:
    """Give each SVM's features of some frames."""
    plan, filters, regions = state["plan"], state["filters"], state["regions"]
    for name in plan.get("global", []):
        if name in state["functions"]:
            blocks = _of_function(name, state["functions"][name], frames, state)
        else:
            describe = (
                partial(ltp, n_jobs=n_jobs)
                if name == "ltp"
                else with_filters(name, filters, n_jobs)
            )
            values = describe(frames, regions=regions)
            blocks = list(values.swapaxes(0, 1)) if regions == "five" else [values]
        yield from ((("global", name, region), block) for region, block in enumerate(blocks))
    for name, codebooks in state["codebooks"].items():
        tables = word_histograms(frames, name, filters, codebooks, state["layout"], n_jobs)
        yield from (
            (("bag_of_features", name, number), table) for number, table in enumerate(tables)
        )
    if "gold" in plan or "tb" in plan:
        cells = gaussians(frames, GRIDS, n_jobs)
        if "gold" in plan:
            yield ("gold", "gold", 0), flattened(cells)
        for name in plan.get("tb", []):
            yield ("tb", name, 0), texture_of(cells, with_filters(name, filters, n_jobs))


def _of_function(
    name: str, function: Describe, frames: Frames, state: dict[str, Any]
) -> list[Floats]:
    """Apply a user's function to each region. Its vectors may be shorter for a smaller one."""
    # Image libraries scale by the type, so a function always sees the one that it saw in `fit`.
    if (dtype := np.dtype(state["dtype"])).kind in "iu" and frames.dtype != dtype:
        frames = np.rint(frames.astype(np.float64)).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    blocks: list[Floats] = []
    for top, left, bottom, right in areas_of(state["regions"], *frames.shape[1:]):
        # A copy, so that a function that works in place cannot spoil the other members' frames.
        given = function(frames[:, top:bottom, left:right].astype(dtype))
        given = list(given) if isinstance(given, Iterator) else given
        try:
            block = np.array(given, np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"{name} must give dense vectors of numbers, equally long") from None
        if block.ndim != 2 or len(block) != len(frames) or not block.size:
            raise ValueError(
                f"{name} must give one vector for each of {len(frames)} frames, got the shape "
                f"{block.shape}"
            )
        # The first frames of `fit` set each region's length.
        length = state["lengths"].setdefault((name, len(blocks)), len(block[0]))
        if length != len(block[0]):
            raise ValueError(f"{name} gave vectors of {length} values, and then of {len(block[0])}")
        if not np.isfinite(block).all():
            raise ValueError(f"{name} gave NaN or infinity")
        blocks.append(block)
    return blocks
