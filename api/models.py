"""The reference models: scikit-learn estimators that follow the spec's conventions exactly."""

from treelemma.impl.reference.boosting import BoostingRegressor
from treelemma.impl.reference.cart import HonestTreeRegressor, TreeClassifier, TreeRegressor
from treelemma.impl.reference.conditional import ConditionalTreeClassifier, ConditionalTreeRegressor
from treelemma.impl.reference.forest import ForestClassifier, ForestRegressor
from treelemma.impl.reference.measures import integrated_risk, partial_dependence, partition_risk
from treelemma.impl.reference.random_partition import RandomPartitionRegressor
from treelemma.impl.reference.remedies import (
    DifferencedForecaster,
    LinearLeafRegressor,
    LogTargetRegressor,
    SoftTreeRegressor,
    TrendRegressor,
)
from treelemma.impl.reference.tree import Tree

__all__ = [
    "BoostingRegressor",
    "ConditionalTreeClassifier",
    "ConditionalTreeRegressor",
    "DifferencedForecaster",
    "ForestClassifier",
    "ForestRegressor",
    "HonestTreeRegressor",
    "LinearLeafRegressor",
    "LogTargetRegressor",
    "RandomPartitionRegressor",
    "SoftTreeRegressor",
    "Tree",
    "TreeClassifier",
    "TreeRegressor",
    "TrendRegressor",
    "integrated_risk",
    "partial_dependence",
    "partition_risk",
]
