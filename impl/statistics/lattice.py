"""The walk over lattice paths, as machine code. Importing this loads Numba."""

from treelemma.impl.arrays import Floats, Integers
from treelemma.impl.compiling import jit


@jit(error_model="numpy", fastmath={"contract"})
def advance(
    mass: Floats,
    ramp: Floats,
    band: tuple[int, int],
    steps: tuple[int, int],
    positives: int,
    least: Integers,
    most: Integers,
    negligible: float,
) -> tuple[float, tuple[int, int]]:
    """Reveal the labels of rows steps[0] up to steps[1]. Returns the mass that escaped, and the new band.

    After m rows, mass[m % 2, s + 1] is the chance of s positives so far with no escape, for s in the band. A
    path escapes unless least[m] <= s <= most[m]. ramp[k] is k.
    """
    rows = len(least) - 1
    low, high = band
    escaped = 0.0
    for seen in range(steps[0], steps[1]):
        if low > high:
            break
        old, new = mass[seen % 2], mass[(seen + 1) % 2]
        old[low] = old[high + 2] = 0.0
        # Slices that start at 0 let the compiler use vector instructions.
        below, same, counts, out = old[low:], old[low + 1 :], ramp[low:], new[low + 1 :]
        share, negatives_left, positives_left = 1.0 / (rows - seen), rows - seen - positives, positives + 1.0
        for k in range(high + 2 - low):
            out[k] = (
                same[k] * (negatives_left + counts[k]) + below[k] * (positives_left - counts[k])
            ) * share
        high += 1
        while low <= high and (low < least[seen + 1] or new[low + 1] <= negligible):
            if low < least[seen + 1] or low > most[seen + 1]:
                escaped += new[low + 1]
            low += 1
        while low <= high and (high > most[seen + 1] or new[high + 1] <= negligible):
            if high > most[seen + 1]:
                escaped += new[high + 1]
            high -= 1
    return escaped, (low, high)
