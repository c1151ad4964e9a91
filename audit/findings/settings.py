"""A model against what it declares. All of it is read from the model, so none of it depends on the data."""

from collections.abc import Iterator

from treelemma.audit.facts import Facts
from treelemma.audit.finding import Said, rule
from treelemma.impl.ensemble.settings import Counted
from treelemma.impl.wording import counted, listed, number

BY_WEIGHT = "The model stores only weights, so a weighted row counts as its weight."

OCCASIONAL = 0.05  # Of the leaves.
CHANGED_SINCE = "If the setting was changed after these trees were grown, fit the model afresh."
# What libraries say of a minimum that is not one, and what to do instead.
DOCUMENTED: dict[Counted, tuple[str, str]] = {
    "rows estimated from hessians": (
        "it estimates a leaf's rows from hessians, and says that a leaf may occasionally have fewer",
        "Do not quote the setting as a guarantee. Raising min_sum_hessian_in_leaf makes small leaves rarer.",
    ),
    "rows of the parent": (
        "the setting only stops a smaller node from being split, and does not bind its children",
        "Do not quote the setting as a guarantee. Limit the depth or the number of leaves instead.",
    ),
    "nothing": (
        "the setting does not apply to symmetric trees",
        "Do not quote the setting as a guarantee. Limit the depth instead.",
    ),
}
DOUBTS = {
    "time": ("The search ran out of time.", "Give it longer with --seconds."),
    "rounding": (
        "Any breach is within the rounding of the library's sums.",
        "Allow for rounding when you compare.",
    ),
    "leaves": ("Probing found no breach, but a proof needs constant leaves.", "Fit it with constant leaves."),
}


@rule("leaf-count-bound")
def minimum_leaf_is_broken(facts: Facts) -> Iterator[Said]:
    built, model = facts.construction, facts.case.model
    if not built.under_minimum:
        return
    message = (
        f"{'At least ' * (built.smallest_stored is None)}{built.under_minimum:,} of {built.count:,} leaves were "
        "grown on fewer rows than the declared minimum of "
        f"{model.settings.min_leaf}; the smallest has {built.smallest_stored or 0}."
    )
    if built.trees_over_bound:
        allowed = counted(built.bound or 0, "leaf", "leaves")
        message += (
            f" {f'On {built.rows:,} rows the' if built.rows else 'The'} settings allow a tree {allowed}, and "
            f"{built.trees_over_bound:,} of {model.tree_count:,} trees have more: up to {built.most:,}."
        )
    if built.smallest_stored is not None and model.nodes.count is None:
        message += f" {BY_WEIGHT}"
    reason, remedy = DOCUMENTED.get(model.settings.min_leaf_counts, ("", CHANGED_SINCE))
    is_as_documented = (
        model.settings.min_leaf_counts == "rows estimated from hessians"
        and built.under_minimum <= OCCASIONAL * built.count
        and not built.trees_over_bound
    )
    yield Said(
        "risk" if is_as_documented else "fault",
        "The declared minimum leaf size is not kept",
        message + (f" {model.library} documents this: {reason}." if reason else ""),
        remedy,
    )


@rule("leaves-by-size")
def minimum_weight_is_broken(facts: Facts) -> Iterator[Said]:
    built, declared = facts.construction, facts.case.model.settings.min_leaf_weight
    if built.under_minimum_weight and declared:
        yield Said(
            "fault",
            "The declared minimum leaf weight is not kept",
            f"{built.under_minimum_weight:,} of {built.count:,} leaves weigh less than the declared "
            f"{number(declared, 4)}; the lightest weighs {number(built.least_weight or 0, 4)}.",
            CHANGED_SINCE,
        )


@rule("leaves-by-depth")
def trees_are_too_large(facts: Facts) -> Iterator[Said]:
    built, settings = facts.construction, facts.case.model.settings
    for what, found, limit in (
        ("depth", built.depth, settings.max_depth),
        ("leaf count", built.most, settings.max_leaves),
    ):
        if limit is not None and found > limit:
            message = f"A tree has a {what} of {found:,}, and the declared maximum is {limit:,}."
            remedy = CHANGED_SINCE
            if what == "leaf count" and settings.parameters.get("tree_method") == "exact":
                message += " XGBoost documents this: its exact method does not use the setting."
                remedy = "Limit the depth instead, or use another tree_method."
            yield Said("fault", f"The declared maximum {what} is not kept", message, remedy)


@rule("repeats-are-a-weight")
def weights_are_not_repeats(facts: Facts) -> Iterator[Said]:
    minimum = facts.case.model.settings.min_leaf or 0
    if facts.construction.has_whole_weights and minimum > 1:
        yield Said(
            "note",
            "Weighted rows do not count as repeated rows",
            f"The rows had whole-number weights, but the minimum leaf of {minimum} counts rows and not weight. "
            "Repeating the rows would allow other splits, and so can give another model.",
            "If the weights stand for repeats, repeat the rows, or set a minimum on a leaf's weight instead.",
        )


@rule("leaf-count-bound")
def settings_are_lost(facts: Facts) -> Iterator[Said]:
    if not facts.case.model.settings.known:
        yield Said(
            "note",
            "The model has not kept its settings",
            f"Its {counted(facts.case.model.tree_count, 'tree')} cannot be held to any depth, minimum leaf or "
            "monotone constraint that it was trained with.",
            "Audit the live estimator with treelemma.audit_model, or test a constraint with `treelemma verify MODEL "
            "increasing FEATURE`.",
        )


@rule("ordered-ensemble-rises")
def constraint_is_broken(facts: Facts) -> Iterator[Said]:
    for each in facts.constraints:
        if each.witness and each.values:
            (first, second), (before, after) = (row[each.feature] for row in each.witness), each.values
            what = "score" if each.is_score else "prediction"
            what += f" for output {each.output}" * (facts.case.model.scoring.outputs > 1)
            others = [
                f"{name} = {value!r}" for name, value in each.witness[0].items() if name != each.feature
            ]
            yield Said(
                "fault",
                f"The model is declared {each.direction} in {each.feature}, and is not",
                f"As {each.feature} goes from {first!r} to {second!r}, the {what} "
                f"{'falls' if after < before else 'rises'} by {number(abs(after - before), 3)}, from {number(before)} "
                f"to {number(after)}."
                + f" The two rows share {listed(others)}; both are in full under `constraints` in the JSON."
                * bool(others),
                "Do not rely on the constraint. Leaves that are linear, or refitted after the splits as under "
                "quantile or absolute loss, can break it: refit without those, and audit again.",
                (each.feature,),
            )


@rule("ordered-ensemble-rises")
def constraint_is_undecided(facts: Facts) -> Iterator[Said]:
    for each in facts.constraints:
        if each.doubt:
            headline = f"Whether the model is {each.direction} in {each.feature} is undecided"
            yield Said(
                "note" if each.doubt == "rounding" else "risk", headline, *DOUBTS[each.doubt], (each.feature,)
            )


@rule("ordered-ensemble-rises")
def constraints_hold(facts: Facts) -> Iterator[Said]:
    if kept := [each for each in facts.constraints if each.verdict == "proved"]:
        model, names = facts.case.model, tuple(each.feature for each in kept)
        ways = listed(f"{each.direction} in {each.feature}" for each in kept)
        if model.scoring.link.name == "softmax":
            message = f"Each class's score is {ways}. The probabilities need not be, since they sum to 1."
        else:
            message = f"The model is {ways}."
        if any(one.missing_range for one in model.features if one.name in names):
            message += " The number that it reads as missing stands outside this order."
        inputs = "all inputs" + " with known categories" * any(one.lists_categories for one in model.features)
        yield Said(
            "note",
            f"{counted(len(kept), 'monotone constraint holds', 'monotone constraints hold')} for {inputs}",
            message,
            "Nothing. Audit again after each refit.",
            names,
        )
