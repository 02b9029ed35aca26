"""Every picture, as a function of a plain table and a matplotlib `ax`. A study's `plot` makes the tables."""

from deap_fs.plots.classes import plot_calibration as calibration
from deap_fs.plots.classes import plot_precision_recall as precision_recall
from deap_fs.plots.classes import plot_roc as roc
from deap_fs.plots.comparisons import plot_critical_difference as critical_difference
from deap_fs.plots.comparisons import plot_differences as differences
from deap_fs.plots.comparisons import plot_paired as paired
from deap_fs.plots.confusion_matrix import plot_confusion as confusion
from deap_fs.plots.courses import plot_bands as bands
from deap_fs.plots.courses import plot_convergence as convergence
from deap_fs.plots.curves import plot_subset_curve as subset_curve
from deap_fs.plots.distributions import plot_boxes as boxes
from deap_fs.plots.distributions import plot_ecdf as ecdf
from deap_fs.plots.fronts import plot_front as front
from deap_fs.plots.parameters import plot_effects as effects
from deap_fs.plots.parameters import plot_heat_map as heat_map
from deap_fs.plots.picture import new_axes
from deap_fs.plots.regression import plot_predicted as predicted
from deap_fs.plots.regression import plot_residuals as residuals
from deap_fs.plots.spectra import plot_spectrum as spectrum
from deap_fs.plots.subsets import plot_frequencies as frequencies
from deap_fs.plots.subsets import plot_frequency_profile as frequency_profile
from deap_fs.plots.subsets import plot_score_size as score_size

__all__ = [
    "bands",
    "boxes",
    "calibration",
    "confusion",
    "convergence",
    "critical_difference",
    "differences",
    "ecdf",
    "effects",
    "frequencies",
    "frequency_profile",
    "front",
    "heat_map",
    "new_axes",
    "paired",
    "precision_recall",
    "predicted",
    "residuals",
    "roc",
    "score_size",
    "spectrum",
    "subset_curve",
]
