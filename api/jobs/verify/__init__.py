"""Questions about all of a fitted model's inputs."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from treelemma.impl.ensemble.comparison import Comparison, ModelFacts
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.errors import InputError, did_you_mean
from treelemma.impl.progress import Progress
from treelemma.impl.readers.reading import read_model
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.extremes import extreme
from treelemma.impl.search.monotonicity import monotonicity
from treelemma.impl.search.region import Domain
from treelemma.impl.search.space import Space
from treelemma.jobs._limits import Limits
from treelemma.jobs.verify import options
from treelemma.jobs.verify.distances import distances
from treelemma.jobs.verify.naming import Naming
from treelemma.jobs.verify.reports import ExtremeReport, MonotonicityReport, RobustnessReport
from treelemma.tables import Reading
from treelemma.tables.model_rows import example_of, model_rows, read_once

SIGNS = {"max": 1, "min": -1, "increasing": 1, "decreasing": -1}
QUERIES = [*SIGNS, "robust"]


class _About(TypedDict):
    query: str
    scope: str
    model: ModelFacts
    domain: Limits


class _Options(TypedDict, total=False):
    within: Mapping[Any, Any] | None
    missing: bool
    output: Any
    raw: bool
    data: Any
    target: str | None
    scales: Mapping[Any, Any] | None
    standardize: bool
    threshold: float | None
    seconds: float
    trust_pickle: bool
    rounds: Literal["best", "all"] | None
    category_columns: Sequence[str | int] | None
    reading: Reading | None
    progress: Progress | None


@overload
def verify(model: Any, query: Literal["max", "min"], **options: Unpack[_Options]) -> ExtremeReport: ...
@overload
def verify(
    model: Any, query: Literal["increasing", "decreasing"], feature: str | int, **options: Unpack[_Options]
) -> MonotonicityReport: ...
@overload
def verify(model: Any, query: Literal["robust"], **options: Unpack[_Options]) -> RobustnessReport: ...
@overload
def verify(
    model: Any, query: str, feature: str | int | None = None, **options: Unpack[_Options]
) -> ExtremeReport | MonotonicityReport | RobustnessReport: ...
def verify(
    model: Any,
    query: str,
    feature: str | int | None = None,
    *,
    within: Mapping[Any, Any] | None = None,
    missing: bool = False,
    output: Any = None,
    raw: bool = False,
    data: Any = None,
    target: str | None = None,
    scales: Mapping[Any, Any] | None = None,
    standardize: bool = False,
    threshold: float | None = None,
    seconds: float = 60,
    trust_pickle: bool = False,
    rounds: Literal["best", "all"] | None = None,
    category_columns: Sequence[str | int] | None = None,
    reading: Reading | None = None,
    progress: Progress | None = None,
) -> ExtremeReport | MonotonicityReport | RobustnessReport:
    """Bound a model's "max" or "min", decide if it is "increasing" or "decreasing" in a feature, or measure
    how "robust" its decision is at each row of `data`. The model is a fitted object or a path.

    `within` maps features to (low, high), to one value, or to categories; `missing` adds missing values.
    `output` chooses a class or an output, and `raw` its score before the link.
    For "robust", a feature's change is divided by its entry in `scales`, or if `standardize` by its standard
    deviation in `data`; `threshold` turns a prediction into a decision; and `target` is a column to leave out.
    The search stops after `seconds`, with bounds that still hold. `rounds` and `category_columns` are for
    `read_model`. Our reading of the model is first compared with the model itself, and so is every witness.
    """
    _check_question(query, feature, data)
    only_robust = {
        "scales": scales is not None,
        "standardize": standardize,
        "a threshold": threshold is not None,
    }
    not_robust = {"missing": missing, "a class or output": output is not None, "raw": raw}
    for option, is_given in (not_robust if query == "robust" else only_robust).items():
        if is_given:
            raise InputError(f"{query} does not take {option}. Leave it out.")
    seconds = options.number("seconds", seconds, least=1e-6, may_be_infinite=True)

    data = read_once(data, reading)
    ensemble = read_model(
        model,
        trust_pickle=trust_pickle,
        rounds=rounds,
        category_columns=category_columns,
        data=example_of(data),
    )
    given = options.by_place(ensemble, within, "within")
    domain = options.domain_of(ensemble, given, missing)
    table = None if data is None else model_rows(ensemble, data, target=target, reading=reading)
    seen = {} if table is None else dict(table.labels)
    for place in domain.codes:
        seen[place] = seen.get(place, []) + options.labels_in(ensemble.features[place], given[place])
    name = Naming(ensemble, seen)
    comparison = Comparison(ensemble, seen)
    if table is not None:
        comparison.on_sample_of(table.coded)
    scope, domain = _scope(ensemble, domain), options.short_of_gaps(ensemble, domain)

    def about() -> _About:
        limits = options.limits_of(ensemble, domain, given)
        return {"query": query, "scope": scope, "model": comparison.facts(), "domain": limits}

    if query == "robust":
        assert table is not None
        stated = options.by_place(ensemble, scales, "scales")
        sizes = options.scales_of(ensemble, stated, table.coded, standardize=standardize)
        cut = None if threshold is None else options.number("threshold", threshold)
        unseen = options.unseen_labels(ensemble, table.labels)
        space = Space(ensemble)
        clock = Clock(seconds, progress)
        rows = distances(
            space, table, name, comparison, domain=domain, scales=sizes, threshold=cut, clock=clock
        )
        return RobustnessReport(
            **about(),
            verdict="undecided" if any(row.reason for row in rows) else "proved",
            scales=dict(zip(ensemble.feature_names, sizes.tolist(), strict=True)),
            rows=rows,
            unseen=unseen,
        )

    aim, called = options.target_of(ensemble, output, raw)
    place = -1 if feature is None else options.feature_place(ensemble, feature)
    space = Space(ensemble.raw() if raw else ensemble)
    clock = Clock(seconds, progress)
    if feature is not None:
        found = monotonicity(space, place, SIGNS[query], target=aim, domain=domain, clock=clock)
        if found.rows is not None:
            comparison.on(np.array(found.rows))
        return MonotonicityReport(
            **about(),
            feature=ensemble.features[place].name,
            of=called,
            verdict=found.verdict,
            witness=None if found.rows is None else (name(found.rows[0]), name(found.rows[1])),
            predictions=found.values,
            reason=found.doubt,
        )
    peak = extreme(space, SIGNS[query], target=aim, domain=domain, clock=clock)
    comparison.on(peak.row[None])
    return ExtremeReport(
        **about(),
        of=called,
        verdict="proved" if peak.is_complete else "undecided",
        lower=peak.lower,
        upper=peak.upper,
        witness=name(peak.row),
        prediction=peak.value,
    )


def _check_question(query: str, feature: str | int | None, data: Any) -> None:
    if query not in QUERIES:
        raise InputError(
            f"There is no query {query!r}. {did_you_mean(str(query), QUERIES)}Ask {', '.join(QUERIES)}."
        )
    if (is_monotone := query.endswith("creasing")) != (feature is not None):
        raise InputError(
            f"Name the feature after {query}." if is_monotone else f"{query} takes no feature. Leave it out."
        )
    if query == "robust" and data is None:
        raise InputError("robust measures from rows. Give a table of them with --data (data=).")


def _scope(ensemble: Ensemble, domain: Domain) -> str:
    narrowed = [ensemble.features[place].name for place in (*domain.ranges, *domain.codes)]
    limits = f" within the limits on {', '.join(narrowed)}" if narrowed else ""
    # A label that the model never saw may be routed as no known one is. CatBoost's is searched too.
    known = " with known categories" * any(
        own.lists_categories and place not in domain.codes for place, own in enumerate(ensemble.features)
    )
    size = f" up to {options.LARGEST_TYPED:g} in size" if options.parted_from_gaps(ensemble) else ""
    return f"all finite inputs{size}{known}{limits}" + ", with or without missing values" * domain.missing
