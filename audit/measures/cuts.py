"""The finite values of a feature at which some split's answer changes."""

import math
import sys

import numpy as np

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.ensemble import Ensemble

LARGEST = sys.float_info.max
SENTINEL = 3e38  # Libraries part the missing values from the rest by a threshold at least this large.


def cuts_of(model: Ensemble, feature: int) -> Floats:
    """Increasing: each c such that c and the next float take different branches at some split."""
    thresholds, band = model.thresholds(feature), model.features[feature].missing_range
    cuts = thresholds[(thresholds >= -LARGEST) & (thresholds < LARGEST)]
    if band is None or not len(thresholds):
        return cuts
    # The values in the band go with the missing ones, so its edges may be cuts, and nothing inside it is.
    below, above = math.nextafter(band[0], -math.inf), math.nextafter(band[1], math.inf)
    own, nodes = model.splits(feature), model.nodes
    edges = [
        cut
        for cut, outside in ((below, below), (band[1], above))
        if abs(outside) <= LARGEST and (nodes.missing_left[own] != (outside <= nodes.threshold[own])).any()
    ]
    return np.union1d(cuts[(cuts < below) | (cuts > band[1])], edges)


def flat_ends(model: Ensemble, feature: int) -> tuple[float, float] | None:
    """The greatest value that all smaller finite ones are routed with, and the least that all larger ones are."""
    if not len(model.thresholds(feature)):
        return None
    cuts = cuts_of(model, feature)
    return (float(cuts[0]), math.nextafter(cuts[-1], math.inf)) if len(cuts) else (LARGEST, -LARGEST)


def ordinary_thresholds(model: Ensemble, feature: int) -> Floats:
    """Those that part numbers from numbers."""
    thresholds = model.thresholds(feature)
    return thresholds[np.abs(thresholds) < SENTINEL]
