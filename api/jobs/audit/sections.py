"""An audit's tables."""

from collections.abc import Callable, Iterator, Sequence

from treelemma.audit.facts import Facts
from treelemma.audit.findings.settings import BY_WEIGHT
from treelemma.audit.measures.bags import Group, OutOfBag
from treelemma.audit.measures.cuts import SENTINEL
from treelemma.impl.wording import counted, number, percent
from treelemma.jobs._sections import Section


def ranked(facts: Facts) -> list[int]:
    """The features by gain, then by splits."""
    merits, reaches = facts.selection.features, facts.reaches
    return sorted(range(len(merits)), key=lambda k: (-(merits[k].importance or 0), -reaches[k].splits))


def all_of(facts: Facts, most: int) -> Iterator[Section]:
    """The tables, with at most this many features."""
    shown = ranked(facts)[:most]
    more = [f"These are the first {most} of {len(facts.reaches):,} features, by gain; the JSON has all."]
    notes = more * (len(facts.reaches) > most)
    if facts.case.has_constant_leaves:
        yield _by_feature(facts, shown, *_saturation(facts), notes)
    yield _leaves(facts)
    yield _by_feature(facts, shown, *_geometry(facts), notes)
    if facts.oob:
        yield _out_of_bag(facts.oob)
    yield _by_feature(facts, shown, *_selection(facts), notes)


Columns = dict[str, list[str]]  # A cell for every feature.


def _by_feature(
    facts: Facts, shown: list[int], heading: str, columns: Columns, notes: list[str], more: list[str]
) -> Section:
    """Columns with nothing in them are left out."""
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    rows = [[facts.reaches[k].name, *(cells[k] for cells in filled.values())] for k in shown]
    return Section(heading, ["feature", *(f">{name}" for name in filled)], rows, [*notes, *more])


def _cell(value: float | None, form: str | Callable[[float], str] = ",") -> str:
    return "" if value is None else format(value, form) if isinstance(form, str) else form(value)


def _brief(value: float) -> str:
    return number(value, 3)


def _saturation(facts: Facts) -> tuple[str, Columns, list[str]]:
    reaches = facts.reaches
    columns = {
        "thresholds": [_cell(each.thresholds) for each in reaches],
        "flat up to": [number(each.tails[0].edge) if each.tails else "" for each in reaches],
        "flat from": [number(each.tails[1].edge) if each.tails else "" for each in reaches],
        "new rows in the tails": [
            " + ".join(filter(None, (_cell(t.rows) for t in each.tails))) for each in reaches
        ],
        "of them, past the data": [
            " + ".join(filter(None, (_cell(t.outside) for t in each.tails))) for each in reaches
        ],
    }
    notes = ["A flat tail marks the end of the data, not of the effect. The JSON has these values in full."]
    if any(abs(end or 0) >= SENTINEL for each in reaches for end in (each.flat_below, each.flat_above)):
        notes.append(
            "The JSON also counts splits that only part missing values from the rest, at ±3e38 or beyond."
        )
    return "Flat tails", columns, notes


def _leaves(facts: Facts) -> Section:
    built, settings, fill = facts.construction, facts.case.model.settings, facts.case.fill
    columns = ["sample", ">rows", ">empty leaves", ">smallest", *[f">leaves under {fill}"] * (fill > 1)]
    rows = [
        [name, *map(_cell, (each.rows, each.empty, each.smallest, each.short))][: len(columns)]
        for name, each in (("data", facts.on_data), ("new rows", facts.on_new))
        if each
    ]
    allowed = "no known setting limits them" if built.bound is None else f"the settings allow {built.bound:,}"
    notes = [
        f"{counted(built.count, 'leaf', 'leaves')} in all. The most in one tree is {built.most:,}, and {allowed}. "
        f"The greatest depth is {built.depth:,}."
    ]
    if built.smallest_stored is not None:
        declared = f"; the declared minimum is {settings.min_leaf}" * bool(settings.min_leaf)
        notes.append(f"The smallest leaf was grown on {counted(built.smallest_stored, 'row')}{declared}.")
        notes += [BY_WEIGHT] * (facts.case.model.nodes.count is None)
    return Section("Leaves", columns, rows, notes)


def _geometry(facts: Facts) -> tuple[str, Columns, list[str]]:
    features = facts.geometry.features
    columns = {
        "splits": [_cell(each.splits) for each in facts.reaches],
        "share": [percent(each.split_share) for each in features],
        "in trees": [percent(each.tree_share) for each in features],
        "cell width": [_cell(each.cell_width, ".2f") for each in features],
        "widest gap": [f"{each.widest_gap.width:.2f}" if each.widest_gap else "" for each in features],
        "tree floor": [_cell(each.tree_floor, ".2g") for each in features],
        "model floor": [_cell(each.model_floor, ".2g") for each in features],
    }
    if not facts.geometry.rows:
        return (
            "Geometry",
            columns,
            ["Cell width is a leaf's share of the feature's steps, weighted by its stored size."],
        )
    notes = [
        "Widths are shares of the data: a leaf's, weighted by its rows, and the widest between any two thresholds. "
        "The floors are the least squared error of one tree, and of the whole model, if the features were independent "
        "and continuous, and the target were this one's rank, of variance 0.083."
    ]
    return "Geometry", columns, notes


def _out_of_bag(oob: OutOfBag) -> Section:
    groups: list[tuple[str, OutOfBag | Group]] = [
        ("all", oob),
        *((f"class {group.label}", group) for group in oob.by_class),
        *((f"weight {group.label}", group) for group in oob.by_weight),
    ]
    rows = [
        [name, _cell(each.rows), _cell(each.never), _cell(each.expected, ",.1f")] for name, each in groups
    ]
    notes = [] if oob.library_score is None else [f"The library's OOB score is {oob.library_score:.4f}."]
    if score := oob.score:
        notes.append(f"OOB {score.metric} is {score.defined:.4f} on {score.rows:,} rows where it is defined.")
    return Section("Out of bag", ["training rows", ">count", ">never OOB", ">expected"], rows, notes)


def _selection(facts: Facts) -> tuple[str, Columns, list[str]]:
    selection = facts.selection
    merits = selection.features
    columns = {
        "gain": [_cell(each.importance, percent) for each in merits],
        "candidates": [
            _cell(each.candidates, lambda count: f"{count:,}" if count < 10**9 else f"{count:.2g}")
            for each in merits
        ],
        "split p-value": [_cell(each.p_value, ".2g") for each in merits],
        "gaps' p-value": [_cell(each.missing_p_value, ".2g") for each in merits],
        "permutation": [_brief(each.permutation.value) if each.permutation else "" for each in merits],
        "95% interval": [
            f"{_brief(p.lower)} to {_brief(p.upper)}" if (p := each.permutation) else "" for each in merits
        ],
    }
    notes = ["Gain favours features with many candidate splits."]
    if not selection.is_gain_stored:
        notes[0] += (
            " The model stores none, so this is the variance in leaf values that the splits account for."
        )
    if selection.shuffled_on:
        loss = "squared error" if facts.case.model.scoring.classes is None else "Brier score"
        rows = "rows of the data" if selection.shuffled_on == "the data" else selection.shuffled_on
        notes.append(
            f"Permutation is the rise in {loss} when the feature is shuffled among {selection.shuffled_rows:,} {rows}."
            + " If the model was fitted to them, what it memorised counts too."
            * (selection.shuffled_on == "the data")
        )
    return "Importance", columns, notes


def scope(facts: Facts, assumptions: Sequence[str]) -> Section:
    """What was assumed, what was sampled, and what more data would add."""
    case, notes = facts.case, [*assumptions]
    if case.data is None:
        notes.append("--data would add leaf sizes, cell widths, risk floors and candidate counts.")
    elif facts.is_training_data:
        notes.append("The data are the training rows: they give the leaf sizes that the model stored.")
    else:
        notes.append(
            "The data could not be confirmed as the training rows"
            + (", in their order, so no OOB prediction was recomputed." if facts.oob else ".")
            + " That takes leaf sizes stored in the model, for four leaves or more, and just the rows of the fit:"
            " none that was dropped for lack of a target, say."
        )
    if all(sample is None or sample.target is None for sample in (case.data, case.new)):
        oob = ", the OOB score" * (facts.oob is not None)
        notes.append(f"--target would add split tests, permutation importance{oob} and a search for leaks.")
    if case.new is None:
        notes.append(
            "--new would add the rows that lie in flat tails, and an independent sample of the leaves."
        )
    elif facts.copied_rows:
        notes.append(
            f"The new rows are not new: the data hold {facts.copied_rows:,} of the {len(case.new):,}. So nothing "
            "takes them for an independent sample. Give --new just the rows that played no part in the fit."
        )
    elif not facts.is_new_held_out:
        notes.append(
            "The new rows are not new: they give the leaf sizes that the model stored. So nothing takes them for "
            "an independent sample."
        )
    elif case.data is None:
        notes.append("The new rows are taken to hold no training row. With --data, that would be checked.")
    if any(sample is not None and len(sample) > case.most_rows for sample in (case.data, case.new)):
        notes.append(
            f"Leaf sizes, tails and never-OOB counts use every row. The rest uses at most {case.most_rows:,} random "
            f"rows (seed {case.seed}); --sample sets how many."
        )
    if facts.geometry.trees < case.model.tree_count:
        notes.append(
            f"Cell widths and tree floors are those of the first {counted(facts.geometry.trees, 'tree')}."
        )
    tested = sum(each.permutation is not None for each in facts.selection.features)
    if 0 < tested < sum(reach.splits > 0 for reach in facts.reaches):
        notes.append(f"Only the {tested} features of most gain were tested and shuffled.")
    return Section("Scope", notes=[*notes, "Rows count from 0."])
