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

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.features import OTHER
from treelemma.impl.ensemble.original import Answers, Unavailable
from treelemma.impl.ensemble.probes import probes, row_budget
from treelemma.impl.errors import InputError

MOST_SHOWN = 20  # Features of a row, in a refusal.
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


class Comparison:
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
        slack = 1e-9 * (1 + np.abs(scores)) if self._own_scores else 2 * ensemble.rounding()
        with np.errstate(all="ignore"):
            for what, theirs, ours, agrees in _judged(ensemble, scores, slack, answers):
                if not agrees.all():
                    row = int(np.argmin(agrees.reshape(len(rows), -1).all(axis=1)))
                    raise self._mismatch(
                        what, rows[row], {k: own[row] for k, own in labels.items()}, theirs[row], ours[row]
                    )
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
                labels[place] = [
                    math.nan if math.isnan(code) else feature.decode(code) for code in column.tolist()
                ]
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


def _judged(
    ensemble: Ensemble, scores: Floats, slack: Floats, answers: Answers
) -> Iterable[tuple[str, NDArray[Any], NDArray[Any], NDArray[np.bool_]]]:
    """For each kind of answer: its name, theirs, ours, and where they agree to within `slack` in the scores."""
    scoring = ensemble.scoring
    if answers.scores is not None:
        scale = scoring.divisor if scoring.raw_is_sum else 1
        theirs = _like(scores, answers.scores)
        yield "raw score", theirs, scale * scores, np.abs(theirs / scale - scores) <= slack
    predictions, precision = scoring.link(scores), np.finfo(scoring.dtype)
    # The link's own rounding, which exp multiplies by the size of its argument, is added to that of the scores.
    error = (16 if scoring.dtype == np.float32 else 4096) * float(precision.eps)
    relative = error * (1 + np.abs(scoring.link.slope * scores) * (scoring.link.name == "exp"))
    spread = np.abs(scoring.link(scores + slack) - scoring.link(scores - slack))
    if scoring.link.name == "softmax":
        spread = (
            spread
            + 2 * np.max(slack, axis=-1, keepdims=True)
            + error * np.abs(scores).max(axis=1, keepdims=True)
        )
    floor = error if scoring.link.name in {"logistic", "softmax", "softplus"} else float(precision.tiny)
    allowed = spread + relative * np.abs(predictions) + floor
    if answers.predictions is not None:
        theirs = _like(scores, answers.predictions)
        has_overflowed = np.minimum(theirs, predictions) > float(precision.max) / 2
        yield "prediction", theirs, predictions, (np.abs(theirs - predictions) <= allowed) | has_overflowed
    if answers.classes is not None and scoring.classes is not None:
        theirs, ours = np.ravel(answers.classes), scoring.classes[scoring.decide(scores)]
        if scoring.outputs == 1:
            is_close = np.abs(scores - scoring.cutoff)[:, 0] <= np.max(slack, axis=-1) + error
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
    for array in (
        *(
            nodes.starts,
            nodes.feature,
            nodes.left,
            nodes.right,
            nodes.threshold,
            nodes.missing_left,
            nodes.value,
        ),
        *(nodes.sets.nodes, nodes.sets.starts, nodes.sets.codes, scoring.base, scoring.first_output),
    ):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
