"""Time `verify` beside Veritas and the textbook MILP on HiGHS, and check that their answers agree.

    python benchmarks/verify.py [max] [increasing] [robust] [--seconds 20]

Each starts from the model in its own form, on one thread; the last column adds the time to read it into that form.
Building the MILP's matrices is not timed. A peer that runs out of time is charged only the limit, so a ratio
marked > is a lower bound. A whole run takes about ten minutes, nearly all of it the peers'.
"""

import argparse
import ctypes
import math
import os
import sys
import time
import timeit
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import geometric_mean

import numpy as np
import veritas
import xgboost
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn import datasets
from threadpoolctl import threadpool_limits

from treelemma import read_model, verify

# Each with a feature that the target rises in. The search's constants were set on other data.
DATA = {
    "diabetes": (*datasets.load_diabetes(return_X_y=True), 2),
    "breast cancer": (*datasets.load_breast_cancer(return_X_y=True), 14),
    "Friedman": (*datasets.make_friedman1(2000, noise=1, random_state=0), 3),
}
SIZES = [(20, 3), (50, 4), (100, 4), (100, 6)]
ROWS = 10
SLIGHT = 1e-5  # The peers have tolerances, so they look only for a fall of more than this.


class OutOfTime(Exception):
    pass


class Watch:
    """Adds up the processor time of its `with` blocks."""

    def __init__(self, limit):
        self.limit, self.spent = limit, 0.0

    def __enter__(self):
        if self.spent >= self.limit:
            raise OutOfTime
        self.start = time.process_time()
        return self.limit - self.spent

    def __exit__(self, *_):
        self.spent += time.process_time() - self.start


@contextmanager
def silenced():
    """HiGHS prints some lines from C whatever its options, and C buffers them."""
    sys.stdout.flush()
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


class Programme:
    """A binary variable for each threshold (1 if x is at most that), and a continuous one for each leaf."""

    def __init__(self, ensemble):
        self.nodes, self.cuts, self.values, self.rows = ensemble.nodes, {}, [], []

    def variable(self, value=0.0):
        self.values.append(value)
        return len(self.values) - 1

    def require(self, terms, low=-np.inf, high=np.inf):
        self.rows.append((terms, low, high))

    def add(self, trees, sign=1, feature=None, at=None):
        """These trees, with the feature fixed at a value."""
        nodes = self.nodes

        def leaves(node):
            if nodes.is_leaf[node]:
                return [self.variable(sign * nodes.value[node, 0])]
            if nodes.feature[node] == feature:
                return leaves(nodes.left[node] if at <= nodes.threshold[node] else nodes.right[node])
            left, right = leaves(nodes.left[node]), leaves(nodes.right[node])
            if (key := (nodes.feature[node], nodes.threshold[node])) not in self.cuts:
                self.cuts[key] = self.variable()
            self.require({**dict.fromkeys(left, 1), self.cuts[key]: -1}, high=0)
            self.require({**dict.fromkeys(right, 1), self.cuts[key]: 1}, high=1)
            return left + right

        for root in nodes.roots[trees]:
            self.require(dict.fromkeys(leaves(root), 1), 1, 1)
        return self

    def minimise(self, costs, watch):
        """The least cost, or infinity."""
        for one, other in pairwise(sorted(self.cuts)):
            if one[0] == other[0]:
                self.require({self.cuts[one]: 1, self.cuts[other]: -1}, high=0)
        terms, lows, highs = zip(*self.rows, strict=True)
        entries = [(row, *term) for row, own in enumerate(terms) for term in own.items()]
        rows, columns, weights = zip(*entries, strict=True)
        matrix = sparse.csr_matrix((weights, (rows, columns)), shape=(len(terms), len(costs)), dtype=float)
        with silenced(), watch as left:
            result = milp(
                costs,
                constraints=LinearConstraint(matrix, lows, highs),
                integrality=np.isin(np.arange(len(costs)), list(self.cuts.values())),
                bounds=Bounds(0, 1),
                options={"time_limit": left},
            )
        if result.status not in {0, 2}:
            raise OutOfTime
        return math.inf if result.fun is None else result.fun


def veritas_search(trees, watch, box=(), above=None):
    """The best solution; or, given a level, any solution above it. None if there is none."""
    with watch as left:
        config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
        config.stop_when_optimal, config.max_memory = True, 2**31
        if above is not None:  # As its own search for robustness sets them.
            config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = above, 1
            config.max_focal_size, config.focal_eps = 1000, 0.2
        search = config.get_search(trees, list(box))
        reason = search.step_for(left, 100)
        if reason in {veritas.StopReason.OUT_OF_TIME, veritas.StopReason.OUT_OF_MEMORY}:
            raise OutOfTime
        return search.get_solution(0) if search.num_solutions() else None


def ours(ensemble, watch, *question, **options):
    with watch as left:
        report = verify(replace(ensemble), *question, seconds=left, **options)  # A copy has nothing cached.
    if report.verdict == "undecided":
        raise OutOfTime
    return report


def maximum(model):
    ensemble, trees = read_model(model), veritas.get_addtree(model, silent=True)

    def by_highs(watch):
        programme = Programme(ensemble).add(slice(None))
        return ensemble.scoring.base[0] - programme.minimise(-np.array(programme.values), watch)

    return (
        lambda watch: ours(ensemble, watch, "max").prediction,
        lambda watch: veritas_search(trees, watch).output,
        by_highs,
    )


def increasing(model, feature):
    """The peers are given our division of the question: one threshold at a time, with the trees that use it."""
    ensemble, trees = read_model(model), veritas.get_addtree(model, silent=True)
    nodes, splits = ensemble.nodes, ensemble.splits(feature)
    pieces = [splits[nodes.threshold[splits] == cut] for cut in ensemble.thresholds(feature)]

    def by_veritas(watch):
        for own in pieces:
            with watch:
                users = veritas.AddTree(1, veritas.AddTreeType.REGR)
                for tree in np.unique(nodes.tree[own]).tolist():
                    users.add_tree(trees[tree])
                cut = nodes.threshold[own[0]]
                step = abs(float(np.spacing(np.float32(cut))))
                sides = [(cut - 0.4 * step, cut - 0.3 * step), (cut + 0.6 * step, cut + 0.7 * step)]
                before, after = (users.prune({feature: veritas.Interval(*side)}) for side in sides)
                fall = before.concat_negated(after)
            if veritas_search(fall, watch, above=SLIGHT):
                return False
        return True

    def by_highs(watch):
        for own in pieces:
            users, cut = np.unique(nodes.tree[own]), nodes.threshold[own[0]]
            programme = Programme(ensemble).add(users, 1, feature, cut)
            programme.add(users, -1, feature, np.nextafter(cut, np.inf))
            if -programme.minimise(-np.array(programme.values), watch) > SLIGHT:
                return False
        return True

    return (
        lambda watch: ours(ensemble, watch, "increasing", feature).verdict == "proved",
        by_veritas,
        by_highs,
    )


def robust(model, rows):
    """The features run from 0 to 1, so no distance is over 1."""
    ensemble, trees = read_model(model), veritas.get_addtree(model, silent=True)
    signs, towards = 1 - 2 * model.predict(rows), {1: trees, -1: trees.negate_leaf_values()}
    cuts = {feature: np.array(own) for feature, own in trees.get_splits().items()}

    def by_veritas(row, sign, watch):
        """Its own bisection stops at a fixed depth; this one is over the distances to the thresholds, and exact."""
        with watch:
            radii = np.unique(np.concatenate([np.abs(own - row[feature]) for feature, own in cuts.items()]))
        low, high, start = 0, len(radii), row.tolist()
        while low < high:
            with watch:
                radius = radii[middle := (low + high) // 2] + 1e-9
                box = [veritas.Interval(x - radius, x + radius) for x in start]
            if solution := veritas_search(towards[sign], watch, box, above=0.0):
                with watch:
                    reach = [
                        max(side.lo - start[own], start[own] - side.hi)
                        for own, side in solution.box().items()
                    ]
                    high = min(middle, int(np.searchsorted(radii, max(reach) - 1e-9)))
            else:
                low = middle + 1
        return radii[low] if low < len(radii) else math.inf

    def by_highs(row, sign, watch):
        programme = Programme(ensemble).add(slice(None), sign)
        programme.require(dict(enumerate(programme.values)), low=-sign * ensemble.scoring.base[0])
        distance = programme.variable()
        # The distance is at least the sum of the steps to the thresholds that are crossed, in each feature.
        for feature, x in enumerate(row):
            own, terms, crossed = ensemble.thresholds(feature), {distance: 1}, 0
            for side, ordered in ((1, own[own >= x]), (-1, own[own < x][::-1])):
                for cut, step in zip(ordered, np.diff(np.abs(ordered - x), prepend=0), strict=True):
                    terms[programme.cuts[feature, cut]] = side * step
                    crossed += step * (side > 0)
            programme.require(terms, low=crossed)
        return programme.minimise(np.eye(1, distance + 1, distance)[0], watch)

    def each_row(solve):
        return lambda watch: [solve(row, int(sign), watch) for row, sign in zip(rows, signs, strict=True)]

    return (
        lambda watch: [row.upper for row in ours(ensemble, watch, "robust", data=rows).rows],
        each_row(by_veritas),
        each_row(by_highs),
    )


def fitted(kind, X, y, size, **options):
    return kind(n_estimators=size[0], max_depth=size[1], learning_rate=0.1, n_jobs=1, **options).fit(X, y)


def cases(query):
    """A label, a model, and the three solvers."""
    for size in SIZES:
        for name, (X, y, feature) in DATA.items():
            label = f"{name} | {size[0]}, {size[1]}"
            if query == "max":
                yield label, (model := fitted(xgboost.XGBRegressor, X, y, size)), maximum(model)
            elif query == "robust":
                X, y = (X - X.min(axis=0)) / np.ptp(X, axis=0), y > y.mean()
                model = fitted(xgboost.XGBClassifier, X[ROWS:], y[ROWS:], size)
                yield label, model, robust(model, X[:ROWS])
            elif size in SIZES[1::2]:
                signs = tuple(int(place == feature) for place in range(X.shape[1]))
                for kind, options in (("constrained", {"monotone_constraints": signs}), ("free", {})):
                    model = fitted(xgboost.XGBRegressor, X, y, size, **options)
                    yield label.replace(" |", f", {kind} |"), model, increasing(model, feature)


def reading(model):
    """Each solver's time to take the model from XGBoost. HiGHS is charged nothing."""
    readers = (partial(read_model, model), partial(veritas.get_addtree, model, silent=True))
    return [*(min(timeit.repeat(read, timer=time.process_time, number=1, repeat=3)) for read in readers), 0]


def timed(solve, limit):
    """The answer, or None; and the best time of three runs, or of one if it is long."""
    times = []
    while len(times) < 3 and sum(times) < 0.5:
        try:
            answer = solve(watch := Watch(limit))
        except OutOfTime:
            return None, limit
        times.append(watch.spent)
    return answer, min(times)


def table(query, limit):
    ratios, solved = [], np.zeros(3, int)
    print(f"\n| `{query}` | trees, depth | ours, ms | Veritas | HiGHS | better peer / ours | with reading |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for label, model, solvers in cases(query):
        answers, times = zip(*(timed(solve, limit) for solve in solvers), strict=True)
        known = [answer for answer in answers if answer is not None]
        for answer in known:
            np.testing.assert_allclose(answer, known[0], rtol=2e-4, atol=1e-5, err_msg=f"{label}: {answers}")
        solved += [answer is not None for answer in answers]
        ratios.append([min(own[1:]) / own[0] for own in (times, np.add(times, reading(model)))])
        pairs, sign = (
            zip(answers, times, strict=True),
            ">" if answers[1] is None and answers[2] is None else "",
        )
        cells = ["none" if answer is None else f"{1000 * spent:,.2f}" for answer, spent in pairs]
        print(f"| {label} | {' | '.join(cells + [sign + factor(one) for one in ratios[-1]])} |", flush=True)
    means = [factor(geometric_mean(column)) for column in zip(*ratios, strict=True)]
    print(f"| **solved; geometric mean** | | {' | '.join([*map(str, solved), *means])} |")


def factor(ratio):
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 0.5 else 2}f}×"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=["max", "increasing", "robust"])
    parser.add_argument("--seconds", type=float, default=20, help="The limit for each solver on each line.")
    arguments = parser.parse_args()
    verify(fitted(xgboost.XGBRegressor, *DATA["diabetes"][:2], SIZES[0]), "max")  # Loads the compiled search.
    with threadpool_limits(1):
        for query in arguments.queries:
            table(query, arguments.seconds)
