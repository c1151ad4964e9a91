"""What the estimators accept, and their messages for what they do not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.errors import InputError
from treelemma.impl.options import LARGEST_TARGET, MOST_CLASSES, whole

MOST_DRAWS = 10**12  # Sums of counts stay exact in floating point.


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        # scikit-learn looks for NaN by a sum, which huge values overflow.
        with np.errstate(invalid="ignore"):
            yield
    except (ValueError, OverflowError) as error:
        raise InputError(str(error)) from error


def regression_sample(model: object, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    with as_input_error():
        table, targets = validate_data(model, X, y, dtype=np.float64, order="C", y_numeric=True)
        targets = targets.astype(np.float64)
    if not (np.abs(targets) <= LARGEST_TARGET).all():
        raise InputError(f"Targets must be numbers within ±{LARGEST_TARGET:g}. Rescale y.")
    return table, targets


def class_sample(model: object, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Integers, NDArray[Any]]:
    """The table, each row's place among the classes, and the classes in increasing order."""
    with as_input_error():
        table, labels = validate_data(model, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) > MOST_CLASSES:
        raise InputError(f"y has {len(classes):,} classes; the limit is {MOST_CLASSES:,}. Use a regressor.")
    return table, codes, classes


def queries(model: object, X: ArrayLike) -> Floats:
    check_is_fitted(model)
    with as_input_error():
        table: Floats = validate_data(model, X, dtype=np.float64, order="C", reset=False)
    return table


def count_vectors(counts: ArrayLike, rows: int, *, dimensions: int) -> Integers:
    """One count vector, or a table with one for each tree."""
    with as_input_error():
        given = np.asarray(counts, dtype=np.float64)
    if given.ndim != dimensions or given.shape[-1] != rows or not given.size:
        wanted = f"({rows},)" if dimensions == 1 else f"(trees, {rows})"
        raise InputError(f"counts has shape {given.shape}. Give a count for each row: shape {wanted}.")
    draws = given.sum(axis=-1)
    if not ((given >= 0) & (given == np.floor(given))).all() or draws.min() < 1 or draws.max() > MOST_DRAWS:
        raise InputError(
            f"counts must be whole numbers, 0 or more, that sum to 1 to {MOST_DRAWS:,} for a tree."
        )
    return given.astype(np.int64)


def generator(seed: object) -> np.random.RandomState:
    with as_input_error():
        random: np.random.RandomState = check_random_state(seed)
    return random


def finite(name: str, value: Any, *, positive: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not abs(value) <= sys.float_info.max or (positive and float(value) <= 0):
        raise InputError(f"{name} is {value!r}. Give a finite{', positive' if positive else ''} number.")
    return float(value)


def one_of(name: str, value: Any, *options: Any) -> None:
    if value not in options:
        raise InputError(f"{name} is {value!r}. Give {' or '.join(map(repr, options))}.")


def size_limits(model: Any) -> tuple[int | None, int]:
    """The model's `max_depth` and `min_samples_leaf`."""
    depth = None if model.max_depth is None else whole("max_depth", model.max_depth, least=0)
    return depth, whole("min_samples_leaf", model.min_samples_leaf, least=1)
