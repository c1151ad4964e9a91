"""The terms that reports use, for a reader who is no expert on trees. docs/glossary.md lists the same."""

import re
from typing import NamedTuple


class Entry(NamedTuple):
    meaning: str
    pattern: str = ""  # A regular expression for its forms, if they are more than the term and its plural.


GLOSSARY = {
    "leaf": Entry("An end of a tree. All the rows that reach it get its prediction.", "leaf|leaves"),
    "threshold": Entry("The value at which a split sends some rows left and the others right."),
    "witness": Entry(
        "A concrete case that shows the verdict, and that you can check for yourself.", "witness(es)?"
    ),
}


def terms_in(text: str) -> dict[str, str]:
    """The meanings of the terms that the text uses, in alphabetical order."""
    return {
        term: entry.meaning
        for term, entry in sorted(GLOSSARY.items(), key=lambda pair: pair[0].lower())
        if re.search(rf"(?<![\w-])({entry.pattern or term + 's?'})(?![\w-])", text, re.IGNORECASE)
    }
