"""Variables, operators and their applications, as SymPy objects.

None of these simplifies itself: what is written is what is checked.
"""

from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import Any, Self, TypeAlias, TypeVar

import sympy
from sympy.logic.boolalg import Boolean, BooleanAtom

from treelemma.spec.errors import ClaimError
from treelemma.spec.language.sorts import NATURAL, REAL, TRUTH, Sort

# SymPy ships no types. A Python integer, fraction or truth value may stand wherever an expression does.
Expression: TypeAlias = Any
Entry = TypeVar("Entry")
MOST_NESTING = 150  # Printing takes several of Python's thousand frames for each level.


def exact(value: object) -> Expression:
    """The SymPy form of a number or expression. Text is never parsed, and rounded numbers are refused."""
    if isinstance(value, str):
        raise ClaimError(f"{value!r} is text, not a formula. Build formulas from variables and operators.")
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        raise ClaimError(f"{value!r} is not a number or a formula.") from None
    level = {expression}
    for _ in range(MOST_NESTING):
        for rounded in (part for part in level if part.is_Float):
            raise ClaimError(
                f"{float(rounded)!r} is a floating-point number, so it is not exact. "
                "Write Rational(1, 12) for 1/12, or Rational('0.1') for 0.1."
            )
        if not (level := {argument for part in level for argument in part.args}):
            return expression
    raise ClaimError(
        f"A formula is nested more than {MOST_NESTING} deep, where each entry of a list is a level. "
        "Build it with a fold, or name its parts with define."
    )


class Variable(sympy.Symbol):
    """A symbol that ranges over one sort."""

    sort: Sort


@cache
def _variable_class(sort: Sort) -> type[Variable]:
    # SymPy tells symbols apart by class and name, so each sort has a class of its own.
    return type(f"Variable[{sort}]", (Variable,), {"sort": sort})


def variable(name: str, sort: Sort) -> Variable:
    return _variable_class(sort)(name)


def variables(names: str, sort: Sort) -> tuple[Variable, ...]:
    return tuple(variable(name, sort) for name in names.replace(",", " ").split())


def reals(names: str) -> tuple[Variable, ...]:
    """Variables that range over the real numbers, one for each word."""
    return variables(names, REAL)


def naturals(names: str) -> tuple[Variable, ...]:
    """Variables that range over 0, 1, 2, …, one for each word."""
    return variables(names, NATURAL)


_SERIALS = count()


class Operator(sympy.Atom):
    """A named function. Two operators are the same only if they are the same object."""

    name: str
    parameters: tuple[Sort, ...]
    result: Sort
    meaning: str
    serial: int

    def __new__(cls, name: str, parameters: tuple[Sort, ...], result: Sort, meaning: str = "") -> Self:
        operator: Self = sympy.Atom.__new__(cls)
        operator.name, operator.parameters, operator.result = name, parameters, result
        operator.meaning, operator.serial = " ".join(meaning.split()), next(_SERIALS)
        return operator

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.serial

    def _sympystr(self, printer: object) -> str:
        return self.name

    def __call__(self, *arguments: Expression) -> Expression:
        if len(arguments) != len(self.parameters):
            raise ClaimError(f"{self.name} takes {len(self.parameters)} arguments, not {len(arguments)}.")
        return (Test if self.result == TRUTH else Call)(self, *arguments)


class Unknown(Operator):
    """A variable that ranges over functions."""


_unknown = cache(Unknown)  # As with symbols, the same name and sorts mean the same variable.


def function(name: str, *parameters: Sort, returns: Sort = REAL) -> Unknown:
    """A variable that ranges over the functions with these sorts."""
    return _unknown(name, parameters, returns)


def refuse_constants(*conditions: object) -> None:
    for condition in conditions:
        if isinstance(condition, bool | BooleanAtom):
            raise ClaimError(
                f"A condition became {condition} before it could be checked. Write Eq(a, b) for a == b and "
                "Ne(a, b) for a != b, and Lt(a, b, evaluate=False) for a comparison that SymPy settles by itself."
            )


class Undecidable:
    def __bool__(self) -> bool:
        raise TypeError("Python cannot know the truth value of a formula; use And, Or and Not.")


class _Printed:
    def _sympystr(self, printer: object) -> str:
        from treelemma.spec.language.notation import text_of

        return text_of(self)


class Valued(_Printed, sympy.Expr):
    """Base of our expressions that have a value."""

    is_commutative = True
    is_number = False  # Keeps SymPy from trying floating-point evaluation.

    def __new__(cls, *arguments: Expression) -> Any:
        refuse_constants(*arguments)
        return sympy.Expr.__new__(cls, *map(exact, arguments))


class Condition(Undecidable, _Printed, Boolean):
    """Base of our expressions that are true or false."""

    def __new__(cls, *arguments: Expression) -> Any:
        refuse_constants(*(each for each in arguments if isinstance(each, bool)))
        return Boolean.__new__(cls, *map(exact, arguments))


class Call(Valued):
    """An operator, followed by its arguments."""


class Test(Condition):
    """An operator whose result is a truth value, followed by its arguments."""

    __test__ = False


class If(Valued):
    """If(condition, then, otherwise)."""


def rebuilt(expression: Expression, arguments: list[Expression]) -> Expression:
    """The same kind of expression with other arguments. A comparison stays one, even if SymPy could settle it."""
    return expression.func(*arguments, **({"evaluate": False} if expression.is_Relational else {}))


def rewritten(expression: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    if expression in replacements:
        return exact(replacements[expression])
    arguments = [rewritten(argument, replacements) for argument in expression.args]
    return expression if tuple(arguments) == expression.args else rebuilt(expression, arguments)


def variables_in(expression: Expression) -> set[Any]:
    """Its free variables, function variables included."""
    return set(expression.free_symbols | expression.atoms(Unknown))


def entry_for(table: Mapping[type, Entry], expression: Expression) -> Entry | None:
    """What a table holds for the expression's class, or for one that it derives from."""
    return next((table[kind] for kind in type(expression).__mro__ if kind in table), None)
