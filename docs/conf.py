"""Sphinx's settings: python run.py manual"""

import re
from collections.abc import Iterator
from types import ModuleType

import hardphase
from hardphase.core.bibliography import CITATION

project = html_title = "hardphase"
author = "The hardphase developers"
release = hardphase.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxcontrib.bibtex"]
html_theme = "sphinx_book_theme"
html_show_copyright = False
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_heading_anchors = 3
bibtex_bibfiles = ["../src/hardphase/references.bib"]
bibtex_reference_style = "author_year"
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# scikit-learn adds these methods to each estimator.
autodoc_default_options = {
    "exclude-members": "set_fit_request, set_predict_request, set_score_request"
}
napoleon_use_ivar = True
# An entry holds only the fields that were confirmed.
suppress_warnings = ["bibtex.missing_field"]


def namespaces(title: str, module: ModuleType) -> Iterator[tuple[str, ModuleType, dict]]:
    """A module with its public members, and then each module among those."""
    own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    members = {name: getattr(module, name) for name in names}
    yield title, module, members
    for name, value in members.items():
        if isinstance(value, ModuleType):
            yield from namespaces(f"{title}.{name}", value)


def reference() -> str:
    """Every public name, under the first namespace that has it."""
    seen, pages = set(), []
    for title, module, members in namespaces("hp", hardphase):
        vars(module).update(members)  # autodoc does not see lazy names.
        new = [name for name, value in members.items() if callable(value) and value not in seen]
        seen.update(members[name] for name in new)
        pages.append(
            f"## {title}\n\n```{{eval-rst}}\n"
            f".. automodule:: {module.__name__}\n   :members: {', '.join(new)}\n```\n"
        )
    return "\n".join(pages)


def page(app, name, source):
    """Pages are plain Markdown, so that they also read well in the repository."""
    text = re.sub(r'```(\w+) title="(.+)"', r"```{code-block} \1\n:caption: \2\n", source[0])
    source[0] = CITATION.sub(r"{cite:t}`\1`", text) + (reference() if name == "reference" else "")


def docstring(app, what, name, value, options, lines):
    """Formulas are plain text, in which `*` and `|` are no markup. Models list their fields."""
    fields = getattr(value, "__dataclass_fields__", {}).values() if what == "class" else ()
    lines += ["", *(f":param {f.name}: {f.metadata['about']}" for f in fields if f.metadata)]
    for at, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...", "* ")):
            plain = re.sub(r"(`.*?`)|(?<!\\)([*|]|_\b)", lambda m: m[1] or f"\\{m[2]}", line)
            plain = re.sub(r"(`\w+`)s\b", r"\1\\ s", plain)
            lines[at] = CITATION.sub(r":cite:t:`\1`", plain)


def setup(app):
    app.connect("source-read", page)
    app.connect("autodoc-process-docstring", docstring, priority=600)
