"""The examples in the docs run, and the generated page is current."""

import re
import runpy

import numpy as np
import pytest
from PIL import Image

import clarray as ca
from clarray.core.dispatch import IMPLEMENTATIONS

from .support import ROOT, run_python, sample

DOCS = ROOT / "docs"


NEED_OTHER_LIBRARIES = ["dask.md", "libraries.md"]


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def run_examples(page):
    assert examples(page)
    exec(examples(page), {})


def test_the_readmes_example_is_one_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ca.profile() as counts:
        run_examples(ROOT / "README.md")
    assert counts.launches == 1
    assert (tmp_path / "sheet.png").exists()


@pytest.mark.parametrize(
    "page",
    [
        p.name
        for p in sorted(DOCS.glob("*.md"))
        if examples(p) and p.name not in NEED_OTHER_LIBRARIES
    ],
)
@pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")
def test_a_pages_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(DOCS / page)


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / file if file else page).read_text("utf-8")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            assert anchor in ["", *(each.replace(" ", "-") for each in headings)], (page, anchor)


def test_the_api_page_has_every_name_that_numpy_lacks():
    page = (DOCS / "api.md").read_text("utf-8")
    assert [name for name in ca.__all__ if not hasattr(np, name) and f"`{name}" not in page] == []


@pytest.mark.parametrize("shape", [None, (31, 17), (8, 9, 4)], ids=["sample", "grey", "alpha"])
def test_the_photograph_example(shape, tmp_path):
    arguments = []
    if shape:
        arguments.append(tmp_path / "my photo.png")
        Image.fromarray(sample(shape, "u1")).save(arguments[0])
    done = run_python(DOCS / "photograph.py", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("identical") == 2
    assert (tmp_path / "poster.jpg").exists()


def test_the_photograph_example_names_a_file_that_it_cannot_read():
    done = run_python(DOCS / "photograph.py", "README.md")
    assert done.returncode == 1
    assert "README.md" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_table_of_functions_is_current():
    """Names come and go between NumPy's versions, so only those on the page and here count."""
    functions = runpy.run_path(str(DOCS / "list_functions.py"))["numpy_functions"]()
    page = (DOCS / "functions.md").read_text(encoding="utf-8")
    table = "".join(line for line in page.splitlines() if line.startswith("|"))
    on_page, in_table = (set(re.findall(r"`([\w.]+)`", text)) for text in (page, table))
    implemented = {name for name, function in functions.items() if function in IMPLEMENTATIONS}
    assert implemented & on_page == in_table & functions.keys(), "run `make docs`"
