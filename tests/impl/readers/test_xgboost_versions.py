"""What changed between XGBoost's versions: as the installed one does it, and as the others' files say it."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from treelemma import InputError, Unrepresentable, read_model

FEW = {"n_estimators": 6, "n_jobs": 1}


def document_of(model):
    return json.loads(model.get_booster().save_raw("json"))


@pytest.fixture
def read_as(tmp_path):
    def read(document, version):
        (tmp_path / "model.json").write_text(json.dumps(document | {"version": [*version, 0]}))
        return read_model(tmp_path / "model.json")

    return read


@pytest.mark.parametrize("version", [(3, 2), (3, 3), (3, 4)])
def test_dart_weights_are_found_where_each_version_keeps_them(named_case, read_as, version):
    case = named_case("xgboost-dart")
    document = document_of(case.model)
    booster = document["learner"]["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    weights = {"weight_drop": booster.get("weight_drop") or model.pop("weight_drop")}
    document["learner"]["gradient_booster"] = {
        (3, 2): {"name": "dart", "gbtree": {"name": "gbtree", "model": model}, **weights},
        (3, 3): {"name": "gbtree", "model": model, **weights},
        (3, 4): {"name": "gbtree", "model": model | weights},
    }[version]
    assert read_as(document, version).predict(case.X) == pytest.approx(case.model.predict(case.X), rel=1e-5)


def test_quantiles_that_are_sorted_after_the_trees_are_refused(data, named_case, read_as, xgboost_version):
    model = xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.49, 0.51], **FEW)
    document = document_of(model.fit(data.X, data.y))
    unsorted = read_as(document, (3, 3)).predict(data.X)
    assert (np.diff(unsorted) < 0).any()
    assert model.predict(data.X) == pytest.approx(
        np.sort(unsorted) if xgboost_version >= (3, 4) else unsorted
    )
    with pytest.raises(Unrepresentable, match="quantiles"):
        read_as(document, (3, 4))
    assert read_as(document_of(named_case("xgboost-quantile").model), (3, 4)).scoring.outputs == 1


@pytest.mark.parametrize("unseen", [{"town": "c"}, {"town": "z"}, {"zone": 15}], ids=str)
def test_unseen_labels(named_case, read_as, unseen, xgboost_version):
    case = named_case("xgboost-frame")
    ((name, label),) = unseen.items()
    new = case.X.assign(**{name: pd.Categorical([label] * len(case.X))})
    refused = f"'{name}' holds {label!r}"
    if xgboost_version >= (3, 3) or label == "z":
        with pytest.raises(xgboost.core.XGBoostError):
            case.model.predict(new)
        with pytest.raises(InputError, match=refused):
            read_model(case.model).predict(new)
    else:
        assert read_model(case.model).predict(new) == pytest.approx(case.model.predict(new))
    with pytest.raises(InputError, match=refused):
        read_as(document_of(case.model), (3, 3)).predict(new)


def test_labels_beyond_ascii_are_read_only_where_they_were_saved_whole(data, read_as, xgboost_version):
    frame = pd.DataFrame({"town": pd.Categorical.from_codes(data.three, ["a", "dé", "ü"])})
    model = xgboost.XGBRegressor(enable_categorical=True, **FEW).fit(frame, data.y)
    if xgboost_version < (3, 4):
        with pytest.raises(InputError, match="does not keep its labels"):
            read_model(model).predict(frame.astype(str))
    else:
        assert read_model(model).predict(frame) == pytest.approx(model.predict(frame))
    document = document_of(model)
    whole = {"offsets": [0, 1, 4, 6], "values": np.frombuffer("adéü".encode(), np.int8).tolist()}
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"] = [whole]
    assert read_as(document, (3, 4)).features[0].categories.labels == ("a", "dé", "ü")
