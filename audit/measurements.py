"""Everything that an audit measures."""

from dataclasses import dataclass, field
from functools import cached_property

from treelemma.audit.inputs import AuditDataset, AuditInputs
from treelemma.audit.measures import bags, constraints, geometry, leaves, selection, tails
from treelemma.audit.measures.overlap import copied_rows, is_training_data
from treelemma.impl.arrays import Integers
from treelemma.impl.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Measurements:
    inputs: AuditInputs = field(repr=False)
    is_training_data: bool  # False if they are not, or if it cannot be told.
    # False if there are no new rows, or they are seen to hold rows of the data, or to be the training rows.
    is_new_held_out: bool
    copied_rows: int  # New rows that are also in the data, if chance does not explain them.
    features: tuple[tails.FeatureProfile, ...]
    new_means: tails.NewRowMeans | None
    tree_sizes: leaves.TreeSizes
    on_data: leaves.Occupancy | None
    on_new: leaves.Occupancy | None
    geometry: geometry.Geometry
    oob: bags.OutOfBag | None
    why_no_bags: str | None  # Of a bagged model whose bags cannot be recovered.
    selection: selection.FeatureRanking
    constraints: tuple[constraints.ConstraintCheck, ...]

    @cached_property
    def ranking(self) -> list[int]:
        """The features by gain, then by splits."""
        gains = [each.importance or 0 for each in self.selection.features]
        return sorted(range(len(gains)), key=lambda place: (-gains[place], -self.features[place].splits))


def measure(inputs: AuditInputs) -> Measurements:
    def sizes_on(dataset: AuditDataset, name: str) -> Integers:
        from treelemma.impl.ensemble.counting import leaf_sizes  # This loads Numba.

        return leaf_sizes(
            inputs.model, dataset.rows, lambda done: inputs.progress(f"Routing {name}", done, len(dataset))
        )

    sizes = on_data = on_new = membership = oob = why_no_bags = None
    is_training = is_held_out = False
    copied = copied_rows(inputs.data, inputs.new) if inputs.data and inputs.new else 0
    if inputs.data is not None:
        sizes = sizes_on(inputs.data, "the data")
        on_data = leaves.occupancy(inputs, sizes, len(inputs.data), is_independent=False)
        is_training = is_training_data(inputs.model, inputs.data.rows, sizes)
    if inputs.new is not None:
        new_sizes = sizes_on(inputs.new, "the new rows")
        is_held_out = not copied and not is_training_data(inputs.model, inputs.new.rows, new_sizes)
        on_new = leaves.occupancy(inputs, new_sizes, len(inputs.new), is_independent=is_held_out)
    if inputs.model.bags is not None:
        try:
            membership = bags.membership_of(inputs, inputs.model.bags)
        except InputError as error:
            why_no_bags = str(error)
        else:
            oob = bags.out_of_bag(inputs, inputs.model.bags, membership, inputs.data if is_training else None)
    return Measurements(
        inputs=inputs,
        is_training_data=is_training,
        is_new_held_out=is_held_out,
        copied_rows=copied,
        features=tails.profiles(inputs),
        new_means=tails.new_means(inputs),
        tree_sizes=leaves.tree_sizes(inputs.model),
        on_data=on_data,
        on_new=on_new,
        geometry=geometry.geometry(inputs, sizes),
        oob=oob,
        why_no_bags=why_no_bags,
        selection=selection.selection(
            inputs, membership if is_training else None, is_new_held_out=is_held_out
        ),
        constraints=constraints.constraints(inputs),
    )
