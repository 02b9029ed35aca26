"""A Sphinx extension that writes the API reference: a page for each public name, listed by topic."""

import inspect
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from public_names import NOT_MADE_BY_USERS, own_members, public_names

#: A name belongs to the topic with the longest prefix of its module. The empty prefix takes all others.
TOPICS = {
    "Feature selection": ["estimators"],
    "Spectra": ["estimators.spectra"],
    "Evolved networks": ["estimators.networks"],
    "Studies": ["studies"],
    "Saving, logging and checkpoints": ["estimators.saving", "estimators.inputs", "tracking"],
    "Problems and spaces": ["problems", "spaces"],
    "Strategies": ["evolution.strategies", "evolution.strategy"],
    "Running a search": ["evolution", "tracking.running"],
    "Writing an algorithm": ["evolution.context", "evolution.slots", "evolution.steps", "testing"],
    "Plots": ["plots"],
    "Models, data and other tools": [""],
}
TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), trim_blocks=True, lstrip_blocks=True
)


def topic_of(thing):
    module = thing.__module__.removeprefix("deap_fs.")
    matches = {prefix: topic for topic in TOPICS for prefix in TOPICS[topic] if module.startswith(prefix)}
    return matches[max(matches, key=len)]


def page_name(name, thing):
    """`Sweep` and `sweep` need file names that differ in more than their letter case."""
    return f"{name}-class" if inspect.isclass(thing) else name


def methods_from_scikit_learn(kind):
    """Their docstrings link into scikit-learn's manual, so the page only names them."""
    methods = inspect.getmembers(kind, inspect.isfunction)
    return [
        name
        for name, method in methods
        if method.__module__.startswith("sklearn") and not name.startswith("_") and "_request" not in name
    ]


def page_of(name, thing):
    module, _, short_name = f"deap_fs.{name}".rpartition(".")
    names = {"title": name, "module": module, "name": short_name}
    if not inspect.isclass(thing):
        return TEMPLATES.get_template("function.rst").render(names)
    return TEMPLATES.get_template("class.rst").render(
        names,
        members=own_members(thing),
        borrowed=methods_from_scikit_learn(thing),
        has_constructor=thing not in NOT_MADE_BY_USERS,
    )


def pages():
    """The text of each page by its name."""
    texts = {}
    topics = {topic: {} for topic in TOPICS}
    for name, thing in public_names().items():
        texts[page_name(name, thing)] = page_of(name, thing)
        topics[topic_of(thing)][name] = page_name(name, thing)
    texts["index"] = TEMPLATES.get_template("index.rst").render(topics=topics)
    return texts


def write_pages(app):
    folder = Path(app.srcdir, "api")
    folder.mkdir(exist_ok=True)
    wanted = {folder / f"{name}.rst": text for name, text in pages().items()}
    for stale in set(folder.glob("*.rst")) - wanted.keys():
        stale.unlink()
    for path, text in wanted.items():
        # Sphinx reads a page again whenever its file is newer.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write_pages)
    return {"parallel_read_safe": True}
