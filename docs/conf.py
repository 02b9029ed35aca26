"""The settings of the manual's site: `sphinx-build -W docs docs/_build`. The build needs no network."""

import sys
from pathlib import Path

import deap_fs

sys.path.insert(0, str(Path(__file__).with_name("_site")))

project = "deap_fs"
release = deap_fs.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc", "api_pages"]
exclude_patterns = ["_build", "_site"]
# Options such as --test must keep their two hyphens.
smartquotes = False

# Headings get the anchors that a git host gives them, so that one link works in both places.
myst_heading_anchors = 4

# `Name` in a docstring is a link if the name is public, and code otherwise.
default_role = "py:obj"
# The docstrings give the types in words.
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"deap_fs {release}"
html_show_copyright = False
html_copy_source = False
# A browser may not fetch the excerpts for search results from a site that is opened as local files.
html_show_search_summary = False
html_static_path = ["_site/static"]
html_css_files = ["manual.css"]
