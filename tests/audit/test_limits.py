"""The audit's rows of docs/limits.md, at each limit and just past it."""

import numpy as np
import pytest

from treelemma import InputError, audit_model
from treelemma.audit.measures import geometry

X = np.random.default_rng(0).random((1001, 201))


@pytest.mark.parametrize("option", ["sample", "fill", "seconds"])
def test_an_option_past_a_million_is_refused(make, option):
    model = make("DecisionTree", max_depth=2).fit(X[:, :1], X[:, 0])
    assert audit_model(model, data=X[:, :1], **{option: 10**6}).exit_code == 0
    with pytest.raises(InputError, match=rf"{option} is 1,?000,?001.*1,?000,?000"):
        audit_model(model, **{option: 10**6 + 1})


def test_a_target_is_judged_up_to_its_limit_and_refused_past_it(make):
    rows, target = X[:, :2], np.where(X[:, 0] > 0.5, 1e150, -1e150)
    model = make("RandomForest", n_estimators=5, max_depth=3).fit(rows, target)
    report = audit_model(model, data=rows, target=target)
    assert 0 < report.features[0].permutation.lower < report.features[0].permutation.upper < np.inf
    assert report.features[0].p_value < 0.01
    with pytest.raises(InputError, match=r"past ±1e\+150"):
        audit_model(model, data=rows, target=np.nextafter(target, np.inf))


def test_only_so_many_features_are_tested_and_so_many_rows_shuffled(make):
    rows = X[:, :51]
    model = make("DecisionTree").fit(rows, X[:, -1])
    report = audit_model(model, data=rows, target=X[:, -1])
    (left,) = (each for each in report.features if each.permutation is None or each.p_value is None)
    assert (left.importance, left.permutation, left.p_value) == (
        pytest.approx(model.feature_importances_.min()),
        None,
        None,
    )
    assert report.selection.shuffled_rows == 1000
    assert "Only the 50 features" in " ".join(report.scope)


def test_later_trees_get_no_cell_widths(make, monkeypatch):
    assert geometry.MOST_NODES == 300_000
    model = make("RandomForest", n_estimators=3, max_depth=2).fit(X[:, :1], X[:, 0])
    for nodes, says in (21, False), (20, True):
        monkeypatch.setattr(geometry, "MOST_NODES", nodes)
        assert ("the first 2 trees" in " ".join(audit_model(model).scope)) == says


def test_long_lists_are_cut_short(make, tmp_path):
    model, new = make("DecisionTree", max_depth=1).fit(X, X[:, 0]), X[:21] + 2
    report = audit_model(model, data=X, new=new)
    tail = report.features[0].tails[1]
    assert (tail.rows, tail.first_rows) == (21, tuple(range(20)))
    assert len(report.to_json()["features"]) == 201
    assert "the first 12 of 201 features" in str(report)
    report.write_html(tmp_path / "page.html")
    assert "the first 200 of 201 features" in (tmp_path / "page.html").read_text(encoding="utf-8")
