"""Finding the reader for an object or a file."""

import hashlib
import os
import re
import struct
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from treelemma.impl import readers
from treelemma.impl.discovery import defined_in
from treelemma.impl.ensemble.ensemble import Ensemble
from treelemma.impl.ensemble.errors import OWN_PREDICTION, Damaged
from treelemma.impl.errors import InputError
from treelemma.impl.readers.reader import Reader, ReadOptions, TableHints

MOST_BYTES = 2**33
OPENING_BYTES = 4096
# Pickle's protocols 2 to 5, and the compressions that joblib offers: zlib, gzip, bzip2, xz, lzma and lz4.
PICKLE = rb"\x80[\x02-\x05]|x[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00\x00|\x04\x22\x4d\x18"
PREDICTING = {"predict", "predict_proba", "decision_function"}
# Predictions pass through these. Comparing on a sample of rows cannot show that an override changes none.
ON_THE_WAY = {"_validate_X_predict", "_preprocess_X", "_raw_predict", "_raw_predict_init", "_predict"}
FAULTS = ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError, struct.error


def read_model(
    model: Any,
    *,
    trust_pickle: bool = False,
    rounds: Literal["best", "all"] | None = None,
    category_columns: Sequence[str | int] | None = None,
    data: Any = None,
) -> Ensemble:
    """Read a fitted model, or the file at a path, exactly; or raise InputError.

    Pickle and joblib files run code when they are opened, so they are refused unless `trust_pickle`.
    `rounds` says whether an early-stopped XGBoost model ends at its "best" round or has "all" its trees.
    `category_columns` names the features of a LightGBM model that were pandas categories in training; the
    types of a pandas frame, given as `data`, say the same.
    """
    if rounds not in (None, "best", "all"):
        raise InputError(f'There is no choice of rounds {rounds!r}. Give `rounds="best"` or `rounds="all"`.')
    if isinstance(category_columns, str):
        category_columns = category_columns.split(",")
    if hasattr(data, "select_dtypes"):
        data = TableHints([str(name) for name in data.select_dtypes("category").columns])
    hints = data if isinstance(data, TableHints) else None
    options = ReadOptions(rounds=rounds, category_columns=category_columns, hints=hints)
    if isinstance(model, Ensemble):
        ensemble = model
    elif isinstance(model, str | os.PathLike):
        ensemble = _read_file(Path(model), trust_pickle, options)
    else:
        ensemble = _read_object(model, options)
    for option, choice, library in (
        ("rounds", rounds, "XGBoost"),
        ("category_columns", category_columns, "LightGBM"),
    ):
        if choice is not None and (ensemble.library != library or ensemble is model):
            raise InputError(f"`{option}=` is for reading a model of {library}. Leave it out.")
    return ensemble


@cache
def _readers() -> list[Reader]:
    return defined_in(readers.__name__, Reader)


def _read_object(model: Any, options: ReadOptions) -> Ensemble:
    lineage = type(model).__mro__
    for place, ancestor in enumerate(lineage):
        for reader in _readers():
            is_own = f"{ancestor.__module__}.".startswith(f"{reader.package}.")
            if is_own and "Mixin" not in ancestor.__name__:
                with _as_damage():
                    ensemble = reader.read(model, options)
                if any((PREDICTING | ON_THE_WAY) & vars(own).keys() for own in (model, *lineage[:place])):
                    raise ensemble.refusal(OWN_PREDICTION, f"Give a plain {ancestor.__name__}.")
                return ensemble
    packages = ", ".join(reader.package for reader in _readers())
    raise InputError(
        f"No reader knows {type(model).__name__}. Give a path, or a fitted tree model of {packages}."
    )


def _read_file(path: Path, trust_pickle: bool, options: ReadOptions) -> Ensemble:
    formats = {name: form for reader in _readers() for name, form in reader.formats.items()}
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES >> 30} GiB. Use a smaller model.")
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES).removeprefix(BOM_UTF8)
        for form in formats.values():
            if re.match(form.opening, opening):
                with _as_damage():
                    return _from_file(path, form.read(path.read_bytes().removeprefix(BOM_UTF8), options))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if re.match(PICKLE, opening):
        return _from_file(path, _read_object(_unpickled(path, trust_pickle), options))
    raise InputError(f"{path} is not a model file that can be read. Save the model as {', '.join(formats)}.")


def _from_file(path: Path, ensemble: Ensemble) -> Ensemble:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(ensemble, original=ensemble.original and replace(ensemble.original, sha256=digest))


def _unpickled(path: Path, trusted: bool) -> Any:
    if not trusted:
        raise InputError(
            f"{path} looks like a pickle or joblib file, which runs code when it is opened. If you trust its "
            "source, give `trust_pickle=True`; or save the model in its library's format or skops."
        )
    import joblib

    try:
        return joblib.load(path)
    except Exception as error:  # Unpickling runs any code, so it raises anything.
        raise InputError(
            f"Cannot unpickle {path}: {error!r}. Install the versions that saved it, or save it again."
        ) from error


@contextmanager
def _as_damage() -> Iterator[None]:
    """Readers take a model's fields as they should be; one that is absent or of another shape ends up here."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except KeyError as error:
        raise Damaged(f"{error} is missing") from error
    except FAULTS as error:
        raise Damaged(str(error)) from error
