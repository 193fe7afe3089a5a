"""What tools see that read the source and run none of it."""

import jedi
import pytest

from ..support import ROOT, run_python

PROGRAM = """
import numpy as np
import clarray as ca
from clarray.linalg import norm

def brighten(image: ca.GpuArray) -> ca.ndarray:
    bright: ca.GpuArray = ca.add(image, 40, overflow="saturate")
    return bright

x = ca.zeros((2, 3), dtype=ca.uint8, device="cpu")
x[0] += 1
total: float = float(norm(x)) + ca.sqrt(2.0) * ca.pi + x.sum(axis=0).item(0)
host: np.ndarray = ca.tile(brighten(x), 2).to_numpy() + ca.arange(start=0, stop=6).to_numpy()
rows, columns = ca.nonzero(ca.sort(x, descending=True) > np.mean(x))
noise = ca.activations.relu(ca.random.default_rng(0).normal(size=3)) + ca.fft.fftfreq(3)
ca.testing.assert_allclose(ca.add.reduce(x), ca.astype(x, "i1", overflow="wrap").sum(0))
with ca.profile() as counts, ca.errstate(all="ignore"):
    launches: int = counts.launches
"""


@pytest.mark.parametrize(
    ("owner", "name", "words"),
    [
        ("ca", "tile", "repeating"),
        ("ca", "add", "overflow"),
        ("ca", "zeros", "device"),
        ("ca", "asarray", "GpuArray"),
        ("ca", "mgrid", "grid"),
        ("ca.linalg", "norm", "Frobenius"),
        ("ca.fft", "fft", "Fourier"),
        ("ca.random", "permutation", "host"),
        ("ca.random.default_rng()", "normal", "mean"),
        ("ca.activations", "relu", "max"),
        ("ca.zeros(3)", "sum", "sum"),
        ("ca.zeros(3)", "shape", "axis"),
    ],
)
def test_jedi_completes_names_with_docstrings(owner, name, words):
    script = jedi.Script(f"import clarray as ca\n{owner}.", project=jedi.Project(ROOT))
    (found,) = (each for each in script.complete() if each.name == name)
    assert words in found.docstring(raw=True)


def test_mypy_accepts_a_correct_program_and_finds_a_fault(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM + "x.no_such_method()\n")
    options = "--strict", "--follow-imports=silent", f"--cache-dir={tmp_path}"
    done = run_python("-m", "mypy", *options, program)
    (error,) = (line for line in done.stdout.splitlines() if ": error" in line)
    assert "no_such_method" in error
    exec(PROGRAM.replace('"cpu"', "None"), {})
