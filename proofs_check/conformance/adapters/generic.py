"""What can be known of any estimator, and what the libraries' adapters share."""

from collections.abc import Iterable, Mapping
from typing import Any

from treelemma.proofs_check.conformance.adapter import Adapter

FITTING = ("leaf-value", "best-split")
ON_THRESHOLDS = ("piecewise-constant", "saturation", "best-split", "monotone-recoding", "monotone-constraint")
UNBAGGED = dict.fromkeys(
    ("oob-prediction", "oob-undefined", "bootstrap-law"),
    "The estimator is not bagged, so it has no bootstrap.",
)
ALONE = UNBAGGED | {"vote-rule": "A single tree takes no vote."}
SQUARED_ONLY = dict.fromkeys(FITTING, "The law knows boosting on squared error only.")
CATEGORICAL = dict.fromkeys(
    ON_THRESHOLDS, "Some features are categories, which have no order and no thresholds."
)


def generic(model: Any) -> Adapter:
    """`apply` is taken for a leaf lookup, as in scikit-learn."""
    return Adapter(leaves=lambda model, X: model.apply(X)) if hasattr(model, "apply") else Adapter()


def alias(given: Mapping[str, Any], *names: str) -> str:
    """The first of a setting's names that is in use, or else the last."""
    return next((name for name in names if given.get(name) is not None), names[-1])


def altering(names: Iterable[str], laws: Iterable[str] = FITTING) -> dict[str, str]:
    """Exemptions on account of these settings, if there are any."""
    listed = ", ".join(sorted(names))
    return dict.fromkeys(laws, f"The law does not know how {listed} may change the fit.") if listed else {}
