"""One HTML page that needs no other file."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from deap_fs._utils.text import cell_text

if TYPE_CHECKING:
    import pandas as pd

    from deap_fs.plots.picture import Picture


@dataclass(frozen=True)
class Cell:
    """A figure of a paper's table, which may be the best of its row, and may have the mark of a test."""

    text: str
    is_best: bool = False
    mark: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.mark}".strip()


@dataclass(frozen=True)
class Table:
    """The index of `frame` is not shown."""

    title: str
    frame: "pd.DataFrame"
    note: str = ""
    folded: bool = False
    #: Lines to show below it.
    footnotes: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    """The first of the `findings` is set apart, as the main one. All text is escaped."""

    title: str
    findings: list[str]
    tables: list[Table]
    pictures: "dict[str, Picture]"
    #: Paragraphs that a paper can take as they are.
    method: list[str]
    #: Advice on how to read the page.
    notes: Sequence[str] = ()
    #: Lines on how the searches went. They come last, with the pictures that are diagnostic.
    diagnostics: Sequence[str] = ()
    #: Further findings to show in bold.
    stressed: Sequence[str] = ()

    def html(self, images: Mapping[str, bytes], footer: str) -> bytes:
        """`images` has a PNG for each of the pictures."""
        encoded = {name: base64.b64encode(image).decode() for name, image in images.items()}
        return _template().render(page=self, images=encoded, footer=footer).encode(errors="backslashreplace")


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("deap_fs.plots", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell_text
    environment.tests["marked"] = lambda value: isinstance(value, Cell)
    return environment.get_template("page.html.jinja")
