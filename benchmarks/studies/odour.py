"""Odour from many correlated features: nine classifiers along the order of a correlation filter."""

from shared import Session, arguments
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import deap_fs as fs

parser = arguments(__doc__)
parser.add_argument("--folds", type=int, default=10)
parser.add_argument("--repeats", type=int, default=10)
parser.add_argument("--slow-repeats", type=int, default=1, help="for the slow models and the searches")
parser.add_argument("--step", type=int, default=10, help="removals between two snapshots")
parser.add_argument("--budget", type=int, default=1000, help="evaluations a search")
given = parser.parse_args()
run = Session(given)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


quick = {
    "logistic regression": scaled(LogisticRegression(max_iter=1000)),
    "decision tree": DecisionTreeClassifier(),
    "naive Bayes": GaussianNB(),
    "kNN": scaled(KNeighborsClassifier()),
    "SVM, RBF": scaled(SVC()),
    "SVM, polynomial": scaled(SVC(kernel="poly", coef0=1)),
    "MLP": fs.FixedEpochMLPClassifier((10,)),
}
slow = {
    "AdaBoost": AdaBoostClassifier(),
    "bagged trees": BaggingClassifier(),
}
searches = {name: fs.EvolutionarySelector(quick["kNN"], name.lower(), given.budget) for name in ("GA", "PSO")}
curve = fs.subset_curve(
    {"correlation": fs.CorrelationFilter()} | searches,
    quick | slow,
    run.X,
    run.y,
    sizes=range(run.X.shape[1], 0, -given.step),
    cv=given.folds,
    repeats=given.repeats,
    fewer_repeats=dict.fromkeys(slow | searches, given.slow_repeats),
    **run.options,
)

print(*curve.findings(), sep="\n")
run.table("best_lengths", curve.best.drop(columns="step").set_index(["ranking", "model"]).sort_index())
run.table("hardest_rows", curve.hardest_rows.head(10))
for picture in curve.pictures:
    run.figure(picture, curve.plot(picture))
curve.report(run.folder / "report.html")
