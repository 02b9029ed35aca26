"""Studies on sonar: their time against cross_val_score, and what tracking and workers add."""

import tempfile
from pathlib import Path

from common import arguments, load, median_seconds, print_table, timed
from distributed import Client, LocalCluster
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import deap_fs as fs

BOTH = {"ga": fs.GA(), "pso": fs.PSO()}


def rows(X, y, folder):
    def compare(repeats, budget=3000, tracked=False, **options):
        model = fs.EvolutionarySelector(KNeighborsClassifier(), budget=budget, n_jobs=1)
        log = tracked and fs.MLflowLogger(tracking_uri=folder / "mlflow.db")
        return fs.compare(model, BOTH, X, y, repeats, 0, tracking=log, progress=False, **options)

    compare(1, tracked=True)  # compiles, and makes the store
    seconds, study = timed(lambda: compare(30, tracked=True))
    seconds += timed(lambda: study.report(folder / "report.html"))[0]
    seen, _, labels, _ = train_test_split(
        X[:, ::3], y, test_size=0.3, random_state=0
    )  # as large as a search's
    one = median_seconds(lambda: cross_val_score(KNeighborsClassifier(), seen, labels), 50)
    share = one * study.table["evaluations"].sum() / seconds
    yield {
        "measure": "GA, PSO and random search × 30, with tracking and report",
        "result": f"{seconds:.1f} s: 1/{share:.0f} of `cross_val_score`",
    }

    plain, tracked = (
        timed(lambda on=on: compare(100, tracked=on, baselines=False))[0] for on in (False, True)
    )
    yield {
        "measure": "tracking 200 searches on one worker",
        "result": f"{plain:.1f} s to {tracked:.1f} s: {tracked / plain - 1:+.0%}",
    }
    compare(40, baselines=False, checkpoint=folder / "journal")
    seconds = timed(lambda: compare(40, tracked=True, baselines=False, checkpoint=folder / "journal"))[0]
    yield {
        "measure": "children of 60 generations written to SQLite",
        "result": f"{80 / seconds:.0f} a second",
    }

    def per_fit(**options):
        """Of fits so short that they are nearly all overhead."""
        return 1000 * median_seconds(lambda: compare(100, budget=2, baselines=False, **options), 3) / 200

    serial = per_fit()
    yield {"measure": "a fit of two evaluations, in this process", "result": f"{serial:.1f} ms"}
    yield {
        "measure": "added by two joblib workers",
        "result": f"{2 * per_fit(n_jobs=2) - serial:.1f} ms a fit",
    }
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        yield {
            "measure": "added by a Dask worker",
            "result": f"{per_fit(client=client) - serial:.1f} ms a fit",
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        print_table(rows(*load(arguments(__doc__).parse_args().data, "sonar"), Path(folder)))
