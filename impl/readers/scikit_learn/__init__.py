"""scikit-learn: trees, forests, extra trees, bagged trees and both gradient boostings; live or from skops."""

from typing import Any

from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.readers.reader import NO_CHOICES, Choices, Format, Reader


def read(model: Any, _: Choices = NO_CHOICES) -> Ensemble:
    from treelemma.impl.readers.scikit_learn.estimators import read_estimator

    return read_estimator(model)


def read_skops(data: bytes, choices: Choices) -> Ensemble:
    from treelemma.impl.readers.scikit_learn.skops import load

    return read(load(data), choices)


READER = Reader(package="sklearn", read=read, formats={"skops": Format(rb"PK\x03\x04", read_skops)})
