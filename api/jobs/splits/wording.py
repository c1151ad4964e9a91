"""What a `SplitReport` says."""

from collections.abc import Iterator, Sequence

from treelemma.impl.wording import clipped
from treelemma.jobs._sections import Section
from treelemma.jobs.splits.records import FeatureSplit, GroupImportance, Importances, TreeNode

LEVEL = 0.05
NO_VALUE = "–"


def _number(value: float | None) -> str:
    return NO_VALUE if value is None else f"{value:,.0f}" if 1_000 <= abs(value) < 1e9 else f"{value:.3g}"


def _chance(value: float | None) -> str:
    return "<1e-300" if value is not None and value < 1e-300 else _number(value)


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(map(clipped, names[:most])) + f" and {len(names) - most:,} more" * (len(names) > most)


def _candidates(feature: FeatureSplit) -> str:
    count = feature.candidates
    return f"{count:,}" if count is not None and count < 10**8 else f"≈2^{feature.levels - 1}"


def _is_significant(feature: FeatureSplit) -> bool:
    return (feature.adjusted_p_value or 1) <= LEVEL


def gains(heading: str, features: Sequence[FeatureSplit], seed: int) -> Section:
    rows = [
        (
            clipped(each.name),
            _candidates(each),
            _number(each.gain),
            _number(each.luck.value if each.luck else None),
            _chance(each.p_value),
            "{:.3g} to {:.3g}".format(*each.p_interval) if each.p_interval else each.method,
            _chance(each.adjusted_p_value),
            "*" * _is_significant(each),
        )
        for each in features
    ]
    notes = [
        "luck: the mean best gain when the target is permuted, from a seeded sample of permutations.",
        f"p-value: the chance that luck gains as much. adjusted: across features (Holm); * is ≤ {LEVEL}.",
    ]
    if most := max(each.permutations for each in features):
        notes.append(
            f"A p-value with an interval is estimated from up to {most:,} permutations, with seed {seed}."
        )
    columns = "feature", ">candidates", ">gain", ">luck", ">p-value", "95% interval", ">adjusted", ""
    return Section(heading, columns, rows, notes)


def _split(feature: FeatureSplit) -> str:
    if not feature.gain:
        return NO_VALUE
    return f"in {{{_listed(feature.goes_left, 3)}}}" if feature.goes_left else f"≤ {feature.threshold:.12g}"


def _association(feature: FeatureSplit | None) -> tuple[str, str]:
    test = feature.association if feature else None
    return (_number(test.statistic), _chance(test.p_value)) if test else (NO_VALUE, NO_VALUE)


def best_splits(features: Sequence[FeatureSplit]) -> Section:
    rows = [
        (
            clipped(each.name),
            each.kind,
            f"{each.levels:,}",
            f"{each.missing:,}",
            _split(each),
            *_association(each),
        )
        for each in features
    ]
    notes = ["association: the quadratic statistic of conditional inference, with its unadjusted χ² p-value."]
    if any(each.missing for each in features):
        notes.append("Each feature is tested on the rows where it is present.")
    columns = "feature", "kind", ">values", ">missing", "best split", ">association", ">p-value"
    return Section("Best splits, and the test that needs no split", columns, rows, notes)


def importances(found: Importances, features: Sequence[FeatureSplit], has_classes: bool) -> Section:
    paired: list[tuple[GroupImportance, FeatureSplit | None]] = list(
        zip(found.features, features, strict=True)
    )
    paired.sort(key=lambda pair: -pair[0].impurity)
    rows = [
        (
            clipped(each.name) + ("" if feature else " (group)"),
            f"{each.impurity:.1%}",
            _number(each.permutation.value),
            f"{_number(each.permutation.lower)} to {_number(each.permutation.upper)}",
            *_association(feature),
        )
        for each, feature in [*paired, *((group, None) for group in found.groups)]
    ]
    loss = "Brier score" if has_classes else "mean squared error"
    notes = [
        f"impurity: the share of the gains on {found.training_rows:,} training rows. It favours many values.",
        f"permutation: the rise in the {loss} of {found.holdout_rows:,} holdout rows when it is shuffled.",
    ]
    columns = "feature", ">impurity", ">permutation", "95% interval", ">association", ">p-value"
    return Section(f"Importance in a random forest of {found.trees} trees", columns, rows, notes)


def tree(nodes: Sequence[TreeNode]) -> Section:
    rows = [
        (
            "  " * node.depth + node.condition,
            f"{node.rows:,}",
            _chance(node.p_value) if node.p_value else "",
            _number(node.prediction) if isinstance(node.prediction, float) else node.prediction or "",
        )
        for node in nodes
    ]
    note = (
        f"A node splits on the feature of strongest association, while its adjusted p-value is below {LEVEL}."
    )
    return Section("Conditional-inference tree", ("node", ">rows", ">p-value", "predicts"), rows, [note])


def cautions(feature: FeatureSplit) -> Iterator[str]:
    name = clipped(feature.name)
    if "identifier-like" in feature.flags:
        yield f"{name} looks like an identifier, whose gain would not carry over to new rows. See --ignore."
    if "integer-coded" in feature.flags:
        yield f"{name} has {feature.levels:,} whole-number values, read as ordered. If they are codes, see --nominal."
    if feature.method == "untested":
        yield f"{name} has {feature.levels:,} levels, too many to search. Merge rare ones to have it tested."
    if not feature.is_search_complete:
        yield f"{name} has too many levels to try every split. Its figures are for the best of the sorted splits."
    if (feature.missing_p_value or 1) <= LEVEL:
        chance = _chance(feature.missing_p_value)
        yield f"Whether {name} is missing says something about the target (adjusted p = {chance})."
    if feature.p_interval and not _is_significant(feature) and feature.p_interval[0] == 0:
        yield f"No permutation reached the gain of {name}, so more --permutations could make it significant."


def _bounds(feature: FeatureSplit) -> tuple[float, float]:
    return feature.p_interval or (feature.p_value or 1, feature.p_value or 1)


def summary(ranked: Sequence[FeatureSplit]) -> str:
    names = [each.name for each in ranked if _is_significant(each)]
    text = (
        f"Better than luck: {_listed(names, 10)}." if names else "No feature does clearly better than luck."
    )
    greedy = max(ranked, key=lambda each: each.gain or 0)
    if greedy.gain and _bounds(greedy)[0] > _bounds(ranked[0])[1]:
        text += (
            f" The greatest gain is that of {clipped(greedy.name)}, but allowing for luck, "
            f"{clipped(ranked[0].name)} comes first."
        )
    return text
