"""Times subsets of a table with text and missing cells, behind a ColumnTransformer, on both backends."""

import argparse

import numpy as np
import pandas as pd
from common import timed
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import deap_fs as fs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--subsets", type=int, default=20, help="for scikit-learn; kernels get 20 times more")
count = parser.parse_args().subsets

rng = np.random.default_rng(0)
numbers = pd.DataFrame(rng.normal(size=(500, 24))).add_prefix("number")
text = pd.DataFrame(rng.choice(list("abcd"), size=(500, 6))).add_prefix("text")
y = numbers["number0"] + (text["text0"] == "a") + rng.normal(0, 0.5, 500) > 0
X = numbers.mask(rng.random(numbers.shape) < 0.05).join(text)
parts = [
    ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), list(numbers)),
    ("text", OneHotEncoder(handle_unknown="ignore"), list(text)),
]
masks = rng.random((20 * count + 1, X.shape[1])) < 0.5

for model in (RidgeClassifier(), LogisticRegression(), KNeighborsClassifier()):
    pipeline = make_pipeline(ColumnTransformer(parts), model)
    milliseconds = {}
    for backend, own in {"auto": masks[1:], "sklearn": masks[1 : count + 1]}.items():
        problem = fs.FeatureSubset(pipeline, X, y, n_jobs=1, backend=backend)
        problem.score(masks[0])  # a kernel compiles here
        seconds, _ = timed(lambda problem=problem, own=own: problem.score(own))
        milliseconds[problem.backend] = round(1000 * seconds / len(own), 2)
    print(type(model).__name__, "milliseconds a subset:", milliseconds)
