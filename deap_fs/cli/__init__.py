"""The `deap-fs` command. It parses, calls and prints; heavy imports wait until a command runs."""

import os
import sys

import click

from deap_fs import __version__
from deap_fs.cli.commands.benchmark import benchmark
from deap_fs.cli.commands.compare import compare
from deap_fs.cli.commands.curve import curve
from deap_fs.cli.commands.demo import demo
from deap_fs.cli.commands.filter import filter_columns
from deap_fs.cli.commands.predict import predict
from deap_fs.cli.commands.report import report
from deap_fs.cli.commands.select import select
from deap_fs.cli.commands.sweep import sweep
from deap_fs.cli.commands.train import train
from deap_fs.cli.commands.upload import upload
from deap_fs.cli.messages import with_options
from deap_fs.cli.output import printable
from deap_fs.cli.terminal import tidy_terminal


@click.group(
    commands=[demo, select, train, predict, compare, sweep, benchmark, filter_columns, curve, report, upload],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def commands() -> None:
    """Choose features or evolve networks by GA or PSO, and judge them on held-out rows."""


def main() -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    try:
        with tidy_terminal(_explained):
            commands(prog_name="deap-fs", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        _fail("Interrupted.", 130)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        _fail(_explained(error), 1)
    except MemoryError:
        _fail("Ran out of memory. Use fewer rows, features or --jobs.", 1)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _fail(f"{type(error).__name__}: {_explained(error)} (PYTHONDEVMODE=1 shows where.)", 1)


def _explained(error: Exception | str) -> str:
    command: click.Command = commands
    for word in sys.argv[1:3]:  # `demo` has a command of its own
        command = getattr(command, "commands", {}).get(word, command)
    return with_options(str(error), command, sys.argv[2:])


def _fail(message: str, status: int) -> None:
    click.echo(printable(f"deap-fs: {' '.join(message.split())}"), err=True)
    sys.exit(status)
