"""CatBoost's binary format: "CBM1", a length, and a FlatBuffer.

It is read here, not by CatBoost, which follows a damaged file's indices unchecked. Fields are numbered as in
its model.fbs and features.fbs.
"""

import struct

import numpy as np

from treelemma.impl.arrays import NONE, Integers
from treelemma.impl.ensemble.assembly import offsets
from treelemma.impl.ensemble.errors import require
from treelemma.impl.readers.catboost.saved import Column, Saved, Shapes, refuse_derived, symmetric
from treelemma.impl.readers.formats.flatbuffer import Buffer, Table

OUTPUTS, SPLITS, SIZES, _, CATEGORICAL, NUMERIC, ONE_HOT, STATISTICS, VALUES, WEIGHTS = range(10)
STEPS, VALUE_OFFSETS, TEXT, ESTIMATED, SCALE, BIAS, BIASES = range(10, 17)
EMBEDDING = 18
AS_TRUE = 2


def parse_cbm(data: bytes) -> Saved:
    (length,) = struct.unpack_from("<I", data, 4)
    require(8 + length <= len(data), "it ends early")
    core = Buffer(data[8 : 8 + length]).root()
    require(core.text(0) == "FlabuffersModel_v1", "its version is not known")
    model = core.table(1)
    text = any(len(model.vector(field, "<u4")) for field in (TEXT, ESTIMATED, EMBEDDING))
    refuse_derived(statistics=len(model.vector(STATISTICS, "<u4")), text=text)
    outputs = model.scalar(OUTPUTS, "i", 0)
    require(outputs > 0, "it has no outputs")
    values = model.vector(VALUES, "<f8").reshape(-1, outputs)
    sizes, tests = model.vector(SIZES, "<i4").astype(np.int64), model.vector(SPLITS, "<i4").astype(np.int64)
    if len(steps := model.vector(STEPS, "<u4")):
        leaves = model.vector(VALUE_OFFSETS, "<u4").astype(np.int64) // outputs
        shapes = _general(sizes, tests, steps.astype(np.int64), leaves)
    else:
        require(np.exp2(sizes).sum() == len(values), "a leaf has no value")
        shapes = symmetric(sizes, tests)
    return Saved(
        columns=_columns(model),
        shapes=shapes,
        values=values,
        weights=model.vector(WEIGHTS, "<f8"),
        scale=model.scalar(SCALE, "d", 1.0),
        bias=model.vector(BIASES, "<f8").tolist() or [model.scalar(BIAS, "d", 0.0)],
        information={entry.text(0): entry.text(1) for entry in core.tables(2)},
    )


def _columns(model: Table) -> list[Column]:
    hashes = {one.scalar(0, "i", NONE): one.vector(1, "<i4").tolist() for one in model.tables(ONE_HOT)}
    require(list(hashes) == sorted(hashes), "its categories are out of order")
    numeric = [
        Column(
            one.scalar(2, "i", NONE),
            one.scalar(1, "i", NONE),
            one.text(4),
            one.vector(3, "<f4").tolist(),
            missing_right=one.scalar(0, "?", False) and one.scalar(5, "b", 0) == AS_TRUE,
        )
        for one in model.tables(NUMERIC)
    ]
    return numeric + [
        Column(
            one.scalar(1, "i", NONE),
            one.scalar(0, "i", NONE),
            one.text(2),
            hashes.get(one.scalar(0, "i", NONE), []),
            is_categorical=True,
        )
        for one in model.tables(CATEGORICAL)
    ]


def _general(sizes: Integers, tests: Integers, steps: Integers, leaves: Integers) -> Shapes:
    """Each node has a step to each child. With two steps of 0 it is a leaf; with one, it holds that child's value."""
    require(len(sizes) and sizes.min() > 0, "it has no trees, or a tree has no nodes")
    require(sizes.sum() == len(tests) == len(steps) == len(leaves), "its arrays differ in length")
    strides = (steps & 0xFFFF, steps >> 16)
    is_leaf, holds_child = steps == 0, (strides[0] == 0) != (strides[1] == 0)
    # A leaf that its parent holds gets a node of its own, just after it.
    place, starts = offsets(1 + holds_child), offsets(sizes)
    root, end = np.repeat(place[starts[:-1]], sizes), np.repeat(starts[1:], sizes)
    left, right, test, leaf = np.full((4, place[-1]), NONE)
    own = place[:-1]
    for side, stride in zip((left, right), strides, strict=True):
        child = np.arange(len(steps)) + stride
        require((child < end).all(), "a split's child does not exist")
        side[own[~is_leaf]] = (np.where(stride == 0, own + 1, place[child]) - root)[~is_leaf]
    test[own[~is_leaf]] = tests[~is_leaf]
    leaf[own[is_leaf]], leaf[own[holds_child] + 1] = leaves[is_leaf], leaves[holds_child]
    return Shapes(np.diff(place[starts]), left, right, test, leaf)
