"""Held-out error of committees and consensus subsets, beside all features and a tuned filter."""

import warnings

import numpy as np
from common import arguments, print_table
from protocol import half_of, knn, splits
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

import deap_fs as fs

CLASSES = ["sonar", "colon", "lsvt", "warpar10p", "ionosphere", "lung_small", "prostate_ge", "yale"]
SPECTRA = ["gasoline", "tecator", "raman_emulsions", "cookie"]
STRATEGIES = {"GA": fs.GA(), "PSO": fs.PSO()}
BANDS = 40


def tuned_filter(X, y, groups, seed):
    sizes = [size for size in (2, 5, 10, 20, 50, 100, 200, 500) if size < X.shape[1]]
    cv = (StratifiedKFold if groups is None else StratifiedGroupKFold)(5, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # constant columns, and classes of a few rows
        return GridSearchCV(
            make_pipeline(SelectKBest(), knn(X)), {"selectkbest__k": [*sizes, "all"]}, cv=cv
        ).fit(X, y, groups=groups)


def class_errors(seed, train, test):
    X, y, groups = train
    models = {"all features": knn(X).fit(X, y), "tuned filter": tuned_filter(*train, seed)}
    for label, strategy in STRATEGIES.items():
        searches = {
            f"{label} single": fs.EvolutionarySelector(knn(X), strategy, random_state=seed),
            f"{label} consensus": fs.EvolutionarySelector(
                knn(X), strategy, budget=600, n_searches=20, random_state=seed
            ),
            f"{label} committee": fs.SubsetCommitteeClassifier(knn(X), strategy, random_state=seed),
        }
        models |= {name: model.fit(X, y, groups=groups) for name, model in searches.items()}
    return {name: 1 - model.score(*test) for name, model in models.items()}


def spectrum_errors(seed, train, test):
    X, y, groups = train
    settings = {
        "scoring": "neg_root_mean_squared_error",
        "band_width": round(X.shape[1] / BANDS),
        "random_state": seed,
    }
    # With every band required, the components are chosen exactly as for the members.
    models = {
        "full spectrum": fs.EvolutionarySelector(
            fs.TunedPLSRegression(scale=False), required=range(X.shape[1]), **settings
        )
    }
    for label, strategy in STRATEGIES.items():
        models[f"{label} committee"] = fs.SubsetCommitteeRegressor(
            fs.TunedPLSRegression(scale=False), strategy, **settings
        )
    return {
        name: root_mean_squared_error(test[1], model.fit(X, y, groups=groups).predict(test[0]))
        for name, model in models.items()
    }


def rows(options, names, errors, average):
    found = {}

    def row(name, half, values):
        return {"data": name, "half": half} | {
            label: f"{value:.3f}" for label, value in zip(labels, values, strict=True)
        }

    for name in names:
        each = [
            errors(*split) for split in splits(options.data, name, options.splits, classes=names is CLASSES)
        ]
        labels = list(each[0])
        found[name] = np.mean([list(split.values()) for split in each], axis=0)
        yield row(name, half_of(name), found[name])
    for half in ("tuning", "held back", "both"):
        means = average(np.array([found[name] for name in names if half in ("both", half_of(name))]))
        yield row(f"share of {labels[0]}", half, means / means[0])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--splits", type=int, default=10)
    options = parser.parse_args()
    print_table(rows(options, CLASSES, class_errors, lambda errors: errors.mean(axis=0)))
    print_table(rows(options, SPECTRA, spectrum_errors, lambda errors: np.exp(np.log(errors).mean(axis=0))))
