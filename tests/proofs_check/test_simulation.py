from dataclasses import replace

import pytest

from treelemma import ClaimError, check
from treelemma.proofs_check.verdicts import settle
from treelemma.spec.catalogue import catalogue
from treelemma.spec.catalogue.selection.empirical import null_wins_binary, null_wins_many_cut, selection_bias
from treelemma.spec.language import Eq, Neighbour, Rational, empirical, lemma, reals


def result_of(claim):
    return settle([claim])[claim.id]


def test_the_six_claims_are_tested_and_their_neighbours_contradicted():
    claims = [claim for claim in catalogue().values() if claim.kind == "empirical"]
    results = settle(claims)
    assert len(claims) == 6
    for result in (results[claim.id] for claim in claims):
        ((evidence,), (neighbour,)) = result.evidence, result.neighbours
        assert (result.verdict, evidence.method, evidence.outcome) == ("tested", "simulation", "passed")
        assert "joint error rate" in evidence.scope
        assert neighbour.is_rejected
        assert neighbour.witness


def test_a_contradicted_claim_fails_the_check():
    claim = empirical("fair-already", then=null_wins_many_cut < Rational(1, 3))
    assert result_of(claim).verdict == "undecided"
    assert check(claims=[claim]).exit_code == 1


@pytest.mark.parametrize(
    "then",
    [
        Eq(null_wins_many_cut, Rational(53, 100)),
        null_wins_many_cut > Rational(525, 1000),  # The point estimate meets this, and the interval does not.
        reals("unmeasured")[0] ** 2 > -1,  # Provable, but no prover is asked.
    ],
)
def test_what_the_intervals_do_not_settle_is_undecided(then):
    result = result_of(empirical("open", then=then))
    assert (result.verdict, result.has_conflict) == ("undecided", False)


def test_a_neighbour_that_is_not_contradicted_is_a_conflict():
    harmless = Neighbour("halved", {null_wins_binary: null_wins_binary / 2})
    result = result_of(replace(selection_bias, id="copy", neighbours=(harmless,)))
    assert (result.verdict, result.has_conflict) == ("undecided", True)


def test_no_proof_can_rest_on_a_simulation():
    assert (
        result_of(lemma("borrowed", then=null_wins_binary < null_wins_many_cut, by=selection_bias)).verdict
        != "proved"
    )


def test_hypotheses_cannot_make_an_empirical_claim_vacuous():
    with pytest.raises(ClaimError, match="no hypothesis"):
        empirical("vacuous", given=[null_wins_binary > 1], then=null_wins_many_cut > 1)
