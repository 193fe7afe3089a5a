"""The examples in the docs run, and the generated page is current."""

import re
import runpy

import pytest
from PIL import Image

import clarray as ca
from clarray.core.dispatch import IMPLEMENTATIONS

from .support import ROOT, run_python, sample

DOCS = ROOT / "docs"


def run_examples(page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_readmes_example_is_one_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ca.profile() as counts:
        run_examples(ROOT / "README.md")
    assert counts.launches == 1
    assert (tmp_path / "sheet.png").exists()


def test_the_guides_examples():
    run_examples(DOCS / "guide.md")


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
