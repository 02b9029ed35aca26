"""Every estimator of scikit-learn, and real models of other libraries, with settings that keep them quick."""

import warnings
from inspect import signature

import numpy as np
from imblearn import ensemble as imbalanced_ensemble
from imblearn import over_sampling, under_sampling
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import loguniform
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import all_estimators
from xgboost import XGBClassifier, XGBRegressor

#: Whichever of these an estimator has.
_QUICK = {
    "cv": 2,
    "n_estimators": 2,
    "max_iter": 5,
    "max_trials": 5,
    "max_subpopulation": 20,
    "n_components": 2,
    "n_clusters": 2,
    "n_quantiles": 5,
    "Cs": 2,
    "thresholds": 5,
    "max_doc_update_iter": 3,
    "random_state": 0,
}
_SPECIAL = {
    "CCA": {"n_components": 1},
    "PLSCanonical": {"n_components": 1},
    "PLSSVD": {"n_components": 1},
    "LinearDiscriminantAnalysis": {"n_components": None},
    "ElasticNetCV": {"alphas": [0.01, 0.1]},
    "LassoCV": {"alphas": [0.01, 0.1]},
    "MultiTaskElasticNetCV": {"alphas": [0.01, 0.1]},
    "MultiTaskLassoCV": {"alphas": [0.01, 0.1]},
    "RadiusNeighborsClassifier": {"radius": 5},
    "RadiusNeighborsRegressor": {"radius": 5},
    "SelectKBest": {"k": 2, "score_func": f_regression},
    "SequentialFeatureSelector": {"n_features_to_select": 1},
    "ColumnTransformer": {"transformers": [("scaled", StandardScaler(), [0, 2])], "remainder": "passthrough"},
    "FeatureUnion": {"transformer_list": [("standard", StandardScaler()), ("range", MinMaxScaler())]},
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
    "OrthogonalMatchingPursuitCV": {"max_iter": 2},
    "SelectFdr": {"score_func": f_regression},
    "SelectFpr": {"score_func": f_regression},
    "SelectFwe": {"score_func": f_regression},
    "SelectPercentile": {"score_func": f_regression, "percentile": 70},
    "GenericUnivariateSelect": {"score_func": f_regression, "param": 70},
    "MissingIndicator": {"features": "all"},
    "TSNE": {"max_iter": 250, "perplexity": 3, "method": "exact"},
    "SparseCoder": {"dictionary": np.eye(2, 4)},
}


def _built(name, kind):
    accepted = signature(kind).parameters
    settings = {key: value for key, value in _QUICK.items() if key in accepted} | _SPECIAL.get(name, {})
    part = Ridge()
    if "Classifier" in name:
        part = LogisticRegression()
    for key in ("estimator", "base_estimator"):
        is_needed = key in accepted and accepted[key].default in (accepted[key].empty, None)
        if is_needed and not name.startswith(("AdaBoost", "Bagging", "RANSAC", "Calibrated")):
            settings[key] = part
            break
    if "estimators" in accepted:
        settings["estimators"] = [("plain", part), ("scaled", make_pipeline(StandardScaler(), part))]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # some are deprecated
        return kind(**settings)


def _of_scikit_learn():
    models = {name: _built(name, kind) for name, kind in all_estimators(["classifier", "regressor"])}
    for name, kind in all_estimators("transformer"):
        if name not in models:
            last = LogisticRegression() if name == "NeighborhoodComponentsAnalysis" else Ridge()
            models[name] = make_pipeline(_built(name, kind), last)
    return models


MODELS = _of_scikit_learn() | {
    "GridSearchCV": GridSearchCV(LogisticRegression(), {"C": range(1, 3)}, cv=2),
    "GridSearchCV of a stack": GridSearchCV(
        StackingClassifier([("bayes", GaussianNB())], cv=2), {"passthrough": [True]}, cv=2, scoring="roc_auc"
    ),
    "RandomizedSearchCV": RandomizedSearchCV(
        Ridge(), {"alpha": loguniform(0.1, 10)}, n_iter=2, cv=2, random_state=0
    ),
}
OTHER_LIBRARIES = {
    "XGBClassifier": XGBClassifier(n_estimators=2, n_jobs=1, random_state=0),
    "XGBRegressor": XGBRegressor(n_estimators=2, n_jobs=1, random_state=0),
    "LGBMClassifier": LGBMClassifier(
        n_estimators=2, min_child_samples=3, n_jobs=1, verbose=-1, random_state=0
    ),
    "LGBMRegressor": LGBMRegressor(n_estimators=2, min_child_samples=3, n_jobs=1, verbose=-1, random_state=0),
    "SMOTE": make_sampling_pipeline(over_sampling.SMOTE(random_state=0), LogisticRegression()),
    "RandomUnderSampler": make_sampling_pipeline(
        StandardScaler(), under_sampling.RandomUnderSampler(random_state=0), GaussianNB()
    ),
    "BalancedRandomForestClassifier": imbalanced_ensemble.BalancedRandomForestClassifier(2, random_state=0),
    "BalancedBaggingClassifier": imbalanced_ensemble.BalancedBaggingClassifier(
        n_estimators=2, random_state=0
    ),
    "RUSBoostClassifier": imbalanced_ensemble.RUSBoostClassifier(n_estimators=2, random_state=0),
}
