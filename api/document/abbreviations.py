"""Letters for the long parts that formulas repeat."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_uppercase

from treelemma.spec.language.sorts import INTEGER
from treelemma.spec.language.terms import Term, subterms, variable

SHORTEST = 32  # Characters. A shorter part is quicker to read than to look up.
LARGEST = 2_000  # Parts, in all the formulas. The search for repeats is quadratic.


class Abbreviations:
    """A letter stands for a part in the claim's own variables, and never where a quantifier binds one of them."""

    def __init__(self, variables: Iterable[Term], in_sight: Sequence[Term]) -> None:
        self._variables = frozenset(variables)
        parts = subterms(*in_sight)
        taken = {each.name for part in parts for each in (*part.free, *part.bound)}
        taken |= {part.data.name for part in parts if part.kind == "call"}
        self._unused = [letter for letter in ascii_uppercase if letter not in {*taken, *"EIOP"}]
        self._letters: dict[Term, Term] = {}

    def name_repeats(self, formulas: Sequence[Term]) -> list[tuple[Term, Term]]:
        """Each new letter, with what it stands for."""
        new: list[Term] = []
        while self._unused and sum(each.size for each in formulas) <= LARGEST:
            shown = [*formulas, *(argument for part in new for argument in part.arguments if not part.bound)]
            times = Counter(part for each in shown for part in self._candidates(each, self._variables))
            repeated = (
                part for part in times if times[part] > 1 and len(str(self.applied(part))) >= SHORTEST
            )
            if (largest := max(repeated, key=lambda part: part.size, default=None)) is None:
                break
            self._letters[largest] = variable(self._unused.pop(0), largest.sort)
            new.append(largest)
        return [(self._letters[part], self._inside(part, self._variables)) for part in new]

    def applied(self, formula: Term, free: frozenset[Term] | None = None) -> Term:
        free = self._variables if free is None else free
        if formula in self._letters and formula.free <= free:
            return self._letters[formula]
        return self._inside(formula, free) if self._letters else formula

    def _inside(self, term: Term, free: frozenset[Term]) -> Term:
        return term.rebuilt([self.applied(*each) for each in _scopes(term, free)])

    def _candidates(self, term: Term, free: frozenset[Term]) -> Iterator[Term]:
        if term in self._letters and term.free <= free:
            return
        # A whole number's sort depends on its form, and a law's or a function's form decides how it is printed.
        if term.free <= free and not (term.sort.fits(INTEGER) or term.sort.outcome or term.sort.result):
            yield term
        for argument, still_free in _scopes(term, free):
            yield from self._candidates(argument, still_free)


def _scopes(term: Term, free: frozenset[Term]) -> Iterator[tuple[Term, frozenset[Term]]]:
    for place, argument in enumerate(term.arguments):
        yield argument, free if place else free.difference(term.bound)
