"""Small generated ensembles, with a row in every one of their cells."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from treelemma.impl.ensemble.assembly import Draft, assemble, category_sets, unchanged
from treelemma.impl.ensemble.ensemble import Ensemble, Settings
from treelemma.impl.ensemble.features import Categories, Feature
from treelemma.impl.ensemble.scoring import Link, Scoring

LABELS = tuple("abcd")


def ensemble_of(trees, features, **scoring):
    """A tree is a leaf's values, or a tuple (feature, threshold or set, missing goes left, left, right)."""
    rows, sizes, sets = [], [], {}

    def add(tree, root):
        place = len(rows)
        rows.append([-1, -1, -1, np.nan, False, tree])
        if isinstance(tree, tuple):
            feature, test, missing_left, left, right = tree
            if isinstance(test, set):
                sets[place], test = sorted(test), 0
            children = add(left, root), add(right, root)
            rows[place] = [*children, feature, test, missing_left, 0 * np.array(rows[-1][-1])]
        return place - root

    for tree in trees:
        add(tree, root := len(rows))
        sizes.append(len(rows) - root)
    left, right, feature, threshold, missing_left, value = map(np.array, zip(*rows, strict=True))
    draft = Draft(
        sizes=np.array(sizes),
        left=left,
        right=right,
        feature=feature,
        threshold=threshold.astype(float),
        missing_left=missing_left,
        value=value.astype(scoring.get("dtype", float)).astype(float),
        sets=category_sets(list(sets), list(sets.values())),
    )
    scoring = {"base": np.zeros(1), "first_output": np.zeros(len(trees), int), **scoring}
    return Ensemble(
        library="test",
        estimator="test",
        features=tuple(features),
        named=True,
        nodes=assemble(draft, unchanged),
        scoring=Scoring(**scoring),
        settings=Settings(),
    )


def generate(seed, *, classes=0, rising=False, trees=None, numeric=3, cuts=4):
    """Thresholds are whole numbers, and splits may contradict those above them. The last feature is categorical."""
    random = np.random.default_rng(seed)
    is_vote = bool(classes) and seed % 3 == 0
    outputs = classes if is_vote or classes > 2 else 1
    features = [Feature(name=f"x{place}") for place in range(numeric)]
    if seed % 4 == 1:
        features[1] = Feature(name="x1", missing_range=(1.5, 1.5))
    features.append(Feature(name="kind", categories=Categories(labels=LABELS)))

    def grow(depth):
        if not depth or random.random() < 0.1:
            if is_vote and seed % 2 == 0 and random.random() < 0.2:
                return np.bincount(random.integers(outputs, size=3), minlength=outputs) / 3
            if is_vote:
                return np.eye(outputs)[random.integers(outputs)]
            return np.array([random.integers(-2, 3) / 10 if seed % 5 == 2 else random.normal()])
        feature = int(random.integers(int(rising), numeric + 1))
        listed = set(np.flatnonzero(random.random(len(LABELS)) < 0.5).tolist())
        test = listed if feature == numeric else float(random.integers(cuts))
        return feature, test, bool(random.integers(2)), grow(depth - 1), grow(depth - 1)

    def lifted(tree, lift):
        return (
            (*tree[:3], lifted(tree[3], lift), lifted(tree[4], lift))
            if isinstance(tree, tuple)
            else tree + lift
        )

    grown = [grow(int(random.integers(1, 5))) for _ in range(trees or outputs * int(random.integers(1, 9)))]
    if rising:
        # Steps in x0, of which a few go down, to be made up for by other trees or not.
        steps = [(float(random.integers(2)), random.uniform(-0.3, 1)) for _ in grown]
        grown = [
            (0, at, False, tree, lifted(tree, lift)) for tree, (at, lift) in zip(grown, steps, strict=True)
        ]
    scoring = {"dtype": np.float32 if seed % 2 else np.float64, "base": np.zeros(outputs)}
    if is_vote:
        scoring |= {"divisor": len(grown), "vote": "soft"}
    elif classes:
        scoring |= {"first_output": np.arange(len(grown)) % outputs}
        scoring |= {"link": Link("softmax" if outputs > 1 else "logistic")}
    else:
        scoring |= {"base": np.array([np.float32(random.normal())], float), "divisor": 1 + seed % 3}
    ensemble = ensemble_of(grown, features, classes=np.arange(classes) if classes else None, **scoring)

    def axes(missing):
        numbers = [*range(cuts + 1), 1.5]
        return [sorted(numbers) + [np.nan] * missing] * numeric + [[*range(len(LABELS))] + [np.nan] * missing]

    def grid(missing=False):
        """[x0, x1, …, feature]"""
        own = axes(missing)
        return np.array(list(itertools.product(*own)), float).reshape(*map(len, own), -1)

    return SimpleNamespace(ensemble=ensemble, trees=grown, grid=grid)


@pytest.fixture(scope="session")
def generated():
    return generate


@pytest.fixture(scope="session")
def built():
    return ensemble_of
