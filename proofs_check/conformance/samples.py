"""Training samples for the laws: small whole numbers, which every library stores exactly."""

from hypothesis import strategies

MOST_ROWS, MOST_FEATURES = 24, 3
Sample = tuple[list[list[float]], list[int]]


@strategies.composite
def samples(draw: strategies.DrawFn, *, regression: bool) -> Sample:
    """Targets are positive, to suit every loss. Classes are 0, 1 and perhaps 2, with each one present."""
    width, top = draw(strategies.integers(1, MOST_FEATURES)), draw(strategies.integers(1, 2))
    value = strategies.integers(0, 15).map(float)
    target = strategies.integers(1, 9) if regression else strategies.integers(0, top)
    row = strategies.tuples(strategies.tuples(*[value] * MOST_FEATURES), target)
    # Hypothesis keeps a list short, and shrinks one of fixed length badly. So three short ones are joined.
    batches = [draw(strategies.lists(row, min_size=least, max_size=MOST_ROWS // 3)) for least in (0, 0, 2)]
    rows = [each for batch in batches for each in batch]
    X, y = [list(point[:width]) for point, _ in rows], [target for _, target in rows]
    if regression:
        return X, y
    classes = sorted(set(y))
    return X, [classes.index(label) for label in y] if len(classes) > 1 else [0] * (len(y) - 1) + [1]
