import inspect
import math
import pickle
import textwrap

import pytest

from treelemma import InputError, models
from treelemma.impl import thresholds
from treelemma.impl.reference import (
    boosting,
    cart,
    dispatch,
    forest,
    growth,
    kernel,
    measures,
    random_partition,
    remedies,
)
from treelemma.proofs_check.reference import AGREEMENTS, check_agreement

# By name: the agreement that must notice, and an edit to the source of one function.
FAULTS = {
    "< for <=": ("tree-classifier", kernel.route, "<= threshold", "< threshold"),
    "leaf ties to the last class": (
        "tree-classifier",
        cart.with_classes,
        "held.argmax(axis=1)",
        "classes - 1 - held[:, ::-1].argmax(axis=1)",
    ),
    "minimum leaf one too many": (
        "tree-classifier",
        kernel._screen,
        "< sample.min_leaf",
        "<= sample.min_leaf",
    ),
    "minimum leaf one too few": (
        "tree-regressor",
        kernel._screen,
        "< sample.min_leaf",
        "< sample.min_leaf - 1",
    ),
    "repeats counted once": (
        "tree-regressor",
        growth.Grower.grow,
        "order, counts,",
        "order, np.sign(counts),",
    ),
    "depth one too many": (
        "tree-regressor",
        kernel.split_nodes,
        'node["depth"] + 1',
        'node["depth"] + (done > 0)',
    ),
    "gain ties to the last cut": (
        "tree-classifier",
        kernel.best_cut_exactly,
        "if above * best_below >",
        "if above and above * best_below >=",
    ),
    "splits on zero gain": ("tree-classifier", kernel.best_cut_exactly, "NONE, 0, 1", "NONE, -1, 1"),
    "gains compared in floats": ("tree-regressor", kernel._normalise, "return 4", "return 0"),
    "threshold rounded to nearest": ("tree-regressor", thresholds.midpoints, "> lost", "> np.inf"),
    "vote ties to the last class": (
        "forest-classifier",
        models.ForestClassifier._vote,
        "exact.index(max(exact))",
        "len(exact) - 1 - exact[::-1].index(max(exact))",
    ),
    "shares that do not sum to 1": (
        "forest-classifier",
        models.ForestClassifier._vote,
        "/= voters.sum(axis=0)",
        "/= 1",
    ),
    "soft votes for hard": (
        "forest-classifier",
        models.ForestClassifier.fit,
        'self.voting == "soft"',
        "True",
    ),
    "in-bag trees in the OOB vote": (
        "forest-classifier",
        forest.out_of_bag,
        "np.equal(counts, 0)",
        "(counts <= 1) & (counts == 0).any(axis=0)",
    ),
    "in-bag trees in the OOB mean": (
        "forest-regressor",
        forest.out_of_bag,
        "np.equal(counts, 0)",
        "(counts <= 1) & (counts == 0).any(axis=0)",
    ),
    "a value for rows never OOB": (
        "forest-regressor",
        forest._Forest._predict_out_of_bag,
        "mask=~defined",
        "mask=False",
    ),
    "one draw too many": ("forest-regressor", forest._Forest._bags, "size=rows", "size=rows + 1"),
    "residuals ignore the rate": (
        "boosting",
        boosting.Residuals.subtract,
        "- steps[leaf]",
        "- steps[leaf] / float(self._rate)",
    ),
    "bin edges one late": (
        "binned-boosting",
        boosting.bin_edges,
        "k * len(column), bins",
        "k * len(column) + 1, bins",
    ),
    "leaves from the first sample": (
        "honest-tree",
        models.HonestTreeRegressor.fit,
        "exact, second, default",
        "exact, 1 - second, default",
    ),
    "default ignored": ("honest-tree", cart.with_means, "default=default", "default=0.0"),
    "mask not shared": (
        "random-partition",
        models.RandomPartitionRegressor._draw,
        'self.mask == "shared"',
        "False",
    ),
    "cell's lower side forgotten": (
        "random-partition",
        random_partition.planned_partition,
        "(cut, high)",
        "(low, high)",
    ),
    "trees on the raw target": (
        "trend-plus-residual",
        models.TrendRegressor.fit,
        "times=slope",
        "times=Fraction(0)",
    ),
    "log(1 + y) for log y": ("log-target", models.LogTargetRegressor.fit, "np.log(", "np.log1p("),
    "steps on the earlier row": (
        "differenced-target",
        models.DifferencedForecaster.fit,
        "table[1:]",
        "table[:-1]",
    ),
    "slope on uncentred values": ("linear-leaves", remedies.fit_line, " - sum_x**2", ""),
    "gate twice as sharp": (
        "soft-thresholds",
        models.SoftTreeRegressor.predict,
        "2 * self.width",
        "self.width",
    ),
    "median for mean": ("partial-dependence", measures.partial_dependence, "np.mean", "np.median"),
    "L²/11 for L²/12": ("integrated-risk", measures.partition_risk, "/ 12", "/ 11"),
    "cuts outside the cube kept": (
        "integrated-risk",
        measures._cells,
        "min(max(tree.threshold[node].item(), low), high)",
        "tree.threshold[node].item()",
    ),
}


@pytest.mark.parametrize("id", AGREEMENTS)
def test_the_models_agree_with_the_spec(id):
    result = check_agreement(id)
    assert (result.outcome, result.witness) == ("agrees", None)
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(("id", "function", "right", "wrong"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_caught(id, function, right, wrong, monkeypatch):
    monkeypatch.setattr(dispatch, "_allowance", math.inf)  # Machine code would not see the edit.
    source, made = textwrap.dedent(inspect.getsource(function)), {}
    assert source.count(right) == 1
    exec(source.replace(right, wrong), function.__globals__, made)
    monkeypatch.setattr(function, "__code__", made[function.__name__].__code__)
    result = check_agreement(id)
    assert result.outcome == "differs"
    assert "by the spec, but" in result.witness  # A wrong answer, and not just a crash.


def test_every_agreement_has_a_planted_fault():
    assert {id for id, *_ in FAULTS.values()} == set(AGREEMENTS)


def test_an_unknown_agreement_is_refused():
    with pytest.raises(InputError, match="tree-classifier"):
        check_agreement("tree")
