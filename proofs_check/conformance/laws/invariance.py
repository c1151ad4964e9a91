"""Laws that compare two fits which ought to agree. They look at the training rows alone."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.conformance.law import ConformanceLaw, Discrepancy, FitError, NotApplicable, Trial

CLOSE = "np.allclose(actual, expected)"
TWO_MODELS = "def new():\n    return ESTIMATOR\n\nmodel, other = new(), new()"
NUDGE = 1e-3
TOLERANCE = 1e-4  # Above single precision's error over a few rounds.
# Each keeps the samples' values apart in single precision. Each keeps 0 too, since a library that treats it
# apart may sum in another order, and so break a tie the other way.
RECODINGS: dict[str, Callable[[Floats], Floats]] = {
    "X**3": lambda X: X**3,
    "np.cbrt(X)": np.cbrt,
    "np.expm1(X)": np.expm1,
}


def _method(model: Any) -> str:
    """Shares where there are any, since rounding may tip a tied vote."""
    return "predict_proba" if hasattr(model, "predict_proba") else "predict"


def _differences(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """By row. Infinite where an output is not a number."""
    return np.asarray(np.nan_to_num(np.abs(first - second) / (1 + np.abs(first)), nan=np.inf).max(axis=1))


def _require_steady(trial: Trial, consequence: str) -> None:
    """Two fits of a random method may rightly differ. Stumps on noise show whether seeds or row order matter."""
    known, is_regression = trial.memo, trial.estimator.task == "regression"
    chosen = set(map(trial.estimator.own_name, trial.case.choices))
    key = repr({name: value for name, value in trial.config.settings.items() if name not in chosen})
    if key not in known:
        stump = {"max_depth": 1} if trial.estimator.accepts("max_depth") else {}
        size, moved = max(120, 8 * (trial.limit("min_samples_leaf") or 1)), 0
        for random in map(np.random.RandomState, range(5)):
            X = random.randint(1, 6, (size, trial.X.shape[1])).astype(np.float64)
            y = random.randint(1, 10, size) if is_regression else random.randint(2, size=size)
            outputs = []
            for seed, rows in enumerate((np.arange(size), random.permutation(size))):
                seeded = {"random_state": seed} if trial.estimator.accepts("random_state") else {}
                model = trial.fit(X[rows], y[rows], settings=stump | seeded)
                outputs.append(trial.outputs(_method(model), X, model))
            moved += _differences(*outputs).max() > TOLERANCE
        known[key] = moved > 1  # Once may be a tie.
    if known[key]:
        raise NotApplicable(f"The fit depends on the seed or on the order of the rows, so {consequence}.")


@ConformanceLaw(
    id="monotone-recoding",
    claim="monotone-recoding",
    statement="A strictly increasing recoding of the features leaves the predictions for in-bag rows unchanged.",
    symptom="Rescaling the features changed a training row's prediction.",
    nontrivial="in-bag rows of models that split",
    examples=30,
    varies={"max_depth": (1, 2, 3), "n_estimators": (1, 2)},
    options={"recoding": tuple(RECODINGS)},
    may_override=("n_estimators",),
)
def monotone_recoding(trial: Trial) -> Discrepancy | None:
    formula, method = trial.case.choices["recoding"], _method(trial.model)
    recoded = RECODINGS[formula](trial.X)
    # A row that a tree did not draw is a new point to it, and may fall either side of a moved midpoint.
    rows = np.flatnonzero(trial.bags().all(axis=0))
    first = trial.outputs(method, trial.X)
    second = trial.outputs(method, recoded, trial.fit(recoded, trial.y))
    if len(np.unique(first[rows], axis=0)) > 1:
        trial.nontrivial += len(rows)
    for row in rows[_differences(first, second)[rows] > TOLERANCE]:
        if trial.construct:
            raise NotApplicable(
                f"The model has {trial.construct}, so it depends on more than its partitions."
            )
        if trial.adapter.bags is None:
            _require_steady(
                trial, "cuts may be random, or rows out of bag. An adapter's `bags` would tell which"
            )
        code = (
            f"model.fit(X, y)\nother.fit({formula}, y)\n"
            f"expected, actual = model.{method}(X)[{row}], other.{method}({formula})[{row}]"
        )
        what = f"{method} for training row {row}, after X is recoded as {formula}"
        return Discrepancy(what, first[row], second[row], code, CLOSE, TWO_MODELS)
    return None


@ConformanceLaw(
    id="weights-as-repeats",
    claim="repeats-are-a-weight",
    statement="Fitting with whole-number weights gives the training rows the same predictions as repeating them.",
    symptom="Weighting rows gave another model than repeating them.",
    nontrivial="samples on which the weights mattered",
    examples=30,
    # The minimum leaf is left alone: the law is about the estimator as it is used.
    varies={
        "max_depth": (1, 2, 3),
        "n_estimators": (1, 2),
        "learning_rate": (0.5,),
        "bootstrap": (False,),
        "min_samples_leaf": (None,),
    },
    may_override=("max_depth",),
    steady=True,
    caveat=lambda seen: (
        f"{seen['ties']} more differed at a tie, and were not judged." if seen["ties"] else ""
    ),
)
def weights_as_repeats(trial: Trial) -> Discrepancy | None:
    name, X, y = trial.estimator.own_name("sample_weight"), trial.X, trial.y
    declared = inspect.signature(trial.config.cls.fit).parameters  # type: ignore[attr-defined]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
    if name not in declared and not (takes_any and "sample_weight" in trial.adapter.names):
        raise NotApplicable("fit has no argument that is known to mean sample_weight.")
    weights = trial.case.column("weight")
    weights[~np.isin(y, y[weights > 0])] = 1  # Both fits must know the same classes.
    rows, repeated = np.flatnonzero(weights), (X.repeat(weights, axis=0), y.repeat(weights))
    method = _method(trial.config.build())

    def outputs(X_fit: Floats, y_fit: Any, weights: Any = None) -> NDArray[Any]:
        arguments: dict[str, Any] = {} if weights is None else {name: weights.copy()}
        return trial.outputs(method, X[rows], trial.fit(X_fit, y_fit, **arguments))

    expected, actual = outputs(*repeated), outputs(X, y, weights)
    differences = _differences(expected, actual)
    if differences.max() <= TOLERANCE:
        trial.nontrivial += _differences(actual, outputs(X, y)).max() > TOLERANCE
        return None
    _require_steady(trial, "weights and repeats need agree only in distribution")
    # Rounding may break a tie between splits either way. Then nudging the weights makes a fit jump too. They only
    # rise, since a fall would also cross a minimum weight, or a cut to whole numbers.
    for sample, own, plain in (((X, y), weights, actual), (repeated, np.ones(weights.sum()), expected)):
        for nudge in np.random.RandomState(0).uniform(-NUDGE, NUDGE, (2, len(own))):
            try:
                nudged = [outputs(*sample, own * (1 + NUDGE + sign * nudge)) for sign in (1, -1)]
            except FitError:  # Whole weights only, so presumably no rounding.
                break
            if max(_differences(plain, each).max() for each in nudged) > differences.max() / 4:
                trial.seen["ties"] += 1
                return None
    place = int(differences.argmax())
    code = (
        f"weights = np.array({weights.tolist()})\nmodel.fit(X, y, {name}=weights)\n"
        "other.fit(X.repeat(weights, axis=0), y.repeat(weights))\n"
        f"expected, actual = other.{method}(X)[{rows[place]}], model.{method}(X)[{rows[place]}]"
    )
    what = f"{method} for training row {rows[place]} with weights, against the fit on repeated rows"
    return Discrepancy(
        what, expected[place], actual[place], code, CLOSE, TWO_MODELS, weights=weights.tolist()
    )
