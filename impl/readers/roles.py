"""In XGBoost and LightGBM the estimator, and not the objective, says whether a model predicts classes."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from treelemma.impl.ensemble.ensemble import Ensemble


def as_classifier(ensemble: Ensemble, classes: ArrayLike) -> Ensemble:
    """A classifier takes whatever its objective predicts for the chance of a class."""
    scoring, labels = ensemble.scoring, np.asarray(classes)
    if scoring.link.name in {"exp", "softplus", "signed-square"}:
        raise ensemble.refusal(
            f"classes that it chooses by the objective {ensemble.settings.objective!r}",
            "Fit it with an objective for classes, or as a regressor.",
        )
    cutoff = np.inf if len(labels) == 1 else scoring.cutoff
    return replace(ensemble, scoring=replace(scoring, classes=labels, cutoff=cutoff))


def as_regressor(ensemble: Ensemble) -> Ensemble:
    return replace(ensemble, scoring=replace(ensemble.scoring, classes=None))
