"""The calls behind the stored files: `write.py` made them under a release, and the tests make them again.

A case never changes once a release has written its files. Only public names are used here.
"""

import numpy as np
import pandas as pd
from deap import tools
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import deap_fs as fs

_draws = np.random.RandomState(0)  # NumPy never changes the stream of this generator
X = pd.DataFrame(_draws.randn(48, 10).round(3), columns=list("abcdefghij"))
AMOUNTS = (X["a"] + X["b"] + 0.5 * _draws.randn(48)).round(3).to_numpy()
CLASSES = np.where(AMOUNTS > 0, "yes", "no")
GROUPS = np.arange(48) // 6
WORTH = _draws.randn(24).round(3)
#: A target that belongs to the groups more than to the rows.
LEVELS = 3.0 * GROUPS + AMOUNTS


def price(masks):
    return 0.02 * masks.sum(axis=1)


def other_price(masks):
    return 0.05 * masks.sum(axis=1)


def hits(truth, predicted):
    return np.mean(truth == predicted)


def own_score(model, X, y):
    return model.score(X, y)


def flip_one(genomes, space, rng):
    genomes[range(len(genomes)), rng.integers(space.size, size=len(genomes))] ^= True


def worth_of(weights, offset=0.5):
    return lambda genomes: genomes @ weights + offset


def selector(model=None, strategy=None, **settings):
    settings = {"budget": 12, "cv": 2} | settings
    return fs.EvolutionarySelector(model or GaussianNB(), strategy or fs.GA(6), **settings)


def network(kind=fs.EvolvedMLPRegressor, **settings):
    return kind((2,), **{"strategy": fs.GA(8), "budget": 24} | settings)


STRATEGIES = {
    "ga": lambda: fs.GA(6),
    "ga-textbook": lambda: fs.GA.textbook(population_size=6),
    "nsga2": lambda: fs.NSGA2(6),
    "pso": lambda: fs.PSO(6),
    "pso-textbook": lambda: fs.PSO.textbook(population_size=6),
    "pso-sticky": lambda: fs.PSO.sticky(population_size=6),
    "isbpso": lambda: fs.ISBPSO(6),
    "competitive": lambda: fs.CompetitiveSwarm(6),
    "random": lambda: fs.RandomSearch(6),
    "forward": lambda: fs.ForwardSelection(6),
    "ranked": lambda: fs.TopRanked(),
}


def models():
    """For each name, an unfitted model and its target."""
    cases = {
        f"selector-{name}": (selector(strategy=make(), random_state=0), CLASSES)
        for name, make in STRATEGIES.items()
    }
    committee = {"budget": 6, "n_searches": 2, "random_state": 0}
    scorer = make_scorer(f1_score, pos_label="yes")
    searched = {"C": loguniform(0.1, 10), "degree": range(2, 4), "kernel": ["rbf", "poly"]}
    filtered = make_pipeline(
        fs.CorrelationFilter(6), selector(Ridge(), cv=TimeSeriesSplit(2), random_state=0)
    )
    return cases | {
        "selector-scorer": (selector(cv=KFold(2), scoring=scorer, random_state=0), CLASSES),
        "selector-started": (selector(start_from=fs.CorrelationFilter(), random_state=0), CLASSES),
        "selector-filtered": (filtered, AMOUNTS),
        "committee-classifier": (fs.SubsetCommitteeClassifier(GaussianNB(), **committee), CLASSES),
        "committee-regressor": (fs.SubsetCommitteeRegressor(Ridge(), **committee), AMOUNTS),
        "network-classifier": (network(fs.EvolvedMLPClassifier, random_state=0), CLASSES),
        "network-regressor": (network(strategy=fs.PSO(8), polish=3, random_state=0), AMOUNTS),
        "network-gray": (network(encoding="gray", random_state=0), AMOUNTS),
        "fixed-epoch-classifier": (fs.FixedEpochMLPClassifier(2, 10), CLASSES),
        "fixed-epoch-regressor": (fs.FixedEpochMLPRegressor(2, 10), AMOUNTS),
        "pls": (fs.TunedPLSRegression(3), AMOUNTS),
        "correlation-filter": (fs.CorrelationFilter(), AMOUNTS),
        "importance-filter": (fs.ImportanceFilter(n_repeats=2, n_estimators=3, random_state=0), CLASSES),
        "peak-filter": (fs.PeakFilter(), AMOUNTS),
        "automatic-classifier": (fs.AutoSubsetClassifier(budget=24, random_state=0), CLASSES),
        "automatic-regressor": (fs.AutoSubsetRegressor(budget=24, random_state=0), AMOUNTS),
        "spectra": (fs.SpectraRegressor(budget=12, n_searches=2, random_state=0), AMOUNTS),
        "selector-params": (selector(SVC(), params=searched, random_state=0), CLASSES),
        "network-inputs": (network(select_features=True, random_state=0), AMOUNTS),
    }


def answers_of(model):
    """Probabilities where there are any, or else predictions, or else the kept columns."""
    method = next(name for name in ("predict_proba", "predict", "transform") if hasattr(model, name))
    return np.asarray(getattr(model, method)(X[:8]))


def _subsets(model=None, y=CLASSES, **settings):
    return fs.FeatureSubset(model or KNeighborsClassifier(3), X, y, **{"cv": 3} | settings)


def _bits():
    return fs.Objective(worth_of(WORTH), fs.Bits(24))


def _reals():
    return fs.Objective(lambda genomes: -(genomes**2).sum(axis=1), fs.Reals(4, -2, 3))


def _weights(**settings):
    return fs.NetworkWeights(X, AMOUNTS, hidden_layer_sizes=(2,), **settings)


def _few_weights(encoding):
    return fs.NetworkWeights(X[["a", "b"]], AMOUNTS, hidden_layer_sizes=(1,), encoding=encoding)


def _toolbox(problem, strategy="ga", seed=0):
    return lambda: fs.make_toolbox(problem(), STRATEGIES.get(strategy, lambda: strategy)(), seed)


def _with_deap_operators():
    toolbox = fs.make_toolbox(_bits(), fs.GA(6), seed=0)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    return toolbox


def _with_own_operators():
    toolbox = fs.make_toolbox(_bits(), fs.GA(6), seed=0)
    toolbox.register("mutate", fs.Mutation(flip_one, toolbox))
    toolbox.register("select", fs.Selection("tournament", toolbox, size=5))
    toolbox.register("evaluate", lambda individual: (float(sum(individual)),))
    return toolbox


#: For each name, what makes its toolbox.
SEARCHES = {
    **{f"masks-{name}": _toolbox(_subsets, name) for name in STRATEGIES},
    **{
        f"bits-{name}": _toolbox(_bits, name)
        for name in STRATEGIES
        if name not in ("forward", "ranked", "isbpso")
    },
    **{
        f"reals-{name}": _toolbox(_reals, name)
        for name in ("ga", "ga-textbook", "pso", "pso-textbook", "random")
    },
    "masks-objective": _toolbox(lambda: fs.Objective(worth_of(WORTH), fs.Masks(24, 2, 9))),
    "masks-unseeded": _toolbox(_subsets, seed=None),
    "masks-schedule": _toolbox(_subsets, fs.GA(6, mutation_rate=lambda gone: 1 - gone / 2, restart_after=2)),
    "masks-svm": _toolbox(lambda: _subsets(make_pipeline(StandardScaler(), SVC()))),
    "masks-logistic": _toolbox(lambda: _subsets(LogisticRegression())),
    "masks-tree": _toolbox(lambda: _subsets(DecisionTreeClassifier())),
    "masks-grouped": _toolbox(lambda: _subsets(Ridge(), AMOUNTS, groups=GROUPS)),
    "masks-few-groups": _toolbox(lambda: _subsets(Ridge(), LEVELS, groups=GROUPS)),
    "masks-one-group-a-fold": _toolbox(lambda: _subsets(Ridge(), AMOUNTS, groups=GROUPS, cv=GroupKFold(8))),
    "masks-bands": _toolbox(lambda: _subsets(band_width=2, required=["a"], costs={"c": 3.0})),
    "masks-functions": _toolbox(lambda: _subsets(GaussianNB(), penalty=price, scoring=make_scorer(hits))),
    "masks-own-score": _toolbox(lambda: _subsets(GaussianNB(), scoring=own_score)),
    "bits-deap-operators": _with_deap_operators,
    "bits-own-operators": _with_own_operators,
    "weights-ga": _toolbox(_weights),
    "weights-pso": _toolbox(lambda: _weights(readout="solve", cv=3), "pso"),
    "weights-ordered": _toolbox(lambda: _weights(readout="solve", cv=TimeSeriesSplit(3))),
    "weights-gray": _toolbox(lambda: _weights(encoding="gray", bits_per_weight=4)),
}
#: Each search was stored at the first budget, within a generation, and then run on to the second.
BUDGETS = 20, 42

_PROBLEMS = {
    "masks": _subsets,
    "reals": _reals,
    "weights": lambda: _few_weights("real"),
    "binary": lambda: _few_weights("binary"),
    "gray": lambda: _few_weights("gray"),
}
#: These leave every setting open, even the size of the population, so they need larger budgets.
DEFAULT_SEARCHES = {
    f"default-{name}-{kind.__name__.lower()}": _toolbox(problem, kind())
    for name, problem in _PROBLEMS.items()
    for kind in (fs.GA, fs.PSO)
}


def search(name):
    """What makes the toolbox of a search, and its two budgets."""
    if name in DEFAULT_SEARCHES:
        return DEFAULT_SEARCHES[name], (410, 810)
    return SEARCHES[name], BUDGETS


SMALL_NETWORK = [np.full((X.shape[1], 2), 0.01), np.full((2, 1), 0.001)], [np.zeros(2), np.zeros(1)]


def fits(budget):
    """For each name, an unfitted estimator that takes a checkpoint folder, and its target."""
    return {
        "selector": (selector(budget=budget, random_state=0), CLASSES),
        "selector-svm": (selector(SVC(), budget=budget, random_state=0), CLASSES),
        "selector-unseeded": (selector(budget=budget, n_searches=2), CLASSES),
        "selector-started": (
            selector(budget=budget, start_from=fs.CorrelationFilter(), random_state=0),
            CLASSES,
        ),
        "committee": (
            fs.SubsetCommitteeClassifier(GaussianNB(), fs.PSO(6), budget, n_searches=2, random_state=0),
            CLASSES,
        ),
        "network": (network(fs.EvolvedMLPClassifier, budget=budget, random_state=0), CLASSES),
        "network-ordered": (
            network(budget=budget, readout="solve", readout_cv=TimeSeriesSplit(3), random_state=0),
            AMOUNTS,
        ),
        "network-gray-started": (
            network(budget=budget, encoding="gray", initial_weights=SMALL_NETWORK, random_state=0),
            X["a"] / 100,
        ),
        "network-validated": (network(budget=budget, validation_fraction=0.25, random_state=0), AMOUNTS),
    }


def _study(function, *arguments, **settings):
    def run(checkpoint, **changes):
        options = {"random_state": 0, "tracking": False, "progress": False, "checkpoint": checkpoint}
        return function(*arguments, **options | settings | changes)

    return run


def studies():
    """For each name, a function that runs the study with a given checkpoint folder."""
    strategies = {"ga": fs.GA(6), "pso": fs.PSO(6)}
    plain = {"nb": GaussianNB(), "knn": KNeighborsClassifier(3)}
    rankings = {"filter": fs.CorrelationFilter(), "front": selector(strategy=fs.NSGA2(6))}
    prices = {"penalty": loguniform(0.001, 0.1)}
    return {
        "assess": _study(fs.assess, selector(), X, CLASSES, cv=2),
        "assess-permutations": _study(fs.assess, selector(), X, CLASSES, cv=2, permutations=2),
        "assess-grouped": _study(fs.assess, selector(Ridge()), X, AMOUNTS, cv=4, groups=GROUPS),
        "assess-few-groups": _study(fs.assess, selector(Ridge()), X, LEVELS, cv=4, groups=GROUPS),
        "compare-few-groups": _study(
            fs.compare, selector(Ridge()), strategies, X, LEVELS, repeats=2, groups=GROUPS
        ),
        "models-few-groups": _study(fs.compare_models, {"ridge": Ridge()}, X, LEVELS, cv=4, groups=GROUPS),
        "assess-ordered": _study(fs.assess, selector(Ridge(), cv=TimeSeriesSplit(2)), X, AMOUNTS, cv=2),
        "assess-svm": _study(fs.assess, selector(SVC()), X, CLASSES, cv=2),
        "assess-network": _study(fs.assess, network(), X, AMOUNTS, cv=2),
        "assess-functions": _study(fs.assess, selector(penalty=price, scoring=own_score), X, CLASSES, cv=2),
        "compare": _study(fs.compare, selector(), strategies, X, CLASSES, repeats=2),
        "compare-ordered": _study(
            fs.compare, selector(Ridge(), cv=TimeSeriesSplit(2)), strategies, X, AMOUNTS, repeats=2
        ),
        "compare-gray": _study(fs.compare, network(encoding="gray"), strategies, X, AMOUNTS, repeats=2),
        "sweep": _study(fs.sweep, selector(), {"strategy__population_size": [4, 6]}, X, CLASSES, repeats=2),
        "sweep-network": _study(fs.sweep, network(), {"encoding": ["real", "binary"]}, X, AMOUNTS, repeats=2),
        "sweep-functions": _study(
            fs.sweep, selector(), {"penalty": [price, other_price]}, X, CLASSES, repeats=2
        ),
        "sweep-lambdas": _study(
            fs.sweep,
            selector(),
            {"penalty": [lambda masks: price(masks), lambda masks: other_price(masks)]},
            X,
            CLASSES,
            repeats=2,
        ),
        "sweep-adaptive": _study(
            fs.sweep, selector(), prices, X, CLASSES, repeats=2, samples=3, adaptive=True
        ),
        "curve": _study(fs.subset_curve, rankings, plain, X, CLASSES, sizes=[1, 3], cv=2),
        "models": _study(fs.compare_models, plain | {"selector": selector()}, X, CLASSES, cv=2),
        "models-failed": _study(
            fs.compare_models, plain | {"knn": KNeighborsClassifier(40)}, X, CLASSES, cv=2
        ),
        "benchmark": _study(fs.benchmark, {"bits": _bits(), "reals": _reals()}, strategies, 2, 18),
        "sweep-problem": _study(fs.sweep, _reals(), {"population_size": [4, 6]}, repeats=2, budget=18),
    }


#: The cases that the first release of format 2 wrote.
OF_FORMAT_2 = {
    "models": ["selector-ga", "selector-nsga2", "network-classifier", "network-regressor", "network-gray"],
    "searches": [*DEFAULT_SEARCHES, "reals-ga-textbook", "reals-pso-textbook", "bits-deap-operators"],
    "fits": ["selector", "network-validated", "network-gray-started"],
    "studies": ["assess", "compare", "compare-gray", "sweep", "sweep-network"],
}
#: The cases that the first release with journals of format 3 wrote.
OF_FORMAT_3 = {
    "models": ["selector-ga", "committee-classifier", "committee-regressor", "network-regressor"],
    "searches": ["default-masks-ga", "default-masks-pso", "default-gray-ga", "default-weights-pso"],
    "fits": ["selector", "committee", "network-validated"],
    "studies": ["assess", "assess-network", "compare", "benchmark", "sweep-problem"],
    "commands": ["select", "select-defaults", "select-amounts", "train", "compare"],
}
#: The kinds of model that came later within format 2 of saved models.
OF_MODELS_2 = {
    "models": ["automatic-classifier", "automatic-regressor", "spectra", "selector-params", "network-inputs"],
}
#: For the folder of each later release, its cases.
OF_RELEASE = {"format-2": OF_FORMAT_2, "format-3": OF_FORMAT_3, "models-2": OF_MODELS_2}


def tables():
    """The files of the commands. Each has its target last."""
    draws = np.random.RandomState(1)
    plain = X[list("abcde")].assign(label=CLASSES)
    walks = pd.DataFrame(draws.randn(80, 5).cumsum(axis=0).round(3), columns=[*"abcd", "level"])
    walks.insert(0, "date", pd.date_range("2020-01-01", periods=80).strftime("%Y-%m-%d"))
    answers = pd.DataFrame(draws.choice(["low", "mid", "high"], (60, 3)), columns=["size", "age", "cost"])
    mixed = plain.assign(colour=draws.choice(["red", "green", "blue"], 48))[[*"abc", "colour", "label"]]
    mixed.loc[3, "b"] = np.nan
    return {
        "plain.csv": plain,
        "amounts.csv": X[list("abcde")].assign(amount=AMOUNTS),
        "repeated.csv": plain.loc[np.arange(20).repeat(3)],
        "walks.csv": walks,
        "categories.csv": answers.assign(label=np.where(answers["size"] == "low", "yes", "no")),
        "mixed.csv": mixed,
    }


#: Each is run with `--no-tracking --json --checkpoint FOLDER`.
COMMANDS = {
    "select": "select plain.csv --budget 12 --folds 2",
    "select-defaults": "select plain.csv",
    "select-amounts": "select amounts.csv --budget 12 --folds 2",
    "select-repeated": "select repeated.csv --budget 12 --folds 2",
    "select-walks": "select walks.csv --budget 12 --folds 2",
    "select-categories": "select categories.csv --budget 6 --folds 2",
    "select-nb": "select plain.csv --model nb --budget 12 --folds 2",
    "select-text": "select mixed.csv --model tree --strategy nsga2 --budget 12 --folds 2",
    "select-committee": "select amounts.csv --model pls --committee --searches 2 --budget 6 --folds 2",
    "train": "train plain.csv --budget 100 --folds 2",
    "train-text": "train mixed.csv --budget 100 --folds 2",
    "compare": "compare plain.csv --budget 12 --folds 2 --repeats 2",
    "sweep": "sweep plain.csv --vary penalty=0.01,0.1 --budget 12 --folds 2 --repeats 2",
    "curve": "curve plain.csv --ranking correlation --ranking front --sizes 1,3 --budget 12 --folds 2",
}
