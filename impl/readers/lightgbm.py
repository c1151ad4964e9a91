"""LightGBM: estimators, boosters and text files.

In its trees x <= t goes left, and so does a category in the listed set.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Flags, Floats, Integers
from treelemma.impl.ensemble.assembly import Draft, assemble, bitset_codes, category_sets, joined, offsets
from treelemma.impl.ensemble.ensemble import Answers, Ensemble, Labels, Settings, directions
from treelemma.impl.ensemble.errors import LINEAR_LEAVES, Unrepresentable, limited, require, require_known
from treelemma.impl.ensemble.features import Categories, Feature
from treelemma.impl.ensemble.nodes import CategorySets
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring, link_of
from treelemma.impl.errors import InputError
from treelemma.impl.names import find, place_of
from treelemma.impl.readers import reader
from treelemma.impl.readers.formats import Code, decoded
from treelemma.impl.readers.reader import NO_OPTIONS, Format, Reader, ReadOptions, require_fitted


@dataclass(frozen=True, eq=False)
class LinearLeaves:
    """A constant plus slopes, or the leaf's plain value if one of their features is missing.

    Node n has the terms from `starts[n]` up to `starts[n + 1]`.
    """

    constant: Floats
    starts: Integers
    feature: Integers
    slope: Floats

    def scores(self, ensemble: Ensemble, rows: Floats) -> Floats:
        scoring, terms = ensemble.scoring, np.diff(self.starts)
        sums = np.zeros((len(rows), scoring.outputs))
        outputs = scoring.first_output[:, None] == np.arange(scoring.outputs)
        for run, leaves in ensemble.blocks(rows):
            values = self.constant[leaves]
            for k in range(terms.max()):
                row, tree = np.nonzero(terms[leaves] > k)
                term = self.starts[leaves[row, tree]] + k
                values[row, tree] += self.slope[term] * rows[run][row, self.feature[term]]
            sums[run] = np.where(np.isnan(values), ensemble.nodes.value[leaves, 0], values) @ outputs
        return sums / scoring.divisor


def _linear_leaves(trees: list[dict[bytes, bytes]], ensemble: Ensemble) -> LinearLeaves | None:
    """None if every leaf predicts its plain value."""
    linear = [tree.get(b"is_linear") == b"1" for tree in trees]
    # A linear tree with no slopes still predicts by its constants, not by its leaves' values.
    if not any(
        is_linear and (tree[b"leaf_coeff"].strip() or tree[b"leaf_const"] != tree[b"leaf_value"])
        for tree, is_linear in zip(trees, linear, strict=True)
    ):
        return None

    def column(name: bytes, dtype: Any) -> Any:
        own = (tree[name].split() for tree, is_linear in zip(trees, linear, strict=True) if is_linear)
        return joined((np.array(words, dtype) for words in own), dtype)

    nodes = ensemble.nodes
    leaves = np.flatnonzero(nodes.is_leaf & np.array(linear)[nodes.tree])
    leaves = leaves[np.lexsort((nodes.label[leaves], nodes.tree[leaves]))]
    constant, terms = nodes.value[:, 0].copy(), np.zeros(len(nodes), np.int64)
    constant[leaves], terms[leaves] = column(b"leaf_const", np.float64), column(b"num_features", np.int64)
    feature, slope = column(b"leaf_features", np.int64), column(b"leaf_coeff", np.float64)
    fits = terms.min() >= 0 and terms.sum() == len(feature) == len(slope)
    require(
        fits and ((feature >= 0) & (feature < len(ensemble.features))).all(), "a linear leaf is malformed"
    )
    order = np.argsort(np.repeat(leaves, terms[leaves]), kind="stable")
    return LinearLeaves(constant, offsets(terms), feature[order], slope[order])


def read(model: Any, options: ReadOptions = NO_OPTIONS) -> Ensemble:
    is_booster = hasattr(model, "model_to_string")
    require_fitted(model, is_booster or getattr(model, "fitted_", False))
    booster = model if is_booster else model.booster_
    ensemble, linear_leaves = _parse(_text_of(booster), options)
    ensemble = replace(_with_own_sigmoid(ensemble, booster), estimator=type(model).__name__)
    ensemble = ensemble if is_booster else _as_estimator(ensemble, model)
    return _finished(ensemble, linear_leaves, lambda: model, reader.installed("lightgbm").__version__)


def _read_file(data: bytes, options: ReadOptions) -> Ensemble:
    def load(lightgbm: Any) -> Any:
        # Given the trees' sizes, LightGBM parses them in threads, where a wrong size ends the whole process.
        text = re.sub(r"\ntree_sizes=.*", "", data.decode().replace("\r\n", "\n"), count=1)
        return lightgbm.Booster(model_str=text)

    return _finished(*_parse(data, options), cache(lambda: reader.loaded("lightgbm", load)), None)


def _finished(
    as_read: Ensemble, linear_leaves: LinearLeaves | None, model: Callable[[], Any], version: str | None
) -> Ensemble:
    """With its original. Linear leaves are refused only now, so that their partition can be compared too."""
    has_labels = any(each.categories and each.categories.labels for each in as_read.features)

    def ask(rows: Floats, _: Labels) -> Answers:
        # A category column with no labels at all cannot be told from a column of codes, so it takes an array.
        takes_frame = has_labels and all(getattr(model(), "booster_", model()).pandas_categorical)
        table = reader.frame_of_categories(as_read, rows) if takes_frame else rows
        scores = model().predict(table, raw_score=True)
        if hasattr(model(), "model_to_string"):
            return Answers(scores, model().predict(table))
        return reader.estimator_answers(model(), as_read, table, scores)

    ensemble = as_read.with_original(ask, version)
    if linear_leaves is not None:
        scores = partial(linear_leaves.scores, ensemble)
        raise ensemble.refusal(LINEAR_LEAVES, "Fit it with linear_tree=False.", scores)
    return ensemble


def _with_own_sigmoid(ensemble: Ensemble, booster: Any) -> Ensemble:
    """The text keeps six digits of it. A booster that is still in training has not been through the text."""
    link, exact = ensemble.scoring.link, float(booster.params.get("sigmoid", 1))
    if not hasattr(booster, "train_set") or float(f"{exact:g}") != link.slope:
        return ensemble
    return ensemble.with_scoring(link=replace(link, slope=exact))


def _text_of(booster: Any) -> bytes:
    """Up to the best round, as `predict` goes. `model_to_string` would write it twice, first to learn its length."""
    with TemporaryDirectory() as folder:
        booster.save_model(path := Path(folder, "model.txt"))
        return path.read_bytes()


def _as_estimator(ensemble: Ensemble, model: Any) -> Ensemble:
    # An estimator passes its parameters on to every prediction.
    if str(model.get_params().get("pred_early_stop")).lower() in {"true", "+"}:
        raise ensemble.refusal("predictions that may skip trees", "Set pred_early_stop=False.")
    # With a custom objective, a classifier gives scores and no classes.
    if hasattr(model, "classes_") and ensemble.settings.objective != "custom":
        return reader.as_classifier(ensemble, model.classes_)
    return ensemble.with_scoring(classes=None)


# Its text: a header, a block of lines for each tree, and the parameters.

OBJECTIVES: dict[LinkName, str] = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom",
    "logistic": "binary multiclassova cross_entropy",
    "exp": "poisson gamma tweedie",
    "softplus": "cross_entropy_lambda",
    "softmax": "multiclass",
}


def _entries(block: bytes) -> dict[bytes, bytes]:
    return dict(line.partition(b"=")[::2] for line in block.split(b"\n"))


def _parse(text: bytes, options: ReadOptions) -> tuple[Ensemble, LinearLeaves | None]:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    end = text.rfind(b"\nend of trees\n")
    # Format v2 may lack the closing line, and the parameters.
    is_early = text.startswith(b"tree\nversion=v2\n")
    end = text.rfind(b"\nfeature importances:") if is_early and end < 0 else end
    require(end > 0, "it ends before its last tree does")
    cuts = [found.start() for found in re.compile(rb"\nTree=").finditer(text, 0, end)]
    require(cuts, "it has no trees")
    header = {key.decode(): value.decode() for key, value in _entries(text[: cuts[0]]).items()}
    limited(int(header["max_feature_idx"]) + 1, "features")
    closing = text[end:].decode()
    if "\nparameters:" in closing:
        require("\nend of parameters" in closing, "it ends among its parameters")
    else:
        require(is_early or "\npandas_categorical:" in closing, "it ends before its parameters")
    require(len(header["tree_sizes"].split()) == len(cuts), "a tree is missing")
    trees = [_entries(text[start:stop]) for start, stop in pairwise([*cuts, end])]
    draft, zero_is_missing = _draft(trees)
    nodes = assemble(draft, _with_tiny_as_zero)
    parameters = dict(re.findall(r"(?m)^\[(\w+): (.*)\]$", closing))
    features = _features(header, parameters.get("categorical_feature", ""), closing, zero_is_missing, options)
    ensemble = Ensemble(
        library="LightGBM",
        estimator="Booster",
        features=features,
        named=any(feature.name != f"Column_{place}" for place, feature in enumerate(features)),
        nodes=nodes,
        scoring=_scoring(header, len(trees)),
        settings=_settings(header, parameters),
    )
    return ensemble, _linear_leaves(trees, ensemble)


def _scoring(header: dict[str, str], trees: int) -> Scoring:
    objective, *words = header.get("objective", "custom").split(" ")
    arguments = dict(word.partition(":")[::2] for word in words)
    require_known(arguments, ("sigmoid", "num_class", "sqrt", ""), "option of its objective")
    name = link_of(objective, OBJECTIVES)
    link = Link("signed-square" if "sqrt" in arguments else name, float(arguments.get("sigmoid", 1)))
    outputs = limited(int(header["num_tree_per_iteration"]), "outputs")
    require(outputs == int(header["num_class"]) and trees % outputs == 0, "a round lacks a tree")
    require(
        outputs == int(arguments.get("num_class", outputs)), "its objective has another number of classes"
    )
    return Scoring(
        base=np.zeros(outputs),  # It is inside the first round's leaves.
        first_output=np.arange(trees) % outputs,
        divisor=trees // outputs if "average_output" in header else 1,
        raw_is_sum=True,
        link=link,
        classes=np.arange(max(outputs, 2)) if objective.startswith(("binary", "multiclass")) else None,
        # The greatest score that predicts 1/2 or less. The logistic stays at 1/2 a little way past 0.
        cutoff=1.5 * 2.0**-53 / link.slope if name == "logistic" else 0.5,
        compares_chances=outputs > 1,
    )


def _settings(header: dict[str, str], parameters: dict[str, str]) -> Settings:
    objective = header.get("objective", "custom").split(" ")[0]
    monotone = directions(header.get("monotone_constraints", "").split())
    if not parameters:
        return Settings(known=False, objective=objective, monotone=monotone)
    fractions = (float(parameters.get(f"{kind}bagging_fraction", 1)) for kind in ("", "pos_", "neg_"))
    bagged = int(parameters["bagging_freq"]) > 0 and min(fractions) < 1
    depth = int(parameters["max_depth"])
    return Settings(
        objective=objective,
        max_depth=depth if depth > 0 else None,
        max_leaves=int(parameters["num_leaves"]),
        min_leaf=int(parameters["min_data_in_leaf"]),
        min_leaf_counts="rows estimated from hessians",
        min_leaf_weight=float(parameters["min_sum_hessian_in_leaf"]),
        monotone=monotone,
        subsampled=bagged or "goss" in {parameters["boosting"], parameters.get("data_sample_strategy")},
        parameters=parameters,
    )


ZERO = float(np.float32(1e-35))  # LightGBM reads anything of this size or less as 0.
# The bits of `decision_type`. The upper two say what is missing: nothing, zero (and NaN), or NaN.
CATEGORICAL, DEFAULT_LEFT, MISSING = 1, 2, 12
NOTHING_MISSING, ZERO_MISSING = 0, 4
TREE_FIELDS = (
    "", "Tree", "num_leaves", "num_cat", "split_feature", "split_gain", "threshold", "decision_type", "left_child",
    "right_child", "leaf_value", "leaf_weight", "leaf_count", "internal_value", "internal_weight", "internal_count",
    "cat_boundaries", "cat_threshold", "shrinkage", "is_linear", "leaf_const", "num_features", "leaf_features",
    "leaf_coeff",
)  # fmt: skip


def _numbers(text: bytes, code: Code) -> NDArray[Any]:
    listed = b"[%s]" % text.replace(b" ", b",")
    return decoded(re.sub(rb"-?(inf|nan)", rb'"\g<0>"', listed) if b"n" in text else listed, code)


def _with_tiny_as_zero(thresholds: Floats) -> Floats:
    """For x <= t, after tiny values of x have become 0."""
    tiny = (-ZERO <= thresholds) & (thresholds < ZERO)
    return np.where(tiny, np.where(thresholds < 0, np.nextafter(-ZERO, -1), ZERO), thresholds)


def _draft(trees: list[dict[bytes, bytes]]) -> tuple[Draft, set[int]]:
    """Each tree's splits, then its leaves; and the features in which zero is missing."""
    require_known({name.decode() for tree in trees for name in tree}, TREE_FIELDS, "node field")
    leaves = np.array([int(tree[b"num_leaves"]) for tree in trees], np.int64)
    require(len(leaves) and leaves.min() > 0, "it has no trees, or a tree has no leaves")
    limited(sum(2 * count - 1 for count in leaves.tolist()), "nodes")

    def column(name: str, code: Code, sizes: Integers, *, blank: bool = False) -> NDArray[Any]:
        parts = [_numbers(tree[name.encode()], code) for tree in trees]
        if blank:  # A tree of one leaf may not say.
            parts = [
                part if len(part) or size != 1 else np.full(1, np.nan)
                for part, size in zip(parts, sizes, strict=True)
            ]
        require(list(map(len, parts)) == sizes.tolist(), f"{name} has the wrong length")
        return joined(parts, "d" if blank else code)

    splits, values = leaves - 1, column("leaf_value", "d", leaves)
    sizes = splits + leaves
    is_split = np.repeat(np.tile([True, False], len(trees)), np.column_stack([splits, leaves]).ravel())
    split_nodes, leaf_nodes = np.flatnonzero(is_split), np.flatnonzero(~is_split)
    splits_in_tree = np.repeat(splits.astype(np.int32), splits)

    def by_node(at_splits: Any, at_leaves: Any, dtype: Any = np.float64) -> NDArray[Any]:
        entries = np.empty(len(is_split), dtype)
        entries[split_nodes], entries[leaf_nodes] = at_splits, at_leaves
        return entries

    def children(name: str) -> NDArray[Any]:
        given = column(name, "i", splits)  # Leaf k is written ~k.
        require(
            ((given < splits_in_tree) & (~given <= splits_in_tree)).all(), "a split's child does not exist"
        )
        return by_node(np.where(given < 0, splits_in_tree + ~given, given), NONE, np.int32)

    def stored(name: str, code: Code) -> Floats | None:
        is_saved = any(name.encode() in tree for tree in trees)  # Format v2 has no weights.
        return by_node(np.nan, column(name, code, leaves, blank=True)) if is_saved else None

    feature, threshold = column("split_feature", "i", splits), column("threshold", "d", splits)
    kind = column("decision_type", "i", splits)
    require_known(kind[(kind < 0) | (kind >= MISSING)].tolist(), (), "split kind")
    categorical = kind & CATEGORICAL != 0
    # Where nothing is missing, NaN is read as 0. At a category split it always goes right.
    missing_left = np.where(kind & MISSING == NOTHING_MISSING, 0 <= threshold, kind & DEFAULT_LEFT != 0)
    draft = Draft(
        sizes=sizes,
        left=children("left_child"),
        right=children("right_child"),
        feature=by_node(feature, NONE, np.int32),
        threshold=by_node(threshold, np.nan),
        missing_left=by_node(missing_left & ~categorical, False, np.bool_),
        value=by_node(0, values),
        label=by_node(NONE, np.arange(len(values)) - np.repeat(offsets(leaves)[:-1], leaves), np.int32),
        count=stored("leaf_count", "i"),
        weight=stored("leaf_weight", "d"),
        gain=by_node(column("split_gain", "d", splits), 0),
        sets=_sets(trees, split_nodes[categorical], threshold[categorical], offsets(sizes)),
    )
    return draft, _zero_is_missing(feature[~categorical], kind[~categorical] & MISSING == ZERO_MISSING)


def _zero_is_missing(feature: NDArray[Any], says_so: Flags) -> set[int]:
    features = np.unique(feature[says_so])
    if len(features) and np.isin(feature[~says_so], features).any():
        raise Unrepresentable(
            "a feature whose zeros are missing in some trees only",
            "Keep zero_as_missing the same throughout.",
        )
    return set(features.tolist())


def _sets(
    trees: list[dict[bytes, bytes]], nodes: Integers, numbers: Floats, starts: Integers
) -> CategorySets:
    """A category split's threshold is the number of its set within its tree."""
    members = []
    for tree, (first, last) in zip(trees, pairwise(np.searchsorted(nodes, starts)), strict=True):
        require(int(tree[b"num_cat"]) == last - first, "a tree miscounts its sets of categories")
        if first == last:
            continue
        ends, words = _numbers(tree[b"cat_boundaries"], "q"), _numbers(tree[b"cat_threshold"], "q")
        in_turn = ends[0] == 0 and ends[-1] == len(words) and (np.diff(ends) >= 0).all()
        each_once = np.array_equal(np.sort(numbers[first:last]), np.arange(len(ends) - 1))
        require(in_turn and each_once and not (words >> 32).any(), "a set of categories is malformed")
        members += [bitset_codes(words[ends[k] : ends[k + 1]]) for k in numbers[first:last].astype(np.int64)]
    return category_sets(nodes, members)


# Its features, and which of them it recodes from a data frame's categories.


def _features(
    header: dict[str, str], declared: str, closing: str, zero_is_missing: set[int], options: ReadOptions
) -> tuple[Feature, ...]:
    """`declared` is the parameter categorical_feature, and `closing` what follows the trees."""
    names, shown = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    require(len(names) == len(shown) == int(header["max_feature_idx"]) + 1, "a feature has no name")
    # A numeric feature shows its range in brackets, an unused one "none", and a categorical one its codes.
    categorical = {place for place, seen in enumerate(shown) if seen != "none" and not seen.startswith("[")}
    categorical.update(int(place) for place in declared.split(",") if place.isdigit())
    _, saved, listed = closing.rpartition("\npandas_categorical:")
    lists = (json.loads(listed) if saved else None) or []
    labels = dict(zip(_recoded(names, shown, categorical, lists, options), lists, strict=True))
    features = []
    for place, name in enumerate(names):
        own = tuple(labels.get(place, ()))
        require(len(set(own)) == len(own), "a category is listed twice")
        categories, ordered = None, place not in categorical
        if own or not ordered:
            categories = Categories(labels=own, unseen="missing", codes_in_arrays=True, ordered=ordered)
        missing_range = (-ZERO, ZERO) if place in zero_is_missing else None
        features.append(Feature(name=name, categories=categories, missing_range=missing_range))
    return tuple(features)


def _recoded(
    names: list[str], shown: list[str], categorical: set[int], lists: list[Any], options: ReadOptions
) -> list[int]:
    """The feature of each list of labels.

    The model lists the labels of each category column in turn, but not which columns they were. Any column that
    shows only codes of a list could be its column, even one that is split as a number.
    """

    def values(place: int) -> list[float]:
        return [] if shown[place] == "none" else list(map(float, shown[place].strip("[]").split(":")))

    def fits(place: int, labels: list[Any]) -> bool:
        least = -1 if place in categorical else 0
        return all(value.is_integer() and least <= value < len(labels) for value in values(place))

    def is_plain(place: int, labels: list[Any]) -> bool:
        """Whether the user's table has the feature's own values there, and not one of these labels."""
        held = hints.numbers(names[place]) if hints else set()
        return bool(held) and held <= set(range(len(labels))) - _as_numbers(labels)

    def only_match(places: list[int], may_be: Callable[[int, list[Any]], bool] = fits) -> list[int] | None:
        def match(waiting: Iterator[int], in_turn: Iterable[Any]) -> list[int]:
            return [next((place for place in waiting if may_be(place, labels)), -1) for labels in in_turn]

        earliest, latest = match(iter(places), lists), match(reversed(places), reversed(lists))[::-1]
        return earliest if earliest == latest and -1 not in earliest else None

    if options.category_columns is not None:
        stated = sorted({_place(names, each) for each in options.category_columns})
        if len(stated) != len(lists) or not all(map(fits, stated, lists)):
            listed = "; ".join(", ".join(map(str, labels[:5])) for labels in lists) or "none"
            raise InputError(f"Those are not the model's category columns. Their labels begin: {listed}.")
        return stated
    everywhere, hints = list(range(len(shown))), options.hints
    spelt = [each.replace(" ", "_") for each in (hints.category_columns if hints else ())]
    typed = sorted(place for each in spelt if (place := place_of(names, each)) is not None)
    found = only_match(everywhere)
    if found is None and len(typed) == len(lists):
        found = only_match(typed)
    if found is None:
        found = only_match(
            everywhere, lambda place, labels: fits(place, labels) and not is_plain(place, labels)
        )
    # Labels that are their own codes recode nothing, whichever columns they belong to.
    if found is None and all(labels == list(range(len(labels))) for labels in lists):
        found = only_match(sorted(categorical & set(everywhere)))
    if found is None:
        raise Unrepresentable(
            "category columns that it does not identify",
            "Name the features that were pandas categories in training with `category_columns=`. Or give a table "
            "as `data=`: a pandas frame with those types settles it, and the training table often does.",
        )
    return found


def _place(names: list[str], column: str | int) -> int:
    """By name, or else by position from 0. LightGBM saves a name's spaces as underscores."""
    name = str(column).replace(" ", "_")
    is_position = place_of(names, name) is None and name in map(str, range(len(names)))
    return int(name) if is_position else find(names, name, "feature")


def _as_numbers(labels: list[Any]) -> set[float]:
    """The numbers that a table could write as these labels are written."""
    spellings = {str(label).lower() for label in labels}
    numbers = {float(truth) for truth in (False, True) if str(truth).lower() in spellings}
    return numbers | {code for code in range(len(labels)) if {f"{code}", f"{code}.0"} & spellings}


READER = Reader(
    package="lightgbm", read=read, formats={"LightGBM text": Format(rb"tree\r?\nversion=", _read_file)}
)
