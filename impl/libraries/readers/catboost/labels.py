"""A CatBoost model keeps only the hashes of its categories' labels."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from treelemma.impl.errors import InputError
from treelemma.impl.libraries.features import OTHER, Categories, as_text


def categories_of(hashes: Sequence[float], labels: Mapping[int, str]) -> Categories:
    """A label's code is its hash's place in `hashes`. `labels` holds those that the file does."""
    codes = {int(value) % 2**32: code for code, value in enumerate(hashes)}
    known = tuple(map(labels.get, codes))
    return Categories(labels=known, lookup=_Lookup(codes, known))


@dataclass(frozen=True)
class _Lookup:
    codes: Mapping[int, int]
    known: tuple[str | None, ...]

    def __call__(self, labels: Sequence[Hashable]) -> list[int]:
        texts = list(map(as_text, labels))
        if None in self.known and texts:
            hashes = _hashes(texts)
            return [self.codes.get(hashes[text], OTHER) for text in texts]
        codes = {label: code for code, label in enumerate(self.known)}
        return [codes.get(text, OTHER) for text in texts]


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
