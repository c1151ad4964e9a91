"""The law on how a forest draws its rows: exact binomial tests against the multinomial law."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from treelemma.impl.enumeration.bags import count_vectors
from treelemma.proofs_check.conformance.cases import Case, Row
from treelemma.proofs_check.conformance.law import Finding, Law, NotApplicable
from treelemma.proofs_check.conformance.laws.out_of_bag import require_bootstrap
from treelemma.proofs_check.conformance.trial import Trial

FALSE_ALARM = 1e-6  # For the whole law, by the union bound over its samples and their events.
TREES = 4
SEEDS = {8: 25, 3: 200}  # By the number of rows.
ENUMERATED = 3


class Event(NamedTuple):
    what: str
    chance: Fraction
    happened: Any  # For each of some independent tries.
    code: str  # How often it happens in one fitted model.


class _Seed:
    def __repr__(self) -> str:
        return "seed"


def _cases(is_regression: bool, width: int) -> list[Case]:
    """Equal rows, so that a tree is one leaf whose value tells what it drew. The last row's class is rare."""
    return [
        Case(
            tuple(
                Row((1.0,) * width, 4**row if is_regression else int(row == size - 1)) for row in range(size)
            )
        )
        for size in SEEDS
    ]


def bootstrap_law(trial: Trial) -> Finding | None:
    require_bootstrap(trial)
    if not trial.subject.accepts("random_state"):
        raise NotApplicable("The estimator has no setting that is known to mean random_state.")
    size, seeds = len(trial.y), SEEDS[len(trial.y)]
    bags, outputs = [], []
    adapter = trial.adapter
    has_means = adapter.criterion not in {None, "absolute_error"} and "leaf-value" not in adapter.exempt
    for seed in range(seeds):
        trial.model = trial.fit(trial.X, trial.y, settings={"random_state": seed})
        bags.append(trial.bags())
        if has_means and adapter.tree_outputs and size == ENUMERATED:
            outputs.append(trial.tree_outputs(trial.X[:1])[:, 0, -1])
    trial.telling += sum(map(len, bags))
    events = list(_events(trial, np.array(bags), np.array(outputs)))
    level = FALSE_ALARM / len(SEEDS) / len(events) / 2
    for what, chance, happened, code in events:
        tries, actual = happened.size, int(happened.sum())
        least, most = usual_counts(tries, float(chance), level)
        if not least <= actual <= most:
            trial.recipe = trial.subject.changed(trial.recipe, {"random_state": _Seed()})
            return Finding(
                f"How often {what}, in {tries} tries with chance {float(chance):.3f} each",
                f"{least} to {most}",
                actual,
                f"    actual += {code}",
                "expected[0] <= actual <= expected[1]",
                start=f"expected, actual = ({least}, {most}), 0\nfor seed in range({seeds}):\n"
                "    model = ESTIMATOR\n    model.fit(X, y)",
            )
    return None


def usual_counts(tries: int, chance: float, level: float) -> tuple[int, int]:
    """The narrowest range that a binomial count leaves, on each side, with chance at most `level`."""
    from scipy.special import bdtr, bdtrc  # Slow to load, and of use only to forests.

    counts = np.arange(tries + 1)
    at_most, more = bdtr(counts, tries, chance), bdtrc(counts, tries, chance)
    return int(np.argmax(at_most >= level)), int(np.argmax(more <= level))


def _events(trial: Trial, bags: Any, outputs: Any) -> Iterator[Event]:
    """From bags[seed, tree, row], and outputs[seed, tree]: the leaf's mean, or its share of the last class."""
    size, each_bag = len(trial.y), "sum({} for bag in bags(model))".format
    for row in reversed(range(size)):
        what = f"row {row}, of target {trial.y[row]}, was out of bag"
        yield Event(
            what, Fraction(size - 1, size) ** size, bags[..., row] == 0, each_bag(f"{row} not in bag")
        )
    yield Event(
        f"a bag had {size} draws", Fraction(1), bags.sum(axis=2) == size, each_bag(f"len(bag) == {size}")
    )
    if size != ENUMERATED:
        return
    law = dict(count_vectors(size))
    for counts, chance in law.items():
        rows = np.repeat(range(size), counts).tolist()
        yield Event(
            f"a bag was {rows}", chance, (bags == counts).all(axis=2), each_bag(f"sorted(bag) == {rows}")
        )
    for tree in range(1, bags.shape[1]):
        same = f"sorted(bags(model)[{tree - 1}]) == sorted(bags(model)[{tree}])"
        happened = (bags[:, tree - 1] == bags[:, tree]).all(axis=1)
        yield Event(
            f"trees {tree - 1} and {tree} drew alike",
            Fraction(sum(p * p for p in law.values())),
            happened,
            same,
        )
    # What the trees predict shows what they were truly grown on, unless each casts one hard vote.
    if outputs.size and (trial.subject.task == "regression" or not np.isin(outputs, (0, 1)).all()):
        means: Counter[float] = Counter()
        for counts, chance in law.items():
            means[float(trial.y @ counts / size)] += chance  # type: ignore[assignment]
        for mean, total in means.items():
            code = f"sum(np.isclose(np.ravel(tree[0])[-1], {mean}) for tree in tree_outputs(model, X))"
            yield Event(f"a tree gave {mean:.4g}", Fraction(total), np.isclose(outputs, mean), code)


BOOTSTRAP_LAW = Law(
    id="bootstrap-law",
    claim="bootstrap-count-law",
    statement="Over many seeds, each tree's bag is n uniform draws with replacement, independently of the others.",
    judge=bootstrap_law,
    telling="bags, held to the exact law",
    examples=len(SEEDS),
    varies={"bootstrap": (True,), "min_samples_leaf": (None,)},
    forces={"n_estimators": (TREES,), "random_state": (0,)},
    own_cases=_cases,
    remark=lambda seen: f"A correct forest fails this law with chance at most {FALSE_ALARM:g}.",
)
