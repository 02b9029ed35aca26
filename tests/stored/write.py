"""Writes the files of `cases.py`, and the answers to expect of them, into the folder of a release.

Run it with the release on the path: `PYTHONPATH=RELEASE python tests/stored/write.py FOLDER`.
It writes only the cases that are new. A folder is kept as a zip archive.
"""

import json
import random
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import cases
from click.testing import CliRunner

import deap_fs as fs
from deap_fs.cli import commands


def written(folder):
    path = folder / "answers.json"
    return json.loads(path.read_text()) if path.exists() else {}


def unwritten(named, folder):
    wanted = named
    if folder.parent.name in cases.OF_RELEASE:
        wanted = cases.OF_RELEASE[folder.parent.name][folder.name]
    return [(name, named[name]) for name in wanted if name not in written(folder)]


def write_models(folder):
    answers = {}
    for name, (model, y) in unwritten(cases.models(), folder):
        fs.save(model.fit(cases.X, y), folder / f"{name}.model")
        answers[name] = {"answers": cases.answers_of(model).tolist()}
        if front := getattr(model, "front_", None):
            answers[name]["front"] = front.table.to_dict("list")
    return answers


def write_searches(folder):
    answers = {}
    for name, _ in unwritten(cases.SEARCHES | cases.DEFAULT_SEARCHES, folder):
        make_toolbox, budgets = cases.search(name)
        random.seed(0)
        shown = []
        stored = fs.run(make_toolbox(), budgets[0], observers=[shown.append], checkpoint=f"{name}.npz")
        shutil.copy(f"{name}.npz", folder)
        longer = fs.run(make_toolbox(), budgets[1], checkpoint=f"{name}.npz")
        answers[name] = {
            "population": (shown[-1].population * 1).tolist(),
            "best": (stored.best * 1).tolist(),
            "fitness": stored.fitness,
            "history": stored.history.to_dict("list"),
            "backend": stored.parameters.get("backend"),
            "later_means": longer.history["fitness_mean"].tolist(),
        }
    return answers


def write_fits(folder):
    answers = {}
    for name, (model, y) in unwritten(cases.fits(cases.BUDGETS[0]), folder):
        model.fit(cases.X, y, checkpoint=name)
        shutil.make_archive(folder / name, "zip", name)
        answers[name] = {
            "answers": cases.answers_of(model).tolist(),
            "history": model.history_.to_dict("list"),
        }
    return answers


def write_studies(folder):
    answers = {}
    for name, run in unwritten(cases.studies(), folder):
        study = run(name)
        shutil.make_archive(folder / name, "zip", name)
        (folder / f"{name}.json").write_text(study.to_json())
        answers[name] = study.headline()
    return answers


def write_commands(folder):
    def invoke(line):
        return (
            CliRunner().invoke(commands, line.split(), catch_exceptions=False, standalone_mode=False).stdout
        )

    for name, table in cases.tables().items():
        table.to_csv(name, index=False)
        shutil.copy(name, folder)
    answers = {}
    for name, line in unwritten(cases.COMMANDS, folder):
        printed = json.loads(invoke(f"{line} --no-tracking --json --checkpoint {name}"))
        shutil.make_archive(folder / name, "zip", name)
        answers[name] = {"printed": printed}
        if model := printed.get("model"):
            answers[name]["predicted"] = invoke(f"predict {model} {line.split()[1]}")
            shutil.move(model, folder / f"{name}.model")
    return answers


if __name__ == "__main__":
    release = Path(__file__).resolve().with_name(sys.argv[1])
    for write in (write_models, write_searches, write_fits, write_studies, write_commands):
        folder = release / write.__name__.removeprefix("write_")
        if release.name in cases.OF_RELEASE and folder.name not in cases.OF_RELEASE[release.name]:
            continue
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as scratch, chdir(scratch):
            answers = written(folder) | write(folder)
        (folder / "answers.json").write_text(json.dumps(answers))
