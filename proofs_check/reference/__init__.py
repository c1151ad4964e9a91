"""The reference models, held to the exact spec. To add an agreement, write it in any module here."""

from treelemma.impl.errors import InputError
from treelemma.proofs_check.discovery import defined_in
from treelemma.proofs_check.reference.agreement import Agreement, AgreementResult

__all__ = ["AGREEMENTS", "Agreement", "AgreementResult", "check_agreement"]

AGREEMENTS = {agreement.id: agreement for agreement in defined_in(__name__, Agreement)}


def check_agreement(id: str, *, thorough: bool = False) -> AgreementResult:
    """Compare one reference model with the spec. `thorough` tries ten times the cases, and larger enumerations."""
    if id not in AGREEMENTS:
        raise InputError(f"No agreement is called {id!r}. Choose from: {', '.join(AGREEMENTS)}.")
    return AGREEMENTS[id].check(thorough=thorough)
