"""The manual's examples run, its links lead somewhere, and its reference has every public name.

The `python` and `sh` examples of a page run in order, in one empty folder. A table that the reader is
expected to have, such as sonar.csv, comes from readers_files.py. A block whose first line is a comment with a
file name, such as `# study.toml`, is saved under that name. `NOT_RUN` says which commands are left out.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from markdown_it import MarkdownIt
from readers_files import provide_files

import deap_fs as fs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("docs/tutorials/*.md"))]
SHELLS = ("sh", "bash", "shell")
#: Commands that install or test the project, take minutes, start a server, or talk to one.
NOT_RUN = re.compile(
    r"""\b(pip|uv|git|pytest|sphinx-build|curl|dask|docker)\s | \bpython\ (benchmarks|docs)/
    | \bmlflow\ (ui|server|models\ (serve|build-docker))\b | \b(https?|tcp):// | --scheduler\b""",
    re.VERBOSE,
)
#: The commands run with the Python of the tests, whatever the PATH is.
PREAMBLE = f"""set -euo pipefail
python() {{ {shlex.quote(sys.executable)} "$@"; }}
deap-fs() {{ python -m deap_fs.cli "$@"; }}
mlflow() {{ python -m mlflow "$@"; }}
"""


def page_id(page):
    return page.name


def blocks(page):
    """The language and the text of each fenced block."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def commands(script):
    """A command goes on to the next line after a backslash, or inside quotes."""
    command = ""
    for line in script.splitlines(keepends=True):
        command += line
        try:
            shlex.split(command, comments=True)
        except ValueError:
            continue
        if not line.endswith("\\\n"):
            yield command
            command = ""
    assert not command, f"This command does not end: {command}"


def runnable(script):
    return "".join(command for command in commands(script) if not NOT_RUN.search(command))


def has_examples(page):
    return any(kind == "python" or (kind in SHELLS and runnable(text)) for kind, text in blocks(page))


def run_in_shell(script):
    provide_files(script)
    environment = os.environ | {"MPLBACKEND": "agg"}
    done = subprocess.run(["bash", "-c", PREAMBLE + script], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, f"{script}\n{done.stderr}"


def run_examples(page):
    names = {"__name__": "__main__"}
    for kind, text in blocks(page):
        if file_name := re.match(r"# ([\w-]+\.\w+)\n", text):
            Path(file_name[1]).write_text(text, encoding="utf-8")
            provide_files(text)
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind in SHELLS:
            run_in_shell(runnable(text))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=page_id)
def test_a_pages_examples_run_in_order(page):
    try:
        run_examples(page)
    finally:
        fs.autolog(disable=True)
        plt.close("all")


def test_a_failing_command_fails_its_page():
    page = Path("page.md")
    page.write_text("```sh\npip install nothing\ndeap-fs select \\\n  --no-such-option\ntrue\n```\n")
    with pytest.raises(AssertionError, match="No such option"):
        run_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_the_programs_that_a_page_names_exist(page):
    for program in re.findall(r"python ((?:benchmarks|docs)/\S+\.py)", page.read_text(encoding="utf-8")):
        assert (ROOT / program).is_file()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=page_id)
def test_links_lead_to_files_and_headings(page):
    """Sphinx checks the site. This checks the pages as a git host shows them, and the README too."""
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                target,
                heading,
            )


def test_the_readme_has_the_test_command_of_ci():
    command = 'pip install -q -e ".[test]" && python -m pytest -n auto'
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8")
    assert command.replace(" -q", "") in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_reference_has_a_page_for_every_public_name(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/_site")
    from api_pages import pages

    texts = pages()
    titles = {text.partition("\n")[0] for text in texts.values()}
    modules = {"plots": fs.plots, "steps": fs.steps, "testing": fs.testing}
    in_modules = {f"{prefix}.{name}" for prefix, module in modules.items() for name in module.__all__}
    assert titles == set(fs.__all__) - modules.keys() | in_modules | {"API reference"}
    # Some file systems ignore the letter case.
    assert len({name.lower() for name in texts}) == len(texts)
