"""The pictures and the report that every kind of study has."""

import os
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from deap_fs import __version__
from deap_fs._utils.checks import check_choice
from deap_fs._utils.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from deap_fs.plots.page import Page


class Presentable(ABC):
    #: Also the name of its module in `pages`, which loads matplotlib and so waits until it is needed.
    kind: ClassVar[str]

    @abstractmethod
    def summary(self) -> str:
        """The findings in plain words."""

    @property
    def pictures(self) -> list[str]:
        """The names that `plot` takes: those for which this study has the data."""
        return list(self._page().pictures)

    def plot(self, name: str | None = None, ax: "Axes | None" = None, **settings: object) -> "Axes":
        """Draw one of the `pictures`, by default the first, on `ax` or else on a new figure.

        A sweep's "heat_map" takes the parameters for its `rows` and `columns`, and "frequencies" takes `top`.
        """
        pictures = self._page().pictures
        name = next(iter(pictures), "") if name is None else name
        return check_choice("The picture", name, pictures).on(ax, **settings)

    def report(self, path: str | os.PathLike[str], title: str | None = None) -> Path:
        """Write the findings, tables, pictures and method as one HTML file, in place of any at `path`."""
        with atomic_write(Path(path)) as file:
            file.write(self._html(title))
        return Path(path)

    def _presentation(self) -> dict[str, bytes]:
        images = {f"pictures/{name}.png": image for name, image in self._images.items()}
        return images | {"report.html": self._html(None)}

    def _page(self) -> "Page":
        page: Page = import_module(f"deap_fs.studies.pages.{self.kind}").page_of(self)
        return page

    @cached_property
    def _images(self) -> dict[str, bytes]:
        return {name: picture.png() for name, picture in self._page().pictures.items()}

    def _html(self, title: str | None) -> bytes:
        page, run_id = self._page(), getattr(self, "run_id", None)
        footer = f"Written by deap_fs {__version__}" + (f" for MLflow run {run_id}." if run_id else ".")
        return replace(page, title=title or page.title).html(self._images, footer)
