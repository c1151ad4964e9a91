"""LightGBM's text: a header, a block of lines for each tree, and the parameters."""

import re
from itertools import pairwise

import numpy as np

from treelemma.impl.ensemble.assembly import assemble
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import require, require_known
from treelemma.impl.ensemble.limits import limited
from treelemma.impl.ensemble.scoring import Link, LinkName, Scoring, link_of
from treelemma.impl.ensemble.settings import Settings, directions
from treelemma.impl.readers.lightgbm.columns import features_of
from treelemma.impl.readers.lightgbm.linear import Lines, lines_of
from treelemma.impl.readers.lightgbm.trees import draft_of, with_zero_band
from treelemma.impl.readers.reader import Choices

OBJECTIVES: dict[LinkName, str] = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom",
    "logistic": "binary multiclassova cross_entropy",
    "exp": "poisson gamma tweedie",
    "softplus": "cross_entropy_lambda",
    "softmax": "multiclass",
}


def _entries(block: bytes) -> dict[bytes, bytes]:
    return dict(line.partition(b"=")[::2] for line in block.split(b"\n"))


def parse(text: bytes, choices: Choices) -> tuple[Ensemble, Lines | None]:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    end = text.rfind(b"\nend of trees\n")
    is_early = text.startswith(
        b"tree\nversion=v2\n"
    )  # That format may lack the closing line, and the parameters.
    end = text.rfind(b"\nfeature importances:") if is_early and end < 0 else end
    require(end > 0, "it ends before its last tree does")
    cuts = [found.start() for found in re.compile(rb"\nTree=").finditer(text, 0, end)]
    require(cuts, "it has no trees")
    header = {key.decode(): value.decode() for key, value in _entries(text[: cuts[0]]).items()}
    limited(int(header["max_feature_idx"]) + 1, "features")
    closing = text[end:].decode()
    require(
        "\nparameters:" not in closing or "\nend of parameters" in closing, "it ends among its parameters"
    )
    require(
        is_early or "\nparameters:" in closing or "\npandas_categorical:" in closing,
        "it ends before its parameters",
    )
    require(len(header["tree_sizes"].split()) == len(cuts), "a tree is missing")
    trees = [_entries(text[start:stop]) for start, stop in pairwise([*cuts, end])]
    draft, zero_is_missing = draft_of(trees)
    nodes = assemble(draft, with_zero_band)
    parameters = dict(re.findall(r"(?m)^\[(\w+): (.*)\]$", closing))
    features = features_of(
        header, parameters.get("categorical_feature", ""), closing, zero_is_missing, choices
    )
    ensemble = Ensemble(
        library="LightGBM",
        estimator="Booster",
        features=features,
        named=any(feature.name != f"Column_{place}" for place, feature in enumerate(features)),
        nodes=nodes,
        scoring=_scoring(header, len(trees)),
        settings=_settings(header, parameters),
    )
    return ensemble, lines_of(trees, ensemble)


def _scoring(header: dict[str, str], trees: int) -> Scoring:
    objective, *words = header.get("objective", "custom").split(" ")
    options = dict(word.partition(":")[::2] for word in words)
    require_known(options, ("sigmoid", "num_class", "sqrt", ""), "option of its objective")
    name = link_of(objective, OBJECTIVES)
    link = Link("signed-square" if "sqrt" in options else name, float(options.get("sigmoid", 1)))
    outputs = limited(int(header["num_tree_per_iteration"]), "outputs")
    require(outputs == int(header["num_class"]) and trees % outputs == 0, "a round lacks a tree")
    require(outputs == int(options.get("num_class", outputs)), "its objective has another number of classes")
    return Scoring(
        base=np.zeros(outputs),  # It is inside the first round's leaves.
        first_output=np.arange(trees) % outputs,
        divisor=trees // outputs if "average_output" in header else 1,
        raw_is_sum=True,
        link=link,
        classes=np.arange(max(outputs, 2)) if objective.startswith(("binary", "multiclass")) else None,
        # The greatest score that predicts 1/2 or less. The logistic stays at 1/2 a little way past 0.
        cutoff=1.5 * 2.0**-53 / link.slope if name == "logistic" else 0.5,
        compares_chances=outputs > 1,
    )


def _settings(header: dict[str, str], parameters: dict[str, str]) -> Settings:
    objective = header.get("objective", "custom").split(" ")[0]
    monotone = directions(header.get("monotone_constraints", "").split())
    if not parameters:
        return Settings(known=False, objective=objective, monotone=monotone)
    fractions = (float(parameters.get(f"{kind}bagging_fraction", 1)) for kind in ("", "pos_", "neg_"))
    bagged = int(parameters["bagging_freq"]) > 0 and min(fractions) < 1
    depth = int(parameters["max_depth"])
    return Settings(
        objective=objective,
        max_depth=depth if depth > 0 else None,
        max_leaves=int(parameters["num_leaves"]),
        min_leaf=int(parameters["min_data_in_leaf"]),
        min_leaf_counts="rows estimated from hessians",
        min_leaf_weight=float(parameters["min_sum_hessian_in_leaf"]),
        monotone=monotone,
        subsampled=bagged or "goss" in {parameters["boosting"], parameters.get("data_sample_strategy")},
        parameters=parameters,
    )
