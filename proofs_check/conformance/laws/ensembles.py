"""Laws on several trees: their vote (soft or hard, with any tie rule), out-of-bag (OOB) results, and their bags."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Flags, Floats
from treelemma.impl.enumeration.bags import count_vectors
from treelemma.proofs_check.conformance.law import ConformanceLaw, Discrepancy, NotApplicable, Trial, unknown
from treelemma.proofs_check.conformance.samples import CaseRow

TOLERANCE = 1e-6  # Some libraries sum in single precision.


class OutputRange(NamedTuple):
    """[row, output]: the least and the most that an output can be. They differ where a leaf's classes tie."""

    least: Floats
    most: Floats

    def winners(self) -> Flags:
        return np.asarray(self.most + TOLERANCE >= self.least.max(axis=1, keepdims=True))

    def admits(self, reported: Floats, *, as_classes: bool) -> Flags:
        """For each row, whether the reported class, or the reported outputs, could be right."""
        if as_classes:
            return np.asarray((self.winners() & (reported == np.arange(self.least.shape[1]))).any(axis=1))
        tolerance = TOLERANCE * (1 + np.abs(self.most))
        return np.asarray(
            ((self.least - tolerance <= reported) & (reported <= self.most + tolerance)).all(axis=1)
        )


def vote_ranges(outputs: Floats, voters: Flags, *, classes: bool) -> list[OutputRange]:
    """From outputs[tree, row, output] and voters[tree, row]: the mean, and for classes also the hard vote."""

    def mean(votes: Floats) -> Floats:
        return np.asarray((votes * voters[..., None]).sum(axis=0) / voters.sum(axis=0)[:, None])

    soft = OutputRange(mean(outputs), mean(outputs))
    if not classes:
        return [soft]
    best = outputs >= outputs.max(axis=2, keepdims=True) - TOLERANCE
    return [soft, OutputRange(mean(best & (best.sum(axis=2, keepdims=True) == 1)), mean(best))]


def unexplained_row(
    conventions: list[OutputRange], reported: Floats, *, as_classes: bool
) -> tuple[int, object, object, str] | None:
    """One convention must account for every row. If none does: a row that the nearest misses, and what was expected
    of it, for the report and for a script; and the script's test."""
    missed = [~allowed.admits(reported, as_classes=as_classes) for allowed in conventions]
    nearest = int(np.argmin([rows.sum() for rows in missed]))
    if not missed[nearest].any():
        return None
    everywhere = np.logical_and.reduce(missed)
    allowed, row = conventions[nearest], int((everywhere if everywhere.any() else missed[nearest]).argmax())
    if as_classes:
        winners = np.flatnonzero(allowed.winners()[row]).tolist()
        return row, "class " + " or ".join(map(str, winners)), winners, "actual in expected"
    value = np.squeeze((allowed.least[row] + allowed.most[row]) / 2).tolist()
    return row, value, value, f"np.allclose(actual, expected, {TOLERANCE}, {TOLERANCE})"


@ConformanceLaw(
    id="vote-rule",
    claim="oob-total-disagreement",
    statement="A forest predicts its trees' mean, or their hard or soft vote; a boosted model, their sum through "
    "its link.",
    symptom="The model's prediction is not what its trees give together.",
    nontrivial="points at which several trees had different things to say",
    varies={"n_estimators": (2, 3, 4, 5), "max_depth": (1, 2, None)},
    may_override=("n_estimators",),
    tries_missing=True,
)
def vote_rule(trial: Trial) -> Discrepancy | None:
    if trial.combines is None:
        raise unknown("that the estimator combines several trees, and how", "combines")
    points, classes = trial.points, trial.estimator.task == "classification"
    if trial.combines == "average":
        outputs = trial.tree_outputs(points)
        trial.nontrivial += int((np.ptp(outputs, axis=0) > 0).any(axis=1).sum())
        conventions = vote_ranges(outputs, np.ones(outputs.shape[:2], np.bool_), classes=classes)
        ranges = {"predict": conventions, "predict_proba": conventions}
    else:
        ranges = _summed(trial, points, classes)
    for method in (name for name in trial.methods if name in ranges):
        reported, as_classes = trial.outputs(method, points), classes and method == "predict"
        if found := unexplained_row(ranges[method], reported, as_classes=as_classes):
            row, expected, literal, test = found
            point, rule = points[row].tolist(), "vote" if classes else "mean"
            what = f"{method} at {point}, against the {rule if trial.combines == 'average' else 'sum'} of the trees"
            if trial.combines == "average":
                what += f", which give {outputs[:8, row].squeeze().round(4).tolist()}"
            code = f"expected, actual = {literal}, model.{method}(np.array([{point}]))[0]"
            return Discrepancy(what, expected, reported[row], code, test)
    return None


def _summed(trial: Trial, points: Floats, classes: bool) -> dict[str, list[OutputRange]]:
    """What the stored leaves add up to, within the library's rounding."""
    ensemble = trial.ensemble
    if trial.construct:
        raise NotApplicable(f"The model has {trial.construct}, so it is not a sum of constant leaves.")
    if ensemble is None or np.isnan(ensemble.nodes.value).any():
        raise NotApplicable("The base score and the link of this boosted model are not known.")
    scoring, link = ensemble.scoring, ensemble.scoring.link
    scores, tolerance = ensemble.scores(points), 4 * ensemble.rounding()
    if ensemble.tree_count > scoring.outputs and np.ptp(scores, axis=0).any():
        trial.nontrivial += len(points)
    if link.name == "softmax":
        linked = OutputRange(link(scores) - 2 * tolerance.max(), link(scores) + 2 * tolerance.max())
    else:
        linked = OutputRange(link(scores - tolerance), link(scores + tolerance))
    if not classes:
        return {"predict": [linked]}
    if scoring.classes is None:
        raise NotApplicable("Under this objective the classifier gives scores, and no classes.")
    votes = OutputRange(scores - tolerance, scores + tolerance)
    if scoring.outputs == 1:
        votes = OutputRange(*(np.hstack([np.full_like(side, scoring.cutoff), side]) for side in votes))
        linked = OutputRange(
            np.hstack([1 - linked.most, linked.least]), np.hstack([1 - linked.least, linked.most])
        )
    if link.name in {"logistic", "softmax"}:
        return {"predict": [votes], "predict_proba": [linked]}
    return {"predict": [votes]}


def _require_bootstrap(trial: Trial) -> None:
    if trial.adapter.bags is None:
        raise unknown("that the estimator is bagged, and which rows each tree drew", "bags")
    if trial.estimator.accepts("bootstrap") and not trial.setting("bootstrap"):
        raise NotApplicable("bootstrap is off, so nothing is out of bag.")


def _read(trial: Trial) -> tuple[Flags, Floats]:
    """[tree, row]: whether the row was left out; and [row, output]: its OOB prediction, or NaN."""
    _require_bootstrap(trial)
    if trial.adapter.oob is None:
        raise unknown("the OOB predictions", "oob")
    given = trial.adapter.oob(trial.model)
    if not isinstance(given, np.ndarray):  # One None may stand for a whole row of shares.
        given = np.array(np.broadcast_arrays(*(np.array(entry, np.float64) for entry in given)))
    return trial.bags() == 0, np.ma.filled(given.astype(np.float64), np.nan).reshape(len(trial.X), -1)


def _on_scores(seen: Counter[str]) -> str:
    return "" if seen["scores"] else "No OOB score was judged; that takes an adapter's `oob_score`."


@ConformanceLaw(
    id="oob-prediction",
    claim="oob-differs",
    statement="A row's OOB prediction comes from just the trees that drew it zero times.",
    symptom="An out-of-bag result is not what the trees that left the rows out give.",
    nontrivial="rows on which the OOB trees and the whole forest differ",
    varies={"bootstrap": (True,), "n_estimators": (2, 3, 4, 8)},
    forces={"oob_score": (True,)},
    may_override=("n_estimators",),
    tries_missing=True,
    caveat=_on_scores,
)
def oob_prediction(trial: Trial) -> Discrepancy | None:
    left_out, reported = _read(trial)
    rows, classes = np.flatnonzero(left_out.any(axis=0)), trial.estimator.task == "classification"
    outputs, as_classes = trial.tree_outputs(trial.X)[:, rows], classes and reported.shape[1] == 1
    conventions = vote_ranges(outputs, left_out[:, rows], classes=classes)
    whole = outputs.mean(axis=0).argmax(axis=1)[:, None] if as_classes else outputs.mean(axis=0)
    trial.nontrivial += int((~conventions[0].admits(whole, as_classes=as_classes)).sum())
    if not (found := unexplained_row(conventions, reported[rows], as_classes=as_classes)):
        # With undefined rows, a wrong score is the other law's to find.
        return _score(trial, reported, rows) if len(rows) == len(trial.X) else None
    place, expected, literal, test = found
    row = rows[place]
    what = f"The OOB prediction of row {row}, which the trees {np.flatnonzero(left_out[:, row]).tolist()} left out"
    return Discrepancy(
        what, expected, reported[row], f"expected, actual = {literal}, oob(model)[{row}]", test
    )


@ConformanceLaw(
    id="oob-undefined",
    claim="never-out-of-bag",
    statement="A row that every tree drew has no OOB prediction, and stays out of the OOB score.",
    symptom="A row that no tree left out still got an out-of-bag prediction, or the score of the others is wrong.",
    nontrivial="rows that every tree drew",
    varies={"bootstrap": (True,)},
    forces={"oob_score": (True,)},
    may_override=("n_estimators",),
    caveat=_on_scores,
)
def oob_undefined(trial: Trial) -> Discrepancy | None:
    left_out, reported = _read(trial)
    defined = left_out.any(axis=0)
    trial.nontrivial += int((~defined).sum())
    for row in np.flatnonzero(~defined & ~np.isnan(reported).all(axis=1)):
        code = (
            f"assert all({row} in bag for bag in bags(model))\nexpected, actual = np.nan, oob(model)[{row}]"
        )
        test = "actual is None or np.ma.is_masked(actual) or np.isnan(actual).all()"
        return Discrepancy(
            f"The OOB prediction of row {row}, which every tree drew", "undefined", reported[row], code, test
        )
    return None if defined.all() else _score(trial, reported, np.flatnonzero(defined))


def _score(trial: Trial, reported: Floats, rows: NDArray[Any]) -> Discrepancy | None:
    """The OOB score must be that of the estimator's own OOB predictions, on just the rows that have one."""
    y, given = trial.y[rows], reported[rows]
    if trial.adapter.oob_score is None or len(set(y)) < 2 or np.isnan(given).any():
        return None
    trial.seen["scores"] += 1
    if trial.estimator.task == "regression":
        least = most = 1 - ((y - given[:, 0]) ** 2).mean() / y.var()
    elif given.shape[1] == 1:
        least = most = (given[:, 0] == y).mean()
    else:
        best = given >= given.max(axis=1, keepdims=True) - TOLERANCE
        right = best[np.arange(len(y)), y]
        least, most = (right & (best.sum(axis=1) == 1)).mean(), right.mean()
    actual, tolerance = trial.adapter.oob_score(trial.model), TOLERANCE * (1 + abs(least))
    if least - tolerance <= actual <= most + tolerance:
        return None
    return Discrepancy(
        f"The OOB score, which only the rows {rows.tolist()} can enter",
        least if least == most else f"from {least} to {most}",
        actual,
        f"expected, actual = ({least}, {most}), oob_score(model)",
        "expected[0] - 1e-6 <= actual <= expected[1] + 1e-6",
    )


FALSE_ALARM = 1e-6  # For the whole law, by the union bound over its samples and their events.
TREES = 4
SEEDS = {8: 25, 3: 200}  # By the number of rows.
ENUMERATED = 3
# What may happen; its chance; whether it did, in each of some independent tries; code that counts it in one model.
BagEvent: TypeAlias = tuple[str, Fraction, Any, str]


class _Seed:
    def __repr__(self) -> str:
        return "seed"


def _cases(is_regression: bool, width: int) -> list[tuple[CaseRow, ...]]:
    """Equal rows, so that a tree is one leaf whose value tells what it drew. The last row's class is rare."""
    targets = [[4**row if is_regression else int(row == size - 1) for row in range(size)] for size in SEEDS]
    return [tuple(CaseRow((1.0,) * width, target) for target in y) for y in targets]


@ConformanceLaw(
    id="bootstrap-law",
    claim="bootstrap-count-law",
    statement="Over many seeds, each tree's bag is n uniform draws with replacement, independently of the others.",
    symptom="The trees' rows are not drawn fairly and independently.",
    nontrivial="bags, held to the exact law",
    examples=len(SEEDS),
    varies={"bootstrap": (True,), "min_samples_leaf": (None,)},
    forces={"n_estimators": (TREES,), "random_state": (0,)},
    own_cases=_cases,
    remark=lambda seen: f"A correct forest fails this law with chance at most {FALSE_ALARM:g}.",
)
def bootstrap_law(trial: Trial) -> Discrepancy | None:
    """Exact binomial tests against the multinomial law."""
    _require_bootstrap(trial)
    trial.require("random_state")
    size, seeds = len(trial.y), SEEDS[len(trial.y)]
    bags, outputs = [], []
    adapter = trial.adapter
    has_means = adapter.criterion not in {None, "absolute_error"} and "leaf-value" not in adapter.exempt
    for seed in range(seeds):
        trial.model = trial.fit(trial.X, trial.y, settings={"random_state": seed})
        bags.append(trial.bags())
        if has_means and adapter.tree_outputs and size == ENUMERATED:
            outputs.append(trial.tree_outputs(trial.X[:1])[:, 0, -1])
    trial.nontrivial += sum(map(len, bags))
    events = list(_events(trial, np.array(bags), np.array(outputs)))
    level = FALSE_ALARM / len(SEEDS) / len(events) / 2
    for what, chance, happened, code in events:
        tries, actual = happened.size, int(happened.sum())
        least, most = usual_counts(tries, float(chance), level)
        if not least <= actual <= most:
            trial.config = trial.estimator.changed(trial.config, {"random_state": _Seed()})
            return Discrepancy(
                f"How often {what}, in {tries} tries with chance {float(chance):.3f} each",
                f"{least} to {most}",
                actual,
                f"    actual += {code}",
                "expected[0] <= actual <= expected[1]",
                start=f"expected, actual = ({least}, {most}), 0\nfor seed in range({seeds}):\n"
                "    model = ESTIMATOR\n    model.fit(X, y)",
            )
    return None


def usual_counts(tries: int, chance: float, level: float) -> tuple[int, int]:
    """The narrowest range that a binomial count leaves, on each side, with chance at most `level`."""
    from scipy.special import bdtr, bdtrc  # Slow to load, and of use only to forests.

    counts = np.arange(tries + 1)
    at_most, more = bdtr(counts, tries, chance), bdtrc(counts, tries, chance)
    return int(np.argmax(at_most >= level)), int(np.argmax(more <= level))


def _events(trial: Trial, bags: Any, outputs: Any) -> Iterator[BagEvent]:
    """From bags[seed, tree, row], and outputs[seed, tree]: the leaf's mean, or its share of the last class."""
    size, each_bag = len(trial.y), "sum({} for bag in bags(model))".format
    for row in reversed(range(size)):
        what = f"row {row}, of target {trial.y[row]}, was out of bag"
        yield what, Fraction(size - 1, size) ** size, bags[..., row] == 0, each_bag(f"{row} not in bag")
    yield f"a bag had {size} draws", Fraction(1), bags.sum(axis=2) == size, each_bag(f"len(bag) == {size}")
    if size != ENUMERATED:
        return
    law = dict(count_vectors(size))
    for counts, chance in law.items():
        rows = np.repeat(range(size), counts).tolist()
        yield f"a bag was {rows}", chance, (bags == counts).all(axis=2), each_bag(f"sorted(bag) == {rows}")
    alike = Fraction(sum(p * p for p in law.values()))
    for tree in range(1, bags.shape[1]):
        same = f"sorted(bags(model)[{tree - 1}]) == sorted(bags(model)[{tree}])"
        happened = (bags[:, tree - 1] == bags[:, tree]).all(axis=1)
        yield f"trees {tree - 1} and {tree} drew alike", alike, happened, same
    # What the trees predict shows what they were truly grown on, unless each casts one hard vote.
    if outputs.size and (trial.estimator.task == "regression" or not np.isin(outputs, (0, 1)).all()):
        means: Counter[float] = Counter()
        for counts, chance in law.items():
            means[float(trial.y @ counts / size)] += chance  # type: ignore[assignment]
        for mean, total in means.items():
            code = f"sum(np.isclose(np.ravel(tree[0])[-1], {mean}) for tree in tree_outputs(model, X))"
            yield f"a tree gave {mean:.4g}", Fraction(total), np.isclose(outputs, mean), code
