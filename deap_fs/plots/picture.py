"""A drawing with its words, and the image of it."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from deap_fs.plots.style import entitle

#: In inches. A figure this small keeps its text legible in half of a page, and on a phone.
_WIDTH = 5.2
_HEIGHT = 3.5
_DOTS_PER_INCH = 187.5
_NOTEBOOK_PIXELS_PER_INCH = 105


class NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain figure does only once pyplot has been used."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return as_png(self), {"width": round(self.get_figwidth() * _NOTEBOOK_PIXELS_PER_INCH)}


class NotebookAxes(Axes):
    """Shows its figure in a notebook, if it is the value of a cell."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        assert isinstance(self.figure, NotebookFigure)
        return self.figure._repr_png_()


def new_axes(width: float = _WIDTH, height: float = _HEIGHT) -> Axes:
    """Make axes on a figure of their own. They show themselves in a notebook, without pyplot.

    Parameters
    ----------
    width : float, default=5.2
        The width of the figure, in inches.
    height : float, default=3.5
        The height of the figure, in inches.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. `ax.figure.savefig` writes the picture to a file.

    Examples
    --------
    >>> import pandas as pd
    >>> ax = fs.plots.frequencies(pd.Series({"age": 0.9, "weight": 0.6}), fs.plots.new_axes(height=2))
    """
    figure = NotebookFigure(figsize=(width, height), dpi=_DOTS_PER_INCH, layout="constrained")
    return figure.add_subplot(axes_class=NotebookAxes)


@dataclass(frozen=True)
class Picture:
    title: str
    draw: Callable[..., Axes]
    caption: str = ""
    #: For a picture that grows with its rows of names.
    rows: int | None = None
    #: Whether it shows how the searches went, and not what they found. Those come last in a report.
    is_diagnostic: bool = False

    def on(self, ax: Axes | None = None, **settings: object) -> Axes:
        """Draw on `ax`, or on a new figure of a height that suits."""
        is_new = ax is None
        if ax is None:
            ax = new_axes(height=self._height())
        entitle(ax, self.title)  # first, since a drawing may have a more exact one
        self.draw(ax=ax, **settings)
        if is_new:
            _make_room_for_legend(ax)
        return ax

    def _height(self) -> float:
        if self.rows is None:
            return _HEIGHT
        return min(max(1.0 + 0.17 * self.rows, 1.8), 30)

    def png(self) -> bytes:
        figure = self.on().figure
        assert isinstance(figure, Figure)
        return as_png(figure)


def _make_room_for_legend(ax: Axes) -> None:
    """A legend below the axes makes the figure taller, so that the axes keep their size."""
    legend = ax.get_legend()
    if legend is None:
        return
    figure = ax.figure
    assert isinstance(figure, Figure)
    with _ignoring_missing_letters():
        box = legend.get_window_extent()
    if box.y1 < ax.bbox.y0:
        figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)


@contextmanager
def _ignoring_missing_letters() -> Iterator[None]:
    """A letter that the font lacks is drawn as a box. The report's tables have the name as text."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with _ignoring_missing_letters():
        # Not `savefig`, which draws everything twice.
        FigureCanvasAgg(figure).print_png(image, pil_kwargs={"compress_level": 3})  # type: ignore[no-untyped-call]
    return image.getvalue()
