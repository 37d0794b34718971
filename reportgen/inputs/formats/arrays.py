"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.formats.memory import MemoryPart, table_part
from reportgen.inputs.formats.streams import must_be_mapped, reading, too_large
from reportgen.options import ReadingOptions
from reportgen.wording import listing, quote


@contextmanager
def _loading(name: str) -> Iterator[None]:
    with reading(name, RuntimeError):
        try:
            yield
        except (ValueError, SyntaxError, TokenError) as error:
            if "object" not in str(error).lower():
                raise ReportError(f"Cannot read {name} as NumPy's: it is damaged or cut off. Save it again.") from None
            raise ReportError(
                f"{name} holds an array of Python objects, and unpickling those can run code. Save numbers or "
                "text, as in labels.astype(str)."
            ) from None


def _columns(key: str, array: Any) -> dict[str, Any]:
    if array.dtype.names:
        return {field: array[field] for field in array.dtype.names}
    is_one_column = array.ndim == 2 and array.shape[1] == 1
    return {key: array[:, 0] if is_one_column else array}


def _archived(path: Path, name: str) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
            raise too_large(name, "an .npz archive", "Save it as Parquet, or as .npy files.")
    with np.load(path, allow_pickle=False) as arrays:
        return {key: np.asarray(array) for key, array in arrays.items()}


def _lone(path: Path) -> Any:
    # Mapping checks the header against the file's size before any memory is claimed.
    mapped = np.lib.format.open_memmap(path, "r")
    return mapped if must_be_mapped(path) else np.load(path, allow_pickle=False)


def open_arrays(path: Path, name: str, options: ReadingOptions) -> MemoryPart:
    """A lone array is the column `1`. An archive's arrays have their own names."""
    with _loading(name):
        arrays = _archived(path, name) if zipfile.is_zipfile(path) else {"1": _lone(path)}
    columns = {key: column for outer, array in arrays.items() for key, column in _columns(outer, array).items()}
    lengths = Counter(len(column) for column in columns.values() if column.ndim in (1, 2))
    if not lengths:
        raise ReportError(f"{name} holds no array of one or two dimensions. Save one value or vector for each row.")
    rows = max(lengths, key=lambda length: (lengths[length], length))
    kept = {key: column for key, column in columns.items() if column.ndim in (1, 2) and len(column) == rows}
    part = table_part(name, list(kept), list(kept.values()), options)
    if others := [quote(key) for key in columns if key not in kept]:
        note = f"Left out {listing(others)}: not one value or vector for each of the {rows:,} rows."
        return replace(part, notes=(note,))
    return part
