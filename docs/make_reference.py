"""Writes reference.md from the docstrings of the public names: `python docs/make_reference.py`."""

import inspect
import re
from pathlib import Path

import deap_fs as fs

PAGE = Path(__file__).with_name("reference.md")


def signature(function):
    """Without annotations, which the docstrings give in words."""
    if inspect.isclass(function) and issubclass(function, Warning):
        return ""
    bare = [
        part.replace(annotation=part.empty)
        for part in inspect.signature(function).parameters.values()
        if part.name != "self"
    ]
    return re.sub(r"<(?:function|class) '?([\w.]+)[^>]*>", r"\1", str(inspect.Signature(bare)))


def own_classes(kind):
    return [base for base in kind.__mro__ if base.__module__.startswith("deap_fs")]


def text_of(thing):
    """A class's docstring is followed by those of its bases that list parameters or attributes."""
    if not inspect.isclass(thing):
        return inspect.getdoc(thing) or ""
    own, *bases = (inspect.cleandoc(vars(base).get("__doc__") or "") for base in own_classes(thing))
    whole = "\n\n".join([own, *(text for text in bases if "\n-----" in text)])
    whole = re.sub(r"\s*See `\w+`[^.]*\.", "", whole)  # what they point to now follows
    return re.sub(
        r"(?<=\n)\nParameters\n-+\n",
        lambda found: found[0] if found[0] not in whole[: found.start()] else "",
        whole,
    )


def members(kind):
    """A line for each documented public method and property."""
    found = {
        name: getattr(kind, name)
        for base in reversed(own_classes(kind))
        for name in vars(base)
        if name[0] != "_" and not name.endswith("_request") and hasattr(kind, name)
    }
    for name, member in found.items():
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        if (is_method or inspect.isdatadescriptor(member) or hasattr(member, "attrname")) and member.__doc__:
            summary = " ".join(inspect.cleandoc(member.__doc__).split("\n\n")[0].split())
            yield f"- `{name}{signature(member) if is_method else ''}`: {summary}"


def page():
    parts = ["# API reference", "Made from the docstrings by `python docs/make_reference.py`."]
    for name in sorted(fs.__all__, key=str.lower):
        thing = getattr(fs, name)
        things = (
            {f"{name}.{each}": getattr(thing, each) for each in thing.__all__}
            if inspect.ismodule(thing)
            else {name: thing}
        )
        for title, each in things.items():
            parts += [f"## {title}", f"```text\n{title}{signature(each)}\n\n{text_of(each)}\n```"]
            if inspect.isclass(each) and (lines := list(members(each))):
                parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
