"""The groups of cases, and the sizes that they run at."""

from __future__ import annotations

from typing import NamedTuple

from . import operations
from .case import Case
from .programs import CHAINS, PROGRAMS

_COMPILERS = ("torch.compile", "jax.jit")


class Row(NamedTuple):
    group: str
    case: Case
    size: int
    skipped_peers: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.case.name}, {self.size:,}" if self.group == "sizes" else self.case.name


def all_rows(on_gpu: bool) -> list[Row]:
    """Compiling peers sit out the groups of many near-equal rows, which would take minutes."""
    elements, nbytes = (1 << 26, 256 << 20) if on_gpu else (1 << 23, 64 << 20)
    by_bytes = {
        "contiguous": operations.CONTIGUOUS,
        "broadcasts": operations.BROADCASTS,
        "saturating": operations.SATURATING,
        "chains": CHAINS,
    }
    swept = (operations.INTERFACES[0], PROGRAMS[0])
    return [
        *(Row("programs", case, elements) for case in PROGRAMS),
        *(Row("small programs", case, 16_000, _COMPILERS) for case in PROGRAMS),
        *(Row("layouts", case, elements) for case in operations.LAYOUTS),
        *(Row("reductions", case, elements, _COMPILERS) for case in operations.REDUCTIONS),
        *(Row("library", case, elements, _COMPILERS) for case in operations.LIBRARY),
        *(
            Row(group, case, nbytes // case.itemsize, _COMPILERS)
            for group, cases in by_bytes.items()
            for case in cases
        ),
        *(Row("small calls", case, 1000, _COMPILERS) for case in operations.INTERFACES),
        *(Row("large calls", case, elements, _COMPILERS) for case in operations.INTERFACES),
        *(Row("sizes", case, 10**power, _COMPILERS) for case in swept for power in range(3, 9)),
    ]
