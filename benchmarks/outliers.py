"""How often `is_outlier` flags ordinary held-out rows, and how often it finds faults that are put into them.

The domain is recorded on four fifths of each table, with its groups whole, and each fifth is tested in turn.
That is done for all the columns, as a network or a model for spectra needs them, and for the ten that the F
test ranks first, which stand for a selected subset. No search runs.
"""

import numpy as np
import pandas as pd
from common import arguments, groups_of
from sklearn.model_selection import GroupKFold

from deap_fs.estimators.domain.region import Domain

SPECTRA = ["raman_emulsions", "raman_fishoil", "gasoline", "cookie", "tecator"]
TABLES = [
    "turning_h13_force", "turning_12l14", "yacht", "concrete", "slump", "energy", "gas_drift_batch1", "musk1",
    "ecoli", "sonar", "ionosphere", "lsvt", "arrhythmia", "madelon", "isolet", "colon", "lung_small",
    "leukemia", "arcene", "prostate_ge", "warpar10p", "yale",
]  # fmt: skip
SUBSET = 10
#: A pair of columns with this correlation cannot be at opposite ends of their ranges.
CLOSE = 0.95


def with_cells(rows, columns, values):
    changed = rows.copy()
    changed[np.arange(len(rows)), columns] = values
    return changed


def faults(train, rows, heights, rng):
    """The held-out rows with each fault that applies. Only spectra have `heights`, which a spike takes."""
    low = np.nanmin(train, axis=0)
    high = np.nanmax(train, axis=0)
    columns = rng.choice(np.flatnonzero(high > low), len(rows))
    yield "units", rows * 1000
    yield "stuck", with_cells(rows, columns, (high + 10 * (high - low))[columns])
    if heights is not None:
        yield "zeros", np.zeros_like(rows)
        yield "spike", with_cells(rows, columns, rows[np.arange(len(rows)), columns] + heights)
    some = rng.permutation(np.flatnonzero(high > low))[:500]
    correlations = np.triu(np.nan_to_num(np.corrcoef(train[:, some].T)), 1)
    if correlations.max() > CLOSE:
        first, second = some[list(np.unravel_index(correlations.argmax(), correlations.shape))]
        yield "combination", with_cells(with_cells(rows, first, high[first]), second, low[second])


def best_columns(numbers, y):
    """By the F test: the fraction of each column's variance that the target explains."""
    is_quantity = y.dtype.kind == "f" or y.nunique() > 30
    basis = y.to_frame() if is_quantity else pd.get_dummies(y, drop_first=True)
    basis = np.linalg.qr((basis - basis.mean()).to_numpy(float))[0]
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    return numbers.columns[np.argsort(-((basis.T @ scaled) ** 2).sum(axis=0), kind="stable")[:SUBSET]]


def flags_of(folder, name):
    """A record for each fold, set of columns and kind of row."""
    table = pd.read_csv(folder / f"{name}.csv.gz")
    X = table.iloc[:, :-1]
    numbers = X.select_dtypes("number").astype(float)
    groups = groups_of(folder, name, numbers.fillna(0).to_numpy())
    units = np.arange(len(X)) if groups is None else groups
    rng = np.random.default_rng(0)
    for train, test in GroupKFold(5, shuffle=True, random_state=0).split(X, groups=units):
        choices = {"all": numbers.columns}
        if numbers.shape[1] > SUBSET:
            choices["ten"] = best_columns(numbers.iloc[train], table.iloc[train, -1])
        for choice, columns in choices.items():
            chosen = pd.concat([numbers[columns], X.drop(columns=numbers.columns)], axis=1)
            domain = Domain(chosen.iloc[train], np.ones(chosen.shape[1], bool), units[train])
            cells = numbers[columns].to_numpy()
            heights = np.ptp(numbers.to_numpy()[test], axis=1) if name in SPECTRA else None
            kinds = [("ordinary", cells[test]), *faults(cells[train], cells[test], heights, rng)]
            for kind, rows in kinds:
                texts = chosen.iloc[test, len(columns) :].reset_index(drop=True)
                new = pd.concat([pd.DataFrame(rows, columns=columns), texts], axis=1)
                flags = domain.reasons(new) != ""
                yield {
                    "data": name,
                    "columns": choice,
                    "kind": kind,
                    "flagged": flags.sum(),
                    "rows": len(flags),
                }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", default=SPECTRA + TABLES, metavar="NAME")
    given = parser.parse_args()
    records = pd.DataFrame(record for name in given.only for record in flags_of(given.data, name))
    sums = records.groupby(["columns", "data", "kind"], sort=False)[["flagged", "rows"]].sum()
    percentages = (100 * sums["flagged"] / sums["rows"]).unstack("kind")
    print("Percentage of rows flagged")
    print(percentages.sort_index().round(1).to_string(na_rep=""))
    print(
        percentages.groupby("columns").agg(["mean", "median", "min", "max", "count"]).T.round(1).to_string()
    )


if __name__ == "__main__":
    main()
