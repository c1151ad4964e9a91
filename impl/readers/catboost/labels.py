"""A CatBoost model keeps only the hashes of its categories' labels."""

import json
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from treelemma.impl.ensemble.features import OTHER, Categories, as_text
from treelemma.impl.errors import InputError

# CatBoost takes a truth value for the label 1 or 0, where a text file has a word.
TRUTHS = {"true": "1", "false": "0"}


def categories_of(hashes: Sequence[float], labels: Mapping[int, str]) -> Categories:
    """A label's code is its hash's place in `hashes`. `labels` holds those that the file does."""
    codes = {int(value) % 2**32: code for code, value in enumerate(hashes)}
    known = tuple(map(labels.get, codes))
    return Categories(labels=known, lookup=_Lookup(codes, known))


class _Lookup:
    def __init__(self, by_hash: Mapping[int, int], known: tuple[str | None, ...]) -> None:
        self.by_hash, self.is_whole = by_hash, None not in known
        # Hashing is slow, so each label's code is kept.
        self.by_text = {text: code for code, text in enumerate(known) if text is not None}

    def __call__(self, labels: Sequence[Hashable]) -> list[int]:
        texts = list(map(spelling, labels))
        if texts and not self.is_whole and (new := {*texts, *TRUTHS.values()} - self.by_text.keys()):
            hashes = _hashes(list(new))
            self.by_text |= {text: self.by_hash.get(hashes[text], OTHER) for text in new}
        return list(map(self._code, texts))

    def _code(self, text: str) -> int:
        code = self.by_text.get(text, OTHER)
        return self.by_text.get(TRUTHS.get(text.lower(), text), OTHER) if code == OTHER else code


def spelling(label: Hashable) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label)) if isinstance(label, bool | np.bool_) else as_text(label)


def _hashes(labels: list[str]) -> dict[str, int]:
    """CatBoost shows its hashes only when it saves a model with a pool, so we fit the least model that will do."""
    try:
        import catboost
    except ImportError as error:
        raise InputError(
            "The model keeps only hashes of its categories, and matching labels to them takes CatBoost. "
            'Run `pip install catboost`, or save the model with format="json" and pool=the training data.'
        ) from error
    options = {"iterations": 1, "depth": 1, "one_hot_max_size": 2, "thread_count": 1, "silent": True}
    model = catboost.CatBoost(options | {"allow_writing_files": False})
    model.fit(catboost.Pool([["a"], ["b"]], [0, 1], cat_features=[0]))
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(
            str(path), format="json", pool=catboost.Pool([[label] for label in labels], cat_features=[0])
        )
        listed = json.loads(path.read_bytes())["features_info"]["cat_features_hash"]
    hashes = {entry["value"]: entry["hash"] for entry in listed}
    # Of two labels that share a hash, only one is listed.
    lost = [label for label in labels if label not in hashes]
    return hashes | _hashes(lost) if 0 < len(lost) < len(labels) else hashes
