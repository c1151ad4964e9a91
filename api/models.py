"""The reference models: scikit-learn estimators that follow the spec's conventions exactly."""

from treelemma.impl.models.boosting import BoostingRegressor
from treelemma.impl.models.cart import TreeClassifier, TreeRegressor
from treelemma.impl.models.conditional import ConditionalTreeClassifier, ConditionalTreeRegressor
from treelemma.impl.models.forest import ForestClassifier, ForestRegressor
from treelemma.impl.models.honest import HonestTreeRegressor
from treelemma.impl.models.measures import integrated_risk, partial_dependence, partition_risk
from treelemma.impl.models.random_partition import RandomPartitionRegressor
from treelemma.impl.models.remedies import (
    DifferencedForecaster,
    LinearLeafRegressor,
    LogTargetRegressor,
    SoftTreeRegressor,
    TrendRegressor,
)
from treelemma.impl.models.tree import Tree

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
