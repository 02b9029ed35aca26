"""The times of the default `deap-fs select` on sonar, and of `deap-fs demo` from a cold start.

python benchmarks/command_times.py SONAR.csv [--repeats 1]

Both run with tracking, on a pseudo-terminal, so it needs a Unix system. A cold start has an empty numba cache
and a new MLflow store.
"""

import argparse
import tempfile
from pathlib import Path

from large_tables import watch


def show(label, arguments, folder):
    figures = watch(arguments, Path(folder))[1]
    print(f"{label:26}", ";  ".join(f"{name} {value:.2f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sonar", type=Path, help="the table, with the class in its last column")
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()
    sonar = str(given.sonar.resolve())
    for _ in range(given.repeats):
        with tempfile.TemporaryDirectory() as folder:
            show("select, new store", ["select", sonar], folder)
            show("select, warm", ["select", sonar], folder)
            show("select --no-tracking", ["select", sonar, "--no-tracking"], folder)
            show("predict", ["predict", next(Path(folder).glob("*.model")).name, sonar], folder)
        with tempfile.TemporaryDirectory() as folder:
            show("demo, cold", ["demo"], folder)
