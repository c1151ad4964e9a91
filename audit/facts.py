"""Everything that an audit measures."""

from dataclasses import dataclass, field

from treelemma.audit.case import Case, Sample
from treelemma.audit.measures import bags, constraints, geometry, leaves, selection, tails
from treelemma.audit.measures.overlap import copied_rows
from treelemma.audit.measures.training import is_training_data
from treelemma.impl.arrays import Integers
from treelemma.impl.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Facts:
    case: Case = field(repr=False)
    is_training_data: bool  # False if they are not, or if it cannot be told.
    # False if there are no new rows, or they are seen to hold rows of the data, or to be the training rows.
    is_new_held_out: bool
    copied_rows: int  # New rows that are also in the data, if chance does not explain them.
    reaches: tuple[tails.Reach, ...]
    new_means: tails.Means | None
    construction: leaves.Construction
    on_data: leaves.Occupancy | None
    on_new: leaves.Occupancy | None
    geometry: geometry.Geometry
    oob: bags.OutOfBag | None
    why_no_bags: str | None  # Of a bagged model whose bags cannot be recovered.
    selection: selection.Selection
    constraints: tuple[constraints.Constraint, ...]


def gather(case: Case) -> Facts:
    def sizes_on(sample: Sample, name: str) -> Integers:
        from treelemma.audit.measures.sizes import leaf_sizes  # This loads Numba.

        return leaf_sizes(
            case.model, sample.rows, lambda done: case.progress(f"Routing {name}", done, len(sample))
        )

    sizes = on_data = on_new = draws = oob = why_no_bags = None
    is_training = is_held_out = False
    copied = copied_rows(case.data, case.new) if case.data and case.new else 0
    if case.data is not None:
        sizes = sizes_on(case.data, "the data")
        on_data = leaves.occupancy(case, sizes, len(case.data), is_independent=False)
        is_training = is_training_data(case.model, case.data.rows, sizes)
    if case.new is not None:
        new_sizes = sizes_on(case.new, "the new rows")
        is_held_out = not copied and not is_training_data(case.model, case.new.rows, new_sizes)
        on_new = leaves.occupancy(case, new_sizes, len(case.new), is_independent=is_held_out)
    if case.model.bags is not None:
        try:
            draws = bags.draws_of(case, case.model.bags)
        except InputError as error:
            why_no_bags = str(error)
        else:
            oob = bags.out_of_bag(case, case.model.bags, draws, case.data if is_training else None)
    return Facts(
        case=case,
        is_training_data=is_training,
        is_new_held_out=is_held_out,
        copied_rows=copied,
        reaches=tails.reaches(case),
        new_means=tails.new_means(case),
        construction=leaves.construction(case.model),
        on_data=on_data,
        on_new=on_new,
        geometry=geometry.geometry(case, sizes),
        oob=oob,
        why_no_bags=why_no_bags,
        selection=selection.selection(case, draws if is_training else None, is_new_held_out=is_held_out),
        constraints=constraints.constraints(case),
    )
