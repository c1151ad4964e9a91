"""The kernel refuses a tactic that misuses a rule, and is as small as the docs say."""

import ast
import copy
import pickle
import re
from dataclasses import replace
from pathlib import Path

import pytest

from treelemma import ClaimError
from treelemma.claims import *
from treelemma.proofs_check.kernel import rules
from treelemma.proofs_check.kernel.normal_form import normal
from treelemma.proofs_check.kernel.rules import Refused, Theorem
from treelemma.spec.language.domain import domain_of
from treelemma.spec.language.operators import Constructor, Defined, Zero, inductive
from treelemma.spec.language.sorts import Sort
from treelemma.spec.language.terms import Term
from treelemma.spec.language.values import Undefined

ROOT = Path(__file__).parents[3]
x, y, c = reals("x y c")
k, n = naturals("k n")
T, P, law = variable("T", TREE), variable("P", POINT), variable("law", law_of(REAL))
positive = ForAll(x > 0, x)
square = rules.decide(x**2 >= 0)

MISUSES = {
    "a goal that does not follow": lambda: rules.decide(x > 0),
    "generalising a supposed variable": lambda: rules.generalise(rules.suppose(x > 0), x),
    "instantiating under a hypothesis": lambda: rules.instantiate(rules.suppose(x > 0), {x: Rational(-1)}),
    "a real for a natural number": lambda: rules.instantiate(rules.decide(n >= 0), {n: x}),
    "a real for a bound natural number": lambda: rules.specialise(
        rules.generalise(rules.decide(n >= 0), n), x
    ),
    "specialising “there exists”": lambda: rules.specialise(rules.suppose(Exists(x > 0, x)), y),
    "an exception in the goal": lambda: rules.decide(Implies(c > 0, positive), exceptions=[(positive, c)]),
    "an exception in a hypothesis": lambda: rules.decide(
        positive, [rules.suppose(c > 0)], exceptions=[(positive, c)]
    ),
    "an exception in its own quantifier": lambda: rules.decide(
        Lt(1, 0), exceptions=[(ForAll(Eq(x, c), x), c)]
    ),
    "an exception that is a number": lambda: rules.decide(positive, exceptions=[(positive, Rational(1))]),
    "an exception of a narrower sort": lambda: rules.decide(
        ForAll(x >= 0, x), exceptions=[(ForAll(x >= 0, x), n)]
    ),
    "one exception for two quantifiers": lambda: rules.decide(
        Or(positive, ForAll(x <= 0, x)), exceptions=[(positive, c), (ForAll(x <= 0, x), c)]
    ),
    "rewriting a bound variable by a hypothesis": lambda: rules.decide(
        ForAll(Eq(x, 0), x), equations=[rules.suppose(Eq(x, 0))]
    ),
    "rewriting by an inequality": lambda: rules.decide(Eq(x**2, 0), equations=[square]),
    "joining a lemma that has hypotheses": lambda: rules.join(
        rules.assume("a", x > 0), "a", rules.suppose(x > 0)
    ),
    "cases on a real number": lambda: rules.cases(x > 0, x),
    "cases on a point": lambda: rules.cases(coordinate(P, 0) > 0, P),
    "extensionality for trees": lambda: rules.extensionality(T, Leaf(0)),
    "unfolding what is no recursion": lambda: rules.unfold(x + 1),
    "evaluating a false formula": lambda: rules.evaluate(Lt(1, 0)),
    "evaluating a number": lambda: rules.evaluate(Rational(1)),
    "evaluating an open formula": lambda: rules.evaluate(Or(Lt(0, 1), x > 0)),
    "another formula's domain": lambda: rules.with_value(rules.decide(Eq(1 / x, 1 / x)), square),
    "a pole as a bounded function": lambda: rules.decide(
        (fact := rules.boundedness(Lambda(x, 1 / x))).conclusion.arguments[1], [fact]
    ),
    "a definition hung on another kind of term": lambda: Term("not", x > 0, data=define("same", [y], y, "")),
    "a number among the bound variables": lambda: Term("forall", x > 0, bound=(Rational(1), x)),
    "a rounded number": lambda: Term("number", data=0.1),
    "a definition outside its sort": lambda: Defined("bad", (), NATURAL, "", Rational(-1)),
    "a definition with a free variable": lambda: Defined("open", (), REAL, "", x),
    "a new way to build a tree": lambda: Constructor("Rogue", (), TREE, ""),
    "boundedness of an unfinished fold": lambda: fold(n, x, returns=REAL)(
        lambda itself: rules.boundedness(Lambda(x, itself(0, x))) and {0: 1 / x, k + 1: 0}
    ),
    "a case of a fold as a number": lambda: Leaf(Zero()),
    "equality on what holds points": lambda: inductive(Sort("box"), Box=(P,)),
    "two sorts that each need the other": lambda: (
        inductive(Sort("hen"), Hatched=(variable("e", Sort("egg")),)),
        inductive(Sort("egg"), Laid=(variable("h", Sort("hen")),)),
    ),
    "a sort that needs a law of itself": lambda: inductive(
        mixture := Sort("mixture", has_equality=False), Mixed=(variable("parts", law_of(mixture)),)
    ),
    "a fact that is no theorem": lambda: rules.decide(
        x > 0, [type("Forged", (), {"conclusion": x > 0, "hypotheses": set()})()]
    ),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_misused_rule_makes_no_theorem(name):
    with pytest.raises((Refused, ClaimError)):
        MISUSES[name]()


def test_the_same_rules_apply_where_they_should():
    for_all = ForAll(x**2 >= 0, x)
    assert rules.decide(for_all, exceptions=[(for_all, c)]).conclusion is for_all
    zero = rules.decide(Eq(normal(Min(x**2, 0)), 0))
    assert rules.decide(Eq(Expect(Min(x**2, 0), x, law), Expect(0, x, law)), equations=[zero]).query
    bounded = rules.boundedness(Lambda(x, x / y))
    assert not rules.decide(bounded.conclusion.arguments[1], [bounded]).hypotheses


def test_a_theorem_proves_a_statement_only_with_its_value_and_no_hypothesis():
    statement = square.conclusion
    domain = rules.evaluate(domain_of(statement))
    assert rules.with_value(square, domain).proves(statement)
    assert not square.proves(statement)
    assert not rules.with_value(square, domain).proves(y**2 >= 0)
    assert not rules.with_value(rules.suppose(statement), domain).proves(statement)
    with pytest.raises(Undefined):
        rules.evaluate(Eq(1 / Rational(0), 1 / Rational(0)))


def test_an_assumption_gives_way_only_to_a_theorem_of_that_statement():
    assumed = rules.decide(x > -1, [rules.assume("a", x > 0)])
    assert [name for name, _ in rules.join(assumed, "a", square).assumptions] == ["a"]
    assert [name for name, _ in rules.join(assumed, "a", rules.assume("b", x > 0)).assumptions] == ["b"]


@pytest.mark.parametrize(
    "forge",
    [
        lambda: Theorem(x > 0),
        lambda: replace(square, conclusion=x > 0),
        lambda: setattr(square, "conclusion", x > 0),
        lambda: copy.copy(square),
        lambda: pickle.loads(pickle.dumps(square)),
    ],
)
def test_a_theorem_cannot_be_made_or_changed_from_outside(forge):
    with pytest.raises((TypeError, AttributeError, ValueError)):
        forge()


def test_no_other_file_reaches_into_the_rules():
    files = [
        path for room in ("api", "audit", "proofs_check", "spec") for path in (ROOT / room).rglob("*.py")
    ]
    reaching = [
        path.name for path in files if re.search(r"\b_derived\b|__new__\(Theorem", path.read_text("utf-8"))
    ]
    assert reaching == ["rules.py"]


def test_the_docs_list_every_rule():
    text = (ROOT / "docs/trust.md").read_text("utf-8").partition("## The kernel's rules")[2]
    public = [
        name
        for name, each in vars(rules).items()
        if getattr(each, "__annotations__", {}).get("return") is Theorem
    ]
    assert sorted(re.findall(r"^\| `(\w+)` \|", text, flags=re.M)) == sorted(set(public) - {"_derived"})


def test_the_docs_list_all_the_trusted_code_and_its_size():
    text = (ROOT / "docs/trust.md").read_text("utf-8").partition("## The trusted code")[2]
    table = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    listed = {each.removesuffix(".py").replace("/", ".") for each in re.findall(r"\]\(\.\./(\S+?)\)", table)}
    lines = code = 0
    imported = {"proofs_check.kernel.rules"}
    for module in listed:
        source = (ROOT / f"{module.replace('.', '/')}.py").read_text("utf-8")
        tree, rest = ast.parse(source), dict(enumerate(source.splitlines(), start=1))
        lines += len(rest)
        imported |= set(
            re.findall(r"^from treelemma\.(\S+)", source.replace("language import ", "language."), flags=re.M)
        )
        for node in ast.walk(tree):
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
                rest = {
                    number: line
                    for number, line in rest.items()
                    if not node.lineno <= number <= node.end_lineno
                }
        code += sum(bool(line.strip()) and not line.strip().startswith("#") for line in rest.values())
    assert imported - {"spec.errors"} == listed
    assert f"have {lines:,} lines, of which {code:,} are code" in " ".join(text.split())
