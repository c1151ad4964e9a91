"""The checks as pytest suites. Only this package needs pytest."""

from treelemma.testing.claims import parametrize_with_agreements, parametrize_with_claims
from treelemma.testing.laws import parametrize_with_laws

__all__ = ["parametrize_with_agreements", "parametrize_with_claims", "parametrize_with_laws"]
