"""Work on Arrow's arrays. Its own `to_numpy`, `array` and `scalar` are avoided: they import pandas, which is slow."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def as_numpy(values: pa.ChunkedArray) -> NDArray[Any]:
    """Numbers or truth values, none of them null."""
    if pa.types.is_boolean(values.type):
        return as_numpy(values.cast(pa.uint8())).view(bool)
    return np.concatenate([np.from_dlpack(chunk) for chunk in values.chunks or [values.combine_chunks()]])


def as_objects(texts: pa.ChunkedArray) -> NDArray[np.object_]:
    """Texts, none of them null. Equal ones share one object, which saves time and memory."""
    coded = texts.dictionary_encode().combine_chunks()
    return np.array(coded.dictionary.to_pylist(), object).take(np.from_dlpack(coded.indices).astype(np.intp))


def release(columns: list[pa.ChunkedArray]) -> None:
    """Let go of the columns. Arrow would keep their memory for itself, where NumPy cannot use it."""
    columns.clear()
    pa.default_memory_pool().release_unused()


def swapped(texts: pa.ChunkedArray, pair: bytes) -> pa.ChunkedArray:
    """Texts with two ASCII characters exchanged. This is many times as fast as Arrow's replacement."""
    table, chunks = bytes.maketrans(pair, pair[::-1]), []
    for chunk in texts.chunks:
        *layout, characters = chunk.buffers()
        buffers = [*layout, pa.py_buffer(characters.to_pybytes().translate(table))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, texts.type)
