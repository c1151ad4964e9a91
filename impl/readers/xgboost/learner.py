"""An XGBoost model, from the document that it saves."""

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from treelemma.impl.ensemble.assembly import assemble
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import Unrepresentable, require
from treelemma.impl.ensemble.features import Categories, Feature, default_names
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.nodes import Nodes
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring, link_of
from treelemma.impl.ensemble.settings import Settings
from treelemma.impl.ensemble.thresholds import float32_below
from treelemma.impl.errors import InputError
from treelemma.impl.readers.formats.numbers import packed
from treelemma.impl.readers.xgboost.trees import draft_of

OBJECTIVES: dict[LinkName, str] = {
    "identity": "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror "
    "reg:quantileerror reg:expectileerror binary:logitraw rank:pairwise rank:ndcg rank:map",
    "logistic": "reg:logistic binary:logistic",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
    "softmax": "multi:softmax multi:softprob",
    "step": "binary:hinge",
}
# The greatest score that predicts 1/2 or less. In float32 the logistic stays at 1/2 a little way past 0.
CUTOFFS = {"logistic": 1.5 * 2.0**-24, "identity": 0.5}
# The versions in which it came to reject unseen labels, to save labels beyond ASCII whole, and to sort quantiles.
REJECTS_UNSEEN, SAVES_UNICODE, SORTS_QUANTILES = (3, 3), (3, 4), (3, 4)


def ensemble_of(document: dict[str, Any], rounds: str | None) -> Ensemble:
    learner, version = document["learner"], tuple(packed(document["version"], "q").tolist())
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise Unrepresentable("a linear booster and no trees", 'Fit it with booster="gbtree".')
    model = booster.get("gbtree", booster)["model"]
    trees, outputs = model["trees"], packed(model["tree_info"], "q").astype(np.int64)
    require(len(trees) == len(outputs) == int(model["gbtree_model_param"]["num_trees"]), "a tree is missing")
    if not trees:
        raise InputError("The model has no trees. Fit it for one round or more.")
    scoring = _scoring(learner, outputs)
    if rounds != "all" and (best := best_round(learner)):
        if rounds is None:
            raise InputError(
                f"The file has {len(trees):,} trees, and training found the first {best[1]:,} best. XGBoost's "
                "estimators stop there, but a Booster does not. Say which is meant: --rounds best or --rounds all "
                "(rounds=)."
            )
        trees, scoring = trees[: best[1]], replace(scoring, first_output=outputs[: best[1]])
    draft = draft_of(trees)
    # From 3.3, only the weights tell that a model is DART. In 3.4 they moved into the model.
    weights = packed(model.get("weight_drop", booster.get("weight_drop", [])), "d").astype(np.float32)
    if len(weights) or booster["name"] == "dart":
        require(len(weights) == len(outputs), "a tree has no weight")
        draft.value *= np.repeat(weights[: len(trees)], draft.sizes)[:, None]
        scoring = replace(scoring, sequential=False, unsure_base=False)
    nodes = assemble(draft, float32_below)
    ensemble = Ensemble(
        library="XGBoost",
        estimator="Booster",
        features=_features(learner, model, nodes, version),
        named=bool(learner.get("feature_names")),
        nodes=nodes,
        scoring=scoring,
        settings=Settings(known=False, objective=learner["objective"]["name"]),
    )
    if (
        ensemble.settings.objective == "reg:quantileerror"
        and scoring.outputs > 1
        and version >= SORTS_QUANTILES
    ):
        raise ensemble.refusal("quantiles that it sorts after adding up its trees", "Fit one model for each.")
    if ensemble.settings.objective == "reg:expectileerror" and scoring.outputs > 1:
        raise ensemble.refusal("expectiles that it builds on one another", "Fit one model for each.")
    return ensemble


def best_round(learner: dict[str, Any]) -> tuple[int, int] | None:
    """The rounds and the trees up to the best round, if training went on past it."""
    if "best_iteration" not in learner["attributes"]:
        return None
    booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    model, rounds = booster.get("gbtree", booster)["model"], int(learner["attributes"]["best_iteration"]) + 1
    trees = len(model["trees"])
    each = max(int(sizes["num_class"]), int(sizes.get("num_target", 1))) * int(
        model["gbtree_model_param"].get("num_parallel_tree", 1)
    )
    ends = model.get("iteration_indptr", range(0, trees + 1, each))
    require(0 < rounds < len(ends) and 0 < ends[rounds] <= trees, "its best round does not exist")
    return (rounds, int(ends[rounds])) if ends[rounds] < trees else None


def _scoring(learner: dict[str, Any], first_output: Any) -> Scoring:
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    link = link_of(objective, OBJECTIVES)
    outputs = limited(max(int(sizes["num_class"]), int(sizes.get("num_target", 1))), "outputs")
    base = np.broadcast_to(np.array(json.loads(sizes["base_score"]), np.float32), outputs)
    # These two links' base scores are saved as predictions. Our logarithm may differ in the last place.
    if link == "logistic":
        base = np.clip(base, np.float32(1e-6), 1 - np.float32(1e-6))
        base = -np.log(1 / base - 1, dtype=np.float64).astype(np.float32)
    elif link == "exp":
        base = np.log(base, dtype=np.float64).astype(np.float32)
    chooses = link == "softmax" or (objective.startswith("binary:") and outputs == 1)
    return Scoring(
        base=base.astype(np.float64),
        first_output=first_output,
        link=Link(link),
        dtype=np.float32,
        sequential=link not in {"logistic", "exp"},
        unsure_base=link in {"logistic", "exp"},
        classes=np.arange(max(outputs, 2)) if chooses else None,
        cutoff=CUTOFFS.get(link, 0.0),
    )


def _features(
    learner: dict[str, Any], model: dict[str, Any], nodes: Nodes, version: tuple[int, ...]
) -> tuple[Feature, ...]:
    count = limited(int(learner["learner_model_param"]["num_feature"]), "features")
    names = learner.get("feature_names") or default_names(count)
    require(len(names) == count and all(isinstance(name, str) for name in names), "a feature has no name")
    categorical = {place for place, kind in enumerate(learner.get("feature_types", ())) if kind == "c"}
    categorical.update(np.unique(nodes.feature[nodes.sets.nodes]).tolist())
    encodings = model.get("cats", {}).get("enc")
    features = [Feature(name=name) for name in names]
    for place in categorical:
        labels = _labels(encodings[place], version) if encodings else ()
        categories = Categories(labels=labels, codes_in_arrays=True)
        if labels:
            categories = replace(categories, unseen="rejected" if version >= REJECTS_UNSEEN else "next")
        features[place] = Feature(name=names[place], categories=categories)
    return tuple(features)


def _labels(encoding: dict[str, Any], version: tuple[int, ...]) -> tuple[Any, ...]:
    values = packed(encoding["values"], "q")
    if "offsets" not in encoding:
        return tuple(values.tolist())
    text = values.astype(np.uint8).tobytes()
    # Earlier versions count characters but keep bytes, so labels beyond ASCII are cut short and misaligned.
    if version < SAVES_UNICODE and not text.isascii():
        return ()
    return tuple(text[start:end].decode() for start, end in pairwise(encoding["offsets"]))
