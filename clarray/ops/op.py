"""The row type of the operation table."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..runtime.errors import NotOnDevice
from .ctype import FLOAT16, SUPPORTED, DType
from .formula import Formula, formula

Templates = str | tuple[str, ...]
OperandType = DType | type
"""A dtype, or `int`, `float` or `complex` for a Python scalar, which NumPy types weakly."""


class Op:
    """An elementwise operation: NumPy chooses the loop, and `templates` gives its C.

    `templates` is keyed by the dtype kinds that share an expression, such as `"iu"`. A loop over
    mixed kinds is looked up as `"i,u"` first, and a float16 loop as `"e"`. An operation with two
    outputs has two expressions.
    """

    def __init__(
        self,
        ufunc: np.ufunc,
        templates: Mapping[str, Templates],
        cost: int = 1,
        name: str | None = None,
    ) -> None:
        self.ufunc = ufunc
        self.name = name or ufunc.__name__
        self.cost = cost
        self._resolved = lru_cache(maxsize=1024)(self._resolve)
        self._templates = {
            kind: template
            for kinds, template in templates.items()
            for kind in ([kinds] if "," in kinds else kinds)
        }

    def __repr__(self) -> str:
        return f"<Op {self.name}>"

    def resolve(self, operands: tuple[OperandType, ...], *options: Any) -> tuple[Formula, ...]:
        """A formula an output, or NumPy's error. `options`: out dtypes, casting, signature."""
        # The key names the weak types, since `float == np.dtype("float64")`.
        return self._resolved(operands, tuple(map(type, operands)), *options)

    def _resolve(
        self,
        operands: tuple[OperandType, ...],
        _key: object,
        outputs: tuple[DType | None, ...] = (),
        casting: Any = "same_kind",
        signature: Any = None,
    ) -> tuple[Formula, ...]:
        dtypes = (*operands, *(outputs or (None,) * self.ufunc.nout))
        fixed = {} if signature is None else {"signature": signature}
        return self.formulas(self.ufunc.resolve_dtypes(dtypes, casting=casting, **fixed))

    def formulas(self, loop: tuple[DType, ...]) -> tuple[Formula, ...]:
        inputs, outputs = loop[: self.ufunc.nin], loop[self.ufunc.nin :]
        kinds = [dtype.kind for dtype in inputs]
        is_half = inputs[0] == FLOAT16 and "e" in self._templates
        templates = self._templates.get(",".join(kinds) if len(set(kinds)) > 1 else "")
        templates = templates or self._templates.get("e" if is_half else kinds[0])
        if templates is None or not SUPPORTED.issuperset(loop):
            raise NotOnDevice(f"{self.name} has no kernel for {', '.join(map(str, inputs))}")
        if isinstance(templates, str):
            templates = (templates,)
        cost = self.cost * (4 if kinds[0] == "c" else 1)
        return tuple(
            formula(self.name, template, inputs, output, cost)
            for template, output in zip(templates, outputs, strict=True)
        )
