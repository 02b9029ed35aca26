"""Files of each released format open whole. They were written by `write_stored`, and never change."""

import shutil
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs
from deap_fs.studies.study import from_json

STORED = Path(__file__).with_name("stored")
X = (np.arange(40 * 9).reshape(40, 9) ** 3 % 101) / 8
y = X[:, 0] + X[:, 1] > 12
FOLDS = [(np.arange(20), np.arange(20, 40)), (np.arange(20, 40), np.arange(20))]


def search(budget, checkpoint):
    toolbox = fs.make_toolbox(fs.FeatureSubset(GaussianNB(), X, y, cv=FOLDS), fs.PSO(6), seed=0)
    return fs.run(toolbox, budget, checkpoint=checkpoint)


def study(checkpoint):
    model = fs.EvolutionarySelector(GaussianNB(), fs.GA(4), budget=8, cv=2)
    return fs.assess(model, X, y, cv=FOLDS, random_state=0, checkpoint=checkpoint)


def write_stored(version):
    search(15, STORED / f"search-{version}.npz")
    (STORED / f"study-{version}.json").write_text(study(STORED / f"journal-{version}").to_json())


def test_a_checkpoint_of_format_1_goes_on():
    stored = search(15, shutil.copy(STORED / "search-1.npz", "."))
    longer = search(30, "search-1.npz")
    assert stored.history["evaluations"].tolist() == [6, 12, 15]
    assert longer.history[:2].equals(stored.history[:2])
    assert longer.evaluations == 30


def test_a_journal_and_a_study_of_format_1_hold_the_same_table():
    loaded = from_json((STORED / "study-1.json").read_text(), [fs.Assessment])
    resumed = study(shutil.copytree(STORED / "journal-1", "journal"))
    assert resumed.table["seconds"].tolist() == loaded.table["seconds"].tolist()  # nothing ran again
    assert resumed.summary() == loaded.summary()
