"""The page of a comparison of models."""

from collections.abc import Iterable
from functools import partial

from matplotlib.axes import Axes

from deap_fs._utils.checks import check_choice
from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.curves import plot_predicted
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.studies.model_comparison import ModelComparison
from deap_fs.studies.pages.shared import appendix, appraisal_method, worded
from deap_fs.studies.pages.spectra import spectrum_pictures

_LEADERS = 4


def page_of(study: ModelComparison) -> Page:
    tables = [Table("Models", worded(study.means.reset_index()), f"The score is {study.scoring}.")]
    pictures, paired = {}, study.paired()
    if paired.notna().any(axis=None):
        pictures["paired"] = Picture(
            "Held-out scores",
            partial(plot_paired, paired, means=study.scores, xlabel=f"held-out {study.scoring}"),
            "A dot for each fold, joined across the models. The bar and the figure are the overall score.",
            rows=max(2 * paired.shape[1], 6),
        )
        tables.append(Table("Paired tests", worded(study.tests), "The first less the second.", folded=True))
    if study.facts["predicted"]:
        correlations = study.error_correlations.rename_axis("").reset_index(allow_duplicates=True)
        tables.append(Table("Correlations of the errors", correlations, folded=True))
        if not study.facts["has_classes"]:
            caption = f"Held-out predictions of the best models, at most {_LEADERS}."
            pictures["predicted"] = Picture(
                "Predicted against measured", partial(_predicted, study), caption, 18
            )
    method = [
        "Each model was fitted on the training rows of the same folds, with its filters and searches, and "
        f"scored by {study.scoring} on the rows left out. Errors are over all those predictions together.",
        "Pairs are compared by the corrected resampled t-test (Nadeau and Bengio 2003) and Holm's method.",
        *appraisal_method(study),
    ]
    pictures |= spectrum_pictures(study.facts["spectrum"], study.frequencies)
    return Page("Comparison of models", study.findings(), tables + appendix(study), pictures, method)


def _predicted(study: ModelComparison, ax: Axes, models: Iterable[str] | None = None) -> Axes:
    known = {name: name for name in study.scores.index}
    names = study.scores.nlargest(_LEADERS).index if models is None else models
    shown = study.predictions[[check_choice("A model", name, known) for name in names]]
    return plot_predicted(shown.astype(float), ax, study.measured)
