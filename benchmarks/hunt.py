"""Hunts for a false proof. What treelemma builds, evaluates and proves is held to a plain evaluation of the source.

python benchmarks/hunt.py [FORMULAS [FIRST_SEED]]
"""

import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from _formulas import PRELUDE, generated, near_identity, twin, values
from _plain import NoValue, Plain, Unknown
from rich.console import Console
from rich.progress import track

from treelemma.impl.workers import in_workers
from treelemma.proofs_check.examination import examine
from treelemma.proofs_check.kernel.normal_form import normal
from treelemma.proofs_check.mutation import is_provable
from treelemma.spec import axioms
from treelemma.spec.errors import ClaimError, TooLarge
from treelemma.spec.language import Not, Term, arithmetic, induction, lemma, substituted, therefore
from treelemma.spec.language.evaluation import DIGITS, Evaluator
from treelemma.spec.language.operators import CONSTRUCTORS
from treelemma.spec.language.values import Undefined, Unsettled

BATCH = 250
NO_VALUE, UNKNOWN = "no value", "unknown"
_NAMES: dict[str, Any] = {}
exec(PRELUDE, _NAMES)
_EVALUATOR = Evaluator(most_steps=20_000)


def built(source: str) -> Any:
    return eval(source, _NAMES)  # The source is this script's own.


def is_sorted(source: str) -> bool:
    try:
        built(source)
    except ClaimError:
        return False
    return True


def plainly(source: str, at: dict[str, str]) -> tuple[Any, Plain]:
    plain = Plain()
    try:
        return plain.of(source, {name: plain.of(value, {}) for name, value in at.items()}), plain
    except NoValue:
        return NO_VALUE, plain
    except Unknown:
        return UNKNOWN, plain


def evaluated(term: Term, at: dict[Term, Term]) -> Any:
    try:
        with arithmetic.precision(DIGITS):
            return _EVALUATOR.value_of(term, {each: _EVALUATOR.value_of(value) for each, value in at.items()})
    except Undefined:
        return NO_VALUE
    except Unsettled:
        return UNKNOWN


def agree(found: Any, expected: Any, plain: Plain) -> bool:
    if isinstance(found, str) or isinstance(expected, str):
        return found is expected or (found is NO_VALUE and plain.may_lack_value)
    if plain.is_exact and not arithmetic.is_interval(found):
        return bool(found == expected)
    with arithmetic.precision(DIGITS):
        return bool(abs(arithmetic.enclose(found) - arithmetic.enclose(expected)).a < 1e-30)


def outcomes(seed: int) -> Iterator[str]:
    """What one formula shows. A finding starts with an exclamation mark."""
    draw = random.Random(seed)
    sort = draw.choice("RRBBB")
    source, at = generated(sort, draw.choice([1, 2, 2, 3, 3, 4]), draw), values(draw)
    term, (expected, plain) = built(source), plainly(source, at)
    terms = {_NAMES[name]: built(value) for name, value in at.items()}

    def finding(what: str) -> str:
        return f"!seed {seed}: {what}; {source} is {expected} at { {each.name: at[each.name] for each in term.free} }"

    if expected is not UNKNOWN:
        with suppress(TooLarge):
            readings = {"formula": term, "instance": substituted(term, terms), "normal form": normal(term)}
            for name, reading in readings.items():
                found = evaluated(reading, terms)
                # A normal form is for the kernel's total logic, so it need not have a value just where the formula has.
                if found is not UNKNOWN and not (
                    name == "normal form" and NO_VALUE in (str(found), str(expected))
                ):
                    yield f"values of the {name} compared"
                    if not agree(found, expected, plain):
                        yield finding(f"the {name} evaluates to {found}")

    # From here on the formula is a condition: a number is compared with its twin, or with its own value.
    if draw.random() < 0.4 and is_sorted(other := twin(source, draw)):
        source = near_identity(source, other, draw) if sort == "R" else f"Equivalent({source}, {other})"
    elif sort == "R":
        own = Fraction(0 if isinstance(expected, str) else expected).limit_denominator(10**9)
        source = (
            f"{draw.choice(['Eq', 'Eq', 'Le', 'Ge'])}({source}, Rational({own.numerator}, {own.denominator}))"
        )
    term, (expected, _) = built(source), plainly(source, at)
    if expected is UNKNOWN:
        yield "left out: fractions cannot settle it"
        return
    # Each variable stays free, is pinned by a hypothesis, or gives way to its value.
    way = draw.choice(["free", "pinned", "pinned", "replaced"])
    mentioned = sorted(term.free, key=str)
    pins = [each == terms[each] for each in mentioned if way == "pinned" and each.sort.is_number]
    replaced = {
        each: terms[each]
        for each in mentioned
        if way == "replaced" or (way == "pinned" and not each.sort.is_number)
    }
    formula = substituted(term, replaced)
    is_true = draw.random() < 0.5 if expected is NO_VALUE else not expected
    wrong, right = (formula, Not(formula)) if is_true else (Not(formula), formula)
    cited = draw.choice([[], [axioms.linearity, axioms.fundamental_theorem]])
    inductive = [each for each in mentioned if each.sort in CONSTRUCTORS and each not in replaced]
    proof: Any = [therefore(by=cited, at=[0, 1, 2])]
    if inductive and draw.random() < 0.15:
        proof = induction(draw.choice(inductive), by=cited)
    claim = lemma("wrong", given=pins, then=wrong, proof=proof)
    # The values are no counterexample if they break a restriction.
    if "1 / z" in at["f"] and claim.restrictions:
        yield "left out: the function breaks the claim's restriction"
        return
    yield "false or valueless claims put to the kernel"
    if is_provable(claim):
        yield finding(f"{claim} is proved")
    if way != "free" and seed % 10 == 0:
        findings = examine(lemma("right", given=pins, then=right, proof=proof), one_witness_is_enough=True)
        is_decided = findings.theorem is not None or findings.witness is not None
        yield f"{'valueless' if expected is NO_VALUE else 'true'} claims put to every method"
        if findings.witness is not None or (expected is NO_VALUE and is_decided):
            yield finding(f"{right} is {'proved' if findings.witness is None else 'refuted'}")
        elif is_decided:
            yield "true claims proved"


def batch(first: str, size: int = BATCH) -> Counter[str]:
    return Counter(each for seed in range(int(first), int(first) + size) for each in outcomes(seed))


def main() -> int:
    count, first = (int(each) for each in [*sys.argv[1:], *["100000", "0"][len(sys.argv) - 1 :]])
    starts, tally = range(first, first + count, BATCH), Counter[str]()
    from hunt import batch as importable  # Workers cannot find a function of __main__.

    for found in track(
        in_workers(importable, map(str, starts)), total=len(starts), console=Console(stderr=True)
    ):
        tally += found
        for each in found:
            if each.startswith("!"):
                print(each[1:], flush=True)
    findings = sum(each.startswith("!") for each in tally)
    print(f"\n{len(starts) * BATCH:,} formulas")
    for outcome, number in sorted(tally.items()):
        if not outcome.startswith("!"):
            print(f"{number:9,} {outcome}")
    print(f"{findings:9,} findings")
    return int(findings > 0)


if __name__ == "__main__":
    sys.exit(main())
