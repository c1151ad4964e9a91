"""The terms that reports use, for a reader who is no expert on trees. They are listed in templates/glossary.txt."""

import re
from functools import cache
from importlib.resources import files


@cache
def glossary() -> dict[str, tuple[str, str]]:
    """Each term's meaning, and the pattern of its forms."""
    lines = (files("treelemma") / "templates" / "glossary.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(" | ") for line in sorted(lines[1:], key=str.lower))
    return {term: (meaning, forms[0] if forms else f"{term}s?") for term, meaning, *forms in entries}


def terms_in(text: str) -> dict[str, str]:
    """The meanings of the terms that the text uses, in alphabetical order."""
    return {
        term: meaning
        for term, (meaning, forms) in glossary().items()
        if re.search(rf"(?<![\w-])({forms})(?![\w-])", text, re.IGNORECASE)
    }
