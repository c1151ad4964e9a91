"""The prover's terms. Arithmetic is kept as expanded polynomials, and nothing else is simplified unseen.

Every function here is total: 1/0 and log(0) are fixed numbers about which nothing is known.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from treelemma.spec.language.sorts import INTEGER, NATURAL, REAL, TRUTH, Sort, widest

MOST_MONOMIALS = 5_000
LONGEST_TERM = 2_000_000


class Unsupported(Exception):
    """The prover cannot take this on. The message says why."""


class Term:
    """An operation on terms. Two terms are equal when their keys are."""

    __slots__ = ("arguments", "bound", "data", "instance", "key", "operation", "sort")

    key: str

    def __init__(self, operation: str, arguments: Iterable["Term"], sort: Sort, data: Any = None) -> None:
        self.operation, self.arguments, self.sort, self.data = operation, tuple(arguments), sort, data
        label = (data.name, data.serial) if operation == "call" else data
        self.key = f"({operation} {label!r} {' '.join(argument.key for argument in self.arguments)})"
        if len(self.key) > LONGEST_TERM:
            raise Unsupported("a formula grows too large when its definitions are unfolded")
        # The bound variables that occur free here.
        self.bound: frozenset[str] = frozenset().union(*(argument.bound for argument in self.arguments))
        # Of a binder: its body at a given value.
        self.instance: Callable[[Term], Term] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __lt__(self, other: "Term") -> bool:
        return self.key < other.key


Monomial = tuple[Term, ...]
BINDERS = ("forall", "expect", "integral", "sum", "product")
TRUE, FALSE = Term("and", (), TRUTH), Term("or", (), TRUTH)


def symbol(name: str, sort: Sort, serial: int | None = None) -> Term:
    """A claim's variable or, with a serial number, one that the prover made."""
    return Term("symbol", (), sort, (name, str(sort), serial))


def bound_variable(name: str, sort: Sort, serial: int) -> Term:
    term = symbol(name, sort, serial)
    term.bound = frozenset([term.key])
    return term


def binder(kind: str, variable: Term, body: Term, *outside: Term) -> Term:
    term = Term(kind, (variable, body, *outside), TRUTH if kind == "forall" else REAL)
    term.bound -= variable.bound
    return term


def number(value: Fraction | int) -> Term:
    return polynomial({(): Fraction(value)})


def monomials(term: Term) -> dict[Monomial, Fraction]:
    if term.operation != "polynomial":
        return {(term,): Fraction(1)}
    return {part.arguments: coefficient for part, coefficient in zip(term.arguments, term.data, strict=True)}


def polynomial(coefficients: dict[Monomial, Fraction]) -> Term:
    kept = sorted((monomial, value) for monomial, value in coefficients.items() if value)
    if len(kept) > MOST_MONOMIALS:
        raise Unsupported(f"a polynomial has more than {MOST_MONOMIALS:,} terms")
    if len(kept) == 1 and len(kept[0][0]) == 1 and kept[0][1] == 1:
        return kept[0][0][0]
    sort = widest(
        NATURAL,
        *(
            REAL if value.denominator != 1 else INTEGER
            for _, value in kept
            if value < 0 or value.denominator != 1
        ),
        *(factor.sort for monomial, _ in kept for factor in monomial),
    )
    parts = (Term("monomial", monomial, REAL) for monomial, _ in kept)
    return Term("polynomial", parts, sort, tuple(value for _, value in kept))


def constant_of(term: Term) -> Fraction | None:
    coefficients = monomials(term)
    return coefficients.get((), Fraction(0)) if set(coefficients) <= {()} else None


def add(*terms: Term) -> Term:
    total: dict[Monomial, Fraction] = defaultdict(Fraction)
    for term in terms:
        for monomial, value in monomials(term).items():
            total[monomial] += value
    return polynomial(total)


def multiply(*factors: Term) -> Term:
    result = number(1)
    for factor in factors:
        product: dict[Monomial, Fraction] = defaultdict(Fraction)
        mine, theirs = monomials(result), monomials(factor)
        if len(mine) * len(theirs) > 20 * MOST_MONOMIALS:
            raise Unsupported(f"a polynomial has more than {MOST_MONOMIALS:,} terms")
        for left, left_value in mine.items():
            for right, right_value in theirs.items():
                product[tuple(sorted(left + right))] += left_value * right_value
        result = polynomial(product)
    return result


def subtract(left: Term, right: Term) -> Term:
    return add(left, multiply(number(-1), right))


def by_dependent_part(term: Term, bound: Iterable[str]) -> dict[Monomial, Term]:
    """The polynomial in the factors that mention these variables, with the rest as its coefficients."""
    names = frozenset(bound)
    groups: dict[Monomial, dict[Monomial, Fraction]] = {(): {}}
    for monomial, value in monomials(term).items():
        dependent = tuple(factor for factor in monomial if factor.bound & names)
        groups.setdefault(dependent, {})[tuple(factor for factor in monomial if not factor.bound & names)] = (
            value
        )
    return {dependent: polynomial(rest) for dependent, rest in groups.items()}


def negate(term: Term) -> Term:
    if term in (TRUE, FALSE):
        return FALSE if term == TRUE else TRUE
    return term.arguments[0] if term.operation == "not" else Term("not", (term,), TRUTH)


def all_of(*terms: Term) -> Term:
    kept = [term for term in terms if term != TRUE]
    return FALSE if FALSE in kept else kept[0] if len(kept) == 1 else Term("and", kept, TRUTH)


def any_of(*terms: Term) -> Term:
    return negate(all_of(*map(negate, terms)))


def implies(premise: Term, conclusion: Term) -> Term:
    return any_of(negate(premise), conclusion)


def at_least(left: Term, right: Term) -> Term:
    gap = subtract(left, right)
    constant = constant_of(gap)
    if gap.sort == NATURAL or constant is not None:
        return TRUE if constant is None or constant >= 0 else FALSE
    return Term("nonnegative", (gap,), TRUTH)


def equal(left: Term, right: Term) -> Term:
    if not left.sort.is_number:
        return TRUE if left == right else Term("same", (left, right), TRUTH)
    gap = subtract(left, right)
    constant = constant_of(gap)
    return Term("zero", (gap,), TRUTH) if constant is None else TRUE if constant == 0 else FALSE


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition in (TRUE, FALSE) or then == otherwise:
        return otherwise if condition == FALSE else then
    sort = widest(then.sort, otherwise.sort) if then.sort.is_number else then.sort
    return Term("if", (condition, then, otherwise), sort)


def clamp(term: Term) -> Term:
    """max(term, 0) for a whole number, known to be natural."""
    if term.sort == NATURAL or constant_of(term) is not None:
        return choose(at_least(term, number(0)), term, number(0))
    return Term("if", (at_least(term, number(0)), term, number(0)), NATURAL)


def reciprocal(term: Term) -> Term:
    constant = constant_of(term)
    return number(1 / constant) if constant else Term("reciprocal", (term,), REAL)


def floor(term: Term) -> Term:
    constant = constant_of(term)
    if constant is not None:
        return number(constant.numerator // constant.denominator)
    return term if term.sort != REAL else Term("floor", (term,), INTEGER)
