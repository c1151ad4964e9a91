"""Holds the reference models to the exact spec, by running the agreements."""

from treelemma.impl.discovery import defined_in
from treelemma.impl.errors import InputError
from treelemma.proofs_check import agreements
from treelemma.proofs_check.agreements.agreement import Agreement, AgreementResult

AGREEMENTS = {agreement.id: agreement for agreement in defined_in(agreements.__name__, Agreement)}


def check_agreement(id: str, *, thorough: bool = False) -> AgreementResult:
    """Compare one reference model with the spec. `thorough` tries ten times the cases, and larger enumerations."""
    if id not in AGREEMENTS:
        raise InputError(f"No agreement is called {id!r}. Choose from: {', '.join(AGREEMENTS)}.")
    return AGREEMENTS[id].check(thorough=thorough)
