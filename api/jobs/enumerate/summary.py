"""The report's tables, written once for the terminal and the page."""

from collections.abc import Iterator, Sequence
from decimal import MIN_EMIN, Context
from fractions import Fraction

from flint import arb, fmpq
from rich.console import Group, RenderableType
from rich.text import Text

from treelemma.impl.enumeration.analysis import Analysis
from treelemma.impl.enumeration.results import Limit, Outcome, PointResult
from treelemma.impl.wording import counted
from treelemma.jobs._sections import Section, in_terminal
from treelemma.jobs.enumerate.sample import Sample

LONGEST_FRACTION = 10**5
OUTCOMES_SHOWN = 12
SIZES_SHOWN = 6


def shown(value: object) -> str:
    """A short fraction as it is, a long one to six digits, and text with nothing that a terminal would obey."""
    if value is None:
        return "–"
    if not isinstance(value, Fraction):
        return str(value) if str(value).isprintable() else repr(value)
    if max(abs(value.numerator), value.denominator) < LONGEST_FRACTION:
        return str(value)
    exact = fmpq(value.numerator, value.denominator)
    # An event that is all but certain must not read as certain.
    return f"≈1 − {_rounded(1 - exact, 2)}" if 0 < (1 - exact) * 10**6 < 1 else f"≈{_rounded(exact, 6)}"


def _rounded(value: fmpq, digits: int) -> str:
    """Decimals reach far below the least float."""
    return f"{Context(prec=digits, Emin=MIN_EMIN).create_decimal(arb(value).str(15, radius=False)):g}"


def headline(sample: Sample, analysis: Analysis) -> str:
    problem = analysis.problem
    depth = "unlimited depth" if problem.depth is None else f"depth at most {problem.depth}"
    rule = "averaged" if problem.voting == "mean" else f"{problem.voting} voting"
    leaf = f", at least {problem.min_leaf} draws to a leaf" * (problem.min_leaf > 1)
    bags = f"subsamples of {problem.subsample}" if problem.subsample else "bootstrap count vectors"
    return (
        f"{counted(analysis.trees, 'tree')} of {depth}{leaf}, {rule}, predicting {shown(sample.target)} from "
        f"{counted(len(sample.features), 'feature')}. Exact over all {problem.vectors:,} {bags} of "
        f"{counted(problem.size, 'row')}. Rows count from 0."
    )


def sections(sample: Sample, analysis: Analysis, *, outcomes: int | None) -> Iterator[Section]:
    """The tables, with at most so many disagreeing outcomes (None for every outcome)."""
    rows, regression = analysis.rows, analysis.problem.voting == "mean"
    note = "Undefined: every tree drew the row."
    if regression:
        note += " Agree: the two are exactly equal. The gap and the variance are given that it is defined."
        note += " There are too many sums to tell agree from differ." * (rows[0].agree is None)
    extra = {"mean squared gap": "squared_gap", "OOB variance": "out_of_bag_variance"} if regression else {}
    fields = {name: name for name in ("row", "undefined", "agree", "differ")} | extra
    cells = [[shown(getattr(row, name)) for name in fields.values()] for row in rows]
    yield Section("Each row's out-of-bag (OOB) prediction against the forest's", list(fields), cells, [note])

    if analysis.outcomes is not None:
        yield _outcomes(analysis.outcomes, outcomes)

    classes = analysis.problem.class_names
    header = [*([f"P({shown(name)})" for name in classes] or ["mean", "variance"]), "infinite forest"]
    cells = [
        [str(row.row), written(target), *_prediction(row), _limit(row.infinite_out_of_bag)]
        for row, target in zip(rows, sample.targets, strict=True)
    ]
    yield Section(
        "The forest's prediction", ["row", f"true {shown(sample.target)}", *header, "infinite OOB"], cells
    )
    if analysis.queries:
        names = ", ".join(map(shown, sample.features))
        cells = [
            [str(place), ", ".join(map(written, sample.queries[place])), *_prediction(query)]
            for place, query in enumerate(analysis.queries)
        ]
        yield Section("At the query points", ["query", f"at {names}", *header], cells)

    if (count := len(rows[0].by_trees)) > 1:
        # One tree is left out: it cannot differ from itself.
        kept = sorted({1 + round(step * (count - 2) / (SIZES_SHOWN - 1)) for step in range(SIZES_SHOWN)})
        title, name = ("Mean squared gap", "squared_gap") if regression else ("Chance of differing", "differ")
        cells = [
            [str(row.row), *(shown(getattr(row.by_trees[place], name)) for place in kept)] for row in rows
        ]
        header = ["row", *(f"B = {rows[0].by_trees[place].trees:,}" for place in kept)]
        yield Section(f"{title}, by the number of trees B", header, cells)


def written(value: object) -> str:
    """An input value: a decimal as a decimal, in full."""
    if not isinstance(value, Fraction):
        return shown(value)
    decimal = Context(prec=500).divide(value.numerator, value.denominator)
    return f"{decimal:g}" if Fraction(decimal) == value else str(value)


def _limit(limit: Limit | None) -> str:
    if limit and limit.tied:
        return "tie: " + ", ".join(map(shown, limit.tied))
    return shown(limit and limit.prediction)


def _prediction(point: PointResult) -> list[str]:
    law = point.forest.values() if point.forest else (point.mean, point.variance)
    return [*map(shown, law), _limit(point.infinite_forest)]


def _outcomes(outcomes: Sequence[Outcome], most: int | None) -> Section:
    disagreeing = [outcome for outcome in outcomes if outcome.differ]
    listed = outcomes if most is None else disagreeing[:most]
    cells = [
        [
            shown(outcome.probability),
            " then ".join(f"({','.join(map(str, counts))})" for counts in outcome.counts),
            *(
                [", ".join(map(shown, outcome.forest)), ", ".join(map(shown, outcome.out_of_bag))]
                * (most is None)
            ),
            "; ".join(
                f"row {row}: forest {shown(outcome.forest[row])}, OOB {shown(outcome.out_of_bag[row])}"
                for row in outcome.differ
            ),
        ]
        for outcome in listed
    ]
    note = f"{len(disagreeing):,} of the {counted(len(outcomes), 'outcome')} disagree on some row."
    note += " (2,0) means that a tree drew row 0 twice and row 1 never." * bool(listed)
    note += f" The first {most} are shown; --outcomes lists all." * (len(listed) < len(disagreeing))
    header = [
        "probability",
        "each tree draws",
        *["forest, by row", "OOB, by row"] * (most is None),
        "differs at",
    ]
    return Section("Every outcome" if most is None else "Disagreeing outcomes", header, cells, [note])


def for_terminal(sample: Sample, analysis: Analysis, *, all_outcomes: bool) -> RenderableType:
    tables = sections(sample, analysis, outcomes=None if all_outcomes else OUTCOMES_SHOWN)
    return Group(Text(headline(sample, analysis)), Text(), in_terminal(tables))
