"""Telling what separates the cells of a line."""

import itertools
import re
from collections.abc import Sequence

from fastlp.caching import cached_property
from fastlp.graph.tables.names import usual_ends
from fastlp.graph.tables.profile import NUMBER
from fastlp.graph.tables.request import ReadingError
from fastlp.io.delimited.rows import SPACES, cells_of

NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "::": "double colons", "|": "bars", SPACES: "spaces"}

_TITLE_LINES = 50
_QUOTED = re.compile(r'"[^"]*+"')
_COMPARED_COLUMNS = 8


class _Split:
    """The first lines, cut at one delimiter."""

    def __init__(self, lines: Sequence[str], delimiter: str) -> None:
        self.delimiter, self._lines = delimiter, lines
        # Quoted text and NetworkX's dictionaries of attributes can hold anything.
        bare = (_QUOTED.sub("0", line.partition(" {'")[0]) for line in lines)
        self._bare = [line.split(None if delimiter == SPACES else delimiter) for line in bare]
        self._is_divided = [sum(bool(cell.strip()) for cell in cells) > 1 for cells in self._bare]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [cells_of(line, self.delimiter) for line in itertools.compress(self._lines, self._is_divided)]

    @property
    def divided(self) -> int:
        return sum(self._is_divided)

    def fits(self) -> bool:
        """Whether it divides nearly all lines, apart from titles."""
        if not any(self._is_divided[: min(_TITLE_LINES, self.divided + 2)]):
            return False
        below_titles = self._bare[self._is_divided.index(True) :]
        return self.divided >= 0.75 * sum(any(map(str.strip, cells)) for cells in below_titles)

    def is_regular(self) -> bool:
        return len(set(map(len, self._bare))) == 1

    def gives_only_numbers(self) -> bool:
        return all(NUMBER.fullmatch(cell) for cells in self.rows[1:] or self.rows for cell in cells)

    def finds_usual_names(self) -> bool:
        return any(map(usual_ends, self.rows[:3]))

    def leaves_none_of(self, delimiters: Sequence[str]) -> bool:
        """Whether the other delimiters are mere padding or decimal commas in this reading."""
        cells = (cell.strip() for cells in itertools.compress(self._bare, self._is_divided) for cell in cells)
        words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        return not any(other in word for other in delimiters for word in words)

    def finds_shared_labels(self) -> bool:
        columns = list(itertools.islice(itertools.zip_longest(*self.rows), _COMPARED_COLUMNS))
        labels = [set(column) - {None, ""} for column in columns]
        is_regular = len(set(map(len, self.rows))) == 1 or self.delimiter != SPACES
        return is_regular and any(
            5 * len(one & other) >= len(one | other) > 1 for one, other in itertools.combinations(labels, 2)
        )


def choose_delimiter(lines: Sequence[str]) -> str:
    """The delimiter of these lines. Where several divide them, each kind of evidence narrows the choice."""
    text = "\n".join(lines)
    splits = [_Split(lines, delimiter) for delimiter in NAMES if delimiter in text]
    fitting = _tabs_or_spaces([split for split in splits if split.fits()], len(lines))
    if not fitting:
        best = max(splits, key=lambda split: split.divided, default=None)
        return best.delimiter if best and best.divided else SPACES
    delimiters = [split.delimiter for split in fitting]
    evidence = [
        lambda split: split.leaves_none_of(delimiters),
        lambda split: split.delimiter == "\t",
        _Split.finds_usual_names,
        _Split.finds_shared_labels,
        # Names often hold spaces, and bars too, but seldom the other delimiters.
        lambda split: split.delimiter not in (SPACES, "|"),
    ]
    for speaks_for in evidence:
        if len(fitting) > 1:
            fitting = list(filter(speaks_for, fitting)) or fitting
    if len(fitting) > 1:
        raise ReadingError(
            f"The cells could be separated by {' or by '.join(NAMES[split.delimiter] for split in fitting)}.",
            [
                ({"delimiter": split.delimiter}, f"for {split.rows[0][:4]!r:.120}")
                for split in reversed(fitting)
            ],
        )
    return fitting[0].delimiter


def _tabs_or_spaces(fitting: list[_Split], line_count: int) -> list[_Split]:
    """Keep one of the two. Tabs count as spaces only where lines mix them at will, or hold nothing but numbers."""
    by_delimiter = {split.delimiter: split for split in fitting}
    if "\t" not in by_delimiter or SPACES not in by_delimiter:
        return fitting
    tabs, spaces = by_delimiter["\t"], by_delimiter[SPACES]
    are_mixed = tabs.divided < line_count and spaces.is_regular()
    has_spaced_numbers = (
        spaces.gives_only_numbers() and not tabs.gives_only_numbers() and all(map(all, tabs.rows))
    )
    return [split for split in fitting if split is not (tabs if are_mixed or has_spaced_numbers else spaces)]
