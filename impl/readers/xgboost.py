"""XGBoost: estimators, boosters, JSON and UBJSON.

In its trees float32(x) < t goes left, and a category in the listed set goes right.
"""

import json
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypedDict

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.ensemble.assembly import (
    Draft,
    assemble,
    category_sets,
    float32_below,
    joined,
    offsets,
    same_float32,
)
from treelemma.impl.ensemble.ensemble import Answers, Ask, Ensemble, Labels, Settings, directions
from treelemma.impl.ensemble.errors import Unrepresentable, limited, require, require_known
from treelemma.impl.ensemble.features import Categories, Feature, default_names
from treelemma.impl.ensemble.nodes import CategorySets, Nodes
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring, link_of
from treelemma.impl.errors import InputError
from treelemma.impl.readers import reader
from treelemma.impl.readers.formats import Code, decode_ubjson, decoded, packed
from treelemma.impl.readers.reader import NO_OPTIONS, Format, Reader, ReadOptions, require_fitted

DEFAULTS = Settings(max_depth=6, min_leaf_weight=1.0)


def read(model: Any, options: ReadOptions = NO_OPTIONS) -> Ensemble:
    is_estimator = hasattr(model, "get_booster")
    require_fitted(model, hasattr(model, "save_raw") or (is_estimator and model.__sklearn_is_fitted__()))
    booster = model.get_booster() if is_estimator else model
    document = decode_ubjson(bytes(booster.save_raw("ubj")))
    usual = "best" if is_estimator else "all"
    ensemble = _ensemble(document, rounds := options.rounds or usual)
    settings = _settings(json.loads(booster.save_config())["learner"], ensemble)
    ensemble = replace(ensemble, estimator=type(model).__name__, settings=settings)
    missing = model.missing if is_estimator else None
    if is_estimator:
        ensemble = _as_estimator(_with_missing(ensemble, missing), is_classifier=hasattr(model, "classes_"))
    ask = _asking_booster(lambda: booster, ensemble, document, rounds, missing)
    if is_estimator and rounds == usual:
        ask = _asking_estimator(model, ensemble)
    return ensemble.with_original(ask, _version(document))


def _read_file(decode: Callable[[bytes], Any], data: bytes, options: ReadOptions) -> Ensemble:
    document = decode(data)
    # An estimator marks the files that it saves. Before version 2, the mark holds its settings too.
    mark = json.loads(document["learner"]["attributes"].get("scikit_learn", "{}"))
    ensemble = _with_missing(_ensemble(document, options.rounds), mark.get("missing"))
    _require_loadable(document)
    if kind := mark.get("_estimator_type"):
        ensemble = _as_estimator(ensemble, is_classifier=kind == "classifier")
    booster = cache(
        lambda: reader.loaded("xgboost", lambda xgboost: xgboost.Booster(model_file=bytearray(data)))
    )
    ask = _asking_booster(booster, ensemble, document, options.rounds, mark.get("missing"))
    return ensemble.with_original(ask, _version(document))


def _version(document: dict[str, Any]) -> str:
    return ".".join(map(str, document["version"]))


def _with_missing(ensemble: Ensemble, missing: float | None) -> Ensemble:
    if missing is None or math.isnan(missing):
        return ensemble
    missing_range = same_float32(missing)
    features = tuple(replace(each, missing_range=missing_range) for each in ensemble.features)
    return replace(ensemble, features=features)


def _table(as_read: Ensemble, rows: Floats) -> Any:
    """Labels that are numbers must have the very type that they had in training, so those are given as codes."""
    listed = [each.categories.labels for each in as_read.features if each.categories]
    has_words = listed and all(labels and isinstance(labels[0], str) for labels in listed)
    return reader.frame_of_categories(as_read, rows) if has_words else rows


def _asking_estimator(model: Any, as_read: Ensemble) -> Ask:
    def ask(rows: Floats, _: Labels) -> Answers:
        table = _table(as_read, rows)
        answers = reader.estimator_answers(model, as_read, table, model.predict(table, output_margin=True))
        # With two classes and a chance for each, predict marks the chances above a half, and names no class.
        return answers._replace(classes=None) if np.ndim(answers.classes) == 2 else answers

    return ask


def _asking_booster(
    booster: Callable[[], Any],
    as_read: Ensemble,
    document: dict[str, Any],
    rounds: str | None,
    missing: float | None,
) -> Ask:
    best = _best_round(document["learner"]) if rounds == "best" else None
    keywords = {
        "iteration_range": (0, best[0] if best else 0),
        "missing": math.nan if missing is None else missing,
    }

    def ask(rows: Floats, _: Labels) -> Answers:
        predict = partial(
            booster().inplace_predict, _table(as_read, rows), validate_features=False, **keywords
        )
        scores, names_classes = predict(predict_type="margin"), as_read.settings.objective == "multi:softmax"
        return Answers(scores, classes=predict()) if names_classes else Answers(scores, predict())

    return ask


def _as_estimator(ensemble: Ensemble, *, is_classifier: bool) -> Ensemble:
    if is_classifier:
        return reader.as_classifier(ensemble, [0, 1]) if ensemble.scoring.outputs == 1 else ensemble
    return ensemble if ensemble.settings.objective == "multi:softmax" else ensemble.with_scoring(classes=None)


def _settings(learner: dict[str, Any], ensemble: Ensemble) -> Settings:
    booster = learner["gradient_booster"]
    booster = booster.get("gbtree", booster)
    declared = booster.get("tree_train_param")
    if declared is None:  # Before version 2, each updater kept its own.
        return ensemble.settings
    signs = [sign for sign in declared["monotone_constraints"].strip("()[] ").split(",") if sign.strip()]
    settings = Settings(
        objective=ensemble.settings.objective,
        max_depth=int(declared["max_depth"]) or None,
        max_leaves=int(declared["max_leaves"]) or None,
        min_leaf_weight=float(declared["min_child_weight"]),
        monotone=directions(signs),
        subsampled=float(declared["subsample"]) < 1,
        parameters=declared | booster["gbtree_train_param"],
    )
    # A booster that was loaded shows the defaults, whatever it was trained with. It has no metrics until it is
    # evaluated, and its trees may then still give it away.
    if replace(settings, objective="", parameters={}) != DEFAULTS:
        return settings
    nodes = ensemble.nodes
    assert nodes.weight is not None
    if not learner["metrics"] or (nodes.weight[nodes.parent >= 0] < 0.999).any() or nodes.depth.max() > 6:
        return ensemble.settings
    return settings


# From the document that XGBoost saves to an ensemble.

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


def _ensemble(document: dict[str, Any], rounds: str | None) -> Ensemble:
    learner, version = document["learner"], tuple(packed(document["version"], "q").tolist())
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise Unrepresentable("a linear booster and no trees", 'Fit it with booster="gbtree".')
    model = _model(learner)
    trees, outputs = model["trees"], packed(model["tree_info"], "q").astype(np.int64)
    require(len(trees) == len(outputs) == int(model["gbtree_model_param"]["num_trees"]), "a tree is missing")
    if not trees:
        raise InputError("The model has no trees. Fit it for one round or more.")
    scoring = _scoring(learner, outputs)
    if rounds != "all" and (best := _best_round(learner)):
        if rounds is None:
            raise InputError(
                f"The file has {len(trees):,} trees, and training found the first {best[1]:,} best. XGBoost's "
                'estimators stop there, but a Booster does not. Say which is meant: `rounds="best"` or `rounds="all"`.'
            )
        trees, scoring = trees[: best[1]], replace(scoring, first_output=outputs[: best[1]])
    draft = _draft(trees)
    # From 3.3, only the weights tell that a model is DART. In 3.4 they moved into the model.
    weights = packed(model.get("weight_drop", booster.get("weight_drop", [])), "d").astype(np.float32)
    if len(weights) or booster["name"] == "dart":
        require(len(weights) == len(outputs), "a tree has no weight")
        draft.value *= np.repeat(weights[: len(trees)], draft.sizes)[:, None]
        scoring = replace(scoring, sequential=False, unsure_base=False)
    nodes, objective = assemble(draft, float32_below), learner["objective"]["name"]
    ensemble = Ensemble(
        library="XGBoost",
        estimator="Booster",
        features=_features(learner, model, nodes, version),
        named=bool(learner.get("feature_names")),
        nodes=nodes,
        scoring=scoring,
        settings=Settings(known=False, objective=objective),
    )
    if objective == "reg:quantileerror" and scoring.outputs > 1 and version >= SORTS_QUANTILES:
        raise ensemble.refusal("quantiles that it sorts after adding up its trees", "Fit one model for each.")
    if objective == "reg:expectileerror" and scoring.outputs > 1:
        raise ensemble.refusal("expectiles that it builds on one another", "Fit one model for each.")
    return ensemble


def _model(learner: dict[str, Any]) -> Any:
    """What holds the trees. DART wraps a plain booster."""
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _outputs(learner: dict[str, Any]) -> int:
    sizes = learner["learner_model_param"]
    return max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))


def _best_round(learner: dict[str, Any]) -> tuple[int, int] | None:
    """The rounds and the trees up to the best round, if training went on past it."""
    if "best_iteration" not in learner["attributes"]:
        return None
    model, rounds = _model(learner), int(learner["attributes"]["best_iteration"]) + 1
    trees = len(model["trees"])
    each = _outputs(learner) * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    ends = model.get("iteration_indptr", range(0, trees + 1, each))
    require(0 < rounds < len(ends) and 0 < ends[rounds] <= trees, "its best round does not exist")
    return (rounds, int(ends[rounds])) if ends[rounds] < trees else None


def _scoring(learner: dict[str, Any], first_output: Any) -> Scoring:
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    link = link_of(objective, OBJECTIVES)
    outputs = limited(_outputs(learner), "outputs")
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


TREE_FIELDS = (
    "id", "tree_param", "left_children", "right_children", "parents", "split_indices", "split_conditions", "split_type",
    "default_left", "base_weights", "leaf_weights", "loss_changes", "sum_hessian", "leaf_child_counts", "categories",
    "categories_nodes", "categories_segments", "categories_sizes",
)  # fmt: skip
NUMERIC, CATEGORICAL = 0, 1


def _draft(trees: list[dict[str, Any]]) -> Draft:
    require_known({name for tree in trees for name in tree}, TREE_FIELDS, "node field")
    sizes = [int(tree["tree_param"]["num_nodes"]) for tree in trees]
    limited(sum(sizes), "nodes")

    def column(name: str, code: Code, dtype: DTypeLike) -> NDArray[Any]:
        require([len(tree[name]) for tree in trees] == sizes, f"{name} does not have an entry for each node")
        return joined((packed(tree[name], code) for tree in trees), dtype)

    left, right = column("left_children", "i", np.int32), column("right_children", "i", np.int32)
    require(left.min() >= -1, "a split's child does not exist")
    conditions, starts = column("split_conditions", "d", np.float64), offsets(sizes)
    (width,) = {max(int(tree["tree_param"]["size_leaf_vector"]), 1) for tree in trees}
    value = conditions[:, None].copy() if width == 1 else _leaf_vectors(trees, left, right, starts, width)
    draft = Draft(
        sizes=np.array(sizes),
        left=left,
        right=right,
        feature=column("split_indices", "i", np.int32),
        threshold=conditions,
        missing_left=column("default_left", "i", np.bool_),
        value=value,
        weight=column("sum_hessian", "d", np.float64),
        gain=column("loss_changes", "d", np.float64),
        sets=_sets(trees, starts),
        unreachable=sum(int(tree["tree_param"].get("num_deleted", 0)) for tree in trees),
    )
    if "split_type" in trees[0]:
        kinds = np.where(left < 0, NUMERIC, column("split_type", "i", np.int32))
        require_known(kinds[kinds != NUMERIC].tolist(), [CATEGORICAL], "split kind")
        require(
            np.array_equal(np.flatnonzero(kinds), np.sort(draft.sets.nodes)), "a category split has no set"
        )
    # Our sets go left, so these splits' children change places.
    swapped = draft.sets.nodes
    left[swapped], right[swapped] = right[swapped], left[swapped]
    draft.missing_left[swapped] = ~draft.missing_left[swapped]
    return draft


def _leaf_vectors(
    trees: list[Any], left: NDArray[Any], right: NDArray[Any], starts: Integers, width: int
) -> Floats:
    """A leaf's right child is the number of its vector."""
    if "leaf_weights" not in trees[0]:
        raise Unrepresentable("vector leaves in an early format", "Fit it with XGBoost 3.2 or later.")
    limited(len(left) * width, "leaf values")
    vectors = [packed(tree["leaf_weights"], "d").reshape(-1, width) for tree in trees]
    value = np.zeros((len(left), width))
    for own, start, end in zip(vectors, starts[:-1], starts[1:], strict=True):
        leaves = start + np.flatnonzero(left[start:end] < 0)
        require((right[leaves] >= 0).all(), "a leaf has no vector")
        value[leaves] = own[right[leaves]]
    return value


def _sets(trees: list[Any], starts: Integers) -> CategorySets:
    nodes, members = [], []
    for tree, start in zip(trees, starts[:-1], strict=True):
        codes = packed(tree.get("categories", []), "q")
        runs = [
            packed(tree.get(f"categories_{part}", []), "q").tolist()
            for part in ("nodes", "segments", "sizes")
        ]
        require(sum(runs[2]) == len(codes), "a set of categories is cut short")
        for node, first, size in zip(*runs, strict=True):
            require(
                node >= 0 and 0 <= first <= first + size <= len(codes), "a set of categories is malformed"
            )
            if tree["left_children"][node] >= 0:  # Pruning may have made it a leaf.
                nodes.append(start + node)
                members.append(codes[first : first + size])
    return category_sets(nodes, members)


ROOT_PARENT = 2**31 - 1


def _require_loadable(document: dict[str, Any]) -> None:
    """Fields that we do not need, but that XGBoost trusts: a wrong one would end the process that loads the file."""
    model = _model(document["learner"])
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


# Its JSON. The types name the fields that are read, so that the decoder skips the rest.

# Read as a float64 first, this one shortest decimal of a float32 lands on a tie, and rounds the wrong way.
TWICE_ROUNDED, MEANT = 7.038531e-26, 7.038530691851209e-26


class _ModelJson(TypedDict, total=False):
    trees: list[dict[str, msgspec.Raw]]
    tree_info: list[int]
    iteration_indptr: list[int]
    gbtree_model_param: dict[str, str]
    cats: dict[str, Any]
    weight_drop: list[float]


class _BoosterJson(TypedDict, total=False):
    name: str
    model: _ModelJson
    gbtree: "_BoosterJson"
    weight_drop: list[float]


class _LearnerJson(TypedDict, total=False):
    attributes: dict[str, str]
    feature_names: list[str]
    feature_types: list[str]
    gradient_booster: _BoosterJson
    learner_model_param: dict[str, str]
    objective: dict[str, Any]


class _DocumentJson(TypedDict):
    learner: _LearnerJson
    version: list[int]


_SMALL = ("id", "tree_param", "categories", "categories_nodes", "categories_segments", "categories_sizes")
_INTEGERS = ("parents", "split_type", "left_children", "right_children", "split_indices", "default_left")
_FLOATS = ("split_conditions", "loss_changes", "sum_hessian", "leaf_weights")


def _decode_json(data: bytes) -> dict[str, Any]:
    try:
        document: Any = msgspec.json.decode(data, type=_DocumentJson)
    except msgspec.DecodeError:
        # XGBoost writes NaN and Infinity bare, which JSON forbids. Quoting them all would slow every file.
        quoted = re.sub(rb'("(?:[^"\\]|\\.)*+"?)|(NaN|-?Infinity)', lambda m: m[1] or b'"%s"' % m[2], data)
        document = msgspec.json.decode(quoted, type=_DocumentJson)
    # Array by array, so that Python's numbers are few at any time, and stay in the cache.
    for tree in _model(document["learner"]).get("trees", ()):
        for name in tree.keys() & _SMALL:
            tree[name] = msgspec.json.decode(tree[name])
        for name in tree.keys() & _INTEGERS:
            tree[name] = decoded(tree[name], "i")
        for name in tree.keys() & _FLOATS:
            numbers = decoded(tree[name], "d")
            tree[name] = single = numbers.astype("f")
            single[numbers == TWICE_ROUNDED], single[numbers == -TWICE_ROUNDED] = MEANT, -MEANT
    return dict(document)


READER = Reader(
    package="xgboost",
    read=read,
    formats={
        "XGBoost JSON": Format(rb'\s*\{\s*("version"\s*:[^"]*)?"learner"', partial(_read_file, _decode_json)),
        "XGBoost UBJSON": Format(rb"\{[iUIlL]\x00*\x07learner", partial(_read_file, decode_ubjson)),
    },
)
