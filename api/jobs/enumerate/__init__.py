"""Exact enumeration of bagged trees on a small sample."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from treelemma.document import Document
from treelemma.impl.enumeration.analysis import Analysis, analyse
from treelemma.impl.enumeration.convolution import JointVotes, Totals, forest_votes, joint_votes
from treelemma.impl.enumeration.cost import DEFAULT_SECONDS
from treelemma.impl.enumeration.forests import BaggedForest, every_forest
from treelemma.impl.enumeration.one_tree import VoteLaw
from treelemma.impl.enumeration.results import ForestOutcome, PointResult, RowResult, ratio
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
class Enumeration(Report):
    """The exact law of a bagged forest on one sample. Rows and queries count from 0."""

    rows: tuple[RowResult, ...]
    queries: tuple[PointResult, ...]
    outcomes: tuple[ForestOutcome, ...] | None = field(repr=False)  # Every forest, if they were listed.
    reproduction: str
    sample: NamedSample = field(repr=False)
    analysis: Analysis = field(repr=False)
    all_outcomes: bool = field(repr=False)  # Whether to show the outcomes that agree as well.

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The classes, least first; none for regression."""
        return self.analysis.problem.class_names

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
        problem, trees = self.analysis.problem, self.analysis.trees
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
        return forest_votes(self._one_tree(row, query), self.analysis.trees)

    def joint_vote_law(self, row: int) -> dict[JointVotes, Fraction]:
        """The law of the forest's votes together with its out-of-bag trees', by convolution."""
        return joint_votes(self._one_tree(row, None), self.analysis.trees)

    def _one_tree(self, row: int | None, query: int | None) -> VoteLaw:
        if not self.analysis.laws:
            raise InputError(
                "With so many distinct targets only means and variances are found. Use fewer rows."
            )
        return self.analysis.laws[self.analysis.problem.point(row, query)]

    def document(self) -> Document:
        return describe(self.sample, self.analysis, self.reproduction, all_outcomes=self.all_outcomes)

    def json_fields(self) -> dict[str, Any]:
        problem, sample, totals = self.analysis.problem, self.sample, list(self._short_vote_laws())
        rows = [
            {"row": row.row, **vars(row), "vote_law": law, "values": values, "target": target}
            for row, law, values, target in zip(self.rows, totals, sample.rows, sample.targets, strict=False)
        ]
        queries = [
            {
                "query": place,
                **vars(query),
                "vote_law": totals[problem.size + place],
                "values": sample.queries[place],
            }
            for place, query in enumerate(self.queries)
        ]
        found = {
            "features": sample.features,
            "target": sample.target,
            "classes": self.classes or None,
            "trees": self.analysis.trees,
            **{name: getattr(problem, name) for name in ("depth", "voting", "min_leaf", "subsample")},
            "count_vectors": problem.vectors,
            "rows": rows,
            "queries": queries,
            "outcomes": self.outcomes,
            "reproduction": self.reproduction,
        }
        return {name: _as_json(value) for name, value in found.items()}

    def _short_vote_laws(self) -> Iterator[list[dict[str, Any]] | None]:
        trees, laws = self.analysis.trees, self.analysis.laws
        for point in range(len(self.analysis.problem.points)):
            is_short = laws and trees < MOST_TOTALS_IN_JSON
            if is_short and laws[point].lattice.most_sums(trees) <= MOST_TOTALS_IN_JSON:
                law = forest_votes(laws[point], trees)
                yield [
                    {"votes": list(map(str, total)), "probability": chance} for total, chance in law.items()
                ]
            else:
                yield None


def _as_json(value: Any) -> Any:
    if isinstance(value, Fraction):
        return str(ratio(value.numerator, value.denominator))
    if is_dataclass(value):
        return {each.name: _as_json(getattr(value, each.name)) for each in fields(value)}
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
    problem = replace(problem, depth=depth, min_leaf=min_leaf)
    analysis = analyse(
        problem,
        trees,
        list_all=outcomes,
        max_seconds=max_seconds or DEFAULT_SECONDS,
        jobs=jobs,
        progress=progress,
    )
    return Enumeration(
        rows=analysis.rows,
        queries=analysis.queries,
        outcomes=analysis.outcomes,
        reproduction=_reproduction(sample, analysis, data, queries, reading, outcomes, max_seconds),
        sample=sample,
        analysis=analysis,
        all_outcomes=outcomes,
    )


def _reproduction(
    sample: NamedSample,
    analysis: Analysis,
    data: Any,
    queries: Any,
    reading: Reading,
    outcomes: bool,
    max_seconds: float | None,
) -> str:
    """The command that gives the report again or, if no command could, the Python."""
    problem = analysis.problem
    regression = problem.voting == "mean"
    options = {
        "trees": analysis.trees,
        "depth": problem.depth,
        "task": "regression" if regression else "classification",
        "voting": None if regression else problem.voting,
        "min_leaf": problem.min_leaf if problem.min_leaf > 1 else None,
        "subsample": problem.subsample,
        "max_seconds": max_seconds,
    }
    table, query_table = _file_name(data), _file_name(queries)
    # Without their folders, two files of one name would read as one.
    is_ambiguous = table and table == query_table and os.path.abspath(data) != os.path.abspath(queries)
    if not table or (queries is not None and not query_table) or is_ambiguous or not sample.target_in_table:
        return _python_call(sample, {**options, "outcomes": outcomes or None})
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
    lines = "".join(f"    {argument},\n" for argument in given)
    text = (
        f"from fractions import Fraction\nimport treelemma\n\nreport = treelemma.enumerate_bagging(\n{lines})"
    )
    return text.replace("max_seconds=inf,\n", 'max_seconds=float("inf"),\n')
