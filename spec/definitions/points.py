"""Points in feature space, and lists of them."""

from collections.abc import Iterable
from fractions import Fraction

from treelemma.spec.definitions.lists import entries, write_as_list
from treelemma.spec.language.evaluation import SPEC
from treelemma.spec.language.notation import Pieces, listed, write_as
from treelemma.spec.language.operators import Fold, fold, inductive, observed_only_by
from treelemma.spec.language.sorts import NATURAL, REAL, Sort
from treelemma.spec.language.syntax import Eq, If, naturals, reals, variables
from treelemma.spec.language.terms import Expression, Term
from treelemma.spec.language.values import Built, Value

POINT, ROWS = Sort("point", has_equality=False), Sort("list of rows", has_equality=False)

i, j = naturals("i j")
t, u = reals("t u")
x, row = variables("x row", POINT)
rows, others = variables("rows others", ROWS)

# Every coordinate of the origin is 0. Moved(x, j, u) is x with coordinate j set to u.
Origin, Moved = inductive(POINT, Origin=(), Moved=(x, j, u))
NoRows, AddRow = inductive(ROWS, NoRows=(), AddRow=(row, others))


@fold(x, i, returns=REAL)
def coordinate(coordinate: Fold) -> dict[Expression, Expression]:
    """The value of feature i at the point, counting features from 0."""
    return {Origin(): 0, Moved(row, j, u): If(Eq(i, j), u, coordinate(row, i))}


# A point is its coordinates, and not the order in which they were set.
observed_only_by(coordinate)


@fold(rows, returns=NATURAL)
def size(size: Fold) -> dict[Expression, Expression]:
    """How many rows there are, counting repeats."""
    return {NoRows(): 0, AddRow(row, others): 1 + size(others)}


def goes_left(point: Expression, feature: Expression, threshold: Expression) -> Expression:
    """The routing rule: a value equal to the threshold goes left."""
    return coordinate(point, feature) <= threshold


@fold(rows, j, t, returns=ROWS)
def left_rows(left_rows: Fold) -> dict[Expression, Expression]:
    """The rows that a split of feature j at t sends left."""
    rest = left_rows(others, j, t)
    return {NoRows(): NoRows(), AddRow(row, others): If(goes_left(row, j, t), AddRow(row, rest), rest)}


@fold(rows, j, t, returns=ROWS)
def right_rows(right_rows: Fold) -> dict[Expression, Expression]:
    """The rows that a split of feature j at t sends right."""
    rest = right_rows(others, j, t)
    return {NoRows(): NoRows(), AddRow(row, others): If(goes_left(row, j, t), rest, AddRow(row, rest))}


def point(*coordinates: Expression) -> Expression:
    written = Origin()
    for feature, value in enumerate(coordinates):
        written = Moved(written, feature, value)
    return written


def rows_of(*points: Expression) -> Expression:
    """A list of rows, each a tuple of coordinates or, with one feature, a number."""
    written = NoRows()
    for each in reversed(points):
        written = AddRow(point(*each) if isinstance(each, tuple) else point(each), written)
    return written


def point_value(coordinates: Iterable[Value]) -> Built:
    built = Built(Origin, ())
    for feature, value in enumerate(coordinates):
        built = Built(Moved, (built, feature, value))
    return built


def width_of(value: Built) -> int:
    """How many features it takes to write the point out."""
    return max(width_of(value.fields[0]), int(value.fields[1]) + 1) if value.fields else 1


def coordinates_of(value: Built, width: int) -> tuple[Fraction, ...]:
    return tuple(Fraction(SPEC.apply(coordinate, value, feature)) for feature in range(width))


def table_of(value: Built) -> tuple[tuple[Fraction, ...], ...]:
    points = entries(value)
    width = max(map(width_of, points), default=1)
    return tuple(coordinates_of(each, width) for each in points)


def _point_pieces(base: Term, feature: Term, value: Term) -> Pieces:
    values, inner = [value], base
    while inner.data is Moved:
        inner, _, earlier = inner.arguments
        values.insert(0, earlier)
    if Moved(base, feature, value) is point(*values):
        return ["(", *listed(values), ")"]
    return [base, "[", feature, " ↦ ", value, "]"]


write_as(Origin, lambda: ["(0)"])
write_as(Moved, _point_pieces)
write_as(coordinate, lambda whole, feature: [whole, "[", feature, "]"])
write_as_list(NoRows, AddRow)
