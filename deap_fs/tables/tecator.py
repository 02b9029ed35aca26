"""The spectra that ship with the package."""

from pathlib import Path

import pandas as pd

FILE = Path(__file__).with_name("shipped") / "tecator.csv"


def load_tecator() -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Load the near-infrared spectra of 215 samples of meat, with their fat content.

    A Tecator Infratec Food and Feed Analyzer recorded the spectra. They ship with the package, so nothing
    is downloaded.

    Returns
    -------
    X : DataFrame of shape (215, 100)
        The absorbances in 100 channels from 850 to 1050 nm.
    y : Series of shape (215,)
        The fat content, in percent.
    groups : Series of shape (215,)
        A number that is equal for rows with identical spectra. Pass it as `groups`, so that no fold
        tests a spectrum that it has trained on.

    Notes
    -----
    The data are in the public domain. Their permission note is `deap_fs/tables/shipped/tecator.txt`.

    Examples
    --------
    >>> X, y, groups = fs.load_tecator()
    >>> X.shape
    (215, 100)
    >>> groups.nunique()
    193
    """
    X = pd.read_csv(FILE)
    y = X.pop("fat")
    return X, y, X.groupby(list(X), sort=False).ngroup().rename("group")
