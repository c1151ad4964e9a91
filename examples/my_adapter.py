"""What the laws need to know of my_forest.Forest."""

from treelemma import Adapter


def nested(node):
    return (node.feature, node.threshold, nested(node.left), nested(node.right)) if node.left else node.mean


adapter = Adapter(
    names={
        "n_estimators": "size",
        "max_depth": "depth",
        "min_samples_leaf": "min_leaf",
        "random_state": "seed",
    },
    trees=lambda model: [nested(root) for root in model.roots],
    goes_left="<",
    criterion="squared_error",
    bags=lambda model: model.bags,
    oob=lambda model: model.oob,
)
