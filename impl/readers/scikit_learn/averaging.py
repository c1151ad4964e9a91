"""Single trees, forests and bagged trees: the mean of the trees' outputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import OWN_PREDICTION, Unrepresentable
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import Nodes
from treelemma.impl.ensemble.scoring import Scoring
from treelemma.impl.ensemble.settings import Bags
from treelemma.impl.errors import InputError
from treelemma.impl.readers.scikit_learn import trees


def read_average(model: Any) -> Ensemble:
    members = getattr(model, "estimators_", [model])
    if not all(isinstance(member, BaseDecisionTree) for member in members):
        raise Unrepresentable("members that are not trees", "Bag decision trees or extra trees.")
    if is_classifier(model) and members[0].n_outputs_ > 1:
        raise Unrepresentable("several class targets", "Fit one model for each target.")
    if is_classifier(model) and not is_classifier(members[0]):
        raise Unrepresentable("regression trees that vote for classes", "Bag classification trees.")
    if any(getattr(member, "_categorical_encoder", None) for member in members if member is not model):
        raise Unrepresentable("bagged trees that each code their own categories", "Fit a random forest.")
    classes = np.asarray(model.classes_) if is_classifier(model) else None
    records, values = zip(*map(trees.stored, members), strict=True)
    if classes is None and is_classifier(
        members[0]
    ):  # A regressor averages the labels that its members predict.
        values = tuple(
            np.asarray(member.classes_, np.float64)[own.argmax(axis=1), None]
            for own, member in zip(values, members, strict=True)
        )
    width = limited(values[0].shape[1] if classes is None else len(classes), "outputs")
    limited(width * sum(map(len, records)), "leaf values")
    if classes is not None:
        values = tuple(_for_all_classes(*pair, width) for pair in zip(values, members, strict=True))
    features = trees.features_of(model, members[0])
    nodes = trees.nodes_of(
        records, np.concatenate(values), features, getattr(model, "estimators_features_", None)
    )
    # A subclass that draws its own rows, as a balanced forest does, leaves no record of them.
    rows = None if model is members[0] else getattr(model, "_n_samples", None)
    bags = None if rows is None else _bags(model, nodes)
    subsampled = bags is not None or (rows is None and model is not members[0])
    ensemble = Ensemble(
        library="scikit-learn",
        estimator=type(model).__name__,
        features=features,
        named=trees.is_named(model),
        nodes=nodes,
        scoring=Scoring(
            base=np.zeros(width),
            first_output=np.zeros(len(members), np.int64),
            divisor=len(members),
            # Threads add in the order that they finish.
            sequential=getattr(model, "n_jobs", None) in {None, 1},
            classes=classes,
            vote="sum" if classes is None else "soft",
            cutoff=np.inf,  # One output is one class.
        ),
        settings=trees.settings_of(
            model, members[0], nodes, rows=getattr(model, "_n_samples", None), subsampled=subsampled
        ),
        bags=bags,
    )
    predictors = {
        getattr(type(members[0]), name, trees.stored).__module__ for name in ("predict", "predict_proba")
    }
    if model is not members[0] and not all(name.startswith(("sklearn.", __package__)) for name in predictors):
        raise ensemble.refusal(OWN_PREDICTION, "Bag plain decision trees.")
    return ensemble


def _for_all_classes(value: Floats, member: Any, width: int) -> Floats:
    """A bagged tree knows only the classes that it was given."""
    if value.shape[1] == width:
        return value
    full = np.zeros((len(value), width))
    full[:, member.classes_.astype(np.int64)] = value
    return full


def _bags(model: Any, nodes: Nodes) -> Bags | None:
    rows, is_bagging = int(model._n_samples), hasattr(model, "estimators_features_")
    draws = model._max_samples if is_bagging else model._n_samples_bootstrap
    if not model.bootstrap and (not is_bagging or draws == rows):
        return None

    def counts() -> Iterator[Integers]:
        # `estimators_samples_` holds every tree's draws at once; this is the generator behind it.
        drawn = model._get_estimators_indices()
        assert nodes.count is not None
        for distinct in nodes.count[nodes.roots]:
            indices = next(drawn, None)
            bag = (
                None
                if indices is None
                else np.bincount(indices[1] if is_bagging else indices, minlength=rows)
            )
            if bag is None or np.count_nonzero(bag) != distinct:
                raise InputError(
                    "The bootstrap counts that scikit-learn recomputes are not those that the trees were "
                    "grown on, as after warm_start, or a change of version. Fit the model afresh."
                )
            yield bag

    outputs = getattr(model, "oob_decision_function_", getattr(model, "oob_prediction_", None))
    return Bags(
        rows=rows,
        counts=counts,
        draws=int(draws),
        replacement=bool(model.bootstrap),
        weights=getattr(model, "_sample_weight", None),
        oob_outputs=outputs,
        oob_score=getattr(model, "oob_score_", None),
    )
