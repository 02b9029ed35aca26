"""The names that pages give to scores and to the axes of spectra."""

_SCORES = {
    "score": "estimator's own score",
    "r2": "R²",
    "roc_auc": "AUC",
    "roc_auc_ovr": "one-against-rest AUC",
    "f1": "F1",
    "f1_macro": "macro F1",
    "f1_weighted": "weighted F1",
    "balanced_accuracy": "balanced accuracy",
    "average_precision": "average precision",
    "matthews_corrcoef": "Matthews correlation",
    "neg_log_loss": "negative log loss",
    "neg_brier_score": "negative Brier score",
    "neg_mean_absolute_error": "negative mean absolute error",
    "neg_mean_squared_error": "negative mean squared error",
    "neg_root_mean_squared_error": "negative RMSE",
}
_QUANTITIES = {
    "wavelength": ("nm", "µm", "μm", "um"),
    "wavenumber": ("cm-1", "cm^-1", "cm⁻¹", "1/cm"),
    "chemical shift": ("ppm",),
    "energy": ("eV",),
    "frequency": ("Hz",),
}


def score_name(scoring: str) -> str:
    """The usual name of one of scikit-learn's scorers. Any other keeps its own."""
    name, _, positive = scoring.partition(":")
    if positive:
        return f"{_SCORES.get(name, name)} of the class {positive!r}"
    return _SCORES.get(name, name)


def axis_name(unit: str) -> str:
    """The label of a spectral axis with this unit, which may be unknown."""
    for quantity, units in _QUANTITIES.items():
        if unit in units:
            return f"{quantity} ({'cm⁻¹' if quantity == 'wavenumber' else unit})"
    return "spectral position (from the column names)"
