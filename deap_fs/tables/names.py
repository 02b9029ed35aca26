"""Columns as users type them, in every option: names, positions, ranges, and lists of these."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cached_property

from deap_fs._utils.spectral_axis import axis_of, position_of
from deap_fs.tables.cells import tidy
from deap_fs.tables.wording import listed, quoted

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
#: A summary prints a band with "to". A dash divides only numbers, since many names have one.
_RANGE_MARKS = re.compile(r":| to |(?<=\d)\s*[-–](?=\s*\d)")
_SHORTEST_AXIS = 3


class UnknownColumn(ValueError):
    def __init__(self, text: str, hint: str) -> None:
        super().__init__(f"There is no column {quoted(text)}. {hint}")
        self.text = text


class Names(dict[int, str]):
    """The name of each column, by its position in the file from 0."""

    @cached_property
    def _by_lower_case(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, name in self.items():
            found.setdefault(name.casefold(), []).append(column)
        return found

    def named(self, name: str) -> int | None:
        name = " ".join(tidy(name).split())
        found = self._by_lower_case.get(name.casefold(), [])
        found = [column for column in found if self[column] == name] or found
        if len(found) > 1:
            raise ValueError(f"{quoted(name)} may be {listed(self[each] for each in found)}. Say which.")
        if found:
            return found[0]
        return None

    def located(self, text: str) -> int | None:
        """By name; else by position, from 1 for the first or from -1 for the last; else on the axis."""
        if (column := self.named(text)) is not None:
            return column
        text = text.strip()
        if in_quotes := _QUOTED.fullmatch(text):
            return self.located(in_quotes[1].replace('""', '"'))
        if (column := self._at_position(text)) is not None:
            return column
        value = self._on_axis(text)
        return next((column for column, own in self._axis.items() if own == value), None)

    def _at_position(self, text: str) -> int | None:
        if not re.fullmatch(r"#?-?[0-9]{1,18}", text):
            return None
        position = int(text.removeprefix("#"))
        if -len(self) <= position < 0:
            return list(self)[position]
        if position - 1 in self:
            return position - 1
        return None

    @cached_property
    def _axis(self) -> dict[int, float]:
        """The place of each column of a spectrum, if the table has one."""
        columns = [column for column, name in self.items() if position_of(name)]
        found = axis_of([self[column] for column in columns])
        if found is None or len(columns) < _SHORTEST_AXIS:
            return {}
        return dict(zip(columns, found[0].tolist(), strict=True))

    def _on_axis(self, text: str) -> float | None:
        """The number, unless its unit is not that of the axis."""
        found = position_of(text)
        if found is None or not self._axis:
            return None
        own = position_of(self[min(self._axis)])
        if own and own[1] and found[1] not in ("", own[1]):
            return None
        return found[0]

    def selected(self, text: str, features: Collection[int] | None = None) -> list[int]:
        """The columns of a list such as `id,3:7,1100nm:1200nm`, or those of them that are `features`."""
        found = []
        for columns in self._items(text.split(",")):
            kept = [column for column in columns if features is None or column in features]
            if not kept:
                raise ValueError(
                    f"{quoted(self[columns[0]])} is no feature: it is the target, or was left out. "
                    "--numeric or --categorical makes a feature of an identifier."
                )
            found += kept
        return list(dict.fromkeys(found))

    @cached_property
    def _most_commas(self) -> int:
        return max((name.count(",") for name in self.values()), default=0)

    def _items(self, pieces: list[str]) -> Iterator[list[int]]:
        """A name may have commas, so each item is the longest run of pieces that means something."""
        start = 0
        while start < len(pieces):
            for end in range(min(start + 2 * self._most_commas + 1, len(pieces)), start, -1):
                if columns := self._item(",".join(pieces[start:end])):
                    break
            else:
                ends = [each.strip() for each in pieces[start].split(":", 1)]
                unknown = next((each for each in ends if each and self.located(each) is None), pieces[start])
                raise UnknownColumn(unknown, self.hint(unknown))
            yield columns
            start = end

    def _item(self, text: str) -> list[int]:
        if (column := self.located(text)) is not None:
            return [column]
        for mark in _RANGE_MARKS.finditer(text):
            ends = text[: mark.start()].strip(), text[mark.end() :].strip()
            if ("-" in mark[0] or "–" in mark[0]) and not all(map(position_of, ends)):
                continue
            if columns := self._range(*ends):
                return columns
        return []

    def _range(self, first: str, last: str) -> list[int]:
        ends = [column for column in map(self.located, (first, last)) if column is not None]
        between = []
        if len(ends) == 2:
            between = [column for column in range(min(ends), max(ends) + 1) if column in self]
        values = [value for value in map(self._on_axis, (first, last)) if value is not None]
        if len(values) < 2 or None not in (self.named(first), self.named(last)):
            return between
        band = [column for column, own in self._axis.items() if min(values) <= own <= max(values)]
        counts_from_end = min(values) < 0 and len(ends) == 2
        if counts_from_end or not band:
            return between
        are_positions = None not in (self._at_position(first), self._at_position(last))
        if are_positions and between != band:
            raise ValueError(
                f"{first}:{last} may be positions of columns, or a range of the axis. "
                f"Write '#{first}:#{last}' for the positions, or {first}.0:{last}.0 for the axis."
            )
        return band

    def hint(self, text: str) -> str:
        """For a user who typed `text`, which is no column."""
        if similar := get_close_matches(text, self.values()):
            return f"Did you mean {' or '.join(map(quoted, similar))}?"
        return f"The columns are {listed(self.values())}."
