"""The course of one search."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike


def plot_convergence(history: Mapping[str, ArrayLike], ax: Axes, title: str = "") -> Axes:
    """Draw the best fitness so far, and the population's median and range.

    Parameters
    ----------
    history : DataFrame or mapping of columns
        A row for each generation, as in `Result.history`. Without `evaluations`, the axis is `generation`.
    ax : matplotlib.axes.Axes
    title : str
        Shown as it is, never as mathematics.
    """
    along = "evaluations" if "evaluations" in history else "generation"
    steps = history[along]
    low, high = history["fitness_worst"], history["fitness_best"]
    ax.fill_between(steps, low, high, color="C0", alpha=0.15, linewidth=0, label="population, worst to best")
    ax.plot(steps, history["fitness_median"], color="C0", linewidth=1.2, label="population median")
    ax.plot(
        steps,
        history["fitness_best_so_far"],
        color="C1",
        linewidth=2,
        drawstyle="steps-post",
        marker="o",
        markevery=[-1],  # a search of one generation has no line
        label="best so far",
    )
    ax.set_title(title, parse_math=False, usetex=False)
    ax.set(xlabel=along, ylabel="search fitness")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", reverse=True)
    return ax
