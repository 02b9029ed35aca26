"""What the four studies share: their arguments, their data, and where their results go."""

import argparse
import os
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import deap_fs as fs

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", type=Path, help="a CSV file with a header, and the target last")
    parser.add_argument("--groups", type=Path, help="a CSV file with each row's group; else identical rows")
    parser.add_argument("--names", help="the column that names the rows; else they are numbered from 0")
    parser.add_argument("--output", type=Path, help="a new folder for the results; else NAME-results")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default all cores")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-tracking", action="store_true", help="do not log to MLflow")
    return parser


class Session:
    """`X`, `y` and `groups` (None without replicates), and the `options` of every study."""

    def __init__(self, given):
        name = given.file.name.split(".")[0]
        self.X = X = pd.read_csv(given.file, index_col=given.names)
        self.y = X.pop(X.columns[-1])
        twins = X.groupby(list(X), dropna=False).ngroup().to_numpy()
        self.groups = pd.read_csv(given.groups).iloc[:, -1].to_numpy() if given.groups else twins
        if len(set(self.groups)) == len(X):
            self.groups = None
        self.folder = given.output or Path(f"{name}-results")
        if self.folder.exists():
            raise SystemExit(f"{self.folder} exists. Remove it, or name a new folder with --output.")
        self.folder.mkdir(parents=True)
        self.log = None if given.no_tracking else fs.MLflowLogger(name)
        self.options = {"groups": self.groups, "random_state": given.seed, "n_jobs": given.jobs}
        self.options["tracking"] = self.log or False

    def table(self, name, frame):
        print(f"\n{name}\n{frame.to_string(float_format='{:.4g}'.format, na_rep='')}", flush=True)
        frame.to_csv(self.folder / f"{name}.csv")
        self._log(f"{name}.csv")

    def figure(self, name, ax):
        ax.figure.savefig(self.folder / f"{name}.png")
        self._log(f"{name}.png")

    def _log(self, name):
        if self.log:
            self.log.log_artifact(f"results/{name}", self.folder / name)


def new_axes():
    return Figure(figsize=(7.5, 4), dpi=130, layout="constrained").subplots()
