"""Exact enumeration of bagged trees on a small sample."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from treelemma.document import Document
from treelemma.impl.enumeration.analysis import Analysis, analyse
from treelemma.impl.enumeration.convolution import JointVotes, Totals, forest_votes, joint_votes
from treelemma.impl.enumeration.cost import DEFAULT_SECONDS
from treelemma.impl.enumeration.forests import BaggedForest, every_forest
from treelemma.impl.enumeration.one_tree import VoteLaw
from treelemma.impl.enumeration.results import ratio
from treelemma.impl.errors import InputError
from treelemma.impl.options import whole
from treelemma.impl.progress import Progress, silent
from treelemma.jobs.enumerate.document import describe
from treelemma.jobs.enumerate.sample import NamedSample, read_sample
from treelemma.report import Report
from treelemma.tables import Reading

Value = TypeVar("Value", bound=Hashable)
MOST_TOTALS_IN_JSON = 101


@dataclass(frozen=True)
class Enumeration(Analysis, Report):
    """The exact law of a bagged forest on one sample. Rows and queries count from 0."""

    reproduction: str
    sample: NamedSample = field(repr=False)
    all_outcomes: bool = field(repr=False)  # Whether to show the outcomes that agree as well.

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The classes, least first; none for regression."""
        return self.problem.class_names

    def law(
        self,
        statistic: Callable[[BaggedForest], Value],
        *,
        ordered: bool = True,
        progress: Progress | None = None,
    ) -> dict[Value, Fraction]:
        """The exact law of any statistic of a forest, found by going through every forest.

        If the statistic ignores the order of the trees, `ordered=False` goes through far fewer.
        """
        problem, trees = self.problem, self.trees
        tally: Counter[Value] = Counter()
        for forest, ways in every_forest(problem, trees, ordered=ordered, progress=progress or silent):
            tally[statistic(forest)] += ways
        return {value: ratio(ways, problem.ways**trees) for value, ways in tally.items()}

    def probability(
        self,
        event: Callable[[BaggedForest], object],
        *,
        ordered: bool = True,
        progress: Progress | None = None,
    ) -> Fraction:
        """The exact probability that `event(forest)` is true; see `law`."""
        law = self.law(lambda forest: bool(event(forest)), ordered=ordered, progress=progress)
        return law.get(True, ratio(0))

    def vote_law(self, row: int | None = None, *, query: int | None = None) -> dict[Totals, Fraction]:
        """The law of the forest's votes for each class (for regression, of its trees' sum), by convolution."""
        return forest_votes(self._one_tree(row, query), self.trees)

    def joint_vote_law(self, row: int) -> dict[JointVotes, Fraction]:
        """The law of the forest's votes together with its out-of-bag trees', by convolution."""
        return joint_votes(self._one_tree(row, None), self.trees)

    def _one_tree(self, row: int | None, query: int | None) -> VoteLaw:
        if not self.laws:
            raise InputError(
                "With so many distinct targets only means and variances are found. Use fewer rows."
            )
        return self.laws[self.problem.point(row, query)]

    def document(self) -> Document:
        return describe(self.sample, self, self.reproduction, all_outcomes=self.all_outcomes)

    def json_fields(self) -> dict[str, Any]:
        problem, sample = self.problem, self.sample
        values = sample.rows + sample.queries

        def at(point: int) -> dict[str, Any]:
            return {"vote_law": self._short_vote_law(point), "values": values[point]}

        found = {
            "features": sample.features,
            "target": sample.target,
            "classes": self.classes or None,
            "trees": self.trees,
            **{name: getattr(problem, name) for name in ("depth", "voting", "min_leaf", "subsample")},
            "count_vectors": problem.vectors,
            "rows": [
                {"row": row.row, **vars(row), **at(row.row), "target": sample.targets[row.row]}
                for row in self.rows
            ],
            "queries": [
                {"query": place, **vars(query), **at(problem.size + place)}
                for place, query in enumerate(self.queries)
            ],
            "outcomes": self.outcomes,
            "reproduction": self.reproduction,
        }
        return {name: _as_json(value) for name, value in found.items()}

    def _short_vote_law(self, point: int) -> list[dict[str, Any]] | None:
        is_short = self.laws and self.trees < MOST_TOTALS_IN_JSON
        if not is_short or self.laws[point].lattice.most_sums(self.trees) > MOST_TOTALS_IN_JSON:
            return None
        law = forest_votes(self.laws[point], self.trees)
        return [{"votes": list(map(str, total)), "probability": chance} for total, chance in law.items()]


def _as_json(value: Any) -> Any:
    if isinstance(value, Fraction):
        return str(ratio(value.numerator, value.denominator))
    if is_dataclass(value):
        return _as_json(vars(value))
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value


def enumerate_bagging(
    data: Any,
    target: Any,
    *,
    trees: int,
    depth: int | None = None,
    voting: str | None = None,
    task: str | None = None,
    features: Sequence[str] | None = None,
    min_leaf: int = 1,
    subsample: int | None = None,
    queries: Any = None,
    outcomes: bool = False,
    max_seconds: float | None = None,
    jobs: int | None = None,
    reading: Reading | None = None,
    progress: Progress | None = None,
) -> Enumeration:
    """The exact law of a forest of bagged CART trees, over every way to draw its bags.

    Args:
        data: The sample: a path, a data frame, a mapping of columns, or an array of rows.
        target: The name of one of its columns, or a value for each row.
        trees: How many trees are bagged.
        depth: The greatest depth; None is unlimited.
        voting: For classes, "hard" (the default) or "soft".
        task: "classification" or "regression", if the target leaves it in doubt.
        features: The columns to use, in the order that breaks ties; by default all but the target.
        min_leaf: The fewest draws that a split may leave on a side. Repeats count.
        subsample: Draw this many rows without replacement, instead of a bootstrap.
        queries: A table of further points to predict at.
        outcomes: List every forest even if there are over 1,000.
        max_seconds: Refuse a step that is estimated to take one core longer; 300 by default.
        jobs: How many joblib workers to use; all by default.
        reading: What settles a text file that has two valid readings.
        progress: Called with what is being done, how much is done, and how much there is.
    """
    trees, min_leaf = whole("trees", trees, 1), whole("min_leaf", min_leaf, 1)
    depth = None if depth is None else whole("depth", depth, 0)
    subsample = None if subsample is None else whole("subsample", subsample, 1)
    jobs = -1 if jobs in (None, -1) else whole("jobs", jobs, 1)
    if max_seconds is not None and not (isinstance(max_seconds, int | float) and max_seconds > 0):
        raise InputError(f"`max_seconds=` is {max_seconds!r}. Give a positive number.")
    reading, progress = reading or Reading(), progress or silent

    sample, problem = read_sample(data, target, features, queries, task, voting, subsample, reading)
    problem, seconds = replace(problem, depth=depth, min_leaf=min_leaf), max_seconds or DEFAULT_SECONDS
    analysis = analyse(problem, trees, list_all=outcomes, max_seconds=seconds, jobs=jobs, progress=progress)
    options = {
        "trees": trees,
        "depth": depth,
        "task": "regression" if problem.voting == "mean" else "classification",
        "voting": None if problem.voting == "mean" else problem.voting,
        "min_leaf": min_leaf if min_leaf > 1 else None,
        "subsample": subsample,
        "max_seconds": max_seconds,
    }
    command = isinstance(target, str) and _command(sample, data, queries, reading, options, outcomes)
    reproduction = command or _python_call(sample, {**options, "outcomes": outcomes or None})
    return Enumeration(**vars(analysis), reproduction=reproduction, sample=sample, all_outcomes=outcomes)


def _command(
    sample: NamedSample, data: Any, queries: Any, reading: Reading, options: Mapping[str, Any], outcomes: bool
) -> str | None:
    """The command that gives the report again, if one could."""
    table, query_table = _file_name(data), _file_name(queries)
    # Without their folders, two files of one name would read as one.
    is_ambiguous = table and table == query_table and os.path.abspath(data) != os.path.abspath(queries)
    if not table or (queries is not None and not query_table) or is_ambiguous:
        return None
    words = ["treelemma", "enumerate", table]
    for name, value in [
        ("target", sample.target),
        *(("feature", name) for name in sample.features),
        *{**options, "queries": query_table, **vars(reading), "text": None}.items(),
        *(("text", name) for name in reading.text),
    ]:
        if value is not None:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join([*words, "--outcomes"] if outcomes else words)


def _file_name(source: Any) -> str | None:
    """A path without its folders, such that a command takes it for no option. None for a table in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = os.fspath(source)
    name: str = os.path.basename(path)
    return os.path.join(os.curdir, name) if name.startswith("-") and path != "-" else name


def _python_call(sample: NamedSample, options: Mapping[str, Any]) -> str:
    def plain(values: Iterable[Any]) -> list[Any]:
        return [int(each) if isinstance(each, Fraction) and each % 1 == 0 else each for each in values]

    def columns(rows: Iterable[Iterable[Any]]) -> str:
        return repr(dict(zip(sample.features, map(plain, zip(*rows, strict=True)), strict=True)))

    given = [columns(sample.rows), repr(plain(sample.targets))]
    if sample.queries:
        given.append(f"queries={columns(sample.queries)}")
    given += [f"{name}={value!r}" for name, value in options.items() if value is not None]
    lines = "".join(f"    {argument},\n" for argument in given).replace("=inf,\n", '=float("inf"),\n')
    return (
        f"from fractions import Fraction\nimport treelemma\n\nreport = treelemma.enumerate_bagging(\n{lines})"
    )
