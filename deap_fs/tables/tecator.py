"""The spectra that ship with the package."""

from pathlib import Path

import pandas as pd

FILE = Path(__file__).with_name("shipped") / "tecator.csv"


def load_tecator() -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Near-infrared spectra of 215 samples of meat, from a Tecator Infratec Food and Feed Analyzer.

    The data are in the public domain; their permission note is `deap_fs/tables/shipped/tecator.txt`.

    Returns
    -------
    X : DataFrame of shape (215, 100)
        Absorbances from 850 to 1050 nm.
    y : Series
        Fat, in percent.
    groups : Series
        Equal for rows with identical spectra, which would leak across folds.
    """
    X = pd.read_csv(FILE)
    y = X.pop("fat")
    return X, y, X.groupby(list(X), sort=False).ngroup().rename("group")
