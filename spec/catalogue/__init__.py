"""The claims. Each folder is a topic, and every claim that a module in it states is found here."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType

from treelemma.spec import axioms
from treelemma.spec.language.claims import Claim


def claims_in(module: ModuleType) -> list[Claim]:
    """The claims that a module states itself, in order."""
    found = (value for value in vars(module).values() if isinstance(value, Claim))
    return list(dict.fromkeys(claim for claim in found if claim.module == module.__name__))


@cache
def catalogue() -> dict[str, Claim]:
    """Every axiom and claim, by id."""
    pages = [import_module(page.name) for page in pkgutil.walk_packages(__path__, f"{__name__}.")]
    claims = [claim for module in (axioms, *pages) for claim in claims_in(module)]
    by_id = {claim.id: claim for claim in claims}
    assert len(by_id) == len(claims), "two claims share an id"
    return by_id


def topic_of(claim: Claim) -> str:
    return _introduction(claim).partition(".")[0]


def topic_introduction(claim: Claim) -> str:
    """What the topic is about as a whole. It is no assumption of any one claim."""
    return " ".join(_introduction(claim).partition(".")[2].split())


def setting_of(claim: Claim) -> str:
    """The SETTING of its module: what its sentence takes as understood. Its formula assumes no more for that."""
    return getattr(import_module(claim.module), "SETTING", "") if _is_in_a_topic(claim) else ""


def _is_in_a_topic(claim: Claim) -> bool:
    return claim.module.startswith(f"{__name__}.")


def _introduction(claim: Claim) -> str:
    if _is_in_a_topic(claim):
        return import_module(claim.module.rpartition(".")[0]).__doc__ or ""
    return "Axioms" if claim.module == axioms.__name__ else "Your claims"
