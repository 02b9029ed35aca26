"""Logging from scripts: imports, exits, signals, and several processes on one store."""

import os
import signal
import subprocess
import sys
from textwrap import dedent

from mlflow_fixtures import HANG_GUARD_SECONDS, Store, wait_until

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]

PRELUDE = """
import sys
import deap_fs as fs
toolbox = fs.make_toolbox(fs.Objective(lambda genomes: genomes.sum(axis=1), fs.Bits(40)), seed=0)
"""


def start(script, *arguments):
    command = [sys.executable, "-W", "error", "-c", PRELUDE + dedent(script), *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def output_of(process):
    output, errors = process.communicate(timeout=HANG_GUARD_SECONDS)
    assert (process.returncode, errors) == (0, "")
    return output.split()


def test_processes_start_together_on_a_new_store_and_import_nothing_heavy(mlflow_sandbox):
    script = """
        fs.run(toolbox, generations=3, observers=[logger := fs.MLflowLogger("shared")])
        assert not {"mlflow", "matplotlib", "pandas"} & set(sys.modules)
        print(logger.run_id)
    """
    run_ids = [output_of(process)[0] for process in [start(script) for _ in range(3)]]
    runs = Store(f"sqlite:///{mlflow_sandbox}/mlflow.db").runs("shared")
    assert {run.info.run_id: run.info.status for run in runs} == dict.fromkeys(run_ids, "FINISHED")


def test_a_creation_that_is_cut_off_leaves_no_broken_store(mlflow_sandbox):
    script = """
        import pathlib, time
        draft = pathlib.Path("mlflow.db.draft")
        fs.MLflowLogger().__enter__()
        while not (draft.exists() and draft.stat().st_size):
            time.sleep(0.001)
    """
    output_of(start(script))  # on exit, it kills its writer
    assert not (mlflow_sandbox / "mlflow.db").exists()

    with fs.MLflowLogger() as logger:
        pass
    assert [experiment.name for experiment in Store(logger.tracking_uri).client.search_experiments()] == [
        "Default"
    ]
    assert not (mlflow_sandbox / "mlflow.db.draft").exists()


def test_ctrl_c_at_a_terminal_ends_the_run_as_killed(store):
    script = """
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runner in the background ignores it
        logger = fs.MLflowLogger("interrupted", sys.argv[1])
        fs.run(toolbox, generations=10**6, observers=[logger, lambda generation: time.sleep(0.05)])
    """
    with start(script, store.uri) as process:
        try:
            wait_until(lambda: any(run.data.metrics for run in store.runs()))
        finally:
            os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=HANG_GUARD_SECONDS)

    assert errors.rstrip().endswith("KeyboardInterrupt")
    (run,) = store.runs()
    assert run.info.status == "KILLED"
    assert sum(store.json(run.info.run_id, "best.json")["genome"]) == run.data.metrics["fitness_best_so_far"]


def test_a_run_left_open_ends_at_exit_and_a_forked_worker_makes_its_own(store):
    script = """
        import multiprocessing, warnings
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        logger = fs.MLflowLogger("open", sys.argv[1], plot=False)
        for generation in fs.evolve(toolbox, 100):
            logger(generation)

        def search(budget):
            fs.run(toolbox, budget, observers=[logger])

        assert logger.run_id
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.map(search, [150])
    """
    output_of(start(script, store.uri))
    runs = [(run.info.status, run.data.metrics["evaluations"]) for run in store.runs()]
    assert runs == [("FINISHED", 100), ("FINISHED", 150)]
