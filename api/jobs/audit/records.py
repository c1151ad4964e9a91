"""An audit's measures, grouped as its result shows them."""

from dataclasses import dataclass

from treelemma.audit.facts import Facts
from treelemma.audit.measures.geometry import Fineness
from treelemma.audit.measures.leaves import Construction, Occupancy
from treelemma.audit.measures.selection import Merit
from treelemma.audit.measures.tails import Reach
from treelemma.impl.ensemble.comparison import ModelFacts


@dataclass(frozen=True, kw_only=True)
class ModelRecord(ModelFacts):
    estimator: str
    constant_leaves: bool


@dataclass(frozen=True, kw_only=True)
class FeatureRecord(Merit, Fineness, Reach):
    """All that was measured of one feature."""


@dataclass(frozen=True, kw_only=True)
class LeavesRecord(Construction):
    empty: int | None  # This and `smallest` are over the data.
    smallest: int | None
    fill: int
    data: Occupancy | None
    new: Occupancy | None


def model_of(facts: Facts, identity: ModelFacts) -> ModelRecord:
    model = facts.case.model
    return ModelRecord(
        **vars(identity),
        estimator=model.estimator,
        constant_leaves=facts.case.has_constant_leaves,
    )


def features_of(facts: Facts) -> tuple[FeatureRecord, ...]:
    measured = zip(facts.reaches, facts.geometry.features, facts.selection.features, strict=True)
    return tuple(
        FeatureRecord(**vars(reach), **vars(fineness), **vars(merit)) for reach, fineness, merit in measured
    )


def leaves_of(facts: Facts) -> LeavesRecord:
    data = facts.on_data
    return LeavesRecord(
        **vars(facts.construction),
        empty=None if data is None else data.empty,
        smallest=None if data is None else data.smallest,
        fill=facts.case.fill,
        data=data,
        new=facts.on_new,
    )
