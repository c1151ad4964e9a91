"""The works that claims cite. None was opened for this catalogue, so none is marked as consulted."""

from typing import TypedDict

from treelemma.spec.language.claims import Source
from treelemma.spec.origins import Origin

CART = Source("Breiman, Friedman, Olshen and Stone, Classification and Regression Trees (1984)")
RANDOM_FORESTS = Source("Breiman, Random Forests, Machine Learning 45 (2001) 5–32", "§3.1 and Appendix II")
ELEMENTS = Source("Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, 2nd ed.", "§15.3.1")
CONDITIONAL_INFERENCE = Source(
    "Hothorn, Hornik and Zeileis, JCGS 15(3) (2006) 651–674", "doi:10.1198/106186006X133933"
)
IMPORTANCE_BIAS = Source(
    "Strobl, Boulesteix, Zeileis and Hothorn, BMC Bioinformatics 8:25 (2007)", "doi:10.1186/1471-2105-8-25"
)


class Origins(TypedDict):
    statement_origin: Origin
    proof_origin: Origin


# A known result and its usual argument, restated by a model.
ADAPTED: Origins = {"statement_origin": "ai-adapted", "proof_origin": "ai-adapted"}
# A known result, with an argument that a model found.
REPROVED: Origins = {"statement_origin": "ai-adapted", "proof_origin": "ai-generated"}
# No source is known for either.
GENERATED: Origins = {"statement_origin": "ai-generated", "proof_origin": "ai-generated"}
