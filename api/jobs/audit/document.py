"""An audit as a reader sees it: the faults and risks, the notes, the measurements, and the scope."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from treelemma.audit.finding import AuditFinding, Severity, all_rules
from treelemma.audit.findings.settings import BY_WEIGHT
from treelemma.audit.measurements import Measurements
from treelemma.audit.measures.bags import OobGroup, OutOfBag
from treelemma.document import (
    Block,
    Card,
    Document,
    Figure,
    Items,
    Note,
    Numbers,
    Paragraph,
    Section,
    Table,
    Text,
    Tone,
    badge,
    cite,
    code,
    strong,
)
from treelemma.impl.ensemble.curves import SENTINEL
from treelemma.impl.wording import counted, number, percent
from treelemma.jobs.audit import figures

MOST_IN_TERMINAL, MOST_ON_PAGE = 12, 200  # Features in a table.
MOST_IN_ANSWER = 3  # Headlines.
TONES: dict[Severity, Tone] = {"fault": "bad", "risk": "open", "note": "plain"}
MEANINGS: dict[Severity, str] = {
    "fault": " A fault is a setting that the model breaks, or a wrong number that it reports.",
    "risk": " A risk may make predictions or conclusions wrong.",
}
# The words around a finding's claim, by their relation and by whether the claim is a fallacy.
CITATIONS = {
    ("follows", False): ("This follows from ", "."),
    ("follows", True): ("This follows from the refutation of the fallacy ", "."),
    ("related", False): ("The claim ", " is related, but does not imply this."),
    ("related", True): ("The fallacy ", " is related, but its refutation does not imply this."),
}


def describe(
    measured: Measurements,
    findings: Sequence[AuditFinding],
    assumptions: Sequence[str],
    target: str | None,
    file_names: Mapping[str, str],
) -> Document:
    serious = [each for each in findings if each.severity != "note"]
    cites_fallacy = {each.id: each.cites_fallacy for each in all_rules()}
    # A figure goes beside the fault or risk that it shows, or else with its measurements.
    plots = figures.by_rule(measured, serious, target or "target")

    def card(finding: AuditFinding, *plot: Figure) -> Card:
        before, after = CITATIONS[finding.claim_relation, cites_fallacy[finding.id]]
        return Card(
            [badge(finding.severity, TONES[finding.severity]), " ", finding.headline],
            [
                Paragraph(finding.message),
                *plot,
                Paragraph([strong("What to do. "), _marked_up(finding.remedy)]),
                Note([before, cite(finding.claim), after]),
            ],
        )

    body = [
        Section("Faults and risks", [card(each, *plots.pop(each.id, ())) for each in serious]),
        Section("Notes", [card(each) for each in findings if each.severity == "note"]),
        Section("Flat tails", [*_flat_tails(measured)]),
        Section("Leaves", [*_leaves(measured)]),
        Section("Geometry", [*_geometry(measured)]),
        Section("Out of bag", [*plots.get(figures.OUT_OF_BAG, ()), *_out_of_bag(measured.oob)]),
        Section("Importance", [*plots.get(figures.IMPORTANCE, ()), *_importance(measured)]),
        Section("Scope", [Items([*assumptions, *map(_marked_up, scope(measured))])]),
    ]
    worst = min((each.severity for each in serious), key=get_args(Severity).index, default=None)
    return Document(
        title=f"Audit of {file_names.get('model', measured.inputs.model.estimator)}",
        question="What can this model not do, and does it keep its own settings?",
        verdict=badge(f"{worst} found", TONES[worst]) if worst else badge("nothing serious found", "tested"),
        answer=_answer(findings, serious),
        about=[*_about(measured, file_names), ("target", target or "")],
        body=body,
    )


def summary(findings: Sequence[AuditFinding]) -> str:
    severities = [finding.severity for finding in findings]
    return ", ".join(counted(severities.count(severity), severity) for severity in TONES)


def _answer(findings: Sequence[AuditFinding], serious: Sequence[AuditFinding]) -> Text:
    total = f"In all: {summary(findings)}."
    if not serious:
        return f"{total} This does not show that the model is good. The scope, below, says what was covered."
    severities = {each.severity for each in serious}
    meanings = [meaning for severity, meaning in MEANINGS.items() if severity in severities]
    return [[strong(f"{each.headline}. ") for each in serious[:MOST_IN_ANSWER]], total, meanings]


def _about(measured: Measurements, file_names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    inputs, model = measured.inputs, measured.inputs.model
    sizes = f"{counted(model.tree_count, 'tree')}, {counted(len(model.features), 'feature')}"
    yield "model", f"{model.library} {model.estimator}, {sizes}"
    for part, dataset in ("data", inputs.data), ("new rows", inputs.new):
        if dataset is not None:
            yield (
                part,
                counted(len(dataset), "row") + (f" of {file_names[part]}" if part in file_names else ""),
            )


def _marked_up(sentences: str) -> Text:
    """Our own sentences, which hold no user's text, write `code` and (claim-ids) like this."""
    parts = re.findall(r"`(.*?)`|(?<=\()([a-z]+(?:-[a-z]+)+)(?=\))|(\(|[^`(]+)", sentences)
    return [words or (cite(claim) if claim else code(quoted)) for quoted, claim, words in parts]


def _cell(value: float | None, form: str | Callable[[float], str] = ",") -> str:
    if value is None:
        return ""
    return format(value, form) if isinstance(form, str) else form(value)


def _by_feature(measured: Measurements, columns: Mapping[str, Sequence[str]], *notes: str) -> Iterator[Block]:
    """Each column has a cell for every feature. Those with nothing in them are left out."""
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    headings: list[str | Numbers] = ["feature", *map(Numbers, filled)]
    rows = [
        [measured.features[place].name, *(cells[place] for cells in filled.values())]
        for place in measured.ranking[:MOST_ON_PAGE]
    ]

    def table(start: int, end: int, rest: str) -> Iterator[Block]:
        yield Table(headings, rows[start:end])
        if (count := len(measured.features)) > end:
            yield Note(f"Those are the first {end} of {count:,} features, by gain. {rest}")

    yield from table(0, MOST_IN_TERMINAL, "The page has more, and the JSON has all.")
    yield from map(Note, notes)
    if len(rows) > MOST_IN_TERMINAL:
        further = [*table(MOST_IN_TERMINAL, MOST_ON_PAGE, "The JSON has all.")]
        yield Section("Further features", further, in_terminal=False)


def _flat_tails(measured: Measurements) -> Iterator[Block]:
    if not measured.inputs.has_constant_leaves:
        return
    features = measured.features
    columns = {
        "thresholds": [_cell(each.thresholds) for each in features],
        "flat up to": [number(each.tails[0].edge) if each.tails else "" for each in features],
        "flat from": [number(each.tails[1].edge) if each.tails else "" for each in features],
        "new rows in the tails": [
            " + ".join(filter(None, (_cell(tail.rows) for tail in each.tails))) for each in features
        ],
        "of them, past the data": [
            " + ".join(filter(None, (_cell(tail.outside) for tail in each.tails))) for each in features
        ],
    }
    note = "A flat tail marks the end of the data, not of the effect. The JSON has these values in full."
    if any(abs(end or 0) >= SENTINEL for each in features for end in (each.flat_below, each.flat_above)):
        note += " It also counts splits that only part missing values from the rest, at ±3e38 or beyond."
    if measured.inputs.new:
        note += " New rows are counted as those in the lower tail + those in the upper."
    yield figures.panels(measured)
    yield from _by_feature(measured, columns, note)


def _leaves(measured: Measurements) -> Iterator[Block]:
    sizes, model, fill = measured.tree_sizes, measured.inputs.model, measured.inputs.fill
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
    columns: list[str | Numbers] = ["table", *map(Numbers, ("rows", "empty leaves", "smallest"))]
    if fill > 1:
        columns.append(Numbers(f"leaves under {fill}"))
    rows = [
        [name, *map(_cell, (each.rows, each.empty, each.smallest, each.short))][: len(columns)]
        for name, each in (("data", measured.on_data), ("new rows", measured.on_new))
        if each
    ]
    yield Table(columns, rows)


def _geometry(measured: Measurements) -> Iterator[Block]:
    features = measured.geometry.features
    columns = {
        "splits": [_cell(each.splits) for each in measured.features],
        "share": [percent(each.split_share) for each in features],
        "in trees": [percent(each.tree_share) for each in features],
        "cell width": [_cell(each.cell_width, ".2f") for each in features],
        "widest gap": [f"{each.widest_gap.width:.2f}" if each.widest_gap else "" for each in features],
        "tree floor": [_cell(each.tree_floor, ".2g") for each in features],
        "model floor": [_cell(each.model_floor, ".2g") for each in features],
    }
    if measured.geometry.rows:
        note = (
            "Widths are shares of the data: a leaf's, weighted by its rows, and the widest between any two "
            "thresholds. The floors are the least squared error of one tree, and of the whole model, if the features "
            "were independent and continuous, and the target were this one's rank, of variance 0.083."
        )
    else:
        note = "Cell width is a leaf's share of the feature's steps, weighted by its stored size."
    return _by_feature(measured, columns, note)


def _out_of_bag(oob: OutOfBag | None) -> Iterator[Block]:
    if oob is None:
        return
    groups: list[tuple[str, OutOfBag | OobGroup]] = [
        ("all", oob),
        *((f"class {group.label}", group) for group in oob.by_class),
        *((f"weight {group.label}", group) for group in oob.by_weight),
    ]
    yield Table(
        ["training rows", *map(Numbers, ("count", "never OOB", "expected"))],
        [[name, _cell(each.rows), _cell(each.never), _cell(each.expected, ",.1f")] for name, each in groups],
    )
    if oob.library_score is not None:
        yield Paragraph(f"The library's OOB score is {oob.library_score:.4f}.")
    if score := oob.score:
        yield Paragraph(
            f"OOB {score.metric} is {score.defined:.4f} on {score.rows:,} rows where it is defined."
        )


def _importance(measured: Measurements) -> Iterator[Block]:
    selection, features = measured.selection, measured.selection.features
    rises = [each.permutation for each in features]
    columns = {
        "gain": [_cell(each.importance, percent) for each in features],
        "candidates": [
            _cell(each.candidates, "," if (each.candidates or 0) < 10**9 else ".2g") for each in features
        ],
        "split p-value": [_cell(each.p_value, ".2g") for each in features],
        "gaps' p-value": [_cell(each.missing_p_value, ".2g") for each in features],
        "permutation": [number(rise.value, 3) if rise else "" for rise in rises],
        "95% interval": [
            f"{number(rise.lower, 3)} to {number(rise.upper, 3)}" if rise else "" for rise in rises
        ],
    }
    notes = ["Gain favours features with many candidate splits."]
    if not selection.is_gain_stored:
        notes[0] += (
            " The model stores none, so this is the variance in leaf values that the splits account for."
        )
    if rows := selection.shuffled_on:
        loss = "squared error" if measured.inputs.model.scoring.classes is None else "Brier score"
        among = "rows of the data. If the model was fitted to them, what it memorised counts too"
        notes.append(
            f"Permutation is the rise in {loss} when the feature is shuffled among {selection.shuffled_rows:,} "
            f"{among if rows == 'the data' else rows}."
        )
    return _by_feature(measured, columns, *notes)


def scope(measured: Measurements) -> Iterator[str]:
    """What was confirmed, what was sampled, and what more data would add."""
    inputs = measured.inputs
    datasets = [each for each in (inputs.data, inputs.new) if each is not None]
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
    elif measured.copied_rows:
        yield (
            f"The new rows are not new: the data hold {measured.copied_rows:,} of the {len(inputs.new):,}. So nothing "
            "takes them for an independent sample. Give as new just the rows that played no part in the fit."
        )
    elif not measured.is_new_held_out:
        yield (
            "The new rows are not new: they give the leaf sizes that the model stored. So nothing takes them for "
            "an independent sample."
        )
    elif inputs.data is None:
        yield "The new rows are taken to hold no training row. With the option `data`, that would be checked."
    if any(len(each) > inputs.sample_size for each in datasets):
        yield (
            f"Leaf sizes, tails and never-OOB counts use every row. The rest uses at most {inputs.sample_size:,} "
            f"random rows (seed {inputs.seed}); the option `sample` sets how many."
        )
    if measured.geometry.trees < inputs.model.tree_count:
        yield f"Cell widths and tree floors are those of the first {counted(measured.geometry.trees, 'tree')}."
    tested = sum(each.permutation is not None for each in measured.selection.features)
    if 0 < tested < sum(each.splits > 0 for each in measured.features):
        yield f"Only the {tested} features of most gain were tested and shuffled."
    yield "Rows count from 0."
