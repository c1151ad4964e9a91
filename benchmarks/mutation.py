"""Mutates every statement of the catalogue, and counts what the checks make of the mutants.

python benchmarks/mutation.py [ID...]
"""

import sys
from collections import Counter

from rich.console import Console
from rich.progress import track

from treelemma.impl.workers import in_workers
from treelemma.proofs_check.mutation import fate_of, mutants
from treelemma.spec.catalogue import catalogue


def fates(id: str) -> list[tuple[str, str, str]]:
    return [(id, mutant.says, fate_of(mutant)) for mutant in mutants(catalogue()[id])]


def main() -> int:
    ids = sys.argv[1:] or [
        id for id, claim in catalogue().items() if claim.kind in ("lemma", "example", "fallacy")
    ]
    batches = in_workers(fates, ids)
    results = [
        each for batch in track(batches, total=len(ids), console=Console(stderr=True)) for each in batch
    ]
    for id, change, fate in results:
        if fate in ("FALSE AND PROVED", "proved, but cannot be tried"):
            print(f"{fate}: {id}, {change[-100:]}")
    tally = Counter(fate for _, _, fate in results)
    print(f"\n{len(results):,} mutants of {len(ids)} claims")
    for fate in (
        "refuted",
        "not proved",
        "proved, and passes its trials",
        "proved, but cannot be tried",
        "FALSE AND PROVED",
    ):
        print(f"{tally[fate]:7,} {fate}")
    rejected = {id for id, _, fate in results if fate in ("refuted", "not proved")}
    print("Claims with no rejected mutant:", ", ".join(id for id in ids if id not in rejected) or "none")
    return int(tally["FALSE AND PROVED"] > 0)


if __name__ == "__main__":
    sys.exit(main())
