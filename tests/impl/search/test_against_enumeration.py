"""Every query agrees with a look at every cell."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from treelemma.impl.ensemble.features import Categories, Feature
from treelemma.impl.ensemble.scoring import Link
from treelemma.impl.search import branch_and_bound
from treelemma.impl.search import robustness as robustness_module
from treelemma.impl.search.branch_and_bound import Clock, SearchSpace
from treelemma.impl.search.cells import CellGrid, Domain
from treelemma.impl.search.extremes import extreme
from treelemma.impl.search.monotonicity import check_constraint, monotonicity
from treelemma.impl.search.objectives import TargetOutput
from treelemma.impl.search.robustness import robustness

X = [Feature(name="x0"), Feature(name="x1")]


class Countdown(Clock):
    """A clock that runs out after so many looks, so that each place to stop is tried on any machine."""

    def __init__(self, looks):
        super().__init__(60)
        self.looks = [looks]

    def is_up(self):
        self.looks[0] -= 1
        return self.looks[0] < 0


def predictions(ensemble, grid, output=0):
    scores = ensemble.scores(grid.reshape(-1, grid.shape[-1]))
    return ensemble.scoring.link(scores)[:, output].reshape(grid.shape[:-1])


@pytest.mark.parametrize("classes", [0, 2, 3, 4])
def test_extremes(generated, classes):
    for seed in range(30):
        case, missing = generated(seed, classes=classes), seed % 3 == 1
        space, grid, domain = SearchSpace(case.ensemble), case.grid(missing), Domain(missing=missing)
        output = seed % case.ensemble.scoring.outputs
        if seed % 4 == 2:
            domain = Domain(ranges={0: (1, 2.5)}, codes={3: np.array([0.0, 3])}, missing=missing)
            grid = grid[~((grid[..., 0] < 1) | (grid[..., 0] > 3) | np.isin(grid[..., 3], [1, 2]))]
        for sense in (1, -1):
            truth = sense * (sense * predictions(case.ensemble, grid, output)).max()
            found = extreme(space, sense, target=TargetOutput(output=output), domain=domain, clock=Clock(60))
            assert found.is_complete
            assert found.lower <= truth <= found.upper
            assert found.lower <= predictions(case.ensemble, found.row[None], output)[0] <= found.upper
            assert found.upper - found.lower < (3e-4 if seed % 2 else 1e-10)
            assert missing or not np.isnan(found.row).any()
            assert not domain.ranges or not (found.row[0] < 1 or found.row[0] > 2.5 or found.row[3] in {1, 2})


@pytest.mark.parametrize(
    ("classes", "most_bytes"), [(0, 0), (0, branch_and_bound.MOST_BYTES), (3, branch_and_bound.MOST_BYTES)]
)
def test_bounds_hold_wherever_the_search_stops(generated, monkeypatch, classes, most_bytes):
    monkeypatch.setattr(branch_and_bound, "MOST_BYTES", most_bytes)
    stopped = 0
    for seed in range(1, 6):
        case = generated(seed, classes=classes, trees=30 if classes else 150, numeric=4, cuts=5)
        space, values = SearchSpace(case.ensemble), predictions(case.ensemble, case.grid())
        for sense, looks in itertools.product((1, -1), (0, 1, 2, 3, 4, 6, 9, 20, 10**6)):
            found = extreme(space, sense, target=TargetOutput(), domain=Domain(), clock=Countdown(looks))
            truth = sense * (sense * values).max()
            assert found.lower <= truth <= found.upper
            assert not found.is_complete or found.value == pytest.approx(truth, abs=1e-3)
            stopped += not found.is_complete
        assert found.is_complete
    assert stopped > 20


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_monotonicity(generated, classes):
    verdicts = []
    for seed in range(50):
        case, missing = generated(seed, classes=classes, rising=seed % 4 != 1), seed % 3 == 1
        feature, space = int(seed % 4 == 1), SearchSpace(case.ensemble)
        values = np.moveaxis(predictions(case.ensemble, case.grid(missing)), feature, 0)
        steps = np.diff(values[: len(values) - missing], axis=0)
        for direction in (1, -1):
            options = {"target": TargetOutput(), "domain": Domain(missing=missing)}
            found = monotonicity(space, feature, direction, **options, clock=Clock(60))
            hurried = monotonicity(space, feature, direction, **options, clock=Countdown(seed % 3))
            assert hurried.verdict in {found.verdict, "undecided"}
            fall = (-direction * steps).max()
            if found.verdict == "undecided":
                assert classes and found.doubt == "rounding" and fall < 1e-5  # noqa: PT018
            elif found.verdict == "proved":
                assert fall <= (1e-15 if classes else 0)
            else:
                first, second = found.rows
                assert first[feature] < second[feature]
                np.testing.assert_array_equal(np.delete(first, feature), np.delete(second, feature))
                assert direction * np.diff(predictions(case.ensemble, found.rows))[0] < 0
            verdicts.append(found.verdict)
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 5
    assert verdicts.count("undecided") <= 4


def distance_by_enumeration(ensemble, row, scales, decide):
    """The nearest input has each feature as it is, or at a threshold, or just above one."""
    edges = [edge for cut in (0, 1, 2, 3) for edge in (cut, math.nextafter(cut, 9))]
    edges += [math.nextafter(1.5, 0), 1.5, math.nextafter(1.5, 9)]
    axes = [[x] if math.isnan(x) or not scale else [x, *edges] for x, scale in zip(row, scales, strict=True)]
    axes[-1] = axes[-1][:1] if len(axes[-1]) == 1 else range(4)
    rows = np.array(list(itertools.product(*axes)), float)
    changes = np.nan_to_num(np.abs(rows - row))
    changes[:, -1] = changes[:, -1] > 0
    distances = (changes / np.where(scales, scales, 1)).max(axis=1)
    return distances[decide(rows) != decide(row[None])].min(initial=np.inf)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_robustness(generated, classes):
    settled = []
    for seed in range(18):
        ensemble, random = generated(seed, classes=classes).ensemble, np.random.default_rng(seed)
        rows = np.column_stack([random.integers(-4, 20, (4, 3)) / 4 + 0.125, random.integers(4, size=4)])
        rows[0, seed % 4], rows[1, 0] = np.nan, 1
        scales, space = np.array([1, 0.5, 2 * (seed % 7 > 0), seed % 2]), SearchSpace(ensemble)
        threshold = None if classes else float(ensemble.scores(rows)[0, 0])

        def decide(rows, ensemble=ensemble, threshold=threshold):
            scores = ensemble.scores(rows)
            return ensemble.scoring.decide(scores) if classes else scores[:, 0] > threshold

        options = {"scales": scales, "domain": Domain(), "threshold": threshold}
        found = robustness(space, rows, **options, clock=Clock(60))
        hurried = robustness(space, rows, **options, clock=Countdown(seed))
        for row, whole, part in zip(rows, found, hurried, strict=True):
            truth = distance_by_enumeration(ensemble, row, scales, decide)
            for one in (whole, part):
                assert one.lower <= truth <= one.upper
                assert (one.doubt is None) == (one.lower == one.upper)
                assert one.witness is None or decide(one.witness[None]) != decide(row[None])
            # Only under softmax is a tie in the scores left open.
            assert whole.doubt is None or (classes == 3 and seed % 5 == 2 and whole.doubt == "rounding")
            settled.append(whole.lower)
    assert len(set(settled)) > 10


def test_the_toggles_route_each_cell_as_the_ensemble_does(generated, monkeypatch):
    monkeypatch.setattr("treelemma.impl.search.cells.MOST_ASKED", 20)
    for seed in range(8):
        ensemble = generated(seed).ensemble
        cells = CellGrid(ensemble)
        for node in np.flatnonzero(~ensemble.nodes.is_leaf):
            own = np.flatnonzero(cells.features == ensemble.nodes.feature[node])
            toggles = cells.toggles[cells.node_toggles[node] : cells.node_toggles[node + 1]]
            left = np.searchsorted(toggles, own, "right") % 2 == 1
            for ends in (cells.lows, cells.highs):
                assert (left == ensemble.goes_left(np.full(len(own), node), ends[own])).all()


def decide_rising(ensemble):
    return monotonicity(SearchSpace(ensemble), 0, 1, target=TargetOutput(), domain=Domain(), clock=Clock(60))


def test_a_fall_of_one_unit_in_the_last_place_is_found(built):
    assert decide_rising(built([(0, 0, False, 1.0, math.nextafter(1, 0))], X)).verdict == "refuted"


def test_trees_that_cancel_exactly_can_still_fall_by_rounding(built):
    assert decide_rising(built([(0, 0, False, 0.2, 0.0), (0, 0, False, 0.0, 0.2)], X)).verdict == "proved"
    found = decide_rising(ensemble := built([0.2, (0, 0, False, 0.1, 0.0), 0.3, (0, 0, False, 0.0, 0.1)], X))
    assert ensemble.predict(found.rows).tolist() == [0.2 + 0.1 + 0.3, 0.2 + 0.3 + 0.1]
    assert found.verdict == "refuted"


def test_a_close_call_is_undecided_if_the_order_of_sums_is_unknown(built):
    found = decide_rising(built([(0, 0, False, 0.1, 0.0), (0, 0, False, 0.0, 0.1)], X, sequential=False))
    assert (found.verdict, found.doubt) == ("undecided", "rounding")


@pytest.mark.parametrize("clear_at", [-1, 1])
def test_a_clear_rise_elsewhere_does_not_settle_a_close_call(built, clear_at):
    close = [(0, 0, False, 0.1, 0.0), (0, 0, False, 0.0, 0.1)]
    clear = [(0, clear_at, False, 0.3, 0.0), (0, clear_at, False, 0.0, 0.7)]
    found = decide_rising(built(close + clear, X, sequential=False))
    assert (found.verdict, found.doubt) == ("undecided", "rounding")


@pytest.mark.parametrize("outputs", [1, 2])
def test_an_unsure_base_leaves_doubt_in_each_output_even_with_whole_leaves(built, outputs):
    scoring = {"base": np.full(outputs, 0.3), "first_output": np.arange(outputs), "dtype": np.float32}
    ensemble = built([(0, 0, False, 0.0, 1.0)] * outputs, X, **scoring, sequential=False, unsure_base=True)
    row = np.zeros(2)
    doubt = SearchSpace(ensemble).rounding.replay_error_at(row, ensemble.scores(row[None])[0])
    assert doubt.shape == (outputs,)
    assert (doubt >= np.spacing(np.float32(0.3))).all()


def test_sums_are_exact_only_if_the_base_and_every_leaf_are_on_the_grid(built):
    def is_exact(trees, **scoring):
        return SearchSpace(built(trees, X, **scoring)).rounding.is_exact

    whole = [(0, 0, False, 0.0, 1.0)] * 30
    assert is_exact(whole)
    assert not is_exact(whole, base=np.array([0.1]))
    assert not is_exact([*whole, 0.1])
    assert not is_exact(whole, sequential=False)


def test_a_row_that_meets_a_mixed_leaf_keeps_the_doubt_of_an_unknown_order(built):
    trees = [(0, 0, False, [1.0, 0.0], [0.3, 0.7])] * 3
    votes = built(trees, X, base=np.zeros(2), divisor=3, vote="soft", classes=np.arange(2), sequential=False)
    sums = built([(0, 0, False, 0.1, 0.3)] * 3, X, sequential=False)
    for ensemble in (votes, sums):
        rounding, row = SearchSpace(ensemble).rounding, np.ones(2)
        assert (rounding.replay_error_at(row, ensemble.scores(row[None])[0]) >= rounding.error_bound).all()


def on_grid(tree, unit=1):
    if isinstance(tree, tuple):
        return (*tree[:3], *(on_grid(side, unit) for side in tree[3:]))
    return unit * np.rint(8 * tree)


def test_exact_sums_do_not_close_the_bounds_of_a_share(generated, built):
    """The search for a share stops within the noise of the peak, which these long sums make wide."""
    short = 0
    for seed, sense in itertools.product((1, 5, 7), (1, -1)):
        case = generated(seed, classes=3, trees=30)
        trees = [on_grid(tree, 2**-9) for tree in case.trees] + [np.array([1.0])] * 1200
        scoring = {"base": np.zeros(3), "first_output": np.arange(len(trees)) % 3, "dtype": np.float32}
        space = SearchSpace(built(trees, case.ensemble.features, **scoring, link=Link("softmax")))
        found = extreme(space, sense, target=TargetOutput(), domain=Domain(), clock=Clock(60))
        truth = sense * (sense * predictions(space.ensemble, case.grid())).max()
        assert space.rounding.is_exact
        assert found.is_complete
        assert found.lower <= truth <= found.upper
        short += abs(found.value - truth) > 1e-5
    assert short


def test_exact_sums_do_not_close_the_bounds_of_an_unfinished_search(generated, built):
    case = generated(3, trees=150, numeric=4, cuts=5)
    ensemble = built(list(map(on_grid, case.trees)), case.ensemble.features)
    space = SearchSpace(ensemble)
    found = extreme(space, 1, target=TargetOutput(), domain=Domain(), clock=Countdown(0))
    assert space.rounding.is_exact
    assert found.value < predictions(ensemble, case.grid()).max() <= found.upper


def test_a_fall_must_show_through_the_link(built):
    flat = built([(0, 0, False, 60.0, 50.0)], X, link=Link("logistic"))
    assert decide_rising(flat).verdict == "undecided"
    trees = [(0, 0, False, 60.0, 50.0), (1, 5, False, 0.0, (1, 5.001, False, -55.0, 0.0))]
    found = decide_rising(built(trees, X, link=Link("logistic")))
    assert found.values == pytest.approx((0.9933, 0.0067), abs=1e-4)


def test_a_declared_constraint_covers_missing_values_but_not_the_band(built):
    beside_missing = built([(1, math.inf, False, 0.0, (0, 0, False, 1.0, 0.0))], X)
    assert decide_rising(beside_missing).verdict == "proved"
    assert np.isnan(check_constraint(beside_missing, 0, 1, seconds=60).rows[:, 1]).all()
    banded = built([(0, 3, False, 0.0, 1.0)], [replace(X[0], missing_range=(0.0, 0.0))])
    assert decide_rising(banded).rows[0, 0] == 0
    assert check_constraint(banded, 0, 1, seconds=60).verdict == "proved"


def test_a_tie_that_rounding_breaks_is_another_decision(built):
    trees = [(0, 0, False, [1.0, 0.0], [0.3, 0.1]), [0.2, 0.2], [0.1, 0.3]]
    space = SearchSpace(built(trees, X, base=np.zeros(2), divisor=1, vote="soft", classes=np.arange(2)))
    options = {"scales": np.ones(2), "domain": Domain()}
    (found,) = robustness(space, np.array([[-1.0, 0]]), threshold=None, **options, clock=Clock(60))
    assert (found.lower, found.upper, space.ensemble.predict([found.witness])[0]) == (1, 1, 1)


def one_versus_all(built, first, second):
    """The distance from x0 = -1, where the second of two classes wins."""
    scoring = {"base": np.zeros(2), "first_output": np.arange(2), "classes": np.arange(2)}
    space = SearchSpace(built([first, second], X, **scoring, link=Link("logistic", 2)))
    options = {"scales": np.ones(2), "domain": Domain()}
    (found,) = robustness(space, np.array([[-1.0, 0]]), threshold=None, **options, clock=Clock(60))
    return found.lower, found.upper, found.doubt


@pytest.mark.parametrize(("first", "second"), [(19.0, 20.0), (-400.0, -380.0)])
def test_scores_that_the_logistic_cannot_tell_apart_end_a_proof(built, first, second):
    link = Link("logistic", 2)
    assert link(np.array(first)) == link(np.array(second))
    near = [(0, 0, False, 0.0, (0, 2, False, first, 3.0)), (0, 0, False, 1.0, (0, 2, False, second, 1.0))]
    assert one_versus_all(built, *near) == (0, 3.0000000000000004, "rounding")
    far = [(0, 0, False, 0.0, (0, 2, False, 3.0, first)), (0, 0, False, 1.0, (0, 2, False, 1.0, second))]
    assert one_versus_all(built, *far) == (1, 1, None)
    assert one_versus_all(built, first, second) == (0, math.inf, "rounding")


def test_the_logistic_blurs_high_scores_before_it_saturates(built):
    trees = [(0, 0, False, 0.0, 7.9), (0, 0, False, 1.0, 7.9 + 1e-11)]
    assert Link("logistic", 2)(np.array(7.9)) == Link("logistic", 2)(np.array(7.9 + 1e-11))
    assert one_versus_all(built, *trees) == (1, math.inf, "rounding")
    exact_sums = [(0, 0, False, 0.0, 7.75), (0, 0, False, 1.0, 7.75 + 2**-32)]
    assert one_versus_all(built, *exact_sums) == (1, math.inf, "rounding")


def greatest(ensemble, clock=None):
    return extreme(SearchSpace(ensemble), 1, target=TargetOutput(), domain=Domain(), clock=clock or Clock(60))


def test_exact_sums_leave_no_gap(built):
    found = greatest(built([(0, 0, False, 0.0, 1.0), (1, 0, False, 1.0, 0.0), 0.0], X, divisor=3))
    assert found.lower == found.upper == 2 / 3


@pytest.mark.parametrize("score", [2**-9, -110.0])
def test_bounds_allow_for_the_librarys_own_exp(built, score):
    """In float32 the first is rounded, and the second underflows."""
    found = greatest(built([score], X, dtype=np.float32, link=Link("exp")))
    assert found.lower <= float(np.exp(np.float32(score))) <= found.upper


def test_trees_that_cancel_exactly_are_proved_through_a_link(built):
    trees = [(0, 0, False, 0.2, 0.0), (0, 0, False, 0.0, 0.2)]
    assert decide_rising(built(trees, X, link=Link("logistic"))).verdict == "proved"


def test_a_code_that_is_read_as_missing_does_not_stand_for_the_unlisted_ones(built):
    feature = Feature(name="kind", categories=Categories(), missing_range=(0.0, 0.0))
    found = greatest(built([(0, {1}, True, 0.0, 1.0)], [feature]))
    assert (found.upper, found.row.tolist()) == (1, [2])


def test_a_witness_in_an_outer_cell_stays_near_the_threshold(built):
    found = greatest(built([(0, -30, False, 1.0, 0.0), (1, 30, False, 0.0, 1.0)], X))
    assert 30 <= min(abs(found.row)) <= max(abs(found.row)) <= 60


def test_the_clock_is_heard_between_boxes(generated):
    ensemble = generated(3, trees=150, numeric=8, cuts=9).ensemble
    assert not greatest(ensemble, Countdown(4)).is_complete


def test_a_radius_that_runs_out_of_its_slice_is_tried_again(generated, monkeypatch):
    ensemble = generated(4, classes=2, trees=150, numeric=4, cuts=5).ensemble
    space, rows = (
        SearchSpace(ensemble),
        np.random.default_rng(0).integers(4, size=(20, 5)) + np.array([0.3, 0.4, 0.6, 0.8, 0]),
    )
    options = {"scales": np.ones(5), "domain": Domain()}

    def distances():
        found = robustness(space, rows, threshold=None, **options, clock=Clock(60))
        return [(one.lower, one.upper, one.doubt) for one in found]

    unhurried = distances()
    monkeypatch.setattr(robustness_module, "FIRST_SLICE", 1e-9)
    assert distances() == unhurried
