"""A table's conditional-inference tree, as a report lists it. Importing this loads scikit-learn."""

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.reference.conditional import ConditionalTreeClassifier, ConditionalTreeRegressor
from treelemma.jobs.splits.records import TreeNode
from treelemma.jobs.splits.sample import Sample


def conditional_tree(sample: Sample, min_leaf: int) -> tuple[TreeNode, ...]:
    """The nodes, each followed by all that lie under it."""
    X, target = np.column_stack([each.values for each in sample.features]), sample.target
    if (infinite := np.isinf(X).any(axis=0)).any():
        raise InputError(
            f"Column {sample.names[infinite.argmax()]!r} holds an infinity. Ignore it to fit the tree."
        )
    model = (ConditionalTreeClassifier if target.classes else ConditionalTreeRegressor)(
        nominal=[place for place, each in enumerate(sample.features) if each.nominal]
    )
    model.min_samples_leaf = max(model.min_samples_leaf, min_leaf)
    fitted = model.fit(X, target.values).tree_
    sizes, nodes = np.bincount(fitted.apply(X), minlength=fitted.node_count), []
    for node in reversed(list(fitted.rules)):
        sizes[node] = sizes[fitted.left[node]] + sizes[fitted.right[node]]
    waiting = [(0, 0, "all rows")]
    while waiting:
        node, depth, condition = waiting.pop()
        if (rule := fitted.rules.get(node)) is None:
            value = str(sample.classes[fitted.value[node]]) if target.classes else float(fitted.value[node])
            nodes.append(TreeNode(depth, condition, int(sizes[node]), prediction=value))
            continue
        name = sample.names[rule.feature]
        nodes.append(TreeNode(depth, condition, int(sizes[node]), name, rule.adjusted_p_value))
        sides = [f"{name} {sign} {rule.threshold:.12g}" for sign in "≤>"]
        if rule.left_levels:
            levels = (
                sample.level_names(rule.feature, side) for side in (rule.left_levels, rule.right_levels)
            )
            sides = [f"{name} in {{{', '.join(side)}}}" for side in levels]
        sides[not rule.larger_is_left] += " or missing" * (not sample.features[rule.feature].present.all())
        waiting += [(fitted.right[node], depth + 1, sides[1]), (fitted.left[node], depth + 1, sides[0])]
    return tuple(nodes)
