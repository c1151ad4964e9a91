"""What a proof is made of. These are only requests: the checker decides whether each one holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.operators import CONSTRUCTORS, Constructor, Operator, read_pattern
from treelemma.spec.language.sorts import TRUTH
from treelemma.spec.language.syntax import Eq, Lambda
from treelemma.spec.language.terms import Expression, Term, require, term_of, variable

if TYPE_CHECKING:
    from treelemma.spec.language.claims import Claim


@dataclass(frozen=True, eq=False)
class Citation:
    """An instance of a claim or, without one, of the induction hypothesis. Unnamed variables stay as they are."""

    claim: "Claim | None"
    instance: Mapping[str, Term]


@dataclass(frozen=True, eq=False)
class Step:
    """A formula that follows from the hypotheses, the earlier steps and the citations.

    Variables that the claim does not have are arbitrary, so later steps may use it for all of them.
    """

    formula: Term | None  # None stands for the statement itself.
    by: tuple[Citation, ...] = ()
    at: tuple[Term, ...] = ()  # Values at which to use “for all” facts, or to try “there exists”.
    is_identity: bool = False


@dataclass(frozen=True, eq=False)
class InductionCase:
    pattern: Term
    fields: tuple[Term, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Induction:
    on: Term
    cases: Mapping[Constructor, InductionCase]


Proof = tuple[Step, ...] | Induction


@dataclass(frozen=True, eq=False)
class Witness:
    """Values for a claim's variables. What evaluation cannot settle about them, such as a limit, needs a proof."""

    values: Mapping[str, Term]
    proof: tuple[Step, ...] = field(default=(Step(None),))


def citations(by: Any) -> tuple[Citation, ...]:
    cited: list[Citation] = []
    for each in by if isinstance(by, list | tuple) else [by]:
        if isinstance(each, list | tuple):
            cited.extend(citations(each))
        elif isinstance(each, Citation):
            cited.append(each)
        elif hasattr(each, "cited"):
            cited.append(each.cited())
        else:
            raise ClaimError(f"`by` takes claims and their instances, such as markov(a=2), and not {each!r}.")
    return tuple(cited)


def have(formula: Expression, *, by: Any = (), at: Sequence[Expression] = ()) -> Step:
    """A step that states a formula."""
    formula = term_of(formula)
    require(formula, TRUTH)
    return Step(formula, citations(by), tuple(map(term_of, at)))


def identity(left: Expression, right: Expression, *, by: Any = ()) -> Step:
    """A step that states an equality without conditions. SymPy must confirm it, as well as the solver."""
    step = have(Eq(left, right), by=by)
    return Step(step.formula, step.by, is_identity=True)


def therefore(*, by: Any = (), at: Sequence[Expression] = ()) -> Step:
    """The last step, which states the claim. It may be left out if it cites nothing."""
    return Step(None, citations(by), tuple(map(term_of, at)))


def hypothesis(**instance: Expression) -> Citation:
    """The induction hypothesis, for a part of the pattern and any values of the other variables."""
    return Citation(None, instance_of(instance))


def induction(
    on: Term, cases: Mapping[Expression, Sequence[Step]] | None = None, *, by: Any = ()
) -> Induction:
    """Structural induction. `by` is cited in each case that is given no steps of its own."""
    if term_of(on).kind != "variable" or on.sort not in CONSTRUCTORS:
        raise ClaimError(f"Induction needs a variable for a natural number, a tree or a list, and not {on}.")
    written = {}
    for pattern, steps in (cases or {}).items():
        constructor, fields = read_pattern(term_of(pattern))
        if constructor not in CONSTRUCTORS[on.sort]:
            raise ClaimError(f"{pattern} is not a pattern for {on}.")
        written[constructor] = InductionCase(term_of(pattern), tuple(fields), steps_of(steps))
    return Induction(
        on, {each: written.get(each) or _plain_case(on, each, by) for each in CONSTRUCTORS[on.sort]}
    )


def witness(*, proof: Sequence[Step] = (), **values: Expression) -> Witness:
    """A value for each variable of a claim; for a function variable, a Lambda."""
    return Witness(instance_of(values), steps_of(proof))


def steps_of(steps: Sequence[Step]) -> tuple[Step, ...]:
    if not isinstance(steps, list | tuple) or not all(isinstance(step, Step) for step in steps):
        raise ClaimError(
            "A proof is a list of have(...), identity(...) and therefore(...), or an induction(...)."
        )
    return tuple(steps) if steps and steps[-1].formula is None else (*steps, Step(None))


def instance_of(values: Mapping[str, Expression]) -> dict[str, Term]:
    """An operator, such as leaves, may stand for a function."""
    return {
        name: Lambda(value.variables, value(*value.variables))
        if isinstance(value, Operator)
        else term_of(value, may_be_truth=True)
        for name, value in values.items()
    }


def _plain_case(on: Term, constructor: Constructor, by: Any) -> InductionCase:
    if on.sort.is_number:
        fields = (on,) * len(constructor.parameters)
        pattern = on + 1 if fields else term_of(0)
    else:
        fields = tuple(variable(f"{each.name}′", each.sort) for each in constructor.variables)
        pattern = constructor(*fields)
    return InductionCase(pattern, fields, (therefore(by=by),))
