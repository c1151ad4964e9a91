"""Text that stands for ordered values, which it would be a misreading to take for labels."""

import re
from collections import Counter
from itertools import islice

from treelemma.impl.errors import InputError

DIGITS = r"[+−-]?[.,]?\d[\d.,\s’']*(e[+-]?\d+)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
SIGNS = r"[^\w<>≤≥+]*"  # Bands, such as <18, 18-64 and 65+, are labels.
UNIT = r"(?!(st|nd|rd|th)$)[^\W\d][^\s\d]{0,11}\d?"
# Only a list tells CAD 12 from LOT 12. The case and the space keep rs123, RS 4 and CAD-12 as labels.
CURRENCY = (
    r"(?-i:[Kk]r|Rs|Rp|zł|Kč|AED|ARS|AUD|BRL|CAD|CLP|CNY|CZK|DKK|EGP|HKD|HUF|IDR|ILS|INR|ISK|KES|KRW|MXN|MYR"
    r"|NGN|NOK|NZD|PKR|PLN|RMB|RUB|SEK|SGD|THB|TWD|UAH|VND|ZAR)[.\s]"
)
MONEY = r"[a-z.]+\s(dollar|pound|franc|peso|rupee|krone)r?s?"  # A unit of two words, unlike 12 Main Street.
NUMBER = re.compile(DIGITS, re.IGNORECASE)
AMOUNT = re.compile(
    rf"([a-z]{{1,2}}\$|usd|eur|gbp|chf|jpy|{CURRENCY})?{SIGNS}{DIGITS}{SIGNS}({UNIT}|{MONEY})?", re.IGNORECASE
)
DATE = re.compile(
    rf"(\d+[-/.]\d+[-/.]\d|\d{{4}}-w?\d\d\b|\d+/\d|(\d+\W)?{MONTH}\W+\d|\d+\W{MONTH}$|(.*\s)?\d+:\d\d).*",
    re.IGNORECASE,
)


def is_quantity(cell: str) -> bool:
    return len(cell) <= 60 and bool(AMOUNT.fullmatch(cell) or DATE.fullmatch(cell))


def require_labels(name: str, cells: list[str | None]) -> None:
    """Refuse a column where quantities are half of the rows, or half of the different values."""
    # A mark such as ? or - says nothing about the column, however many rows it fills.
    words = [cell for cell in islice(dict.fromkeys(cells), 1000) if cell and re.search(r"\w", cell)]
    if not (found := list(filter(is_quantity, words))):
        return
    rows = Counter(cells).__getitem__
    if 2 * len(found) < len(words) and 2 * sum(map(rows, found)) < sum(map(rows, words)):
        return
    stray = next((cell for cell in cells if cell and not NUMBER.fullmatch(cell)), found[0])
    remedy = (
        "Write a date or a time as a number, such as the days since a start"
        if DATE.fullmatch(stray[:60])
        else "Write a plain number there, with no unit or percent sign, or empty the cell if it has no value"
    )
    raise InputError(
        f"Column {name!r} holds {stray[:40]!r} in row {cells.index(stray)} (rows count from 0), so its values "
        f"would lose their order. {remedy}. Or leave the column out; or, if it holds labels, give "
        f"--text {name!r} (Reading(text=…) in Python)."
    )
