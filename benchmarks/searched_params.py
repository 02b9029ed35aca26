"""What `params=` costs beside fixed settings, and a search of hyperparameters beside other libraries."""

import time
from importlib.util import find_spec

from common import arguments, cpu_seconds, load, np, print_table
from scipy.stats import loguniform, randint, uniform
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

import deap_fs as fs

SVM = {"C": (0.1, 100), "gamma": (1e-3, 1)}
SVM_PARAMS = {name: loguniform(*ends) for name, ends in SVM.items()}
NEIGHBOURS = {"n_neighbors": range(1, 16)}
CASES = {
    "kNN: k": ("sonar", KNeighborsClassifier(), NEIGHBOURS),
    "kNN: k, on colon": ("colon", KNeighborsClassifier(), NEIGHBOURS),
    "kNN: k, weights, p": (
        "sonar",
        KNeighborsClassifier(),
        NEIGHBOURS | {"weights": ["uniform", "distance"], "p": [1, 2]},
    ),
    "SVC: C, gamma": ("sonar", SVC(), SVM_PARAMS),
    "SVC: C, gamma, on colon": ("colon", SVC(), SVM_PARAMS),
    "SVR: C, epsilon": ("gasoline", SVR(), {"C": loguniform(0.1, 100), "epsilon": uniform(0, 0.5)}),
    "logistic: C": ("sonar", LogisticRegression(), {"C": loguniform(0.01, 10)}),
    "ridge: alpha": ("sonar", RidgeClassifier(), {"alpha": loguniform(0.01, 100)}),
    "naive Bayes: smoothing": ("sonar", GaussianNB(), {"var_smoothing": loguniform(1e-9, 1)}),
    "kernel ridge: alpha, gamma": (
        "tecator",
        KernelRidge(kernel="rbf"),
        {"alpha": loguniform(1e-3, 1), "gamma": loguniform(1e-3, 1)},
    ),
    "PLS: components": ("gasoline", PLSRegression(), {"n_components": range(1, 11)}),
    "tree: depth, leaf": (
        "sonar",
        DecisionTreeClassifier(),
        {"max_depth": range(1, 11), "min_samples_leaf": randint(1, 20)},
    ),
    "forest: features": ("sonar", RandomForestClassifier(10), {"max_features": uniform(0.1, 0.5)}),
}
POPULATION = 50
FEATURES = 20
#: The fixed cost is the mean over so many of the settings, since it depends on them.
FIXED_SETTINGS = 8


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def prefixed(params):
    return {f"model__{name}": values for name, values in params.items()}


def cost(folder, name, budget):
    data, model, params = CASES[name]
    X, y = load(folder, data)
    model = scaled(model)
    params = prefixed(params)
    problem = fs.FeatureSubset(model, X, y, params=params, cache_size=0, n_jobs=1)
    rng = np.random.default_rng(0)
    genomes = problem.space.sample(POPULATION, rng)
    masks = rng.random((POPULATION, X.shape[1])) < FEATURES / X.shape[1]
    genomes[:, : X.shape[1]] = masks
    problem.fitness(genomes)
    searched = cpu_seconds(lambda: problem.fitness(genomes), 0.2)[0]
    fixed = []
    for genome in genomes[:FIXED_SETTINGS]:
        own = clone(model).set_params(**problem.settings(genome))
        plain = fs.FeatureSubset(own, X, y, cache_size=0, n_jobs=1)
        fixed.append(cpu_seconds(lambda plain=plain: plain.fitness(masks), 0.03)[0])

    selector = fs.EvolutionarySelector(model, budget=budget, params=params, random_state=0, n_jobs=1)
    whole = cpu_seconds(lambda: selector.fit(X, y), 0.2)[0]
    tuned = clone(model).set_params(**selector.best_params_)
    plain_selector = clone(selector).set_params(estimator=tuned, params=None)
    plain_whole = cpu_seconds(lambda: plain_selector.fit(X, y), 0.2)[0]
    return {
        "parameters": name,
        "fixed, µs": f"{1e6 * np.mean(fixed) / POPULATION:.0f}",
        "searched, µs": f"{1e6 * searched / POPULATION:.0f}",
        "ratio": f"{searched / np.mean(fixed):.2f}",
        "ratio of whole fits": f"{whole / plain_whole:.2f}",
    }


def by_us(X, y, folds, budget, strategy):
    settings = {"cv": folds, "params": prefixed(SVM_PARAMS), "random_state": 0, "n_jobs": 1}
    selector = fs.EvolutionarySelector(
        scaled(SVC()), strategy, budget, required=range(X.shape[1]), **settings
    )
    return selector.fit(X, y).search_score_, budget


def by_random_search(X, y, folds, budget):
    search = RandomizedSearchCV(scaled(SVC()), prefixed(SVM_PARAMS), n_iter=budget, cv=folds, random_state=0)
    return search.fit(X, y).best_score_, budget


def by_optuna(X, y, folds, budget):
    import optuna

    def score(trial):
        settings = {name: trial.suggest_float(name, *ends, log=True) for name, ends in SVM.items()}
        return cross_val_score(scaled(SVC(**settings)), X, y, cv=folds).mean()

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(score, budget)
    return study.best_value, budget


def by_ga_search(X, y, folds, budget):
    from sklearn_genetic import GASearchCV
    from sklearn_genetic.space import Continuous

    grid = prefixed({name: Continuous(*ends, distribution="log-uniform") for name, ends in SVM.items()})
    search = GASearchCV(
        scaled(SVC()), cv=folds, param_grid=grid, population_size=20, generations=budget // 40, verbose=False
    )
    return search.fit(X, y).best_score_, len(search.cv_results_["params"])


def tuning(folder, budget):
    """An SVM's C and gamma on all of sonar's columns. A library that is not installed is left out."""
    X, y = load(folder, "sonar")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    by_us(X, y, folds, 10, "ga")
    searches = {
        "deap_fs, GA": lambda *given: by_us(*given, "ga"),
        "deap_fs, PSO": lambda *given: by_us(*given, "pso"),
        "RandomizedSearchCV": by_random_search,
    }
    for name, module, search in (
        ("Optuna", "optuna", by_optuna),
        ("GASearchCV", "sklearn_genetic", by_ga_search),
    ):
        if find_spec(module):
            searches[name] = search
    for name, search in searches.items():
        started = time.process_time()
        score, count = search(X, y, folds, budget)
        seconds = time.process_time() - started
        yield {
            "search": name,
            "settings tried": count,
            "seconds": f"{seconds:.2f}",
            "best score": f"{score:.3f}",
        }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--budget", type=int, default=1000, help="the evaluations of a whole fit")
    parser.add_argument("--settings", type=int, default=200, help="the settings that each library tries")
    parser.add_argument("--part", choices=["cost", "tuning"], help="print only this table")
    given = parser.parse_args()
    if given.part != "tuning":
        print_table(cost(given.data, name, given.budget) for name in CASES)
    if given.part != "cost":
        print_table(tuning(given.data, given.settings))
