"""The keywords `overflow=`, `rounding=` and `scale=` of the arithmetic functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core import GpuArray, dispatch, elementwise, ufuncs
from ..core.scalars import PYTHON_SCALARS
from ..ops import arithmetic
from ..ops.ctype import FLOAT32, DType
from ..ops.exact.casts import cast_formula, cast_on_host
from ..ops.exact.operations import Exact, derive
from ..ops.exact.policy import Policy, parse_policy
from ..ops.op import Op
from ..runtime.errors import NotOnDevice


class _Plan(NamedTuple):
    """How to do a call, given its types, scalars and keywords."""

    policy: Policy
    dtype: DType
    exact: Exact | None
    loop: DType | None = None
    """Without `exact`, NumPy's arithmetic is done in this dtype, or the promoted one."""


class Arithmetic:
    """A function of two operands with a ufunc's keywords and the policies."""

    def __init__(self, op: Op, in_numpy: Callable[..., Any] | None = None) -> None:
        self._op = op
        self.__name__ = op.name
        self._in_numpy = in_numpy or op.ufunc
        self._plan = lru_cache(maxsize=4096, typed=True)(self._make_plan)
        self._key = self if in_numpy else op.ufunc
        dispatch.IMPLEMENTATIONS[self._key] = self._on_device
        dispatch.HOST_VERSIONS[self._key] = self._on_host

    def __call__(self, x: Any, y: Any, out: Any = None, **keywords: Any) -> Any:
        if out is None and not keywords and not ufuncs.errors_are_trapped():
            recipe = elementwise.RECIPES.get(elementwise.signature(self._op, (x, y)))
            if recipe is not None:
                try:
                    return recipe.record((x, y))
                except NotOnDevice:
                    pass
        if out is not None:
            keywords["out"] = out
        if any(map(ufuncs.is_foreign, (x, y, out))):
            return self._on_host(x, y, **keywords)
        return dispatch.call(self._key, (x, y), keywords)

    def _is_numpys(self, overflow: Any, rounding: Any, scale: Any, dtype: Any) -> bool:
        if overflow is not None or rounding is not None or scale is not None:
            return False
        return (
            dtype is None or self._op is not arithmetic.DIVIDE or np.dtype(dtype).kind not in "iu"
        )

    def _on_device(
        self,
        *inputs: Any,
        overflow: Any = None,
        rounding: Any = None,
        scale: Any = None,
        **options: Any,
    ) -> Any:
        if self._is_numpys(overflow, rounding, scale, options.get("dtype")):
            return ufuncs.call(self._op, *inputs, **options)
        if type(scale) is GpuArray and not scale.ndim:  # such as `255 / image.max()`
            scale = scale.to_numpy()[()]
        return self._with_policy(inputs, (overflow, rounding, scale), **options)

    def _with_policy(
        self,
        inputs: tuple[Any, ...],
        keywords: tuple[Any, Any, Any],
        out: Any = None,
        where: Any = True,
        dtype: Any = None,
        casting: Any = "same_kind",
        order: str | None = "K",
        subok: bool = True,
    ) -> Any:
        if out is not None:
            (out,) = ufuncs.normalize_out(out)
        x, y = inputs
        if type(x) is not GpuArray or type(y) not in (GpuArray, int):
            refuse_foreign(x, y)
            x, y = elementwise.prepare(inputs, elementwise.device_of((x, y, out, where)))
        plan = self._find_plan(x, y, keywords, dtype, out, casting)
        if plan.exact is None:
            result = self._inexact(x, y, plan, order)
        else:
            if self._op is arithmetic.POWER and not plan.policy.rounding_is_given:
                ufuncs.refuse_negative_exponents((x, y))
            arrays = [each for each in (x, y) if type(each) is GpuArray]
            axes = ufuncs.result_order(order, arrays)
            result = elementwise.apply(
                plan.exact.formula, *arrays, *plan.exact.arguments, order=axes
            )
        if out is None and where is True:
            return result
        return ufuncs.deliver([result], (out,), where)[0]

    def _inexact(self, x: Any, y: Any, plan: _Plan, order: str | None) -> Any:
        result = ufuncs.call(self._op, x, y, dtype=plan.loop, order=order)
        if plan.policy.scale is not None:
            result = result * float(plan.policy.scale)
        if result.dtype == plan.dtype:
            return result
        return elementwise.apply(cast_formula(result.dtype, plan.dtype, plan.policy), result)

    def _on_host(
        self,
        x: Any,
        y: Any,
        overflow: Any = None,
        rounding: Any = None,
        scale: Any = None,
        **options: Any,
    ) -> Any:
        if self._is_numpys(overflow, rounding, scale, options.get("dtype")):
            return self._in_numpy(x, y, **options)
        refuse_foreign(x, y)
        (out,) = ufuncs.normalize_out(options.get("out"))
        x, y = (v if type(v) in PYTHON_SCALARS else np.asarray(v) for v in (x, y))
        casting = options.get("casting", "same_kind")
        plan = self._find_plan(
            x, y, (overflow, rounding, scale), options.get("dtype"), out, casting
        )
        result = self._in_numpy(x, y, dtype=plan.loop, order=options.get("order", "K"))
        if plan.policy.scale is not None:
            result = result * float(plan.policy.scale)
        result = cast_on_host(result, plan.dtype, plan.policy)
        if out is not None:
            np.copyto(out, result, "unsafe", options.get("where", True))
        return result if out is None else out

    def _find_plan(
        self, x: Any, y: Any, keywords: tuple[Any, Any, Any], dtype: Any, out: Any, casting: Any
    ) -> _Plan:
        if out is not None:
            refuse_foreign(out)
            out = out.dtype
        gpu = elementwise.device_of((x, y)).traits.gpu
        key = _described(x), _described(y), dtype, out, casting, gpu, *keywords
        try:
            return self._plan(*key)
        except TypeError:
            parse_policy(*keywords)  # an unhashable one deserves a better message than the memo's
            raise

    def _make_plan(
        self, x: Any, y: Any, dtype: Any, out: DType | None, casting: Any, gpu: bool, *keywords: Any
    ) -> _Plan:
        policy = parse_policy(*keywords)
        if policy.scale is not None and self.__name__ not in ("multiply", "divide"):
            raise TypeError(f"{self.__name__} takes no scale: only multiply and divide do")
        types = tuple(
            each if isinstance(each, np.dtype) else ufuncs.operand_type(each) for each in (x, y)
        )
        are_integers = all(np.dtype(each).kind in "biu" for each in types)
        must_round = are_integers and self._op is arithmetic.DIVIDE and policy.rounding_is_given
        promoter = np.multiply if must_round else self._op.ufunc
        if dtype is not None:
            target = np.dtype(dtype)
        elif out is not None and out.kind in "iu":  # it may narrow, since the policies say how
            target = out
        else:
            target = promoter.resolve_dtypes((*types, None))[-1]
        if out is not None and not np.can_cast(target, out, casting):
            raise TypeError(
                f"Cannot cast the result of {self.__name__} from {target!r} to {out!r} "
                f"with casting rule {casting!r}"
            )
        target = (out if dtype is None and out is not None else target).newbyteorder("=")
        if target.kind in "iu":
            if not are_integers:
                return _Plan(policy, target, None)
            x, y = (each if isinstance(each, np.dtype) else int(each) for each in (x, y))
            return _Plan(policy, target, derive(self.__name__, x, y, target, policy, gpu))
        if must_round or (target.kind == "b" and policy.scale is not None):
            raise TypeError(f"{self.__name__} cannot round to {target}: give an integer dtype")
        if are_integers and target.kind != "b":  # a product may pass float16's range unscaled
            return _Plan(policy, target, None, np.promote_types(target, FLOAT32))
        return _Plan(policy, target, None, None if dtype is None else target)


def _described(operand: Any) -> Any:
    """What a plan depends on: an integer scalar's value, and only the type of anything else."""
    if type(operand) is GpuArray or type(operand) is np.ndarray:
        return operand.dtype
    if isinstance(operand, int | np.integer | np.bool_):
        return operand
    return type(operand)()


def refuse_foreign(*values: Any) -> None:
    for value in values:
        if ufuncs.is_foreign(value):
            raise TypeError(f"policies take GpuArrays and ndarrays, not a {type(value).__name__}")


SUBTRACT = Arithmetic(arithmetic.SUBTRACT)
for _op in (
    arithmetic.ADD,
    arithmetic.MULTIPLY,
    arithmetic.DIVIDE,
    arithmetic.POWER,
    arithmetic.MINIMUM,
    arithmetic.MAXIMUM,
):
    Arithmetic(_op)
