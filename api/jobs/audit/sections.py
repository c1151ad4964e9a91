"""An audit's measurements and its scope, as a reader sees them."""

from collections.abc import Callable, Iterator

from treelemma.audit.findings.settings import BY_WEIGHT
from treelemma.audit.measurements import FeatureRecord, Measurements
from treelemma.audit.measures.bags import OutOfBag
from treelemma.document import Block, Note, Numbers, Paragraph, Section, TextTable
from treelemma.impl.ensemble.curves import SENTINEL
from treelemma.impl.wording import counted, number, percent
from treelemma.jobs.audit import figures

MOST_IN_TERMINAL, MOST_ON_PAGE = 12, 200  # Features in a table.

Cells = dict[str, str]  # A feature's, by their headings.


def _cell(value: float | None, form: str = ",") -> str:
    return "" if value is None else format(value, form)


def _by_feature(
    measured: Measurements, cells: Callable[[FeatureRecord], Cells], *notes: str
) -> Iterator[Block]:
    """Columns with nothing in them are left out."""
    shown = [{"feature": each.name, **cells(each)} for each in measured.ranking[:MOST_ON_PAGE]]
    filled = [name for name in list(shown[0])[1:] if any(row[name] for row in shown)]
    rows = [[row[name] for name in ("feature", *filled)] for row in shown]

    def table(start: int, end: int, rest: str) -> Iterator[Block]:
        yield TextTable(["feature", *map(Numbers, filled)], rows[start:end])
        if (count := len(measured.features)) > end:
            yield Note(f"Those are the first {end} of {count:,} features, by gain. {rest}")

    yield from table(0, MOST_IN_TERMINAL, "The page has more, and the JSON has all.")
    yield from map(Note, notes)
    if len(rows) > MOST_IN_TERMINAL:
        further = [*table(MOST_IN_TERMINAL, MOST_ON_PAGE, "The JSON has all.")]
        yield Section("Further features", further, in_terminal=False)


def flat_tails(measured: Measurements) -> Iterator[Block]:
    def cells(each: FeatureRecord) -> Cells:
        return {
            "thresholds": _cell(each.thresholds),
            "flat up to": number(each.tails[0].edge) if each.tails else "",
            "flat from": number(each.tails[1].edge) if each.tails else "",
            "new rows in the tails": " + ".join(filter(None, (_cell(tail.rows) for tail in each.tails))),
            "of them, past the data": " + ".join(filter(None, (_cell(tail.outside) for tail in each.tails))),
        }

    if not measured.inputs.has_constant_leaves:
        return
    features = measured.features
    note = "A flat tail marks the end of the data, not of the effect. The JSON has these values in full."
    if any(abs(end or 0) >= SENTINEL for each in features for end in (each.flat_below, each.flat_above)):
        note += " It also counts splits that only part missing values from the rest, at ±3e38 or beyond."
    if measured.inputs.new:
        note += " New rows are counted as those in the lower tail + those in the upper."
    yield figures.panels(measured)
    yield from _by_feature(measured, cells, note)


def leaves(measured: Measurements) -> Iterator[Block]:
    sizes, model, fill = measured.leaves, measured.inputs.model, measured.inputs.fill
    allowed = "no known setting limits them" if sizes.bound is None else f"the settings allow {sizes.bound:,}"
    yield Paragraph(
        f"{counted(sizes.count, 'leaf', 'leaves')} in all. The most in one tree is {sizes.most:,}, and {allowed}. "
        f"The greatest depth is {sizes.depth:,}."
    )
    if sizes.smallest_stored is not None:
        declared = f"; the declared minimum is {model.settings.min_leaf}" if model.settings.min_leaf else ""
        yield Paragraph(f"The smallest leaf was grown on {counted(sizes.smallest_stored, 'row')}{declared}.")
        if model.nodes.count is None:
            yield Note(BY_WEIGHT)
    headings = ["rows", "empty leaves", "smallest", *([f"leaves under {fill}"] if fill > 1 else [])]
    rows = [
        [name, *map(_cell, (each.rows, each.empty, each.smallest, each.short)[: len(headings)])]
        for name, each in (("data", sizes.data), ("new rows", sizes.new))
        if each
    ]
    yield TextTable(["table", *map(Numbers, headings)], rows)


def geometry(measured: Measurements) -> Iterator[Block]:
    def cells(each: FeatureRecord) -> Cells:
        return {
            "splits": _cell(each.splits),
            "share": percent(each.split_share),
            "in trees": percent(each.tree_share),
            "cell width": _cell(each.cell_width, ".2f"),
            "widest gap": f"{each.widest_gap.width:.2f}" if each.widest_gap else "",
            "tree floor": _cell(each.tree_floor, ".2g"),
            "model floor": _cell(each.model_floor, ".2g"),
        }

    if measured.inputs.data:
        note = (
            "Widths are shares of the data: a leaf's, weighted by its rows, and the widest between any two "
            "thresholds. The floors are the least squared error of one tree, and of the whole model, if the features "
            "were independent and continuous, and the target were this one's rank, of variance 0.083."
        )
    else:
        note = "Cell width is a leaf's share of the feature's steps, weighted by its stored size."
    return _by_feature(measured, cells, note)


def out_of_bag(oob: OutOfBag | None) -> Iterator[Block]:
    if oob is None:
        return
    yield TextTable(
        ["training rows", *map(Numbers, ("count", "never OOB", "expected"))],
        [[one.label, f"{one.rows:,}", f"{one.never:,}", _cell(one.expected, ",.1f")] for one in oob.groups()],
    )
    if oob.library_score is not None:
        yield Paragraph(f"The library's OOB score is {oob.library_score:.4f}.")
    if score := oob.score:
        yield Paragraph(
            f"OOB {score.metric} is {score.defined:.4f} on {score.rows:,} rows where it is defined."
        )


def importance(measured: Measurements) -> Iterator[Block]:
    def cells(each: FeatureRecord) -> Cells:
        rise = each.permutation
        return {
            "gain": "" if each.importance is None else percent(each.importance),
            "candidates": _cell(each.candidates, "," if (each.candidates or 0) < 10**9 else ".2g"),
            "split p-value": _cell(each.p_value, ".2g"),
            "gaps' p-value": _cell(each.missing_p_value, ".2g"),
            "permutation": number(rise.value, 3) if rise else "",
            "95% interval": f"{number(rise.lower, 3)} to {number(rise.upper, 3)}" if rise else "",
        }

    selection, model = measured.selection, measured.inputs.model
    notes = ["Gain favours features with many candidate splits."]
    if model.nodes.gain is None:
        notes[0] += (
            " The model stores none, so this is the variance in leaf values that the splits account for."
        )
    if rows := selection.shuffled_on:
        loss = "squared error" if model.scoring.classes is None else "Brier score"
        among = "rows of the data. If the model was fitted to them, what it memorised counts too"
        notes.append(
            f"Permutation is the rise in {loss} when the feature is shuffled among {selection.shuffled_rows:,} "
            f"{among if rows == 'the data' else rows}."
        )
    return _by_feature(measured, cells, *notes)


def scope(measured: Measurements) -> Iterator[str]:
    """What was confirmed, what was sampled, and what more data would add."""
    inputs, datasets = measured.inputs, measured.inputs.datasets.values()
    if inputs.data is None:
        yield "The option `data` would add leaf sizes, cell widths, error floors and candidate counts."
    elif measured.is_training_data:
        yield "The data are the training rows: they give the leaf sizes that the model stored."
    else:
        loss = ", in their order, so no OOB prediction was recomputed" if measured.oob else ""
        yield (
            f"The data could not be confirmed as the training rows{loss}. That takes leaf sizes stored in the model, "
            "for four leaves or more, and just the rows of the fit: none that was dropped for lack of a target, say."
        )
    if all(each.target is None for each in datasets):
        oob = ", the OOB score" if measured.oob else ""
        yield f"The option `target` would add split tests, permutation importance{oob} and a search for leaks."
    if inputs.new is None:
        yield "The option `new` would add the rows that lie in flat tails, and an independent sample of the leaves."
    elif not measured.is_new_held_out:
        sign, remedy = "they give the leaf sizes that the model stored", ""
        if measured.copied_rows:
            sign = f"the data hold {measured.copied_rows:,} of the {len(inputs.new):,}"
            remedy = " Give as new just the rows that played no part in the fit."
        yield f"The new rows are not new: {sign}. So nothing takes them for an independent sample.{remedy}"
    elif inputs.data is None:
        yield "The new rows are taken to hold no training row. With the option `data`, that would be checked."
    if any(len(each) > inputs.sample_size for each in datasets):
        yield (
            f"Leaf sizes, tails and never-OOB counts use every row. The rest uses at most {inputs.sample_size:,} "
            f"random rows (seed {inputs.seed}); the option `sample` sets how many."
        )
    if measured.measured_trees < inputs.model.tree_count:
        yield f"Cell widths and tree floors are those of the first {counted(measured.measured_trees, 'tree')}."
    tested = sum(each.permutation is not None for each in measured.features)
    if 0 < tested < sum(each.splits > 0 for each in measured.features):
        yield f"Only the {tested} features of most gain were tested and shuffled."
    yield "Rows count from 0."
