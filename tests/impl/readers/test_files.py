"""Damaged, foreign and unsafe files get an InputError, before any kernel runs."""

import json
import pickle
import random
import re
import subprocess
import sys
from codecs import BOM_UTF8
from copy import deepcopy

import joblib
import numpy as np
import pytest
import skops.io
from sklearn.ensemble import BaggingRegressor

from treelemma import InputError, read_model
from treelemma.impl.ensemble import kernel

FILES = [
    ("xgboost-frame", "json"),
    ("xgboost-frame", "ubj"),
    ("xgboost-vectors", "json"),
    ("xgboost-pruned", "ubj"),
    ("lightgbm-frame", "txt"),
    ("catboost-frame", "cbm"),
    ("catboost-three", "cbm"),
    ("catboost", "cbm"),
    ("catboost-frame", "json"),
    ("catboost-three", "json"),
    ("sklearn-tree", "skops"),
]
KERNELS = ("spread", "lay_out", "is_symmetric", "descend", "descend_symmetric", "add")
NUMBERS = [
    b"-1",
    b"0",
    b"1",
    b"2",
    b"7",
    b"-9",
    b"2147483647",
    b"99999999999999999999",
    b"1e999",
    b"0.5",
    b"",
]


@pytest.fixture
def saved(named_case, tmp_path):
    def contents(name, suffix):
        named_case(name).save[suffix](str(tmp_path / f"saved.{suffix}"))
        return (tmp_path / f"saved.{suffix}").read_bytes()

    return contents


@pytest.fixture
def read_bytes(tmp_path):
    def read(contents):
        (tmp_path / "model").write_bytes(contents)
        return read_model(tmp_path / "model")

    return read


@pytest.fixture
def no_kernel(monkeypatch):
    for name in KERNELS:
        monkeypatch.delattr(kernel, name)


@pytest.mark.parametrize(("name", "suffix"), FILES)
def test_a_cut_off_file_is_refused(saved, read_bytes, no_kernel, name, suffix):
    whole = saved(name, suffix).rstrip()
    for length in {*np.linspace(0, len(whole) - 1, 60, dtype=int), *range(len(whole) - 20, len(whole))}:
        with pytest.raises(InputError):
            read_bytes(whole[:length])


@pytest.mark.parametrize(("name", "suffix"), FILES)
def test_a_changed_file_is_refused_or_sound(saved, read_bytes, monkeypatch, name, suffix):
    # As plain Python the kernels check every index, so a fault that the reader lets through cannot hide.
    for function in KERNELS:
        monkeypatch.setattr(kernel, function, getattr(kernel, function).py_func)
    whole, chance, refused = saved(name, suffix), random.Random(0), 0
    numbers = [found.span() for found in re.finditer(rb"-?\d[\d.]*", whole)]
    for _ in range(80):
        if suffix in {"json", "txt"}:
            (start, end), new = chance.choice(numbers), chance.choice(NUMBERS)
        else:
            start = chance.randrange(len(whole))
            end, new = start + 1, bytes([chance.choice([0, 1, 2, 127, 128, 255])])
        try:
            ensemble = read_bytes(whole[:start] + new + whole[end:])
        except InputError:
            refused += 1
            continue
        rows = np.ones((1, len(ensemble.features)))
        assert ensemble.nodes.is_leaf[ensemble.leaves(rows)].all()
        assert ensemble.scores(rows).shape == (1, ensemble.scoring.outputs)
    assert refused


@pytest.mark.parametrize(
    ("field", "node", "value", "message"),
    [
        ("left_children", 1, 0, "cycle"),
        ("left_children", 1, 1, "cycle"),
        ("left_children", 0, 2, "two parents"),
        ("left_children", 1, -1, "two parents or none"),
        ("left_children", 0, 10**6, "child does not exist"),
        ("right_children", 0, -1, "child does not exist"),
        ("split_indices", 0, 5, "feature does not exist"),
        ("split_indices", 0, -1, "feature does not exist"),
        ("split_conditions", 0, float("nan"), "threshold is NaN"),
        ("split_conditions", -1, float("inf"), "not finite"),
        ("sum_hessian", slice(1), [], "an entry for each node"),
    ],
)
def test_an_inconsistent_tree_is_named(saved, read_bytes, no_kernel, field, node, value, message):
    document = json.loads(saved("xgboost", "json"))
    document["learner"]["gradient_booster"]["model"]["trees"][2][field][node] = value
    with pytest.raises(InputError, match=message):
        read_bytes(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("field", "value"),
    [("left_child", 0), ("left_child", 2**32 + 1), ("right_child", -5), ("feature", 99), ("feature", -1)],
)
@pytest.mark.parametrize("name", ["sklearn-tree", "sklearn-bagging", "sklearn-boosting"])
def test_skops_nodes_are_checked(named_case, read_bytes, no_kernel, name, field, value):
    model = deepcopy(named_case(name).model)
    first = (
        model.estimators_[0]
        if isinstance(model, BaggingRegressor)
        else np.ravel(getattr(model, "estimators_", model))[0]
    )
    first.tree_.__getstate__()["nodes"][field][0] = value
    with pytest.raises(InputError, match="damaged"):
        read_bytes(skops.io.dumps(model))


def test_skops_trusts_a_fixed_list(named_case, read_bytes):
    model = deepcopy(named_case("sklearn-tree").model)
    model.hook = json.loads
    with pytest.raises(InputError, match=r"not trusted: json\.loads"):
        read_bytes(skops.io.dumps(model))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz", "lzma"])
def test_pickles_open_only_on_trust(named_case, tmp_path, compress):
    path, mark = tmp_path / "model.json", tmp_path / "ran"
    joblib.dump(Touch(mark), path, compress)
    with pytest.raises(InputError, match="`trust_pickle=True`"):
        read_model(path)
    assert not mark.exists()
    joblib.dump(named_case("sklearn-forest").model, path, compress)
    assert read_model(path, trust_pickle=True).tree_count == 6


def test_a_cut_off_pickle(named_case, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(named_case("sklearn-forest").model)[:500])
    with pytest.raises(InputError, match="Cannot unpickle"):
        read_model(tmp_path / "model", trust_pickle=True)


@pytest.mark.parametrize(("name", "suffix"), [("xgboost", "json"), ("lightgbm", "txt"), ("catboost", "json")])
def test_a_file_saved_again_on_windows(saved, read_bytes, data, name, suffix):
    clean = saved(name, suffix)
    spaced = json.dumps(json.loads(clean), indent=1).encode() if suffix == "json" else clean
    again = read_bytes(BOM_UTF8 + spaced.replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(again.predict(data.gaps), read_bytes(clean).predict(data.gaps))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "not a model file"),
        (b"a,b\n1,2\n", "not a model file"),
        (b'{"trees":' + b"[" * 100_000, "damaged"),
        (b"{i\x07learner" + b"[" * 100_000, "nests"),
        (b"{i\x07learner[#L\x7f" + b"\xff" * 7, "ends early"),
    ],
    ids=["empty", "table", "deep JSON", "deep UBJSON", "long UBJSON"],
)
def test_other_files(read_bytes, contents, message):
    with pytest.raises(InputError, match=message):
        read_bytes(contents)


def test_paths_that_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match="Cannot read"):
            read_model(path)


def test_the_one_decimal_that_rounds_twice(saved, read_bytes):
    import xgboost

    document = json.loads(saved("xgboost", "json"))
    document["learner"]["gradient_booster"]["model"]["trees"][0]["split_conditions"][0] = 7.038531e-26
    text = json.dumps(document).encode()
    theirs = read_model(xgboost.Booster(model_file=bytearray(text))).nodes.threshold[0]
    assert read_bytes(text).nodes.threshold[0] == theirs


def test_files_need_neither_their_library_nor_numba(saved, tmp_path):
    for number, (name, suffix) in enumerate(FILES[:-1]):
        (tmp_path / f"{number}.model").write_bytes(saved(name, suffix))
    script = (
        "import glob, sys, treelemma; read = [treelemma.read_model(path) for path in glob.glob('*.model')];"
        "print(len(read), {'catboost', 'lightgbm', 'numba', 'sklearn', 'xgboost'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout == "10 set()\n"
