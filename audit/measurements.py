"""Everything that an audit measures."""

from dataclasses import dataclass, field

from treelemma.audit.inputs import AuditInputs
from treelemma.audit.measures import bags, constraints, geometry, leaves, selection, tails
from treelemma.audit.measures.overlap import copied_rows, is_training_data
from treelemma.impl.errors import InputError


@dataclass(frozen=True, kw_only=True)
class FeatureRecord(selection.FeatureRelevance, geometry.FeatureGeometry, tails.FeatureProfile):
    """All that was measured of one feature."""


@dataclass(frozen=True, kw_only=True)
class Measurements:
    inputs: AuditInputs = field(repr=False)
    is_training_data: bool  # False if they are not, or if it cannot be told.
    # False if there are no new rows, or they are seen to hold rows of the data, or to be the training rows.
    is_new_held_out: bool
    copied_rows: int  # New rows that are also in the data, if chance does not explain them.
    features: tuple[FeatureRecord, ...]
    new_means: tails.NewRowMeans | None
    leaves: leaves.LeafSummary
    measured_trees: int  # The first ones, whose cells were measured.
    oob: bags.OutOfBag | None
    why_no_bags: str | None  # Of a bagged model whose bags cannot be recovered.
    selection: selection.RowsUsed
    constraints: tuple[constraints.ConstraintCheck, ...]

    @property
    def ranking(self) -> list[FeatureRecord]:
        """The features by gain, then by splits."""
        return sorted(self.features, key=lambda each: (-(each.importance or 0), -each.splits))


def measure(inputs: AuditInputs) -> Measurements:
    model, data, new = inputs.model, inputs.data, inputs.new
    sizes = on_data = on_new = membership = oob = why_no_bags = None
    is_training = is_held_out = False
    copied = copied_rows(data, new) if data and new else 0
    if data:
        sizes = leaves.routed(inputs, data.rows, "the data")
        on_data = leaves.occupancy(inputs, sizes, len(data), is_independent=False)
        is_training = is_training_data(model, data.rows, sizes)
    if new:
        new_sizes = leaves.routed(inputs, new.rows, "the new rows")
        is_held_out = not copied and not is_training_data(model, new.rows, new_sizes)
        on_new = leaves.occupancy(inputs, new_sizes, len(new), is_independent=is_held_out)
    if model.bags is not None:
        try:
            membership = bags.membership_of(inputs, model.bags)
        except InputError as error:
            why_no_bags = str(error)
        else:
            oob = bags.out_of_bag(inputs, model.bags, membership, data if is_training else None)
    measured_trees, geometries = geometry.geometry(inputs, sizes)
    rows_used, relevances = selection.selection(inputs, membership if is_training else None, is_held_out)
    parts = zip(tails.profiles(inputs), geometries, relevances, strict=True)
    return Measurements(
        inputs=inputs,
        is_training_data=is_training,
        is_new_held_out=is_held_out,
        copied_rows=copied,
        features=tuple(
            FeatureRecord(**vars(tail), **vars(cells), **vars(rank)) for tail, cells, rank in parts
        ),
        new_means=tails.new_means(inputs),
        leaves=leaves.summary(inputs, on_data, on_new),
        measured_trees=measured_trees,
        oob=oob,
        why_no_bags=why_no_bags,
        selection=rows_used,
        constraints=constraints.constraints(inputs),
    )
