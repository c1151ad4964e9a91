"""Judges an empirical claim: experiments give each quantity an interval, and the statement is evaluated on them."""

from mpmath import iv

from treelemma.proofs_check.cases import truth
from treelemma.proofs_check.evidence import Evidence
from treelemma.spec.language import Claim
from treelemma.spec.language.evaluation import SPEC


def by_simulation(claim: Claim, effort: int = 1) -> Evidence:
    """`passed` if it is true for all values in the intervals, `conflict` if it is false for all, else `undecided`."""
    from treelemma.proofs_check.simulation.experiments import ERROR, EXPERIMENT_OF, SEED  # It loads Numba.

    if unmeasured := [each.name for each in claim.variables if each not in EXPERIMENT_OF]:
        known = ", ".join(each.name for each in EXPERIMENT_OF)
        reason = f"no experiment measures {unmeasured[0]}; they measure {known}"
        return Evidence("simulation", "undecided", reason)
    sizes = {EXPERIMENT_OF[each]: EXPERIMENT_OF[each].size(effort) for each in claim.variables}
    measured = {each: at for used, size in sizes.items() for each, at in used.estimates(size).items()}
    found = {each: measured[each] for each in claim.variables}
    holds = truth(SPEC, claim.then, {each: iv.mpf([at.lower, at.upper]) for each, at in found.items()})
    shown = {each.name: f"[{at.lower:.4g}, {at.upper:.4g}]" for each, at in found.items()}
    by_limit = " (for means, by the central limit theorem)" if any(each.has_means for each in sizes) else ""
    scope = (
        f"{sum(sizes.values()):,} repetitions, seed {SEED}, "
        f"joint error rate {ERROR * len(found):.3g}{by_limit}: "
        + ", ".join(f"{name} in {interval}" for name, interval in shown.items())
    )
    if holds is None:
        return Evidence("simulation", "undecided", f"the intervals are too wide to decide it; {scope}")
    if holds:
        return Evidence("simulation", "passed", scope)
    return Evidence("simulation", "conflict", f"the simulation contradicts it; {scope}", shown)
