"""Just past each limit, a model is refused by a message that names the limit."""

import io
import os
import re
import zipfile

import pytest

from treelemma import InputError, read_model
from treelemma.impl.ensemble import errors


@pytest.fixture
def forged(named_case, tmp_path):
    """Read a saved model, with the first match of each pattern replaced."""

    def read(name, suffix, changes):
        path = tmp_path / f"model.{suffix}"
        named_case(name).save[suffix](str(path))
        text = path.read_text()
        for pattern, new in changes.items():
            text, found = re.subn(pattern, new, text, count=1)
            assert found
        path.write_text(text)
        return read_model(path)

    return read


def test_size_of_a_file(tmp_path):
    (path := tmp_path / "model").touch()
    os.truncate(path, 2**33)
    with pytest.raises(InputError, match="not a model file"):
        read_model(path)
    os.truncate(path, 2**33 + 1)
    with pytest.raises(InputError, match="limit of 8 GiB"):
        read_model(path)
    path.unlink()


@pytest.mark.parametrize(("size", "message"), [(2**34, "damaged"), (2**34 + 1, "16 GiB")])
def test_size_of_a_skops_file_when_unpacked(tmp_path, size, message):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("schema.json", "{}")
        archive.getinfo("schema.json").file_size = size
    (tmp_path / "model").write_bytes(packed.getvalue())
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "model")


@pytest.mark.parametrize("inside", [b"", b"Z"])
@pytest.mark.parametrize(("depth", "is_past"), [(32, False), (33, True)])
def test_nesting_of_ubjson(tmp_path, inside, depth, is_past):
    (tmp_path / "model").write_bytes(
        b"{i\x07learner" + b"[" * (depth - 1) + inside + b"]" * (depth - 1) + b"}"
    )
    with pytest.raises(InputError) as refusal:
        read_model(tmp_path / "model")
    assert ("nests over 32 deep" in str(refusal.value)) == is_past


@pytest.mark.parametrize(
    ("name", "suffix", "changes", "limit"),
    [
        (
            "xgboost",
            "json",
            {r'"num_nodes":"\d+"': '"num_nodes":"200000001"'},
            "nodes; the limit is 200,000,000",
        ),
        ("lightgbm", "txt", {r"num_leaves=\d+": "num_leaves=100000001"}, "nodes; the limit is 200,000,000"),
        (
            "xgboost",
            "json",
            {r'"num_feature":"5","num_t': '"num_feature":"1000001","num_t'},
            "features; the limit is 1,000,000",
        ),
        (
            "lightgbm",
            "txt",
            {"max_feature_idx=4": "max_feature_idx=1000000"},
            "features; the limit is 1,000,000",
        ),
        ("xgboost", "json", {'"num_class":"0"': '"num_class":"10001"'}, "outputs; the limit is 10,000"),
        ("lightgbm", "txt", {"per_iteration=1": "per_iteration=10001"}, "outputs; the limit is 10,000"),
        (
            "xgboost-frame",
            "json",
            {r'"categories":\[\d+': '"categories":[2147483647'},
            "limit is 2,147,483,648",
        ),
    ],
)
def test_stated_sizes(forged, name, suffix, changes, limit):
    with pytest.raises(InputError, match=limit):
        forged(name, suffix, changes)


@pytest.mark.parametrize(
    "name",
    [
        "sklearn-forest",
        "sklearn-boosting-three",
        "sklearn-hist-three",
        "xgboost-vectors",
        "lightgbm-three",
        "catboost-three",
        "reference-forest",
    ],
)
@pytest.mark.parametrize("things", ["nodes", "leaf values", "features", "outputs"])
def test_every_reader_keeps_to_every_limit(named_case, monkeypatch, name, things):
    model = named_case(name).model
    ensemble = read_model(model)
    sizes = {
        "nodes": len(ensemble.nodes),
        "leaf values": ensemble.nodes.value.size,
        "features": len(ensemble.features),
        "outputs": ensemble.scoring.outputs,
    }
    monkeypatch.setitem(errors.MOST, things, sizes[things])
    read_model(model)
    monkeypatch.setitem(errors.MOST, things, sizes[things] - 1)
    with pytest.raises(InputError, match=f"{things}; the limit is {sizes[things] - 1:,}"):
        read_model(model)
