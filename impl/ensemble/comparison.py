"""Checks the copy against the original: an Ensemble must predict what its model's own library does."""

import hashlib
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import NONE, Flags, Floats, Integers
from treelemma.impl.ensemble.assembly import LARGEST_FLOAT32
from treelemma.impl.ensemble.ensemble import Answers, Ensemble, Unavailable
from treelemma.impl.ensemble.features import OTHER
from treelemma.impl.errors import InputError

MOST_SHOWN = 20  # Features of a row, in a refusal.
MOST_ROWS, LEAST_ROWS = 4_000, 200  # In one comparison.
MOST_CELLS = 1_000_000  # Rows times trees, or times features.
ANY_NUMBER = np.inf  # In a probe that is being built: any number will do here.
FAR_VALUES = (-1e30, -1e6, -9999, -999, -99, -1, 99, 999, 9999, 1e6, 1e30)
_PROBED: WeakKeyDictionary[Ensemble, int] = WeakKeyDictionary()


class Mismatch(InputError):
    """The model's library contradicts our reading of the model."""


@dataclass(frozen=True, kw_only=True)
class ModelFacts:
    """Which model a report is about."""

    sha256: str  # Of its file; for a live model, of its trees as they were read.
    library: str
    version: str | None
    trees: int
    compared: int | str  # How many rows were compared with the library's own predictions, or why none were.

    @property
    def sentence(self) -> str:
        if isinstance(self.compared, str):
            return f"Our reading of the model was not compared with its library's predictions, as {self.compared}."
        return f"Our reading of the model agrees with {self.library}'s own predictions on {self.compared:,} rows."


class LibraryComparison:
    """Raises Mismatch at the first row on which they differ. The probes are compared once for each Ensemble."""

    def __init__(
        self,
        ensemble: Ensemble,
        seen: Mapping[int, Iterable[Any]] | None = None,
        own_scores: Callable[[Floats], Floats] | None = None,
    ) -> None:
        """`seen` has labels to try where the model keeps only hashes. `own_scores` stands in for linear leaves."""
        self._ensemble, self._own_scores = ensemble, own_scores
        self._spellings = {
            place: feature.spellings((seen or {}).get(place, ()))
            for place, feature in enumerate(ensemble.features)
            if feature.categories and feature.categories.lookup
        }
        self._rows = _PROBED.get(ensemble, 0)
        self._why_none = None if ensemble.original else "the Ensemble was not read from a model"
        if not self._rows:
            self.on(probes(ensemble))
            _PROBED[ensemble] = self._rows

    def on_sample_of(self, rows: Floats) -> None:
        self.on(rows[:: math.ceil(len(rows) / row_budget(self._ensemble)) or 1])

    def on(self, rows: Floats) -> None:
        ensemble = self._ensemble
        if ensemble.original is None or self._why_none or not len(rows):
            return
        rows, labels = self._spelt(rows)
        scores = self._own_scores(rows) if self._own_scores else ensemble.scores(rows)
        try:
            # LightGBM prints its warnings, which would land in a report's JSON.
            with (
                warnings.catch_warnings(action="ignore"),
                np.errstate(all="ignore"),
                redirect_stdout(StringIO()),
            ):
                answers = ensemble.original.ask(rows, labels)
        except Unavailable as reason:
            self._why_none = str(reason)
            return
        except Exception as error:  # A library, or a user's subclass, may raise anything.
            raise Mismatch(
                f"{ensemble.library} refuses rows that our reading of the model accepts, so the two cannot be "
                f"compared: {type(error).__name__}: {str(error)[:300]}. Give a plain model of that library."
            ) from error
        tolerance = 1e-9 * (1 + np.abs(scores)) if self._own_scores else 2 * ensemble.rounding()
        with np.errstate(all="ignore"):
            for what, theirs, ours, agrees in _agreements(ensemble, scores, tolerance, answers):
                if not agrees.all():
                    row = int(np.argmin(agrees.reshape(len(rows), -1).all(axis=1)))
                    spelt = {place: own[row] for place, own in labels.items()}
                    raise self._mismatch(what, rows[row], spelt, theirs[row], ours[row])
        self._rows += len(rows)

    def facts(self) -> ModelFacts:
        ensemble, original = self._ensemble, self._ensemble.original
        return ModelFacts(
            sha256=(original and original.sha256) or _digest(ensemble),
            library=ensemble.library,
            version=original.version if original else None,
            trees=ensemble.tree_count,
            compared=self._why_none or self._rows,
        )

    def _spelt(self, rows: Floats) -> tuple[Floats, dict[int, list[Any]]]:
        """The rows and their labels. A code whose label is known only by its hash gives way to one in no set."""
        rows, labels = rows.copy(), {}
        for place, feature in enumerate(self._ensemble.features):
            column = rows[:, place]
            if spellings := self._spellings.get(place):
                column[~np.isin(column, list(spellings))] = OTHER
                labels[place] = [spellings[code] for code in column.tolist()]
            elif feature.categories:
                codes, places = np.unique(column, return_inverse=True)
                decoded = [math.nan if math.isnan(code) else feature.decode(code) for code in codes.tolist()]
                labels[place] = [decoded[k] for k in places.tolist()]
        return rows, labels

    def _mismatch(self, what: str, row: Floats, labels: dict[int, Any], theirs: Any, ours: Any) -> Mismatch:
        names, library = self._ensemble.feature_names, self._ensemble.library
        shown = [
            f"{name} = {labels.get(place, value)!r}"
            for place, (name, value) in enumerate(zip(names, row.tolist(), strict=True))
        ]
        more = f", and {len(shown) - MOST_SHOWN:,} more features" if len(shown) > MOST_SHOWN else ""
        return Mismatch(
            "Our reading of the model differs from the model, so no verdict would be about it. For the row "
            f"{', '.join(shown[:MOST_SHOWN])}{more}, its own {what} is {np.squeeze(theirs).tolist()!r} and ours is "
            f"{np.squeeze(ours).tolist()!r}. If it is a subclass, give a plain model of {library}; "
            "if not, please report this."
        )


def _agreements(
    ensemble: Ensemble, scores: Floats, tolerance: Floats, answers: Answers
) -> Iterable[tuple[str, NDArray[Any], NDArray[Any], Flags]]:
    """For each kind of answer: its name, theirs, ours, and where they agree to within `tolerance` in the scores."""
    scoring = ensemble.scoring
    if answers.scores is not None:
        scale = scoring.divisor if scoring.raw_is_sum else 1
        theirs = _like(scores, answers.scores)
        yield "raw score", theirs, scale * scores, np.abs(theirs / scale - scores) <= tolerance
    predictions, precision = scoring.link(scores), np.finfo(scoring.dtype)
    # The link's own rounding, which exp multiplies by the size of its argument, is added to that of the scores.
    error = (16 if scoring.dtype == np.float32 else 4096) * float(precision.eps)
    relative = error * (1 + np.abs(scoring.link.slope * scores)) if scoring.link.name == "exp" else error
    spread = np.abs(scoring.link(scores + tolerance) - scoring.link(scores - tolerance))
    if scoring.link.name == "softmax":
        spread += 2 * np.max(tolerance, axis=-1, keepdims=True)
        spread += error * np.abs(scores).max(axis=1, keepdims=True)
    floor = error if scoring.link.name in {"logistic", "softmax", "softplus"} else float(precision.tiny)
    allowed = spread + relative * np.abs(predictions) + floor
    if answers.predictions is not None:
        theirs = _like(scores, answers.predictions)
        has_overflowed = np.minimum(theirs, predictions) > float(precision.max) / 2
        yield "prediction", theirs, predictions, (np.abs(theirs - predictions) <= allowed) | has_overflowed
    if answers.classes is not None and scoring.classes is not None:
        theirs, ours = np.ravel(answers.classes), scoring.classes[scoring.decide(scores)]
        if scoring.outputs == 1:
            is_close = np.abs(scores - scoring.cutoff)[:, 0] <= np.max(tolerance, axis=-1) + error
        else:
            leading = predictions + allowed >= (predictions - allowed).max(axis=1, keepdims=True)
            is_close = (leading & (scoring.classes == theirs[:, None])).any(axis=1)
        yield "class", theirs, ours, (theirs == ours) | is_close


def _like(scores: Floats, answers: Any) -> Floats:
    """Of two classes' chances, the second's is the one output. Answers of any other shape agree with nothing."""
    table = np.asarray(answers, np.float64).reshape(len(scores), -1)
    table = table[:, 1:] if (scores.shape[1], table.shape[1]) == (1, 2) else table
    return table if table.shape == scores.shape else np.full(scores.shape, np.nan)


def _digest(ensemble: Ensemble) -> str:
    nodes, scoring = ensemble.nodes, ensemble.scoring
    digest = hashlib.sha256(
        repr((ensemble.feature_names, scoring.link, scoring.divisor)).encode(errors="replace")
    )
    shape = nodes.starts, nodes.feature, nodes.left, nodes.right, nodes.threshold, nodes.missing_left
    sets = nodes.sets.nodes, nodes.sets.starts, nodes.sets.codes
    for array in (*shape, nodes.value, *sets, scoring.base, scoring.first_output):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


# Probes are rows on which a misread model is likely to show: at both sides of its splits, with gaps and with
# every label.


def row_budget(ensemble: Ensemble) -> int:
    return int(np.clip(MOST_CELLS // max(ensemble.tree_count, len(ensemble.features)), LEAST_ROWS, MOST_ROWS))


def probes(ensemble: Ensemble) -> Floats:
    """Four coded rows for each split, as far as the budget goes: just left of it, just right, missing there, and 0."""
    nodes, budget, random = ensemble.nodes, row_budget(ensemble), np.random.default_rng(0)
    splits = np.flatnonzero(~nodes.is_leaf)
    if not len(splits):
        return np.zeros((1, len(ensemble.features)))
    chosen = random.choice(splits, min(len(splits), budget // 4), replace=False)
    sides, tested = _Sides(ensemble), nodes.feature[chosen]
    beside = np.array([sides.taking(chosen, np.full(len(chosen), side)) for side in (True, False)])
    reaching = _reaching(ensemble, sides, chosen, beside, random)
    variants = [_with(reaching, tested, each) for each in (*beside, sides.gaps[tested], 0)]
    # Far from every threshold, where a subclass may clip its input or take a number for a gap.
    numeric = [place for place, feature in enumerate(ensemble.features) if not feature.categories]
    if numeric:
        far = random.permutation(len(numeric) * len(FAR_VALUES))[: budget // 4]
        rows = reaching[np.arange(len(far)) % len(reaching)]
        which, value = np.divmod(far, len(FAR_VALUES))
        variants.append(_with(rows, np.take(numeric, which), np.take(FAR_VALUES, value)))
    labelled = [
        (place, code)
        for place, feature in enumerate(ensemble.features)
        if feature.categories
        for code in range(len(feature.categories.labels))
    ]
    if labelled:
        places, codes = random.permutation(labelled)[:budget].T
        # A row that reaches a split of the feature, if there is one.
        hosts = np.zeros(len(ensemble.features), np.int64)
        hosts[tested] = np.arange(len(tested))
        variants.append(_with(reaching[hosts[places]], places, codes))
    return np.concatenate(variants)


def _with(rows: Floats, places: NDArray[np.integer], values: Floats | int) -> Floats:
    changed = rows.copy()
    at = np.arange(len(rows)), places
    changed[at] = _or_else(np.asarray(values, np.float64), rows[at])
    return changed


class _Sides:
    """Values that take a given side of a split, and lie as near the other side as can be."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.nodes, kinds = ensemble.nodes, [feature.categories for feature in ensemble.features]
        self.gaps = np.array([np.nan if feature.accepts_missing else 0.0 for feature in ensemble.features])
        self._is_ordered = np.array([own is not None and own.ordered for own in kinds])
        self._label_counts = np.array([len(own.labels) if own else 0 for own in kinds])
        self._codes: dict[tuple[int, bool], float] = {}  # Many probes pass through the splits near a root.

    def taking(self, splits: Integers, goes_left: Flags) -> Floats:
        owners, thresholds = self.nodes.feature[splits], self.nodes.threshold[splits]
        values = np.where(goes_left, thresholds, np.nextafter(thresholds, np.inf))
        if (ordered := self._is_ordered[owners]).any():
            codes = np.clip(np.floor(thresholds) + ~goes_left, 0, self._label_counts[owners] - 1)
            values[ordered] = codes[ordered]
        if (by_set := np.isnan(thresholds)).any():
            values[by_set] = list(map(self._code, splits[by_set].tolist(), goes_left[by_set].tolist()))
        # A threshold that is out of range parts the gaps from all numbers.
        is_usable, is_any = np.abs(values) <= LARGEST_FLOAT32, (thresholds > 0) == goes_left
        return np.where(is_usable, values, np.where(is_any & ~by_set, ANY_NUMBER, self.gaps[owners]))

    def _code(self, split: int, goes_left: bool) -> float:
        """A known category that takes this side, or NaN if none does."""
        if (split, goes_left) not in self._codes:
            sets, count = self.nodes.sets, self._label_counts[self.nodes.feature[split]]
            place = sets.nodes.searchsorted(split)
            codes = sets.codes[sets.starts[place] : sets.starts[place + 1]]
            if count or not goes_left:
                is_listed = np.zeros(count or len(codes) + 1, np.bool_)
                is_listed[codes[codes < len(is_listed)]] = True
                (codes,) = (is_listed == goes_left).nonzero()
            self._codes[split, goes_left] = codes[split % len(codes)] if len(codes) else np.nan
        return self._codes[split, goes_left]


def _reaching(
    ensemble: Ensemble, sides: _Sides, splits: Integers, beside: Floats, random: np.random.Generator
) -> Floats:
    """For each split, a row that reaches it. The nearest test of a feature above it is the tightest."""
    nodes, tested = ensemble.nodes, ensemble.nodes.feature[splits]
    rows = np.zeros((len(splits), len(ensemble.features)))
    is_set = np.zeros(rows.shape, np.bool_)
    # The other features lie beside thresholds too, so that each row takes its own way through the other trees.
    for place in np.unique(tested):
        rows[:, place] = random.choice(beside[:, np.flatnonzero(tested == place)[:16]].ravel(), len(rows))
    rows[rows == ANY_NUMBER] = 0
    row, child = np.arange(len(splits)), splits
    while (has_parent := nodes.parent[child] != NONE).any():
        row, child = row[has_parent], child[has_parent]
        parent = nodes.parent[child].astype(np.int64)
        new = ~is_set[row, nodes.feature[parent]]
        at = row[new], nodes.feature[parent[new]]
        values = sides.taking(parent[new], nodes.left[parent[new]] == child[new])
        rows[at], is_set[at] = _or_else(values, rows[at]), values != ANY_NUMBER
        child = parent
    return rows


def _or_else(values: Floats, current: Floats) -> Floats:
    """Where any number will do, the one that is there stays."""
    is_any = values == ANY_NUMBER
    return np.where(is_any, np.nan_to_num(current), values) if is_any.any() else values
