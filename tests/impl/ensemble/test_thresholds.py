"""A folded threshold is the greatest float64 that the library's comparison sends left."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from treelemma.impl.ensemble.assembly import float32_at_most, float32_below, same_float32

pytestmark = pytest.mark.filterwarnings("ignore:overflow")
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
LARGEST = float(np.finfo(np.float32).max)


def single(number):
    return float(np.float32(number))


@seeded
@given(st.floats(allow_nan=False) | st.floats(allow_nan=False, width=32))
@example(LARGEST)
@example(-LARGEST)
@example(-np.inf)
@example(-0.0)
@example(-1e-50)
def test_at_most(threshold):
    (last,) = float32_at_most(np.array([threshold]))
    assert single(last) <= threshold
    assert last == np.inf or single(np.nextafter(last, np.inf)) > threshold


@seeded
@given(st.floats(min_value=-LARGEST, width=32))
@example(-LARGEST)
@example(np.inf)
@example(0.0)
def test_below(threshold):
    (last,) = float32_below(np.array([threshold]))
    assert single(last) < threshold <= single(np.nextafter(last, np.inf))


@seeded
@given(st.floats(-LARGEST, LARGEST))
def test_same_float32(number):
    low, high = same_float32(number)
    assert single(np.nextafter(low, -np.inf)) < single(low) == single(number)
    assert single(np.nextafter(high, np.inf)) > single(high) == single(number)
