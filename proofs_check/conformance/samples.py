"""Training samples for the laws: small whole numbers, which every library stores exactly."""

from hypothesis import strategies

MOST_ROWS, MOST_FEATURES, VALUES = 24, 3, 16
Sample = tuple[list[list[float]], list[int]]


@strategies.composite
def samples(draw: strategies.DrawFn, *, regression: bool) -> Sample:
    """Targets are positive, to suit every loss. Classes are 0, 1 and perhaps 2, with each one present."""
    width = draw(strategies.integers(1, MOST_FEATURES))
    first, targets = (1, 9) if regression else (0, draw(strategies.integers(2, 3)))
    value = strategies.integers(0, VALUES - 1)
    row = strategies.tuples(strategies.tuples(*[value] * MOST_FEATURES), strategies.integers(0, targets - 1))
    # Hypothesis keeps a list short, and shrinks one of fixed length badly. So short ones are joined.
    rows = draw(strategies.lists(row, min_size=2, max_size=MOST_ROWS // 3))
    for _ in range(draw(strategies.integers(0, 2))):
        rows += draw(strategies.lists(row, min_size=1, max_size=MOST_ROWS // 3))
    # It also repeats itself, which leaves trees little to split. So most samples shift row k by k.
    shift = min(draw(strategies.integers(0, 3)), 1)
    X = [[float((x + shift * k) % VALUES) for x in point[:width]] for k, (point, _) in enumerate(rows)]
    y = [first + (target + shift * k) % targets for k, (_, target) in enumerate(rows)]
    if regression:
        return X, y
    classes = sorted(set(y))
    return X, [classes.index(label) for label in y] if len(classes) > 1 else [0] * (len(y) - 1) + [1]
