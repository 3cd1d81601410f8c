"""Sphinx settings for the static site."""

import re
from typing import Any

project = "mlbn_nb"
html_title = "mlbn_nb"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["site.css"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.mathjax", "sphinx-mathjax-offline"]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
autodoc_class_signature = "separated"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
exclude_patterns = ["_build", "jupyter_execute"]
default_role = "code"
toc_object_entries_show_parents = "hide"


def _escape_stars(*event: Any) -> None:
    """In our docstrings a star is mathematics, never emphasis."""
    lines = event[-1]
    lines[:] = [
        line if ">>>" in line else re.sub(r"(`.*?`)|\*", lambda m: m[1] or r"\*", line)
        for line in lines
    ]


def setup(app: Any) -> None:
    """Called by Sphinx."""
    app.connect("autodoc-process-docstring", _escape_stars)
