"""Questions about all of a fitted model's inputs. A query is one module here, listed in QUERIES."""

from typing import Any, Literal, Unpack, overload

from treelemma.impl.errors import InputError, did_you_mean
from treelemma.jobs.verify import extremes, monotonicity, robustness
from treelemma.jobs.verify.question import PredictionOptions, Question
from treelemma.jobs.verify.report import VerifyReport

QUERIES = {
    name: query for query in (extremes.QUERY, monotonicity.QUERY, robustness.QUERY) for name in query.names
}
OPTION_TYPES = {
    option: kind for query in QUERIES.values() for option, kind in query.options.__annotations__.items()
}


@overload
def verify(
    model: Any, query: Literal["max", "min"], **options: Unpack[PredictionOptions]
) -> extremes.ExtremeReport: ...
@overload
def verify(
    model: Any,
    query: Literal["increasing", "decreasing"],
    feature: str | int,
    **options: Unpack[PredictionOptions],
) -> monotonicity.MonotonicityReport: ...
@overload
def verify(
    model: Any, query: Literal["robust"], **options: Unpack[robustness.RobustnessOptions]
) -> robustness.RobustnessReport: ...
@overload
def verify(model: Any, query: str, feature: str | int | None = None, **options: Any) -> VerifyReport: ...
def verify(model: Any, query: str, feature: str | int | None = None, **options: Any) -> VerifyReport:
    """Bound a model's "max" or "min", decide if it is "increasing" or "decreasing" in a feature, or measure
    how "robust" its decision is at each row of `data`. The model is a fitted object or a path.

    For every query, `within` maps features to (low, high), to one value, or to categories. The search stops after
    `seconds` (60 by default), with bounds that still hold, and calls `progress` as it goes. `data` is a table,
    `reading` says how to read it, and `target` is a column to leave out. `trust_pickle`, `rounds` and
    `category_columns` are for `read_model`.

    For all but "robust", `missing` adds missing values, `output` chooses a class or an output, and `raw` its
    score before the link. For "robust", a feature's change is divided by its entry in `scales`, or if
    `standardize` by its standard deviation in `data`; and `threshold` turns a prediction into a decision.

    Our reading of the model is first compared with the model itself, and so is every witness.
    """
    if not isinstance(query, str) or query not in QUERIES:
        raise InputError(
            f"There is no query {query!r}. {did_you_mean(str(query), QUERIES)}Ask {', '.join(QUERIES)}."
        )
    chosen = QUERIES[query]
    if chosen.takes_feature and feature is None:
        raise InputError(f"Name the feature after {query}.")
    if not chosen.takes_feature and feature is not None:
        raise InputError(f"{query} takes no feature. Leave it out.")
    for option, value in options.items():
        if option not in OPTION_TYPES:
            raise TypeError(f"verify() got an unexpected keyword argument {option!r}")
        is_set = bool(value) if OPTION_TYPES[option] is bool else value is not None
        if is_set and option not in chosen.options.__annotations__:
            raise InputError(f"{query} does not take `{option}=`. Leave it out.")
    return chosen.run(Question(model, query, feature, options), options)
