"""The audit's numbers, taken from the statements that were proved. Only the pages that hold them are loaded."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import sympy

from treelemma.impl.arrays import Floats
from treelemma.proofs_check.algebra import to_sympy
from treelemma.proofs_check.bounds.clauses import bound_in, numeric_clauses
from treelemma.proofs_check.bounds.evaluating import read_values, variable_named
from treelemma.proofs_check.bounds.planning import Plan, plan
from treelemma.spec.catalogue.geometry.wide_cell import wide_box_bound
from treelemma.spec.catalogue.occupancy.leaf_count import leaves_by_depth
from treelemma.spec.catalogue.occupancy.minimum_leaf import min_leaf_setting_bound
from treelemma.spec.catalogue.occupancy.tails import at_least_r
from treelemma.spec.catalogue.out_of_bag.bootstrap import never_out_of_bag
from treelemma.spec.language import Claim

DEEPEST = 62  # A greater depth bounds nothing that fits in memory.


@cache
def _bound(claim: Claim) -> Callable[..., Any]:
    """The claim's bound as a function of arrays, by its variables' names."""
    formula = bound_in(numeric_clauses(claim)[0])
    plain = {variable: sympy.Symbol(variable.name) for variable in sorted(formula.free, key=str)}
    function: Callable[..., Any] = sympy.lambdify(list(plain.values()), to_sympy(formula, plain), [np])
    return function


def most_leaves(*, depth: int | None, rows: float | None, min_leaf: int | None) -> int | None:
    """How many leaves these settings allow a tree. None if they set no limit."""
    by_depth = [_bound(leaves_by_depth)(D=depth)] if depth is not None and depth <= DEEPEST else []
    by_size = [_bound(min_leaf_setting_bound)(n=rows, m=min_leaf)] if rows and min_leaf else []
    return min(map(int, by_depth + by_size), default=None)


def chance_in_every_bag(chances: Floats, *, draws: int, trees: float) -> Floats:
    return np.asarray(_bound(never_out_of_bag)(p=chances, N=draws, B=trees))


def risk_floor(*, mass: Any, width: Any) -> Floats:
    """What boxes add to the risk if X is uniform on the unit cube and the target is the feature."""
    return np.asarray(_bound(wide_box_bound)(V=mass, a=0, b=width))


UNIFORM_VARIANCE = float(risk_floor(mass=1, width=1))  # The floor of a tree with no split.


def rows_to_fill(*, leaves: int, least_mass: Fraction, each: int, risk: Fraction) -> Plan:
    values = read_values(at_least_r, {"K": leaves, "p_min": least_mass, "r": each})
    return plan(at_least_r, values, variable_named(at_least_r, "n"), risk)
