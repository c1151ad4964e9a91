"""A model against what it declares. All of it is read from the model, so none of it depends on the data."""

from collections.abc import Iterator

from treelemma.audit.finding import Diagnostic, rule
from treelemma.audit.measurements import Measurements
from treelemma.impl.ensemble.ensemble import Counted
from treelemma.impl.wording import counted, listed, number

BY_WEIGHT = "The model stores only weights, so a weighted row counts as its weight."

OCCASIONAL = 0.05  # Of the leaves.
CHANGED_SINCE = "If the setting was changed after these trees were grown, fit the model afresh."
# What libraries say of a minimum that is not one, and what to do instead.
DOCUMENTED: dict[Counted, tuple[str, str]] = {
    "rows estimated from hessians": (
        "it estimates a leaf's rows from hessians, and says that a leaf may occasionally have fewer",
        "Raising min_sum_hessian_in_leaf makes small leaves rarer.",
    ),
    "rows of the parent": (
        "the setting only stops a smaller node from being split, and does not bind its children",
        "Limit the depth or the number of leaves instead.",
    ),
    "nothing": (
        "the setting does not apply to symmetric trees",
        "Limit the depth instead.",
    ),
}
DOUBTS = {
    "time": ("The search ran out of time.", "Give it longer with the option `seconds`."),
    "rounding": (
        "Any breach is within the rounding of the library's sums.",
        "Allow for rounding when you compare.",
    ),
    "leaves": ("Probing found no breach, but a proof needs constant leaves.", "Fit it with constant leaves."),
}


@rule("leaf-count-bound")
def minimum_leaf_is_broken(measured: Measurements) -> Iterator[Diagnostic]:
    sizes, model = measured.leaves, measured.inputs.model
    if not sizes.under_minimum:
        return
    message = (
        f"{'At least ' if sizes.smallest_stored is None else ''}{sizes.under_minimum:,} of {sizes.count:,} leaves were "
        "grown on fewer rows than the declared minimum of "
        f"{model.settings.min_leaf}; the smallest has {sizes.smallest_stored or 0}."
    )
    if sizes.trees_over_bound:
        allowed = counted(sizes.bound or 0, "leaf", "leaves")
        message += (
            f" {f'On {sizes.rows:,} rows the' if sizes.rows else 'The'} settings allow a tree {allowed}, and "
            f"{sizes.trees_over_bound:,} of {model.tree_count:,} trees have more: up to {sizes.most:,}."
        )
    if sizes.smallest_stored is not None and model.nodes.count is None:
        message += f" {BY_WEIGHT}"
    remedy = CHANGED_SINCE
    if model.settings.min_leaf_counts in DOCUMENTED:
        reason, instead = DOCUMENTED[model.settings.min_leaf_counts]
        message += f" {model.library} documents this: {reason}."
        remedy = f"Do not quote the setting as a guarantee. {instead}"
    is_as_documented = (
        model.settings.min_leaf_counts == "rows estimated from hessians"
        and sizes.under_minimum <= OCCASIONAL * sizes.count
        and not sizes.trees_over_bound
    )
    headline = "The declared minimum leaf size is not kept"
    yield Diagnostic("risk" if is_as_documented else "fault", headline, message, remedy)


@rule("leaves-by-size")
def minimum_weight_is_broken(measured: Measurements) -> Iterator[Diagnostic]:
    sizes, declared = measured.leaves, measured.inputs.model.settings.min_leaf_weight
    if sizes.under_minimum_weight and declared:
        yield Diagnostic(
            "fault",
            "The declared minimum leaf weight is not kept",
            f"{sizes.under_minimum_weight:,} of {sizes.count:,} leaves weigh less than the declared "
            f"{number(declared, 4)}; the lightest weighs {number(sizes.least_weight or 0, 4)}.",
            CHANGED_SINCE,
        )


@rule("leaves-by-depth")
def trees_are_too_large(measured: Measurements) -> Iterator[Diagnostic]:
    sizes, settings = measured.leaves, measured.inputs.model.settings
    for what, found, limit in (
        ("depth", sizes.depth, settings.max_depth),
        ("leaf count", sizes.most, settings.max_leaves),
    ):
        if limit is not None and found > limit:
            message = f"A tree has a {what} of {found:,}, and the declared maximum is {limit:,}."
            remedy = CHANGED_SINCE
            if what == "leaf count" and settings.parameters.get("tree_method") == "exact":
                message += " XGBoost documents this: its exact method does not use the setting."
                remedy = "Limit the depth instead, or use another tree_method."
            yield Diagnostic("fault", f"The declared maximum {what} is not kept", message, remedy)


@rule("repeats-are-a-weight")
def weights_are_not_repeats(measured: Measurements) -> Iterator[Diagnostic]:
    minimum = measured.inputs.model.settings.min_leaf or 0
    if measured.leaves.has_whole_weights and minimum > 1:
        yield Diagnostic(
            "note",
            "Weighted rows do not count as repeated rows",
            f"The rows had whole-number weights, but the minimum leaf of {minimum} counts rows and not weight. "
            "Repeating the rows would allow other splits, and so can give another model.",
            "If the weights stand for repeats, repeat the rows, or set a minimum on a leaf's weight instead.",
        )


@rule("leaf-count-bound")
def settings_are_lost(measured: Measurements) -> Iterator[Diagnostic]:
    if not measured.inputs.model.settings.known:
        yield Diagnostic(
            "note",
            "The model does not store its settings",
            f"Its {counted(measured.inputs.model.tree_count, 'tree')} cannot be held to any depth, minimum leaf or "
            "monotone constraint that it was trained with.",
            "Audit the live estimator with `treelemma.audit_model`, or test a constraint with `treelemma verify MODEL "
            "increasing FEATURE`.",
        )


@rule("ordered-ensemble-rises")
def constraint_is_broken(measured: Measurements) -> Iterator[Diagnostic]:
    for each in measured.constraints:
        if each.witness and each.values:
            (first, second), (before, after) = (row[each.feature] for row in each.witness), each.values
            what = "score" if each.is_score else "prediction"
            if measured.inputs.model.scoring.outputs > 1:
                what += f" for output {each.output}"
            others = [
                f"{name} = {value!r}" for name, value in each.witness[0].items() if name != each.feature
            ]
            shared = f" The two rows share {listed(others)}; both are in full in the JSON's constraints."
            yield Diagnostic(
                "fault",
                f"The model is declared {each.direction} in {each.feature}, and is not",
                f"As {each.feature} goes from {first!r} to {second!r}, the {what} "
                f"{'falls' if after < before else 'rises'} by {number(abs(after - before), 3)}, from {number(before)} "
                f"to {number(after)}.{shared if others else ''}",
                "Do not rely on the constraint. Leaves that are linear, or refitted after the splits as under "
                "quantile or absolute loss, can break it: refit without those, and audit again.",
                (each.feature,),
            )


@rule("ordered-ensemble-rises")
def constraint_is_undecided(measured: Measurements) -> Iterator[Diagnostic]:
    for each in measured.constraints:
        if each.doubt:
            headline = f"Whether the model is {each.direction} in {each.feature} is undecided"
            yield Diagnostic(
                "note" if each.doubt == "rounding" else "risk", headline, *DOUBTS[each.doubt], (each.feature,)
            )


@rule("ordered-ensemble-rises")
def constraints_hold(measured: Measurements) -> Iterator[Diagnostic]:
    if kept := [each for each in measured.constraints if each.verdict == "proved"]:
        model, names = measured.inputs.model, tuple(each.feature for each in kept)
        ways = listed(f"{each.direction} in {each.feature}" for each in kept)
        if model.scoring.link.name == "softmax":
            message = f"Each class's score is {ways}. The probabilities need not be, since they sum to 1."
        else:
            message = f"The model is {ways}."
        if any(one.missing_range for one in model.features if one.name in names):
            message += " The number that it reads as missing stands outside this order."
        inputs = "all inputs"
        if any(one.lists_categories for one in model.features):
            inputs += " with known categories"
        yield Diagnostic(
            "note",
            f"{counted(len(kept), 'monotone constraint holds', 'monotone constraints hold')} for {inputs}",
            message,
            "Nothing. Audit again after each refit.",
            names,
        )
