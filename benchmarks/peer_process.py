"""Calls a function of a benchmark's peer module in the peers' own environment."""

import pickle
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np


def call_peer(python, module, function, **arguments):
    """Arguments and results must be plain Python or arrays: the environments differ in their versions."""
    plain = {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in arguments.items()
    }
    with tempfile.TemporaryDirectory() as folder:  # pyswarms writes a log into the working directory
        Path(folder, "call").write_bytes(pickle.dumps((module, function, plain)))
        subprocess.run(
            [Path(python).absolute(), "-Wignore", __file__], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        return pickle.loads(Path(folder, "result").read_bytes())


if __name__ == "__main__":
    from threadpoolctl import threadpool_limits

    module, function, arguments = pickle.loads(Path("call").read_bytes())
    function = getattr(import_module(module), function)
    with threadpool_limits(1):
        Path("result").write_bytes(pickle.dumps(function(**arguments)))
