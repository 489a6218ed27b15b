"""What the fusion's members are: their names, their features and their selectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._util.parameters import as_names, one_of
from .._util.types import Floats
from ._bag_of_features import PATCH_DESCRIPTORS
from ._frames import Frames, core_images
from ._gold import GRIDS, VECTOR
from ._texture import texture_named

MEMBERS = ("global", "bag_of_features", "gold", "tb")

_GLOBAL = ("lpq", "riclbp", "lcp", "bsif", "morpho")
_BUILT_IN = (*_GLOBAL, "lbp", "ltp")

#: Each member's descriptors.
Plan: TypeAlias = dict[str, list[str]]
#: What an SVM is for: a member, a descriptor, and a region's or a codebook's number.
SvmKey: TypeAlias = tuple[str, str, int]
UserFunction: TypeAlias = Callable[[Frames], ArrayLike]
GlobalDescriptors: TypeAlias = Sequence[str | tuple[str, UserFunction]]


def plan_members(
    members: Sequence[str],
    descriptors: Sequence[str] | None,
    global_descriptors: GlobalDescriptors | None,
) -> tuple[Plan, dict[str, UserFunction]]:
    """Give each member's descriptors, and the user's functions among them."""
    known = [*_GLOBAL, "lbp"]
    kept = known if descriptors is None else as_names("descriptors", descriptors)
    kept = [one_of("descriptors", name, known) for name in kept]
    plan: Plan = {}
    functions: dict[str, UserFunction] = {}
    for member in as_names("members", members):
        one_of("members", member, MEMBERS)
        available = PATCH_DESCRIPTORS if member == "bag_of_features" else _GLOBAL
        plan[member] = (
            ["gold"] if member == "gold" else [name for name in available if name in kept]
        )
    if global_descriptors is not None:
        if "global" not in plan:
            raise ValueError('global_descriptors needs "global" among the members')
        plan["global"], functions = _names_and_functions(global_descriptors)
    if not plan or not all(plan.values()):
        raise ValueError(
            f"expected members that each have a descriptor, got {plan}; LBP, LTP and functions "
            'join "global" through global_descriptors'
        )
    return plan, functions


def _names_and_functions(descriptors: object) -> tuple[list[str], dict[str, UserFunction]]:
    names = []
    functions = {}
    listed = descriptors if isinstance(descriptors, list | tuple) else [descriptors]
    for descriptor in listed:
        match descriptor:
            case str():
                names.append(one_of("global_descriptors", descriptor, _BUILT_IN))
            case (str(name), function) if callable(function) and name not in _BUILT_IN:
                names.append(name)
                functions[name] = function
            case _:
                raise TypeError(
                    "global_descriptors must list names, and pairs of a new name and a function, "
                    f"got {descriptor!r}"
                )
    if len(set(names)) < len(names):
        raise ValueError(f"global_descriptors repeats a name: {names}")
    return names, functions


def fusion_parts(plan: Plan) -> dict[str, list[tuple[str, str]]]:
    """Give the name of each partial sum of the fusion, with the descriptors in it."""
    parts: dict[str, list[tuple[str, str]]] = {}
    for member, names in plan.items():
        if member != "gold":
            parts |= {f"{member}/{name}": [(member, name)] for name in names}
        parts[member] = [(member, name) for name in names]
    if "gold" in plan and "tb" in plan:
        parts["gold+tb"] = parts["gold"] + parts["tb"]
    return parts


def selector_by_descriptor(
    plan: Plan, selectors: Mapping[str, Any] | None
) -> dict[tuple[str, str], Any]:
    """Give each descriptor's selector. One for a descriptor overrides one for its member."""
    if selectors is None:
        return {}
    if not isinstance(selectors, Mapping):
        raise TypeError(f'selectors must be a dict such as {{"global": ...}}, got {selectors!r}')
    parts = fusion_parts(plan)
    for name, selector in selectors.items():
        one_of("a key of selectors", name, parts)
        if not hasattr(selector, "get_support"):
            raise TypeError(f"selectors[{name!r}] must have get_support, got {selector!r}")
    widest_first = sorted(selectors, key=lambda name: ("/" in name, "+" not in name))
    return {descriptor: selectors[name] for name in widest_first for descriptor in parts[name]}


def svm_features(
    frames: Frames, state: dict[str, Any], n_jobs: int | None
) -> Iterator[tuple[SvmKey, Floats]]:
    """Give each SVM's features of some frames. The `state` is that of a `FusionClassifier`."""
    plan = state["plan"]
    filters = state["filters"]
    images = core_images(frames, "raise", n_jobs)
    regions = _core.image_regions(frames.shape[1:], state["regions"])
    for name in plan.get("global", []):
        if name in state["functions"]:
            for region, (rows, columns) in enumerate(regions.values()):
                crops = frames[:, rows, columns]
                yield ("global", name, region), _call_user_function(name, region, crops, state)
        else:
            values = images.texture(texture_named(name, filters), state["regions"])
            for region in range(len(regions)):
                yield ("global", name, region), values[:, region] if len(regions) > 1 else values
    for name, codebooks in state["codebooks"].items():
        tables = images.word_histograms(texture_named(name, filters), codebooks, *state["layout"])
        for number, table in enumerate(tables):
            yield ("bag_of_features", name, number), table
    # GOLD and TB sum up the same Gaussians, so one call gives both.
    summaries: dict[SvmKey, _core.Texture | None] = {}
    if "gold" in plan:
        summaries["gold", "gold", 0] = VECTOR
    for name in plan.get("tb", []):
        summaries["tb", name, 0] = texture_named(name, filters)
    if summaries:
        yield from zip(summaries, images.gold(GRIDS, list(summaries.values())), strict=True)


def _call_user_function(name: str, region: int, crops: Frames, state: dict[str, Any]) -> Floats:
    """Apply a user's function to one region of some frames, and check what it gives."""
    # Image libraries scale by the type, so a function always sees the one that it saw in `fit`.
    dtype = np.dtype(state["dtype"])
    if dtype.kind in "iu" and crops.dtype != dtype:
        crops = np.rint(crops.astype(np.float64)).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    # This copies, so that a function that works in place cannot spoil the other members' frames.
    vectors = state["functions"][name](crops.astype(dtype))
    if isinstance(vectors, Iterator):
        vectors = list(vectors)
    try:
        table = np.array(vectors, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must give dense vectors of numbers, equally long") from None
    if table.ndim != 2 or len(table) != len(crops) or not table.size:
        raise ValueError(
            f"{name} must give one vector for each of {len(crops)} frames, got the shape "
            f"{table.shape}"
        )
    # The first frames of `fit` set the length, which may be shorter for a smaller region.
    length = state["lengths"].setdefault((name, region), table.shape[1])
    if length != table.shape[1]:
        raise ValueError(f"{name} gave vectors of {length} values, and then of {table.shape[1]}")
    if not np.isfinite(table).all():
        raise ValueError(f"{name} gave NaN or infinity")
    return table
