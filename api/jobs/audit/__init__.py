"""Auditing a fitted model."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, Literal

from treelemma.audit.finding import findings_of
from treelemma.audit.inputs import AuditInputs
from treelemma.audit.measurements import measure
from treelemma.impl.ensemble.comparison import LibraryComparison
from treelemma.impl.ensemble.errors import Unrepresentable
from treelemma.impl.errors import InputError
from treelemma.impl.options import MOST_SEED, whole
from treelemma.impl.progress import Progress, silent
from treelemma.impl.readers.reading import read_model
from treelemma.jobs.audit.datasets import DatasetReader
from treelemma.jobs.audit.report import AuditReport, ModelRecord
from treelemma.tables import Reading, file_name
from treelemma.tables.model_rows import hints_of, read_once

MOST_SAMPLED, MOST_FILL, MOST_SECONDS = 10**6, 10**6, 10**6


def audit_model(
    model: Any,
    *,
    data: Any = None,
    target: Any = None,
    new: Any = None,
    new_target: Any = None,
    classes: Iterable[Any] | None = None,
    sample: int = 5_000,
    fill: int | None = None,
    seconds: float = 20,
    seed: int = 0,
    trust_pickle: bool = False,
    rounds: Literal["best", "all"] | None = None,
    category_columns: Sequence[str | int] | None = None,
    reading: Reading | None = None,
    progress: Progress | None = None,
) -> AuditReport:
    """Find what a fitted tree model, or the file at a path, cannot do.

    `data` is the training table, and `new` holds rows that played no part in the fit: each a path, a data frame
    or an array. `target` names a column of either or both; or it holds the values for `data`, and `new_target`
    those for `new`. `classes` lists the target's labels in the order of the model's classes 0, 1, …, for a model
    that keeps only those numbers. The costly measures use at most `sample` rows. A leaf is short with under `fill`
    rows, by default the declared minimum. Monotone constraints get `seconds` between them. `rounds` and
    `category_columns` are for `read_model`. Our reading of the model is first compared with the model itself.
    """
    sample, seed = whole("sample", sample, 100, MOST_SAMPLED), whole("seed", seed, 0, MOST_SEED)
    fill = None if fill is None else whole("fill", fill, 1, MOST_FILL)
    if not isinstance(seconds, Real) or not 0 < float(seconds) <= MOST_SECONDS:
        raise InputError(f"seconds is {seconds!r}. Give a number above 0, and at most {MOST_SECONDS:,}.")
    is_name = isinstance(target, str)
    lacks_table = target is not None and data is None and (new is None or not is_name)
    if lacks_table or (new is None and new_target is not None):
        raise InputError("There is a target, but no table for it. Give `data=` or `new=`.")
    progress, own_scores = progress or silent, None
    sources = {"model": model, "data": data, "new rows": new}
    progress("Reading the tables", 0, 1)
    data, new = read_once(data, reading), read_once(new, reading)
    progress("Reading the model", 0, 1)
    try:
        ensemble = read_model(
            model,
            trust_pickle=trust_pickle,
            rounds=rounds,
            category_columns=category_columns,
            data=hints_of(new if data is None else data),
        )
    except Unrepresentable as refusal:
        if refusal.scores is None:
            raise
        ensemble, own_scores = refusal.partition, refusal.scores
    reader = DatasetReader(
        ensemble, reading, target if is_name else None, classes=classes, own_scores=own_scores
    )
    progress("Routing the rows", 0, 1)
    if data is not None:
        data = reader.read(data, "the data", None if is_name else target, needs_target=True)
    if new is not None:
        new = reader.read(new, "the new rows", new_target, needs_target=data is None, may_have_drifted=True)
    progress("Comparing with the model", 0, 1)
    comparison = LibraryComparison(ensemble, reader.seen, own_scores)
    for given in filter(None, (data, new)):
        comparison.on_sample_of(given.rows)
    inputs = AuditInputs(
        model=reader.model,
        own_scores=own_scores,
        data=data,
        new=new,
        sample_size=sample,
        fill=fill or ensemble.settings.min_leaf or 1,
        seconds=float(seconds),
        seed=seed,
        progress=progress,
        replay=comparison.on,
    )
    measured = measure(inputs)
    return AuditReport(
        **vars(measured),
        model=ModelRecord(
            **vars(comparison.facts()), estimator=ensemble.estimator, constant_leaves=own_scores is None
        ),
        findings=findings_of(measured),
        target=reader.target,
        file_names={part: name for part, source in sources.items() if (name := file_name(source))},
        assumptions=tuple(reader.assumptions),
    )
