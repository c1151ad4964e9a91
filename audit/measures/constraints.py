"""Whether the model keeps each monotone constraint that it declares."""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from treelemma.audit.inputs import AuditInputs
from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.curves import along, ordinary_thresholds

PROBED_ROWS, PROBED_CUTS = 100, 300
# A probe's fall must pass this share of the scores' size, which is far above float64's rounding.
SLACK = 1e-9


@dataclass(frozen=True, kw_only=True)
class ConstraintCheck:
    feature: str
    direction: Literal["increasing", "decreasing"]
    verdict: Literal["proved", "refuted", "undecided"]
    doubt: str | None = None  # If undecided: "time", "rounding" or "leaves".
    # If refuted: two rows that differ in the feature alone, the lesser first, and what the model gives each.
    witness: tuple[dict[str, Hashable], ...] | None = None
    values: tuple[float, float] | None = None
    output: int | None = None
    is_score: bool = False  # Whether the values are from before the link.


def constraints(inputs: AuditInputs) -> tuple[ConstraintCheck, ...]:
    model, end, found = inputs.model, time.monotonic() + inputs.seconds, []
    declared = {
        place: sign
        for place, sign in model.settings.monotone.items()
        if not model.features[place].is_categorical
    }
    for left, (place, sign) in zip(range(len(declared), 0, -1), declared.items(), strict=True):
        rows, witness, values, output, is_score = None, None, None, None, True
        doubt: str | None = None
        if inputs.has_constant_leaves:
            from treelemma.impl.search.monotonicity import check_constraint

            seconds = max(end - time.monotonic(), inputs.seconds / len(declared)) / left
            result = check_constraint(model, place, sign, seconds=seconds, progress=inputs.progress)
            rows, values, doubt = result.rows, result.values, result.doubt
            output, is_score = (result.target.output, result.target.raw) if result.target else (None, False)
        elif breach := _probe(inputs, place, sign):
            rows, values, output = breach
        else:
            doubt = "leaves"
        if rows is not None:
            inputs.replay(np.asarray(rows))
            witness = tuple(
                {one.name: one.decode(float(x)) for one, x in zip(model.features, row, strict=True)}
                for row in rows
            )
        found.append(
            ConstraintCheck(
                feature=model.features[place].name,
                direction="increasing" if sign > 0 else "decreasing",
                verdict="refuted" if witness else "undecided" if doubt else "proved",
                doubt=doubt,
                witness=witness,
                values=values,
                output=output,
                is_score=is_score and model.scoring.link.name != "identity",
            )
        )
    return tuple(found)


def _probe(inputs: AuditInputs, feature: int, sign: int) -> tuple[Floats, tuple[float, float], int] | None:
    """The search needs constant leaves. Without them, lines through some rows can refute, but never prove."""
    random, cuts = np.random.default_rng(inputs.seed), ordinary_thresholds(inputs.model, feature)
    if not len(cuts):
        return None
    cuts = np.sort(random.choice(cuts, min(len(cuts), PROBED_CUTS), replace=False))
    margin = (cuts[-1] - cuts[0]) / 10 or 1.0
    points = np.unique([cuts[0] - margin, *cuts, *np.nextafter(cuts, np.inf), cuts[-1] + margin])
    points = points[~np.isnan(inputs.model.features[feature].with_gaps(points))]
    if dataset := inputs.data or inputs.new:
        starts = inputs.some_of(dataset.rows, PROBED_ROWS)
    else:
        options = (ordinary_thresholds(inputs.model, place) for place in range(len(inputs.model.features)))
        starts = np.column_stack([random.choice(own if len(own) else [0.0], PROBED_ROWS) for own in options])
        starts = np.where([one.categories is None for one in inputs.model.features], starts, np.floor(starts))
    worst, found = 0.0, None
    for done, start in enumerate(starts):
        inputs.progress("Probing a constraint", done, len(starts))
        rows = along(start, feature, points)
        scores = inputs.scores(rows)
        falls = np.maximum.accumulate(sign * scores) - sign * scores
        after, output = map(int, np.unravel_index(falls.argmax(), falls.shape))
        if falls[after, output] > max(worst, SLACK * np.abs(scores).max()):
            pair = [int(np.argmax(sign * scores[:after, output])), after]
            first, second = scores[pair, output].tolist()
            worst, found = falls[after, output], (rows[pair], (first, second), output)
    return found
