"""Finite lists of real numbers."""

from collections.abc import Iterable

from treelemma.spec.language.notation import Pieces, listed, write_as
from treelemma.spec.language.operators import Constructor, Fold, fold, inductive
from treelemma.spec.language.sorts import NATURAL, REAL, Sort
from treelemma.spec.language.syntax import Eq, If, Max, indicator, naturals, reals, variables
from treelemma.spec.language.terms import Expression, Term
from treelemma.spec.language.values import Built, Value

NUMBERS = Sort("list of numbers")

head, y = reals("head y")
(k,) = naturals("k")
ys, zs, tail = variables("ys zs tail", NUMBERS)

NoNumbers, Prepend = inductive(NUMBERS, NoNumbers=(), Prepend=(head, tail))


def numbers(*items: Expression) -> Expression:
    written = NoNumbers()
    for entry in reversed(items):
        written = Prepend(entry, written)
    return written


def list_value(items: Iterable[Value], empty: Constructor = NoNumbers, link: Constructor = Prepend) -> Built:
    built = Built(empty, ())
    for entry in reversed(list(items)):
        built = Built(link, (entry, built))
    return built


def entries(value: Built) -> list[Value]:
    """What a list holds, whatever the sort of its entries."""
    found = []
    while value.fields:
        entry, value = value.fields
        found.append(entry)
    return found


def write_as_list(empty: Constructor, link: Constructor) -> None:
    def pieces(first: Term, rest: Term) -> Pieces:
        shown = [first]
        while rest.data is link:
            entry, rest = rest.arguments
            shown.append(entry)
        others: Pieces = [] if rest is empty() else [", …", rest]
        return ["[", *listed(shown), *others, "]"]

    write_as(empty, lambda: ["[]"])
    write_as(link, pieces)


write_as_list(NoNumbers, Prepend)


@fold(ys, returns=NATURAL)
def length(length: Fold) -> dict[Expression, Expression]:
    """How many entries the list has."""
    return {NoNumbers(): 0, Prepend(head, tail): 1 + length(tail)}


@fold(ys, returns=REAL)
def total(total: Fold) -> dict[Expression, Expression]:
    """The sum of the entries."""
    return {NoNumbers(): 0, Prepend(head, tail): head + total(tail)}


@fold(ys, y, returns=NATURAL)
def count(count: Fold) -> dict[Expression, Expression]:
    """How many entries equal y."""
    return {NoNumbers(): 0, Prepend(head, tail): indicator(Eq(head, y)) + count(tail, y)}


@fold(ys, y, returns=NATURAL)
def count_below(count_below: Fold) -> dict[Expression, Expression]:
    """How many entries are less than y."""
    return {NoNumbers(): 0, Prepend(head, tail): indicator(head < y) + count_below(tail, y)}


@fold(ys, k, returns=REAL)
def entry(entry: Fold) -> dict[Expression, Expression]:
    """Entry number k, counting from 0; past the end, 0."""
    return {NoNumbers(): 0, Prepend(head, tail): If(Eq(k, 0), head, entry(tail, Max(k - 1, 0)))}


@fold(ys, zs, returns=NUMBERS)
def joined(joined: Fold) -> dict[Expression, Expression]:
    """One list followed by another."""
    return {NoNumbers(): zs, Prepend(head, tail): Prepend(head, joined(tail, zs))}
