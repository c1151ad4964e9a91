"""From the names, labels and ranges that users give to the search's numbers and codes."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import Feature, as_text
from treelemma.impl.ensemble.thresholds import LARGEST_FLOAT32
from treelemma.impl.errors import InputError
from treelemma.impl.names import find, folded, place_of
from treelemma.impl.search.gauge import Target
from treelemma.impl.search.region import Domain
from treelemma.jobs._limits import Limits
from treelemma.tables.model_rows import unseen_in

LARGEST_TYPED = 1e38


def feature_place(ensemble: Ensemble, name: str | int) -> int:
    """By name, or else by position from 0."""
    names = ensemble.feature_names
    if place_of(names, str(name)) is None and str(name) in map(str, range(len(names))):
        return int(name)
    return find(names, str(name), "feature")


def unseen_labels(ensemble: Ensemble, labels: Mapping[int, list[Any]]) -> dict[str, list[str]]:
    """By feature, the table's labels that the model never saw. One that may be a known label misspelt is refused."""
    found = {}
    for place, column in labels.items():
        feature = ensemble.features[place]
        assert feature.categories is not None
        known = {folded(as_text(label)): label for label in feature.categories.labels}
        if unseen := unseen_in(feature, column):
            found[feature.name] = unseen
        for label in unseen:
            if folded(label) in known:
                raise InputError(
                    f"{feature.name!r} holds {label!r}, which the model would not take for its category "
                    f"{known[folded(label)]!r}. Spell it as the model does."
                )
    return found


def by_place(ensemble: Ensemble, given: Mapping[Any, Any] | None, option: str) -> dict[int, Any]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"{option} is {given!r}. Give a mapping from features' names.")
    pairs = [] if given is None else [(feature_place(ensemble, name), value) for name, value in given.items()]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{option} names a feature twice. Give each once.")
    return dict(pairs)


def number(what: str, value: Any, *, least: float = -math.inf, may_be_infinite: bool = False) -> float:
    try:
        read = float(value)
    except (TypeError, ValueError, OverflowError):
        read = math.nan
    if not read >= least or (math.isinf(read) and not may_be_infinite):
        wanted = "a number" if least == -math.inf else f"a number of {least:g} or more"
        raise InputError(f"{what} is {value!r}. Give {wanted}.")
    return read


def domain_of(ensemble: Ensemble, within: dict[int, Any], missing: bool) -> Domain:
    if missing and not any(feature.accepts_missing for feature in ensemble.features):
        raise InputError("The model's library rejects missing values. Ask without them.")
    ranges, codes = {}, {}
    for place, given in within.items():
        feature = ensemble.features[place]
        if feature.categories is None:
            ranges[place] = _range(feature.name, given)
        else:
            codes[place] = _codes(feature, labels_in(feature, given))
    return Domain(ranges=ranges, codes=codes, missing=missing)


def parted_from_gaps(ensemble: Ensemble) -> list[int]:
    """The features with a split at the very end of float32, by which CatBoost parts gaps from numbers."""
    size = np.abs(ensemble.nodes.threshold)
    is_at_end = (size > 3 * LARGEST_TYPED) & (size <= LARGEST_FLOAT32)
    return np.unique(ensemble.nodes.feature[is_at_end]).tolist() if ensemble.library == "CatBoost" else []


def short_of_gaps(ensemble: Ensemble, domain: Domain) -> Domain:
    """Numbers past such a split would pass for missing values, so a range that is left open ends before it."""
    ranges = dict(domain.ranges)
    for place in parted_from_gaps(ensemble):
        low, high = ranges.get(place, (-math.inf, math.inf))
        ranges[place] = (
            min(-LARGEST_TYPED, high) if low == -math.inf else low,
            max(LARGEST_TYPED, low) if high == math.inf else high,
        )
    return replace(domain, ranges=ranges)


def limits_of(ensemble: Ensemble, domain: Domain, within: dict[int, Any]) -> Limits:
    features = ensemble.features
    ranges = {
        features[place].name: [None if math.isinf(end) else end for end in ends]
        for place, ends in domain.ranges.items()
    }
    labels = {
        features[place].name: list(map(as_text, labels_in(features[place], within[place])))
        for place in domain.codes
    }
    return Limits(ranges=ranges, categories=labels, missing=domain.missing)


def _range(name: str, given: Any) -> tuple[float, float]:
    ends = _items(given, ":")
    if len(ends) not in {1, 2} or ends in ([""], [None]):
        raise InputError(f"The range of {name!r} is {given!r}. Give LO:HI or (LO, HI), or one value.")
    low, high = (
        limit
        if end is None or end == ""
        else number(f"An end of {name!r}'s range", end, may_be_infinite=True)
        for end, limit in ((ends[0], -math.inf), (ends[-1], math.inf))
    )
    if low > high:
        raise InputError(
            f"The range of {name!r} runs from {low:g} down to {high:g}. Put the lower end first."
        )
    return low, high


def labels_in(feature: Feature, given: Any) -> list[Any]:
    assert feature.categories is not None
    return [given] if isinstance(given, str) and given in feature.categories.labels else _items(given, ",")


def _items(given: Any, separator: str) -> list[Any]:
    if isinstance(given, str):
        return list(given.split(separator))
    return list(given) if isinstance(given, Iterable) else [given]


def _codes(feature: Feature, labels: list[Any]) -> Floats:
    assert feature.categories is not None
    values = np.fromiter(labels, object, len(labels))
    if unseen := feature.unseen(values):
        known = ", ".join(map(as_text, feature.categories.labels[:12]))
        raise InputError(f"{feature.name!r} has no category {unseen[0]!r}. Choose among {known}.")
    codes = feature.encode(values) if labels else np.zeros(0)
    if not labels or not (np.isfinite(codes) & (codes == np.floor(codes))).all():
        raise InputError(f"The categories of {feature.name!r} are given as {labels!r}. List one or more.")
    return codes


def scales_of(ensemble: Ensemble, scales: dict[int, Any], rows: Floats, *, standardize: bool) -> Floats:
    found = np.array([float(feature.categories is None) for feature in ensemble.features])
    if standardize:
        found *= np.ma.masked_invalid(rows).std(axis=0).filled(0)
    for place, scale in scales.items():
        found[place] = number(f"The scale of {ensemble.features[place].name!r}", scale, least=0)
    if not found.any():
        raise InputError(
            "Every feature is held as it is, so nothing can change. Give one a scale with --scale."
        )
    return found


def target_of(ensemble: Ensemble, output: Any, raw: bool) -> tuple[Target, str]:
    """The target, and what to call it."""
    scoring = ensemble.scoring
    is_classifier = scoring.classes is not None
    choices = list(range(scoring.outputs)) if scoring.classes is None else scoring.classes.tolist()
    texts, kind = list(map(as_text, choices)), "class" if is_classifier else "output"
    if output is None and len(choices) <= 1 + is_classifier:
        place = len(choices) - 1
    elif isinstance(output, Hashable) and (output in choices or as_text(output) in texts):
        place = choices.index(output) if output in choices else texts.index(as_text(output))
    else:
        problem = (
            f"The model has {len(choices)} outputs" if output is None else f"There is no {kind} {output!r}"
        )
        is_numbered = is_classifier and texts == list(map(str, range(len(texts))))
        hint = " Libraries usually number labels in sorted order." * is_numbered
        raise InputError(f"{problem}. Choose one with --{kind} (output=): {', '.join(texts[:20])}.{hint}")
    shares_output = scoring.outputs < len(choices)
    target = Target(output=0 if shares_output else place, raw=raw, complement=shares_output and place == 0)
    if not is_classifier:
        return target, ("the raw score" if raw else "the prediction") + f" of output {place}" * (
            len(choices) > 1
        )
    is_score = raw or (scoring.vote == "sum" and scoring.link.name in {"identity", "step"})
    return target, f"the {'score' if is_score else 'probability'} of class {texts[place]}"
