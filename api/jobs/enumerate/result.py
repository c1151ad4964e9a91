"""What `enumerate_bagging` returns."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from fractions import Fraction
from typing import Any, TypeVar

from rich.console import RenderableType

from treelemma.impl.enumeration import votes
from treelemma.impl.enumeration.analysis import Analysis
from treelemma.impl.enumeration.exact import ratio
from treelemma.impl.enumeration.forests import every_forest
from treelemma.impl.enumeration.one_tree import VoteLaw
from treelemma.impl.enumeration.results import Outcome, PointResult, RowResult
from treelemma.impl.enumeration.trees import Forest
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress, silent
from treelemma.jobs.enumerate import summary
from treelemma.jobs.enumerate.sample import Sample
from treelemma.output_files import write_whole
from treelemma.report import Report

Value = TypeVar("Value", bound=Hashable)
MOST_TOTALS_IN_JSON = 101


@dataclass(frozen=True)
class Enumeration(Report):
    """The exact law of a bagged forest on one sample. Rows and queries count from 0."""

    rows: tuple[RowResult, ...]
    queries: tuple[PointResult, ...]
    outcomes: tuple[Outcome, ...] | None = field(repr=False)  # Every forest, if they were listed.
    reproduction: str
    sample: Sample = field(repr=False)
    analysis: Analysis = field(repr=False)
    all_outcomes: bool = field(repr=False)  # Whether to show the outcomes that agree as well.

    @property
    def classes(self) -> tuple[Hashable, ...]:
        """The classes, least first; none for regression."""
        return self.analysis.problem.class_names

    def law(
        self, statistic: Callable[[Forest], Value], *, ordered: bool = True, progress: Progress | None = None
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
        self, event: Callable[[Forest], object], *, ordered: bool = True, progress: Progress | None = None
    ) -> Fraction:
        """The exact probability that `event(forest)` is true; see `law`."""
        return self.law(lambda forest: bool(event(forest)), ordered=ordered, progress=progress).get(
            True, ratio(0)
        )

    def vote_law(self, row: int | None = None, *, query: int | None = None) -> dict[votes.Totals, Fraction]:
        """The law of the forest's votes for each class (for regression, of its trees' sum), by convolution."""
        return votes.forest_votes(self._one_tree(row, query), self.analysis.trees)

    def joint_vote_law(self, row: int) -> dict[votes.Votes, Fraction]:
        """The law of the forest's votes together with its out-of-bag trees', by convolution."""
        return votes.joint_votes(self._one_tree(row, None), self.analysis.trees)

    def _one_tree(self, row: int | None, query: int | None) -> VoteLaw:
        if not self.analysis.laws:
            raise InputError(
                "With so many distinct targets only means and variances are found. Use fewer rows."
            )
        return self.analysis.laws[self.analysis.problem.point(row, query)]

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        from treelemma.jobs.enumerate.page import page

        write_whole(path, page(self.sample, self.analysis, self.reproduction, all_outcomes=self.all_outcomes))

    def __rich__(self) -> RenderableType:
        return summary.for_terminal(self.sample, self.analysis, all_outcomes=self.all_outcomes)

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
                law = votes.forest_votes(laws[point], trees)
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
