"""From a library's arrays to `Nodes`, with every check that the kernels rely on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from treelemma.impl.arrays import NONE, Flags, Floats, Integers
from treelemma.impl.ensemble.errors import SET_SPAN, limited, require
from treelemma.impl.ensemble.nodes import CategorySets, Indices, Nodes, node_columns

CACHED = 2**14  # Thresholds folded at once, so that the steps of a fold stay in the cache.


def joined(parts: Iterable[ArrayLike], dtype: DTypeLike) -> NDArray[Any]:
    """The trees' arrays, end to end."""
    return np.concatenate([np.zeros(0, dtype), *parts], dtype=dtype, casting="unsafe")


def offsets(sizes: ArrayLike) -> Integers:
    """Where each of these runs starts, and where the last ends."""
    return np.append(0, np.cumsum(sizes, dtype=np.int64))


def positions(sizes: Integers) -> Integers:
    """For runs of these sizes, end to end: each entry's place within its run."""
    return np.arange(sizes.sum()) - np.repeat(offsets(sizes)[:-1], sizes)


@dataclass(kw_only=True)
class Draft:
    """`Nodes` as a library gives them: unchecked, in any order, with children numbered within their tree.

    A node with a negative `left` is a leaf. `threshold` is the library's own. `assemble` uses the arrays up.
    """

    sizes: Integers
    left: NDArray[Any]
    right: NDArray[Any]
    feature: NDArray[Any]
    threshold: Floats
    missing_left: Flags
    value: Floats
    label: NDArray[Any] | None = None  # A node's number within its tree, unless given.
    count: Floats | None = None
    weight: Floats | None = None
    gain: Floats | None = None
    sets: CategorySets = field(default_factory=CategorySets)
    unreachable: int = 0  # How many nodes the library says that it has deleted.


def assemble(draft: Draft, fold: Callable[[Floats], Floats]) -> Nodes:
    """`fold` turns the library's thresholds into those of the rule x <= threshold."""
    require(len(draft.sizes) and draft.sizes.min() > 0, "it has no trees, or a tree has no nodes")
    starts = offsets(draft.sizes)
    total = limited(int(starts[-1]), "nodes")
    require(
        all(len(column) == total for column in node_columns(draft).values()), "its arrays differ in length"
    )
    root = np.repeat(starts[:-1].astype(np.int32), draft.sizes)
    number = np.arange(total, dtype=np.int32)
    if draft.label is None:
        draft.label = number - root
    is_split = draft.left >= 0
    # NONE at leaves, so `|` makes any entry NONE there without a branch.
    blank = is_split.astype(np.int32) - 1
    left, right = (_indices(side, blank, draft.sizes, starts, "child") for side in (draft.left, draft.right))
    left += root & ~blank
    right += root & ~blank
    if draft.unreachable or not np.array_equal((left > number) & (right > number), is_split):
        return assemble(_in_order(draft, starts, root), fold)
    # With children after parents there is no cycle; so it remains that each node has exactly one parent.
    reached, splits = np.zeros(total + 1, np.bool_), np.flatnonzero(is_split)
    reached[left] = reached[right] = reached[starts] = True
    require(reached.all() and 2 * len(splits) + len(draft.sizes) == total, "a node has two parents or none")

    threshold, sets = np.full(total, np.nan), _checked(draft.sets, draft.left)
    for first in range(0, len(splits), CACHED):
        part = splits[first : first + CACHED]
        threshold[part] = fold(draft.threshold[part])
    threshold[sets.nodes] = np.nan
    without = total - len(splits) + len(sets.nodes)
    require(np.count_nonzero(np.isnan(threshold)) == without, "a threshold is NaN")
    value = draft.value.reshape(total, -1)
    limited(value.size, "leaf values")
    value[splits] = 0
    require(np.isfinite(value).all(), "a leaf's value is not finite, as when a fit diverges")
    if draft.gain is not None:
        draft.gain[np.flatnonzero(~is_split)] = 0
    return Nodes(
        starts=starts,
        feature=_indices(draft.feature, blank, 2**31, starts, "feature"),
        left=left,
        right=right,
        threshold=threshold,
        stated_threshold=draft.threshold,
        missing_left=draft.missing_left,
        value=value,
        label=draft.label.astype(np.int32, copy=False),
        sets=sets,
        count=draft.count,
        weight=draft.weight,
        gain=draft.gain,
    )


def _indices(
    given: NDArray[Any], blank: Indices, limits: Integers | int, starts: Integers, role: str
) -> Indices:
    """The splits' entries, if each is below its tree's limit; and NONE at the leaves."""
    fault = f"a split's {role} does not exist"
    require(-(2**31) <= given.min() and given.max() < 2**31, fault)
    indices: Indices = given.astype(np.int32)
    indices |= blank
    require(np.array_equal(indices >> 31, blank), fault)
    require((np.maximum.reduceat(indices, starts[:-1]) < limits).all(), fault)
    return indices


def _checked(sets: CategorySets, left: NDArray[Any]) -> CategorySets:
    nodes, starts, codes = sets.nodes, sets.starts, sets.codes
    listed = (np.diff(nodes, prepend=NONE, append=len(left)) > 0).all() and (left[nodes] >= 0).all()
    require(listed and len(starts) == len(nodes) + 1, "a set of categories belongs to no split")
    whole = starts[0] == 0 and starts[-1] == len(codes) and (np.diff(starts) >= 0).all()
    require(whole and (codes >= 0).all() and (codes < 2**31).all(), "a set of categories is malformed")
    limited(int(set_spans(sets).sum()), SET_SPAN)
    return sets


def set_spans(sets: CategorySets) -> Integers:
    """One more than each set's greatest code."""
    spans = np.zeros(len(sets.nodes), np.int64)
    np.maximum.at(spans, np.repeat(np.arange(len(spans)), np.diff(sets.starts)), sets.codes + 1)
    return spans


def _in_order(draft: Draft, starts: Integers, root: Indices) -> Draft:
    """The nodes that can be reached, level by level within each tree."""
    levels, seen = [starts[:-1]], len(draft.sizes)
    while len(splits := levels[-1][draft.left[levels[-1]] >= 0]):
        levels.append(np.concatenate([draft.left[splits] + root[splits], draft.right[splits] + root[splits]]))
        seen += len(levels[-1])
        require(seen <= starts[-1], "a tree has a cycle")
    order = np.concatenate(levels)
    require(np.bincount(order).max() == 1, "a tree has a cycle, or a node with two parents")
    require(starts[-1] - seen == draft.unreachable, "a node has no parent")
    order = order[np.argsort(root[order], kind="stable")]
    sizes = np.diff(np.searchsorted(root[order], starts))
    place = np.full(starts[-1], NONE)
    place[order] = np.arange(seen)
    columns = {name: column[order] for name, column in node_columns(draft).items()}
    splits = np.flatnonzero(columns["left"] >= 0)
    old_root, new_root = root[order[splits]], np.repeat(offsets(sizes)[:-1], sizes)[splits]
    for side in ("left", "right"):
        columns[side][splits] = place[columns[side][splits] + old_root] - new_root
    kept = sorted(np.flatnonzero(place[draft.sets.nodes] != NONE), key=lambda k: place[draft.sets.nodes[k]])
    members = [draft.sets.codes[draft.sets.starts[k] : draft.sets.starts[k + 1]] for k in kept]
    sets = category_sets(place[draft.sets.nodes[kept]], members)
    return replace(draft, sizes=sizes, sets=sets, unreachable=0, **columns)


def category_sets(nodes: ArrayLike, members: list[Any]) -> CategorySets:
    return CategorySets(
        np.asarray(nodes, np.int64), offsets(list(map(len, members))), joined(members, np.int64)
    )


def bitset_codes(words: ArrayLike) -> Integers:
    """The places of the ones in a row of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little"))


# Each library's comparison as x <= t on float64: every fold gives the greatest x that goes left.

OVERFLOW = 2.0**128  # Where float32's infinity would lie, as far as rounding is concerned.


def unchanged(thresholds: Floats) -> Floats:
    """For x <= t."""
    return thresholds


def float32_at_most(thresholds: Floats) -> Floats:
    """For float32(x) <= t."""
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = thresholds.astype(np.float32)
        return _last_to_round_to(_rank(nearest) - (nearest > thresholds), thresholds)


def float32_below(thresholds: Floats) -> Floats:
    """For float32(x) < t, where t is a float32. NaN if nothing is below t."""
    with np.errstate(over="ignore", invalid="ignore"):
        return _last_to_round_to(_rank(thresholds.astype(np.float32)) - 1, thresholds)


def _rank(numbers: NDArray[np.float32]) -> NDArray[np.int32]:
    """Consecutive integers for consecutive floats, with 0 for both zeros."""
    bits = numbers.view(np.int32)
    sign = bits >> 31
    return ((bits & 0x7FFFFFFF) ^ sign) - sign


def _ranked(ranks: NDArray[np.int32]) -> Floats:
    bits = np.abs(ranks) | (ranks & np.int32(-(2**31)))
    numbers: Floats = bits.view(np.float32).astype(np.float64)
    infinite = np.isinf(numbers)
    numbers[infinite] = np.copysign(OVERFLOW, numbers[infinite])
    return numbers


def _last_to_round_to(ranks: NDArray[np.int32], thresholds: Floats) -> Floats:
    below = _ranked(ranks)
    last = (below + _ranked(ranks + 1)) / 2
    # The midpoint rounds to the even neighbour. If that is the upper one, step to the float64 before it.
    bits = last.view(np.int64)
    bits -= (ranks & 1) * ((ranks >> 31) | 1)
    last[below == OVERFLOW] = np.inf
    last[np.isnan(thresholds)] = np.nan
    return last


def same_float32(number: float) -> tuple[float, float]:
    """The least and the greatest float64 that round to the same float32 as this number."""
    with np.errstate(over="ignore"):
        rounded = float(np.float32(number))
    low, high = float32_at_most(np.array([-rounded, rounded]))
    return -float(low), float(high)


LARGEST_FLOAT32 = same_float32(float(np.finfo(np.float32).max))[1]  # Anything larger rounds to infinity.
