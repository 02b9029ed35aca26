"""The pictures and the report that every kind of study has."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from deap_fs import __version__
from deap_fs._utils.checks import check_choice
from deap_fs._utils.files import atomic_write
from deap_fs._utils.notebook import card
from deap_fs._utils.text import cell_text, spelled_out
from deap_fs._utils.typing import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from deap_fs.plots.page import Page
    from deap_fs.plots.picture import Picture

_MOST_FIGURES = 6


class Presentable(ABC):
    """A result that has a summary, pictures and a report."""

    #: The name of the kind of study, in logs and in stored files.
    kind: ClassVar[str]

    @abstractmethod
    def summary(self) -> str:
        """The findings in plain words."""

    @abstractmethod
    def headline(self) -> dict[str, float]:
        """The main figures, by name."""

    @abstractmethod
    def _page(self) -> "Page":
        """What the report shows. A page loads matplotlib, so its module is imported only here."""

    def _shown_page(self) -> "Page":
        return self._page()

    def _pictures(self) -> "dict[str, Picture]":
        """What `plot` can draw."""
        return self._page().pictures

    @property
    def pictures(self) -> list[str]:
        """The names that `plot` takes: those for which this study has the data."""
        return list(self._pictures())

    def plot(self, name: str | None = None, ax: "Axes | None" = None, **settings: object) -> "Axes":
        """Draw one of the `pictures`.

        Parameters
        ----------
        name : str, optional
            One of `pictures`. The default is the first.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default it makes a new figure.
        **settings : object
            An assessment's "predicted" and "residuals" take a `target`, its "roc", "precision_recall" and
            "calibration" take the `positive` class, and "frequencies" takes `top`. In a comparison of models,
            "predicted" takes `models`. A sweep's "heat_map" takes the parameters for its `rows` and
            `columns`. A benchmark's "convergence" and "box" take a `problem`, by default the first, and
            `log=True` for a logarithmic axis. Its "ecdf" takes a `problem`, by default all.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the picture. New axes show themselves in a notebook.
        """
        pictures = self._pictures()
        if name is None:
            name = next(iter(pictures), "")
        return check_choice("The picture", name, pictures).on(ax, **settings)

    def methods(self) -> str:
        """The methods of the report as plain text. An assessment's are one paragraph, for a paper."""
        return "\n\n".join(self._page().method)

    def report(self, path: PathLike, title: str | None = None) -> Path:
        """Write the findings, tables, pictures and method as one HTML file.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.
        title : str, optional
            The heading of the page. By default it names the kind of study.

        Returns
        -------
        Path
            The file.
        """
        with atomic_write(Path(path)) as file:
            file.write(self._html(title))
        return Path(path)

    def __repr__(self) -> str:
        figures = [f"{spelled_out(name)}={cell_text(value)}" for name, value in self.headline().items()]
        if len(figures) > _MOST_FIGURES:
            figures[_MOST_FIGURES:] = ["..."]
        return f"<{type(self).__name__}: {', '.join(figures)}>"

    def _repr_html_(self) -> str:
        """The findings and the main table. It draws nothing, so that it is quick."""
        page = self._shown_page()
        table = next((table.frame for table in page.tables if not table.folded), None)
        footer = "report(path) writes the whole report."
        if pictures := self.pictures:
            footer = f"plot(name) draws: {', '.join(pictures)}. {footer}"
        return card(page.title, page.findings, table, footer)

    def _presentation(self) -> dict[str, bytes]:
        images = {f"pictures/{name}.png": image for name, image in self._images.items()}
        return images | {"report.html": self._html(None)}

    @cached_property
    def _images(self) -> dict[str, bytes]:
        return {name: picture.png() for name, picture in self._page().pictures.items()}

    def _html(self, title: str | None) -> bytes:
        page = self._shown_page()
        run_id = getattr(self, "run_id", None)
        footer = f"Written by deap_fs {__version__}."
        if run_id:
            footer = f"Written by deap_fs {__version__} for MLflow run {run_id}."
        return replace(page, title=title or page.title).html(self._images, footer)
