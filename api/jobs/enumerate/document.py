"""What a reader is told of an enumeration."""

from collections.abc import Iterator, Sequence
from decimal import MIN_EMIN, Context
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from flint import arb, fmpq

from treelemma import document as doc
from treelemma.impl import wording
from treelemma.impl.enumeration.analysis import Analysis
from treelemma.impl.enumeration.problem import BaggingProblem
from treelemma.impl.enumeration.results import (
    ForestOutcome,
    InfiniteForest,
    OutOfBagComparison,
    PointResult,
    RowResult,
)
from treelemma.impl.wording import counted
from treelemma.jobs.enumerate.sample import NamedSample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_FRACTION = 10**5
OUTCOMES_IN_TERMINAL, OUTCOMES_ON_PAGE = 12, 100
SIZES_SHOWN = 6
ROWS_NAMED = 4  # In the plot of the trend.
COLOURS = {"differ": "#c8552b", "agree": "#2b6cb0", "undefined": "#c5ccd3"}
COMBINING = {
    "hard": "Each tree votes for its leaf's commonest class. Leaf and vote ties go to the least class.",
    "soft": "The forest averages its leaves' class frequencies. Ties go to the least class.",
    "mean": "A leaf predicts the mean of its draws, and the forest the mean of its trees.",
}
RELATED_CLAIMS = {
    "never-out-of-bag": "gives the chance of no out-of-bag prediction, under the bootstrap.",
    "oob-differs": "shows, on two rows, one forest in which the two predictions differ.",
    "oob-total-disagreement": "gives this report's three chances for those two rows.",
    "disagreement-vanishes": "is the fallacy that more trees must bring the two together.",
}


def describe(
    sample: NamedSample, analysis: Analysis, reproduction: str, *, all_outcomes: bool
) -> doc.Document:
    problem = analysis.problem
    regression = problem.voting == "mean"
    # FLINT compares long fractions far faster than Python does.
    ranked = sorted(analysis.rows, key=lambda row: -fmpq(*(_disagreement(row) or 0).as_integer_ratio()))
    has_trend = analysis.trees > 1 and ranked[0].undefined < 1
    depth = "unlimited depth" if problem.depth is None else f"depth at most {problem.depth}"
    leaf = f", at least {problem.min_leaf} draws to a leaf" if problem.min_leaf > 1 else ""
    rule = "averaged" if regression else f"{problem.voting} voting"
    bags = f"every subsample of {problem.draws}" if problem.subsample else "every bootstrap count vector"
    task = f"{_shown(sample.target)} from {counted(len(sample.features), 'feature')}"
    cells = [
        [str(place), *map(_written, (*row, target))]
        for place, (row, target) in enumerate(zip(sample.rows, sample.targets, strict=True))
    ]
    background: dict[str, doc.Block] = {
        "The sample": doc.TextTable(_columns("row", *map(_shown, (*sample.features, sample.target))), cells),
        "Conventions": doc.Items(_conventions(problem)),
        "Related claims": doc.Items([[doc.cite(id), " ", text] for id, text in RELATED_CLAIMS.items()]),
        "To reproduce": doc.Listing(reproduction),
    }
    return doc.Document(
        title="Exact enumeration of bagged trees",
        question="Each tree is grown on a random draw of the rows. Do the trees that left a row out (its "
        "out-of-bag prediction) predict for it what the whole forest does?",
        answer=" ".join(_conclusions(analysis, ranked)),
        about=[
            ("Sample", f"{counted(problem.size, 'row')}, predicting {task}. Rows count from 0."),
            ("Forest", f"{counted(analysis.trees, 'tree')} of {depth}{leaf}, {rule}."),
            (
                "Method",
                f"Exact over {bags} ({problem.vectors:,} in all); nothing is simulated.",
            ),
        ],
        body=[
            _comparison(analysis.rows, regression),
            *_predictions(sample, analysis),
            *([_trend(analysis.rows, ranked, regression)] if has_trend else []),
            *([] if analysis.outcomes is None else _outcomes(analysis.outcomes, all_outcomes)),
            *(doc.Section(heading, [block], in_terminal=False) for heading, block in background.items()),
        ],
    )


def _disagreement(step: OutOfBagComparison) -> Fraction | None:
    """The chance of differing or, for regression, the mean squared gap."""
    return step.differ if step.squared_gap is None else step.squared_gap


def _conclusions(analysis: Analysis, ranked: Sequence[RowResult]) -> Iterator[str]:
    """The answer, in pieces. `ranked` has the rows by falling disagreement."""
    most, least = _disagreement(ranked[0]), _disagreement(ranked[-1])
    regression, undefined = analysis.problem.voting == "mean", ranked[0].undefined  # Bags treat rows alike.
    if undefined == 1:
        yield "There is nothing to compare: every tree draws every row, so no row has an out-of-bag prediction."
        return

    def at(value: Fraction | None) -> str:
        rows = [row.row for row in ranked if _disagreement(row) == value]
        return "at every row" if most == least else f"at {wording.rows(rows, len(rows))}"

    trees = counted(analysis.trees, "tree")
    if analysis.trees == 1:
        yield "Yes, but trivially: with 1 tree, an out-of-bag prediction is the forest's own."
    elif not most:
        yield f"Yes, for this sample and {trees}: where both exist, they never differ."
    elif regression:
        extent = _shown(most) if most == least else f"greatest, {_shown(most)},"
        yield f"Not always. With {trees}, their mean squared difference, where both exist, is {extent} {at(most)}."
    elif most == least:
        yield f"Not always. With {trees}, at each row the two differ with probability {_probability(most)}."
    else:
        yield f"Not always. With {trees}, the two are likeliest to differ {at(most)},"
        yield f"with probability {_probability(most)}."
        if least:
            yield f"That is least likely {at(least)}, with probability {_probability(least)}."
        else:
            yield f"With {trees} they never differ {at(least)}."
    yield f"With probability {_probability(undefined)}, every tree draws a given row,"
    yield "which then has no out-of-bag prediction."
    if lasting := [row.row for row in analysis.rows if _limits_differ(row)]:
        trend = "the two tend to different values" if regression else "the chance of differing tends to 1"
        yield f"As trees are added, {trend} at {wording.rows(lasting, len(lasting))}."


def _limits_differ(row: RowResult) -> bool:
    """By the law of large numbers each prediction settles on its limit, unless classes tie for the lead."""
    whole, part = row.infinite_forest, row.infinite_out_of_bag
    return part is not None and not whole.tied and not part.tied and whole.prediction != part.prediction


def _comparison(rows: Sequence[RowResult], regression: bool) -> doc.Section:
    fields = {name: name for name in ("row", "undefined", "agree", "differ")}
    notes = ["Undefined: every tree drew the row. A number marked ≈ is rounded; the JSON gives it in full."]
    if regression:
        fields |= {"mean squared gap": "squared_gap", "OOB variance": "out_of_bag_variance"}
        notes.append("Agree: the two are exactly equal. The gap and the variance leave out undefined cases.")
    figures = []
    if rows[0].agree is None:
        notes.append("There are too many sums to tell agree from differ.")
    else:
        figures.append(doc.Figure(partial(_plot_chances, rows), "Each row's three chances"))
    cells = [[_shown(getattr(row, name)) for name in fields.values()] for row in rows]
    return doc.Section(
        "Each row's out-of-bag (OOB) prediction against the forest's",
        [*figures, doc.TextTable(_columns(*fields), cells), doc.Note(" ".join(notes))],
    )


def _outcomes(outcomes: Sequence[ForestOutcome], list_all: bool) -> Iterator[doc.Section]:
    def table(listed: Sequence[ForestOutcome]) -> doc.TextTable:
        columns, rows = ["forest, by row", "OOB, by row"] if list_all else [], []
        for each in listed:
            draws = " then ".join(f"({','.join(map(str, counts))})" for counts in each.counts)
            whole, part = list(map(_shown, each.forest)), list(map(_shown, each.out_of_bag))
            predictions = [", ".join(whole), ", ".join(part)] if list_all else []
            differences = "; ".join(f"row {row}: forest {whole[row]}, OOB {part[row]}" for row in each.differ)
            rows.append([_shown(each.probability), draws, *predictions, differences])
        return doc.TextTable(["probability", "each tree draws", *columns, "differs at"], rows)

    disagreeing = [outcome for outcome in outcomes if outcome.differ]
    note: list[doc.Text] = [
        f"{len(disagreeing):,} of the {counted(len(outcomes), 'outcome')} disagree on some row."
    ]
    if list_all or disagreeing:
        note.append(" (2,0) means that a tree drew row 0 twice and row 1 never.")
    if list_all:
        yield doc.Section("Every outcome", [doc.Note(note), table(outcomes)])
        return
    further = disagreeing[OUTCOMES_IN_TERMINAL:OUTCOMES_ON_PAGE]
    if further:
        note += [
            f" These are the first {OUTCOMES_IN_TERMINAL}; the option ",
            doc.code("outcomes"),
            " lists all.",
        ]
    yield doc.Section("Disagreeing outcomes", [table(disagreeing[:OUTCOMES_IN_TERMINAL]), doc.Note(note)])
    yield doc.Section(f"The next {counted(len(further), 'outcome')}", [table(further)], in_terminal=False)


def _predictions(sample: NamedSample, analysis: Analysis) -> Iterator[doc.Section]:
    def limit(limit: InfiniteForest | None) -> str:
        if limit and limit.tied:
            return "tie: " + ", ".join(map(_shown, limit.tied))
        return _shown(limit and limit.prediction)

    def prediction(point: PointResult) -> list[str]:
        law = point.forest.values() if point.forest else (point.mean, point.variance)
        return [*map(_shown, law), limit(point.infinite_forest)]

    chances = [f"P({_shown(name)})" for name in analysis.problem.class_names]
    header = [*(chances or ["mean", "variance"]), "infinite forest"]
    cells = [
        [str(row.row), _written(target), *prediction(row), limit(row.infinite_out_of_bag)]
        for row, target in zip(analysis.rows, sample.targets, strict=True)
    ]
    table = doc.TextTable(_columns("row", f"true {_shown(sample.target)}", *header, "infinite OOB"), cells)
    note = "P is the probability that the forest predicts that class. " if chances else ""
    note += "Infinite: what infinitely many trees predict, all of them or just those that left the row out."
    yield doc.Section("The forest's prediction", [table, doc.Note(note)])
    cells = [
        [str(place), ", ".join(map(_written, sample.queries[place])), *prediction(query)]
        for place, query in enumerate(analysis.queries)
    ]
    columns = _columns("query", f"at {', '.join(map(_shown, sample.features))}", *header)
    yield doc.Section("At the query points", [doc.TextTable(columns, cells)])


def _trend(rows: Sequence[RowResult], ranked: Sequence[RowResult], regression: bool) -> doc.Section:
    steps, name = rows[0].by_trees, "Mean squared gap" if regression else "Chance of differing"
    # One tree is left out: it cannot differ from itself.
    kept = sorted({1 + round(step * (len(steps) - 2) / (SIZES_SHOWN - 1)) for step in range(SIZES_SHOWN)})
    cells = [[str(row.row), *(_shown(_disagreement(row.by_trees[place])) for place in kept)] for row in rows]
    table = doc.TextTable(_columns("row", *(counted(steps[place].trees, "tree") for place in kept)), cells)
    heading = f"{name}, by the number of trees"
    caption = "The other rows, in grey, end no higher." if len(rows) > ROWS_NAMED else ""
    figure = doc.Figure(partial(_plot_trend, ranked, name.lower()), heading, caption)
    return doc.Section(heading, [figure, table])


def _conventions(problem: BaggingProblem) -> list[str]:
    impurity = "squared error" if problem.voting == "mean" else "Gini impurity"
    return [
        f"Each tree draws {problem.subsample} of the {problem.size} rows uniformly, without replacement."
        if problem.subsample
        else f"Each tree makes {counted(problem.size, 'uniform draw')} with replacement. Repeats count, also "
        "towards the minimum leaf.",
        "Thresholds are the midpoints between consecutive distinct in-bag values at the node, and x ≤ t goes left.",
        f"A node splits only on a strictly positive gain in {impurity}. Gains compare exactly; ties go to the "
        "first feature, then the lowest threshold.",
        COMBINING[problem.voting],
        "A row's out-of-bag prediction uses just the trees that drew it zero times, and is undefined when there "
        "is none.",
    ]


def _plot_chances(rows: Sequence[RowResult], axes: "Axes") -> None:
    places, below = range(len(rows)), [0.0] * len(rows)
    for name, colour in COLOURS.items():
        heights = [_height(getattr(row, name)) for row in rows]
        axes.bar(places, heights, bottom=below, color=colour, label=name, width=0.7)
        below = [base + height for base, height in zip(below, heights, strict=True)]
    axes.set(xlabel="row", ylabel="probability", xticks=places[:: 1 + len(rows) // 17], ylim=(0, 1))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def _plot_trend(ranked: Sequence[RowResult], name: str, axes: "Axes") -> None:
    sizes = [step.trees for step in ranked[0].by_trees]
    for rank, row in enumerate(ranked):
        heights = [_height(_disagreement(step)) for step in row.by_trees]
        if rank < ROWS_NAMED:
            axes.plot(
                sizes, heights, marker="os^D"[rank], markersize=4, label=f"row {row.row}", clip_on=False
            )
        else:
            axes.plot(sizes, heights, color=COLOURS["undefined"], linewidth=1, zorder=1)
    axes.set(xscale="log", xlabel="trees", ylabel=name, ylim=(0, None))
    ticks = [
        size
        for size in sizes
        if size == sizes[-1] or (size in (1, 2, 5, 10, 100, 1000) and 1.5 * size <= sizes[-1])
    ]
    axes.set_xticks(ticks, labels=[f"{size:,}" for size in ticks])
    axes.minorticks_off()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=ROWS_NAMED, columnspacing=1)


def _height(value: Fraction | None) -> float:
    return float("nan") if value is None or value > 10**300 else float(value)


def _columns(first: str, *numbers: str) -> list[str | doc.Numbers]:
    return [first, *map(doc.Numbers, numbers)]


def _probability(value: Fraction) -> str:
    """For one strictly between 0 and 1, to which a float may round it. Very near either, words say more."""
    percent = wording.percent(min(max(float(value), 1e-9), 1 - 1e-9))
    return f"{_shown(value)} (about {percent})" if percent[0].isdigit() else percent


def _shown(value: object) -> str:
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


def _written(value: object) -> str:
    """An input value: a decimal as a decimal, in full."""
    if not isinstance(value, Fraction):
        return _shown(value)
    decimal = Context(prec=500).divide(value.numerator, value.denominator)
    return f"{decimal:g}" if Fraction(decimal) == value else str(value)
