"""Which features of a table split better than luck would have it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from treelemma.impl.errors import InputError
from treelemma.impl.names import find
from treelemma.impl.options import MOST_SEED, whole
from treelemma.impl.progress import Progress
from treelemma.impl.statistics.candidates import candidates_of
from treelemma.impl.statistics.exact import MOST_ROWS, check_rows, exact_test
from treelemma.impl.statistics.hints import flags_of
from treelemma.impl.statistics.sample import Feature
from treelemma.impl.statistics.significance import SplitTest, gap_p_values, split_tests
from treelemma.jobs.splits.records import FeatureSplit, GroupImportance, Importances, TreeNode
from treelemma.jobs.splits.report import SplitReport
from treelemma.jobs.splits.sample import Sample, columns_named, declared_categorical, listed, read_sample
from treelemma.tables import Reading, read_table
from treelemma.tables.memory import column_of

MOST_PERMUTATIONS = 10**6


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
    ignored = {find(table.names, name) for name in listed(ignore)}
    wanted = table.names if features is None else listed(features)
    names = [name for name in wanted if find(table.names, name) not in ignored]
    sample = read_sample(table, target, task, names, listed(nominal) + declared_categorical(data))
    members = {
        name: [each.name for each in columns_named(table, group)] for name, group in (groups or {}).items()
    }
    for name, group in members.items():
        if not group or not set(group) <= set(sample.names):
            raise InputError(
                f"The group {name!r} must list one or more of the features being tested. Check it."
            )
    options: dict[str, Any] = {"permutations": permutations, "seed": seed, "progress": progress}
    tests = split_tests(sample.features, sample.target, min_leaf=min_leaf, **options)
    gaps = gap_p_values(sample.features, sample.target, **options)
    return SplitReport(
        target=sample.target_name,
        classes=tuple(map(str, sample.classes)),
        rows=len(sample.target.values),
        skipped_rows=sample.skipped_rows,
        min_leaf=min_leaf,
        seed=seed,
        features=tuple(_feature_split(sample, place, test, gaps[place]) for place, test in enumerate(tests)),
        importances=_importances(sample, members, min_leaf, seed, progress)
        if importance or members
        else None,
        tree=_tree(sample, min_leaf) if tree else None,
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
    feature = Feature(np.where(codes < 0, np.nan, values))
    offered = candidates_of(feature, min_leaf=whole("min_leaf", min_leaf, 1, MOST_ROWS))
    return exact_test(codes[offered.order], offered.cuts).p_value if offered.count else 1.0


def _feature_split(sample: Sample, place: int, test: SplitTest, gaps: float | None) -> FeatureSplit:
    name, feature = sample.names[place], sample.features[place]
    return FeatureSplit(
        **vars(test),
        name=name,
        kind="nominal" if feature.nominal else "ordered",
        missing=len(feature.values) - test.rows,
        missing_p_value=gaps,
        flags=flags_of(name, feature, test.levels),
        goes_left=None if test.left_levels is None else sample.level_names(place, test.left_levels),
    )


def _importances(
    sample: Sample, members: dict[str, list[str]], min_leaf: int, seed: int, progress: Progress | None
) -> Importances:
    from treelemma.impl.statistics.importance import TREES, forest_importances

    places = [list(map(sample.names.index, group)) for group in members.values()]
    found = forest_importances(
        sample.features, sample.target, groups=places, min_leaf=min_leaf, seed=seed, progress=progress
    )
    alone = [(name, [name]) for name in sample.names]
    rows = tuple(
        GroupImportance(name, tuple(group), each.impurity, each.permutation)
        for (name, group), each in zip([*alone, *members.items()], found.groups, strict=True)
    )
    return Importances(TREES, found.training_rows, found.holdout_rows, rows[: len(alone)], rows[len(alone) :])


def _tree(sample: Sample, min_leaf: int) -> tuple[TreeNode, ...]:
    from treelemma.jobs.splits.tree import conditional_tree

    return conditional_tree(sample, min_leaf)
