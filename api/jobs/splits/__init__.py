"""Which features of a table split better than luck would have it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.impl.options import MOST_CLASSES, MOST_SEED, whole
from treelemma.impl.progress import Progress, silent
from treelemma.impl.statistics.candidates import candidates_of
from treelemma.impl.statistics.exact import MOST_ROWS, check_rows, exact_test
from treelemma.impl.statistics.importance import forest_importances
from treelemma.impl.statistics.sample import FeatureValues, TargetValues
from treelemma.impl.statistics.significance import SplitTest, missing_value_p_values, split_tests
from treelemma.jobs.splits.report import ColumnFlag, ConditionalNode, FeatureSplit, SplitReport
from treelemma.tables import Column, Reading, file_name, read_table, task_of
from treelemma.tables.memory import column_of
from treelemma.tables.targets import feature_columns, target_column, target_numbers

MOST_PERMUTATIONS = 10**6
LEAST_FLAGGED_ROWS = 10
MOST_CODES = 20
KEY_WORDS = {"id", "key", "code", "zip", "zipcode", "postcode", "index", "no", "type", "category"}


@dataclass(frozen=True)
class LabelledRows:
    """The rows of a table that have a target, as the tests take them."""

    features: dict[str, FeatureValues]
    levels: dict[str, list[Any]]  # For each nominal feature, what its codes stand for.
    target: TargetValues
    classes: list[Any]

    def level_names(self, feature: str, codes: Iterable[float]) -> tuple[str, ...]:
        return tuple(str(self.levels[feature][int(code)]) for code in codes)

    def feature_split(self, name: str, test: SplitTest, missing_p_value: float | None) -> FeatureSplit:
        feature = self.features[name]
        return FeatureSplit(
            **vars(test),
            name=name,
            kind="nominal" if feature.nominal else "ordered",
            missing=len(feature.values) - test.rows,
            missing_p_value=missing_p_value,
            flags=_flags(name, feature, test.levels),
            goes_left=None if test.left_levels is None else self.level_names(name, test.left_levels),
        )


def splits(
    data: Any,
    target: Any,
    *,
    task: str | None = None,
    features: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    nominal: Iterable[str] = (),
    min_leaf: int = 1,
    permutations: int | None = None,
    seed: int = 0,
    importance: bool = False,
    groups: Mapping[str, Iterable[str]] | None = None,
    tree: bool = False,
    reading: Reading | None = None,
    progress: Progress | None = None,
) -> SplitReport:
    """Each feature's best split, the gain that luck alone would give it, and the p-value of its best gain.

    Args:
        data: A path, a data frame, a mapping of columns, or an array of rows.
        target: The name of one of its columns, or a value for each row.
        task: "classification" or "regression", if the target leaves it in doubt.
        features: The columns to test; by default all but the target.
        ignore: Columns to leave out.
        nominal: Columns whose numbers stand for unordered categories. Text and categorical columns always do.
        min_leaf: The fewest rows that a split may leave on a side.
        permutations: How many to draw where a p-value is not exact; by default it depends on the table's size.
        seed: For the permutations, the holdout and the forest.
        importance: Also fit a random forest, for impurity and holdout permutation importance.
        groups: Named sets of features to shuffle together. This implies `importance`.
        tree: Also fit a conditional-inference tree.
        reading: What settles a text file that has two valid readings.
        progress: Called with what is being done, how much is done, and how much there is.
    """
    min_leaf, seed = whole("min_leaf", min_leaf, 1, MOST_ROWS), whole("seed", seed, 0, MOST_SEED)
    if permutations is not None:
        permutations = whole("permutations", permutations, 19, MOST_PERMUTATIONS)
    table = read_table(data, reading)
    # Ignored columns are not read, so nothing in them can be refused.
    ignored = {find(table.names, name) for name in _names(ignore)}
    wanted = table.names if features is None else _names(features)
    names = [name for name in wanted if find(table.names, name) not in ignored]
    labels = target_column(table, target)
    columns = feature_columns(table, names, labels)
    sample = _labelled_rows(labels, task, columns, table.columns(nominal) + table.columns(table.categorical))
    members = {name: [each.name for each in table.columns(group)] for name, group in (groups or {}).items()}
    for name, group in members.items():
        if not group or not set(group) <= set(sample.features):
            raise InputError(
                f"The group {name!r} must list one or more of the features being tested. Check it."
            )
    tested, progress = list(sample.features.values()), progress or silent
    options: dict[str, Any] = {"permutations": permutations, "seed": seed, "progress": progress}
    tests = split_tests(tested, sample.target, min_leaf=min_leaf, **options)
    missing_p_values = missing_value_p_values(tested, sample.target, **options)
    importances = None
    if importance or members:
        importances = forest_importances(
            sample.features, sample.target, members, min_leaf=min_leaf, seed=seed, progress=progress
        )
    return SplitReport(
        file=file_name(data),
        target=labels.name,
        classes=tuple(map(str, sample.classes)),
        rows=len(sample.target.values),
        skipped_rows=int(labels.missing.sum()),
        min_leaf=min_leaf,
        seed=seed,
        features=tuple(map(sample.feature_split, sample.features, tests, missing_p_values)),
        importances=importances,
        tree=_conditional_tree(sample, min_leaf) if tree else None,
    )


def split_p_value(x: Any, y: Any, *, min_leaf: int = 1) -> float:
    """The exact chance, over permutations of two classes y, that the best Gini gain on x is at least this one.

    x is ordered, and may have ties. Rows where either is missing are left out.
    """
    values = column_of("x", x).numbers()
    check_rows(len(values))
    codes, classes = column_of("y", y).coded()
    if len(values) != len(codes):
        raise InputError(f"x has {len(values):,} values and y {len(codes):,}. Give both for every row.")
    if len(classes) > 2:
        raise InputError(
            f"y has {len(classes):,} different values, and an exact p-value needs two. Use splits()."
        )
    feature = FeatureValues(np.where(codes < 0, np.nan, values))
    candidates = candidates_of(feature, min_leaf=whole("min_leaf", min_leaf, 1, MOST_ROWS))
    return exact_test(codes[candidates.order], candidates.cuts).p_value if candidates.count else 1.0


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _labelled_rows(
    labels: Column, task: str | None, columns: list[Column], nominal: list[Column]
) -> LabelledRows:
    kept = ~labels.missing
    classes: list[Any] = []
    if task_of(labels, task) == "regression":
        target = TargetValues(target_numbers(labels)[kept])
    else:
        codes, classes = labels.coded()
        target = TargetValues(codes[kept], len(classes))
        if len(classes) > MOST_CLASSES:
            raise InputError(
                f"The target {labels.name!r} has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. "
                'Merge rare classes, or give `task="regression"` if they are quantities.'
            )
    if target.is_constant:
        raise InputError(
            f"The target {labels.name!r} has fewer than two different values, so no split can gain. "
            "Choose another column."
        )
    features, levels = {}, {}
    for column in columns:
        is_nominal = column.is_text or column in nominal
        values, levels[column.name] = column.codes() if is_nominal else (column.numbers(), [])
        features[column.name] = FeatureValues(values[kept], is_nominal)
    return LabelledRows(features, levels, target, classes)


def _flags(name: str, feature: FeatureValues, distinct: int) -> tuple[ColumnFlag, ...]:
    """Signs that a column is not what it is being read as. They are guesses, and change no figure."""
    values = feature.values[feature.present]
    if len(values) < LEAST_FLAGGED_ROWS:
        return ()
    is_varied = distinct >= 0.9 * len(values)
    if feature.nominal:
        return ("identifier-like",) if is_varied else ()
    if not (np.isfinite(values) & (values == np.floor(values))).all():
        return ()
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    is_named_as_key = bool(words) and words[-1].lower() in KEY_WORDS
    if is_varied:
        # Distinct whole numbers may well be amounts. Serial numbers are in order, or leave few gaps.
        is_serial = (values[:-1] < values[1:]).all() or values.max() < values.min() + 1.5 * distinct
        return ("identifier-like",) if is_named_as_key or is_serial else ()
    has_few = distinct <= min(MOST_CODES, len(values) // 3)
    return ("integer-coded",) if distinct > 2 and (has_few or is_named_as_key) else ()


def _conditional_tree(sample: LabelledRows, min_leaf: int) -> tuple[ConditionalNode, ...]:
    """The nodes, each followed by all that lie under it."""
    from treelemma.impl.reference import conditional  # It loads scikit-learn.

    names, features = list(sample.features), list(sample.features.values())
    X, target = np.column_stack([each.values for each in features]), sample.target
    if (infinite := np.isinf(X).any(axis=0)).any():
        raise InputError(f"Column {names[infinite.argmax()]!r} holds an infinity. Ignore it to fit the tree.")
    estimator = (
        conditional.ConditionalTreeClassifier if target.classes else conditional.ConditionalTreeRegressor
    )
    model = estimator(nominal=[place for place, each in enumerate(features) if each.nominal])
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
            nodes.append(ConditionalNode(depth, condition, int(sizes[node]), prediction=value))
            continue
        name = names[rule.feature]
        nodes.append(ConditionalNode(depth, condition, int(sizes[node]), name, rule.adjusted_p_value))
        sides = [f"{name} {sign} {rule.threshold:.12g}" for sign in "≤>"]
        if rule.left_levels:
            levels = (sample.level_names(name, side) for side in (rule.left_levels, rule.right_levels))
            sides = [f"{name} in {{{', '.join(side)}}}" for side in levels]
        if not sample.features[name].present.all():
            sides[0 if rule.larger_is_left else 1] += " or missing"
        waiting += [(fitted.right[node], depth + 1, sides[1]), (fitted.left[node], depth + 1, sides[0])]
    return tuple(nodes)
