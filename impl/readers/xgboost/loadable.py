"""Fields that we do not need, but that XGBoost trusts: a wrong one would end the process that loads the file."""

from typing import Any

import numpy as np

from treelemma.impl.ensemble.errors import require
from treelemma.impl.readers.formats.numbers import packed

ROOT_PARENT = 2**31 - 1


def require_loadable(document: dict[str, Any]) -> None:
    booster = document["learner"]["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"]
    ends = packed(model.get("iteration_indptr", [0, len(trees)]), "q")
    require(
        ends[0] == 0 and ends[-1] == len(trees) and (np.diff(ends) >= 0).all(), "its rounds are out of order"
    )
    require(sorted(int(tree["id"]) for tree in trees) == list(range(len(trees))), "its trees are misnumbered")
    for tree in trees:
        require(int(tree["tree_param"]["size_leaf_vector"]) >= 0, "a leaf has a negative size")
        parents = packed(tree["parents"], "q")[1:]
        # The top bit marks a left child, and a pruned node may keep the root's mark.
        is_node = ((parents & ROOT_PARENT) < len(tree["left_children"])) | (parents == ROOT_PARENT)
        require(is_node.all(), "a node's parent does not exist")
    if encodings := model.get("cats", {}).get("enc"):
        starts, order = (packed(model["cats"][part], "q") for part in ("feature_segments", "sorted_idx"))
        counts = [
            max(len(own["offsets"]) - 1, 0) if "offsets" in own else len(own["values"]) for own in encodings
        ]
        is_whole = np.array_equal(starts, np.cumsum([0, *counts])) and len(order) == starts[-1]
        is_each_once = all(
            np.array_equal(np.sort(own), np.arange(len(own))) for own in np.split(order, starts[1:])
        )
        require(is_whole and is_each_once, "its index of categories is malformed")
