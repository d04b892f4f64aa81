"""Reading columns of delimited text quickly.

Pieces of the text are read on all cores. A kernel reads the columns of plain integers, and pandas the others.
pandas is asked for raw bytes, so that labels stay as spelt and a Python string is made only once for each.
"""

import io
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fastlp.graph.words import INTEGER
from fastlp.io.delimited.rows import SPACES, lines_of, rows_of
from fastlp.kernels.cells import FAILED, SKIP, read_integer_rows
from fastlp.kernels.jit import Array
from fastlp.runner import Runner

# A column in consecutive parts. Each holds int64 if its cells are plain integers, and else bytes or strings.
type Parts = list[Array]

_PIECE = 1 << 20  # In characters.
_WIDEST_BYTES = 128  # Longer cells are read as strings, so that one of them does not widen all the others.


def read_columns(
    text: str, start: int, delimiter: str, width: int, seen: dict[int, list[str]]
) -> list[Parts]:
    """Columns of the rows from `start` on. `seen` has their places, each with its cells in the first rows.

    The place `width`, just past the table's columns, may be among them.
    """
    cuts = [start]
    while cuts[-1] < len(text):
        cuts.append(text.find("\n", cuts[-1] + _PIECE) + 1 or len(text))
    lengths = {place: max((len(cell.encode()) for cell in cells), default=0) for place, cells in seen.items()}
    numbered = [
        place for place, cells in seen.items() if place < width and all(map(INTEGER.fullmatch, cells))
    ]

    def read(bounds: tuple[int, int]) -> dict[int, Array] | None:
        piece = text[bounds[0] : bounds[1]]
        columns = _read_integers(piece, delimiter, width, numbered)
        others = {place: length for place, length in lengths.items() if place not in columns}
        words = _read_words(piece, delimiter, others, may_have_empty_rows=not columns) if others else {}
        return None if words is None else columns | words

    pieces = Runner.of({}).map(read, list(itertools.pairwise(cuts)), "reading")
    whole = [piece for piece in pieces if piece is not None]
    if not pieces or len(whole) < len(pieces):
        whole = [_row_by_row(text, start, delimiter, list(seen))]
    return [[piece[place] for piece in whole] for place in seen]


def _read_integers(piece: str, delimiter: str, width: int, places: list[int]) -> dict[int, Array]:
    """These columns and the empty one past the table, or nothing if the piece is not that plain."""
    if not places or '"' in piece or delimiter in "-0123456789":
        return {}
    data = np.frombuffer((piece if piece.endswith("\n") else piece + "\n").encode(), np.uint8)
    rows_of_out = np.full(width, SKIP)
    rows_of_out[places] = range(len(places))
    out = np.empty((len(places), np.count_nonzero(data == ord("\n"))), np.int64)
    count = read_integer_rows(data, ord(delimiter), rows_of_out, out)
    if count == FAILED:
        return {}
    return dict(zip(places, out[:, :count], strict=True)) | {width: np.zeros(count, "S1")}


def _read_words(
    piece: str, delimiter: str, lengths: dict[int, int], may_have_empty_rows: bool
) -> dict[int, Array] | None:
    """None if some quoted cell spans lines, for then a piece may not start at the start of a row."""
    types = {place: _bytes_for(length) for place, length in lengths.items()}
    try:
        columns = _parse(piece, delimiter, types)
        while cut_short := [place for place, cells in columns.items() if _is_full(cells)]:
            types |= {place: _bytes_for(2 * np.dtype(types[place]).itemsize) for place in cut_short}
            columns = _parse(piece, delimiter, types)
    except pd.errors.ParserError:
        return None
    if '"' in piece and len(columns[min(columns)]) != _count_lines(piece, delimiter):
        return None
    if may_have_empty_rows and np.logical_and.reduce([_is_blank(cells) for cells in columns.values()]).any():
        # Only all its cells tell whether a row is empty.
        return _row_by_row(piece, 0, delimiter, list(lengths))
    return columns


def _count_lines(piece: str, delimiter: str) -> int:
    """The number of lines that pandas does not take for blank."""
    padding = " " if delimiter == "\t" else " \t"
    return sum(1 for line in piece.split("\n") if line.strip(padding))


def _bytes_for(length: int) -> Any:
    """A type with room for a zero byte after the cell, in whole 64-bit words unless the column seems empty."""
    size = 8 * (length // 8 + 1) if length else 1
    return f"S{size}" if size <= _WIDEST_BYTES else object


def _parse(piece: str, delimiter: str, types: dict[int, Any]) -> dict[int, Array]:
    # With a header that covers the chosen columns, pandas takes rows of any length.
    header = delimiter.join(map(str, range(max(types) + 1)))
    frame = pd.read_csv(
        io.BytesIO(f"{header}\n{piece}".encode()),
        sep=r"\s+" if delimiter == SPACES else delimiter,
        usecols=list(types),
        dtype={str(place): kind for place, kind in types.items()},
        index_col=False,
        na_filter=False,
        skipinitialspace=True,
        low_memory=False,
    )
    return {place: np.ascontiguousarray(frame[str(place)].to_numpy(), kind) for place, kind in types.items()}


def _row_by_row(text: str, start: int, delimiter: str, places: Sequence[int]) -> dict[int, Array]:
    columns: list[list[str]] = [[] for _ in places]
    for row in rows_of(lines_of(text, start), delimiter):
        for column, place in zip(columns, places, strict=True):
            column.append(row.cell(place))
    return {place: np.array(column, object) for place, column in zip(places, columns, strict=True)}


def _bytes_of(cells: Array) -> Array:
    return cells.view(np.uint8).reshape(len(cells), cells.itemsize)


def _is_full(cells: Array) -> bool:
    return cells.dtype.kind == "S" and bool(_bytes_of(cells)[:, -1].any())


def _is_blank(cells: Array) -> Array:
    """True for every cell that is empty once stripped, and perhaps for a few more."""
    if cells.dtype.kind == "S":
        first = _bytes_of(cells)[:, 0]
        is_blank = first <= ord(" ")
        wide_spaces = np.flatnonzero((first == 0xC2) | ((first >= 0xE1) & (first <= 0xE3)))
        is_blank[wide_spaces] = [cell.decode().isspace() for cell in cells[wide_spaces].tolist()]
        return is_blank
    return np.array([not cell.strip() for cell in cells.tolist()], bool)


def as_words(cells: Array) -> list[str]:
    """The cells of one part as stripped strings."""
    return [(cell.decode() if type(cell) is bytes else str(cell)).strip() for cell in cells.tolist()]


def spellings(parts: Parts) -> tuple[Array, Array]:
    """Words, which may repeat, and the place among them of each cell of the parts."""
    words: list[str] = []
    places: dict[int, Array] = {}
    for kind in {part.dtype.kind for part in parts}:
        alike = [i for i, part in enumerate(parts) if part.dtype.kind == kind]
        cells = [parts[i] for i in alike]
        codes, values = _factorize_bytes(cells) if kind == "S" else pd.factorize(np.concatenate(cells))
        codes += len(words)
        words += as_words(values)
        places |= dict(
            zip(alike, np.split(codes, np.cumsum([len(part) for part in cells])[:-1]), strict=True)
        )
    return np.array(words, object), np.concatenate([places[i] for i in range(len(parts))])


def _factorize_bytes(parts: Parts) -> tuple[Array, Array]:
    """As ``pandas.factorize``, which has no quick way with bytes: group them by a hash, and check the groups."""
    runner = Runner.of({})
    codes, hashes = pd.factorize(np.concatenate(runner.map(_hashes, parts)))
    own_codes = np.split(codes, np.cumsum([len(part) for part in parts])[:-1])
    values = np.zeros(len(hashes), max(part.dtype for part in parts))
    seen = 0
    for part, own in zip(parts, own_codes, strict=True):
        is_new = own >= seen  # Codes are given in the order of first appearance.
        values[own[is_new]] = part[is_new]
        seen = max(seen, int(own.max(initial=-1)) + 1)
    if all(runner.map(lambda i: bool((values.take(own_codes[i]) == parts[i]).all()), range(len(parts)))):
        return codes, values
    values, codes = np.unique(np.concatenate(parts), return_inverse=True)
    return codes, values


def _hashes(cells: Array) -> Array:
    """A hash of each cell that does not depend on the width of the array."""
    hashes = np.zeros(len(cells), np.uint64)
    padded = cells if cells.itemsize % 8 == 0 else cells.astype("S8")
    for word in _bytes_of(padded).view(np.uint64).T[::-1]:
        hashes = pd.util.hash_array(hashes ^ word)  # It keeps 0 as it is, so that padding does not count.
    return hashes
