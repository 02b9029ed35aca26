"""Draws the README's picture: `python docs/make_picture.py sonar.csv.gz`, with the class in `target`."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs

X = pd.read_csv(sys.argv[1])
y = X.pop("target")
selector = fs.EvolutionarySelector(make_pipeline(StandardScaler(), KNeighborsClassifier()))
study = fs.compare(selector, {"GA": "ga", "PSO": "pso"}, X, y, random_state=0, tracking=False)
print(study.summary())

figure = Figure(figsize=(10, 3.1), dpi=110, layout="constrained")
for name, ax in zip(["convergence", "paired"], figure.subplots(1, 2, width_ratios=[6, 5]), strict=True):
    study.plot(name, ax)
figure.savefig(Path(__file__).with_name("comparison.png"))
