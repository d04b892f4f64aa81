"""Integer labels, straight from the bytes of a table.

A general parser will not do: it reads 7, 007 and +7 alike, and those are three labels.
"""

from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned

_LINE_END, _SPACE, _TAB, _MINUS, _ZERO, _NINE = b"\n \t-09"
_MOST_DIGITS = 19

FAILED = -1
SKIP = -1


@kernel
def read_integer_rows(text: Array, delimiter: int, rows_of_out: Array, out: Array) -> int:
    """Read a table's columns of plain integers, and return its number of rows.

    text: uint8, with no quotes, and with a line end last. A delimiter of " " stands for runs of spaces and tabs.
    rows_of_out: for each of the table's columns, the row of int64 `out` that it fills, or SKIP.

    Empty lines are passed over. The result is FAILED if a wanted cell is missing or is not an integer spelt as
    Python prints it, or if a row has more cells than the table has columns.
    """
    at = 0
    count = 0
    while at < len(text):
        at = _after_padding(text, at, delimiter)
        if text[at] != _LINE_END:
            for wanted in rows_of_out:
                end = (
                    _end_of_cell(text, at, delimiter)
                    if wanted == SKIP
                    else _read_integer(text, at, out[wanted], count)
                )
                if end == FAILED:
                    return FAILED
                at = _start_of_next_cell(text, end, delimiter)
                if at == FAILED:
                    return FAILED
            if text[at] != _LINE_END:
                return FAILED
            count += 1
        at += 1
    return count


@inline
def _is_padding(byte: int, delimiter: int) -> bool:
    return byte == _SPACE or (byte == _TAB and delimiter == _SPACE)


@inline
def _after_padding(text: Array, at: int, delimiter: int) -> int:
    while _is_padding(text[unsigned(at)], delimiter):
        at += 1
    return at


@inline
def _end_of_cell(text: Array, at: int, delimiter: int) -> int:
    while True:
        byte = text[unsigned(at)]
        if signed(byte) in (signed(delimiter), signed(_LINE_END)) or (byte == _TAB and delimiter == _SPACE):
            return at
        at += 1


@inline
def _start_of_next_cell(text: Array, end: int, delimiter: int) -> int:
    """It is the line end after the last cell, and FAILED if the cell goes on past `end`."""
    at = _after_padding(text, end, delimiter)
    if text[unsigned(at)] == delimiter:
        return _after_padding(text, at + 1, delimiter)
    is_separated = text[unsigned(at)] == _LINE_END or (delimiter == _SPACE and at > end)
    return at if is_separated else FAILED


@inline
def _read_integer(text: Array, start: int, out: Array, place: int) -> int:
    """Store the integer at `start` in ``out[place]``, and return where it ends, or FAILED."""
    first = start + signed(text[unsigned(start)] == _MINUS)
    end = first
    value = unsigned(0)  # Unsigned, so that 19 digits cannot overflow.
    while _ZERO <= text[unsigned(end)] <= _NINE:
        value = unsigned(10) * value + unsigned(text[unsigned(end)] - _ZERO)
        end += 1
    is_padded = text[unsigned(first)] == _ZERO and end > start + 1
    if end == first or is_padded or end - first > _MOST_DIGITS or signed(value) < 0:
        return FAILED
    out[place] = signed(value) if first == start else -signed(value)
    return end
