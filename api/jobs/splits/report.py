"""The result of `splits`, and what it tells a reader."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from treelemma.document import Block, Document, Figure, Items, Note, Numbers, Section, Text, TextTable, cite
from treelemma.impl.names import find
from treelemma.impl.statistics.importance import ForestImportances
from treelemma.impl.statistics.significance import SplitTest
from treelemma.impl.wording import clipped, listed, number
from treelemma.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05
MOST_PLOTTED = 25
NO_VALUE = "–"

ColumnFlag = Literal["identifier-like", "integer-coded"]


@dataclass(frozen=True, kw_only=True)
class FeatureSplit(SplitTest):
    name: str
    kind: Literal["ordered", "nominal"]
    missing: int
    missing_p_value: float | None  # See `missing_value_p_values`.
    flags: tuple[ColumnFlag, ...]
    goes_left: tuple[str, ...] | None  # The names of `left_levels`.

    @property
    def is_significant(self) -> bool:
        return (self.adjusted_p_value or 1) <= LEVEL

    def to_json(self) -> dict[str, Any]:
        fields = {"name": self.name, **asdict(self)}
        fields["left_levels"] = fields.pop("goes_left")
        return fields


@dataclass(frozen=True)
class ConditionalNode:
    depth: int
    condition: str  # What leads here from the parent.
    rows: int
    feature: str | None = None  # At a split, with its adjusted p-value.
    p_value: float | None = None
    prediction: str | float | None = None  # At a leaf.


@dataclass(frozen=True, kw_only=True)
class SplitReport(Report):
    file: str  # Its name, if the table came from one.
    target: str
    classes: tuple[str, ...]  # Empty for regression.
    rows: int
    skipped_rows: int  # Those without a target.
    min_leaf: int
    seed: int
    features: tuple[FeatureSplit, ...]  # In the table's order.
    importances: ForestImportances | None
    tree: tuple[ConditionalNode, ...] | None

    def __getitem__(self, name: str) -> FeatureSplit:
        return self.features[find([each.name for each in self.features], name)]

    @property
    def ranked(self) -> list[FeatureSplit]:
        """By p-value, then by gain."""
        return sorted(self.features, key=lambda each: (each.p_value or 2, -(each.gain or 0)))

    @property
    def summary(self) -> str:
        ranked = self.ranked
        sentences = [
            f"{verdict}: {listed(clipped(each.name) for each in features)}."
            for verdict, features in _by_verdict(ranked).items()
        ]
        if gaps := [clipped(each.name) for each in ranked if (each.missing_p_value or 1) <= LEVEL]:
            sentences.append(f"Missing values say something about the target in {listed(gaps)}.")
        greedy = max(ranked, key=lambda each: each.gain or 0)
        if greedy.gain and _p_bounds(greedy)[0] > _p_bounds(ranked[0])[1]:
            sentences.append(
                f"The greatest gain is that of {clipped(greedy.name)}, but allowing for luck, "
                f"{clipped(ranked[0].name)} comes first."
            )
        return " ".join(sentences)

    def json_fields(self) -> dict[str, Any]:
        features = [each.to_json() for each in self.features]
        fields: dict[str, Any] = json.loads(json.dumps({**asdict(self), "features": features}))  # No tuples.
        del fields["file"]
        return {"task": "classification" if self.classes else "regression", **fields}

    def document(self) -> Document:
        ranked = self.ranked
        task = f"{len(self.classes):,} classes, Gini gain" if self.classes else "regression, gain in variance"
        skipped = f" ({self.skipped_rows:,} more have no target)" if self.skipped_rows else ""
        body: list[Block] = [_chart(ranked)]
        body += [Section(verdict, [_gains(features)]) for verdict, features in _by_verdict(ranked).items()]
        body.append(_note_on_luck(ranked, self.seed))
        if cautions := [caution for each in self.features for caution in _cautions(each)]:
            body.append(Section("Look out for", [Items(cautions)]))
        body.append(_best_splits(ranked))
        if self.importances:
            body.append(self._importances(self.importances))
        if self.tree:
            body.append(_tree(self.tree))
        if not self.importances and not self.tree:
            body.append(
                Note(
                    "The option `importance` adds a forest's importances, and the option `tree` a fair tree."
                )
            )
        return Document(
            title=f"Splits for {clipped(self.target)}",
            question="Which features, each taken alone, split the target better than luck would?",
            answer=self.summary,
            about=[
                ("Table", self.file),
                ("Target", f"{self.target}: {task}"),
                ("Rows", f"{self.rows:,}{skipped}, with at least {self.min_leaf:,} on each side of a split"),
            ],
            body=body,
        )

    def _importances(self, found: ForestImportances) -> Section:
        alone = sorted(zip(found.features, self.features, strict=True), key=lambda pair: -pair[0].impurity)
        rows = [
            (
                clipped(each.name) + ("" if feature else " (group)"),
                f"{each.impurity:.1%}",
                _number(each.permutation.value),
                f"{_number(each.permutation.lower)} to {_number(each.permutation.upper)}",
                *_association(feature),
            )
            for each, feature in [*alone, *((group, None) for group in found.groups)]
        ]
        columns = map(Numbers, ["impurity", "permutation", "95% interval", "association", "p-value"])
        loss = "Brier score" if self.classes else "mean squared error"
        note: Text = [
            f"Impurity importance is the share of the gains on {found.training_rows:,} training rows. "
            "It favours features with many values (",
            cite("importance-inherits-bias"),
            f"). Permutation importance is the rise in the {loss} of {found.holdout_rows:,} holdout rows when the "
            "feature is shuffled. Features that copy each other split the credit (",
            cite("permutation-splits-credit"),
            ").",
        ]
        heading = f"Importance in a random forest of {found.trees} trees"
        return Section(heading, [TextTable(["feature", *columns], rows), Note(note)])


def _by_verdict(ranked: Sequence[FeatureSplit]) -> dict[str, list[FeatureSplit]]:
    groups = defaultdict(list)
    for each in ranked:
        otherwise = "Not tested" if each.method == "untested" else "Not shown to be better than luck"
        groups["Better than luck" if each.is_significant else otherwise].append(each)
    return groups


def _chart(ranked: Sequence[FeatureSplit]) -> Figure:
    shown = ranked[:MOST_PLOTTED]

    def draw(axes: "Axes") -> None:
        places = range(len(shown))
        colours = ["#7fb0e0" if each.is_significant else "#c5cbd3" for each in shown]
        axes.barh(places, [each.gain or 0 for each in shown], color=colours)
        luck = [each.luck.value if each.luck else float("nan") for each in shown]
        axes.plot(luck, places, "|", color="#b3401f", ms=14, mew=3)
        axes.set_yticks(places, [textwrap.fill(clipped(each.name), 24) for each in shown])
        axes.set(xlabel="gain of the best split", ylim=(len(shown) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4)

    caption: list[Text] = [
        "Each bar is a feature's best gain, in blue if it is better than luck. The red mark is what luck alone gives "
        "on average. Compare each bar with its own mark: adding candidate splits never lowers the best gain (",
        cite("nested-cuts-more-gain"),
        "), and in simulation, useless features with many of them win more often (",
        cite("selection-bias"),
        ").",
    ]
    if len(shown) < len(ranked):
        caption.append(f" These are the {len(shown)} features of least p-value.")
    return Figure(draw, "Each feature's best gain and luck", caption, size=(5.2, 0.9 + 0.36 * len(shown)))


def _gains(ranked: Sequence[FeatureSplit]) -> TextTable:
    rows = [
        (
            clipped(each.name),
            _candidates(each),
            _number(each.gain),
            _number(each.luck.value if each.luck else None),
            _p_value(each.p_value),
            "{:.3g} to {:.3g}".format(*each.p_interval) if each.p_interval else each.method,
            _p_value(each.adjusted_p_value),
        )
        for each in ranked
    ]
    columns = map(Numbers, ["candidates", "gain", "luck", "p-value", "95% interval", "adjusted"])
    return TextTable(["feature", *columns], rows)


def _note_on_luck(ranked: Sequence[FeatureSplit], seed: int) -> Note:
    note = (
        "Luck is the mean best gain when the target is shuffled, and the p-value is the chance that luck gains as "
        f"much. A feature beats luck if its p-value, adjusted across the features by Holm's method, is at most "
        f"{LEVEL}. One that does not may still matter, on more rows or together with another."
    )
    if most := max(each.permutations for each in ranked):
        note += f" A p-value with an interval is estimated from up to {most:,} permutations."
    return Note(f"{note} The shuffles have the seed {seed}.")


def _best_splits(ranked: Sequence[FeatureSplit]) -> Section:
    rows = [
        (
            clipped(each.name),
            each.kind,
            _split(each),
            f"{each.levels:,}",
            f"{each.missing:,}",
            *_association(each),
        )
        for each in ranked
    ]
    columns = map(Numbers, ["values", "missing", "association", "p-value"])
    note = "Association is the conditional test's quadratic statistic. Its χ² p-value is not adjusted."
    if any(each.missing for each in ranked):
        note += " Each feature is tested on the rows where it is present."
    return Section("Best splits", [TextTable(["feature", "kind", "best split", *columns], rows), Note(note)])


def _tree(nodes: Sequence[ConditionalNode]) -> Section:
    rows = [
        (
            "│ " * node.depth + node.condition,
            f"{node.rows:,}",
            _p_value(node.p_value) if node.p_value else "",
            _number(node.prediction) if isinstance(node.prediction, float) else node.prediction or "",
        )
        for node in nodes
    ]
    note: Text = [
        f"A node splits on the feature of strongest association, while its adjusted p-value is below {LEVEL}. "
        "In simulation, this choice gives many candidate splits no clear advantage (",
        cite("conditional-inference-fair"),
        ").",
    ]
    table = TextTable(["node", Numbers("rows"), Numbers("p-value"), "predicts"], rows)
    return Section("Conditional-inference tree", [table, Note(note)])


def _cautions(feature: FeatureSplit) -> Iterator[str]:
    name = clipped(feature.name)
    if "identifier-like" in feature.flags:
        yield (
            f"{name} looks like an identifier, whose gain would not carry over to new rows. "
            "The option `ignore` drops it."
        )
    if "integer-coded" in feature.flags:
        yield (
            f"{name} has {feature.levels:,} whole-number values, read as ordered. "
            "If they are codes, use the option `nominal`."
        )
    if feature.method == "untested":
        yield f"{name} has {feature.levels:,} levels, too many to search. Merge rare ones to have it tested."
    if feature.candidates == 0 and feature.levels > 1:
        yield f"No split of {name} leaves enough rows on each side. Lower the option `min_leaf` to test it."
    if not feature.is_search_complete:
        yield f"{name} has too many levels to try every split. Its figures are for the best of the sorted splits."
    if (feature.missing_p_value or 1) <= LEVEL:
        chance = _p_value(feature.missing_p_value)
        yield f"Whether {name} is missing says something about the target (adjusted p = {chance})."
    if feature.p_interval and not feature.is_significant and feature.p_interval[0] == 0:
        yield f"No permutation reached the gain of {name}, so more permutations could make it significant."


def _p_bounds(feature: FeatureSplit) -> tuple[float, float]:
    return feature.p_interval or (feature.p_value or 1, feature.p_value or 1)


def _number(value: float | None) -> str:
    return NO_VALUE if value is None else number(value, 3)


def _p_value(value: float | None) -> str:
    return "<1e-300" if value is not None and value < 1e-300 else _number(value)


def _candidates(feature: FeatureSplit) -> str:
    count = feature.candidates
    return f"{count:,}" if count is not None and count < 10**8 else f"≈2^{feature.levels - 1}"


def _split(feature: FeatureSplit) -> str:
    if not feature.gain:
        return NO_VALUE
    if feature.goes_left:
        levels, more = ", ".join(map(clipped, feature.goes_left[:3])), len(feature.goes_left) - 3
        return f"in {{{levels} and {more:,} more}}" if more > 0 else f"in {{{levels}}}"
    return f"≤ {feature.threshold:.12g}"


def _association(feature: FeatureSplit | None) -> tuple[str, str]:
    test = feature.association if feature else None
    return (_number(test.statistic), _p_value(test.p_value)) if test else (NO_VALUE, NO_VALUE)
