"""Numbers and lists as sentences and tables write them."""

from collections.abc import Iterable

MOST_LISTED = 6


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def clipped(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"


def number(value: float, digits: int = 6) -> str:
    """Large values, such as time stamps, keep all their whole digits."""
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.001 or 0.995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99%"
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def listed(items: Iterable[object], total: int | None = None) -> str:
    """The first few, and how many more there are of `total`."""
    words = list(map(str, items))
    shown = words[:MOST_LISTED]
    if more := (total or len(words)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def rows(first: Iterable[int], total: int) -> str:
    return f"{'row' if total == 1 else 'rows'} {listed(first, total)}"
