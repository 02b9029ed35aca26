"""Columns as users type them: by name in any letter case, or by position."""

import re
from difflib import get_close_matches
from functools import cached_property

from deap_fs.tables.cells import tidy
from deap_fs.tables.wording import listed, quoted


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
        """By name; else by position, from 1 for the first or from -1 for the last."""
        if (column := self.named(text)) is not None or not re.fullmatch(r"-?[0-9]+", text):
            return column
        if -len(self) <= int(text) < 0:
            return list(self)[int(text)]
        if int(text) - 1 in self:
            return int(text) - 1
        return None

    def hint(self, text: str) -> str:
        """For a user who typed `text`, which is no column."""
        if similar := get_close_matches(text, self.values()):
            return f"Did you mean {' or '.join(map(quoted, similar))}?"
        return f"The columns are {listed(self.values())}."
