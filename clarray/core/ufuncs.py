"""NumPy's ufunc calling convention: promotion, `out=`, `where=`, `dtype=` and `casting=`."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ops.arithmetic import NEGATIVE_POWER, POWER, POWER_BY_EXPONENT
from ..ops.ctype import BOOL, integer_range
from ..ops.formula import Formula
from ..ops.logic import COMPARISONS
from ..ops.op import Op, OperandType
from ..ops.table import OPS
from ..runtime.errors import NotOnDevice
from . import convert, dispatch, elementwise, primitives, storage, writes
from .elementwise import RECIPES
from .gpuarray import SCALAR, GpuArray
from .scalars import PYTHON_SCALARS

_POWER_UFUNC = np.power
_HOST_TYPES = (np.ndarray, np.memmap)


def _find_error_state() -> contextvars.ContextVar[Any]:
    with np.errstate(all="ignore"):
        (variable,) = contextvars.copy_context()
    return variable


# NumPy keeps `errstate` in a context variable. Reading that is 30 times quicker than `geterr`.
_error_state = contextvars.Context().run(_find_error_state).get
_quiet_state: Any = None


def errors_are_trapped() -> bool:
    """Whether `np.errstate` asks for more than a warning, which only NumPy's own loops can give."""
    global _quiet_state
    if _error_state() is _quiet_state:
        return False
    if not {"ignore", "warn"}.issuperset(np.geterr().values()):
        return True
    _quiet_state = _error_state()
    return False


def operate(
    ufunc: np.ufunc, operands: tuple[Any, ...], as_operator: bool = True, out: Any = None
) -> Any:
    """A call with no keyword but `out`. Operand types that were seen before go straight through."""
    head: Any = ufunc
    if len(operands) == 2:
        a, b = operands
        if ufunc is _POWER_UFUNC and type(b) in PYTHON_SCALARS:
            head = _power_op(b)
        key: tuple[Any, ...] = (
            head,
            a._layout if type(a) is GpuArray else type(a),
            b._layout if type(b) is GpuArray else type(b),
        )
    else:
        key = elementwise.signature(head, operands)
    recipe = RECIPES.get(key)
    if recipe is not None and _error_state() is _quiet_state:
        try:
            if out is None:
                return recipe.record(operands)
            if type(out) is GpuArray and not out._flags:
                wanted = out._layout
                if wanted is recipe.layout and out._cell.node.spec.layout is recipe.spec.layout:
                    return recipe.record(operands, out)
                if wanted.shape == recipe.layout.shape and wanted.dtype == recipe.layout.dtype:
                    writes.assign(out, recipe.record(operands))
                    return out
        except (NotOnDevice, OverflowError):
            pass
    if as_operator and (answer := _yield_to_other_operand(ufunc, operands)) is not None:
        return answer
    return handle(ufunc, "__call__", operands, {} if out is None else {"out": (out,)})


def _yield_to_other_operand(ufunc: np.ufunc, operands: tuple[Any, ...]) -> Any:
    """What an operator returns when the other operand decides, as `ndarray`'s operators have it."""
    for operand, other in zip(operands, reversed(operands), strict=True):
        if isinstance(operand, list | tuple | str) and ufunc is np.multiply:
            if other._flags & SCALAR and other.dtype.kind in "iu":
                return NotImplemented  # `[0] * count` repeats the list
        elif isinstance(operand, str | None) and ufunc in (np.equal, np.not_equal):
            return elementwise.constant(ufunc is np.not_equal, BOOL, other.shape, other.device)
        elif is_foreign(operand):
            hook = type(operand).__array_ufunc__
            return (
                NotImplemented if hook in (None, np.ndarray.__array_ufunc__) else ufunc(*operands)
            )
    return None


def operate_in_place(ufunc: np.ufunc, target: GpuArray, other: Any) -> Any:
    if target._flags & SCALAR:
        return operate(ufunc, (target, other))
    result = operate(ufunc, (target, other), False, target)
    return ufunc(target, other, out=(target,)) if result is NotImplemented else result


def is_foreign(value: Any) -> bool:
    kind = type(value)
    return hasattr(kind, "__array_ufunc__") and not (
        issubclass(kind, GpuArray) or kind in _HOST_TYPES
    )


def handle(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`__array_ufunc__`. Methods such as `reduce` are routines, which take the ufunc first."""
    function, args = ufunc, inputs
    if method != "__call__":
        function, args = getattr(np.ufunc, method), (ufunc, *inputs)
    for value in (*inputs, *kwargs.get("out", ())):
        if type(value) is not GpuArray and is_foreign(value):
            if type(value).__array_ufunc__ is not np.ndarray.__array_ufunc__:
                return NotImplemented
            reason = NotOnDevice(f"the result would be a {type(value).__name__}")
            return dispatch.fall_back(function, args, kwargs, reason)
    return dispatch.call(function, args, kwargs)


def _power_op(exponent: Any) -> Op:
    if type(exponent) is complex:
        return POWER
    return POWER_BY_EXPONENT.get(exponent) or (NEGATIVE_POWER if exponent < 0 else POWER)


def operand_type(operand: Any) -> OperandType:
    if type(operand) in PYTHON_SCALARS:
        return BOOL if type(operand) is bool else type(operand)
    dtype: OperandType = operand.dtype
    return dtype


def call(
    op: Op,
    *inputs: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
    order: str | None = "K",
    subok: bool = True,
    signature: Any = None,
    **unknown: Any,
) -> Any:
    """Run one row of the table as NumPy runs a ufunc."""
    if unknown:
        raise TypeError(f"{op.name}() got an unexpected keyword argument {min(unknown)!r}")
    outs = normalize_out(out, op.ufunc.nout)
    device = elementwise.device_of((*inputs, *outs, where))
    operands = elementwise.prepare(inputs, device)
    head: Any = op.ufunc if op is OPS.get(op.ufunc) else op
    if op is POWER and type(operands[1]) in PYTHON_SCALARS:
        head = op = _power_op(operands[1])
    elif op in COMPARISONS:
        operands = _with_comparable_integers(operands)

    if dtype is not None:
        if signature is not None:
            raise TypeError("cannot specify both 'signature' and 'dtype'")
        signature = (None,) * op.ufunc.nin + (np.dtype(dtype),) * op.ufunc.nout
    out_dtypes = tuple(None if each is None else each.dtype for each in outs)
    formulas = op.resolve(tuple(map(operand_type, operands)), out_dtypes, casting, signature)
    _refuse_trapped_errors(formulas[0])
    checks_values = op.ufunc is _POWER_UFUNC and formulas[0].output.kind == "i"
    if checks_values:
        refuse_negative_exponents(operands, where)

    axes = result_order(order, operands)
    plain = signature is None and axes is None and casting == "same_kind" and len(formulas) == 1
    if not plain or (
        checks_values and (type(operands[1]) not in PYTHON_SCALARS or where is not True)
    ):
        head = None
    if not any(type(operand) is GpuArray for operand in operands):
        operands = (
            elementwise.constant(operands[0], formulas[0].inputs[0], (), device),
            *operands[1:],
        )
        head = None
    results = [
        elementwise.apply_remembering(head or (formula, axes), formula, operands, axes)
        for formula in formulas
    ]
    delivered = deliver(results, outs, where)
    return delivered[0] if len(delivered) == 1 else tuple(delivered)


def normalize_out(out: Any, count: int = 1) -> tuple[Any, ...]:
    """`out=` as a tuple of writable arrays and `None`s."""
    outs = (
        (None,) * count if out is None or out is ... else out if isinstance(out, tuple) else (out,)
    )
    if len(outs) != count:
        raise ValueError("The 'out' tuple must have exactly one entry per ufunc output")
    for each in outs:
        if each is not None:
            writes.check_writable(each, "output array")
    return outs


def deliver(results: Sequence[GpuArray], outs: Sequence[Any], where: Any = True) -> list[Any]:
    """Return each result, or write it to its `out` where the mask is true. Checks come first."""
    shapes = [result.shape for result in results]
    if where is not True:
        mask = convert.placed(where, results[0].device, None if hasattr(where, "dtype") else bool)
        if mask.dtype != BOOL:
            raise TypeError(
                f"Cannot cast array data from {mask.dtype!r} to bool according to the rule 'safe'"
            )
        shapes.append(mask.shape)
        mask = mask.copy("K") if len(outs) > 1 else mask  # the first output may overlap it
    shapes += [out.shape for out in outs if out is not None]
    shape = shapes[0] if len(set(shapes)) == 1 else elementwise.broadcast_shapes(shapes)
    for out in outs:
        if out is not None and out.shape != shape:
            raise ValueError(
                f"non-broadcastable output operand with shape {out.shape} "
                f"doesn't match the broadcast shape {shape}"
            )
    values = []
    for result, out in zip(results, outs, strict=True):
        if out is None and result.shape != shape:
            result = convert.full(shape, result, result.dtype, "C", result.device)
        values.append(result)
    for value, out in zip(values, outs, strict=True):
        if isinstance(out, GpuArray) and where is not True:
            primitives.assign_where(out, mask, value)
        elif isinstance(out, GpuArray):
            writes.assign(out, value)
        elif out is not None:
            np.copyto(out, value.to_numpy(), "unsafe", True if where is True else mask.to_numpy())
    return [value if out is None else out for value, out in zip(values, outs, strict=True)]


def result_order(order: str | None, operands: Sequence[Any]) -> tuple[int, ...] | None:
    if order in ("K", "k", None):
        return None
    arrays = [operand for operand in operands if type(operand) is GpuArray]
    if order in ("A", "a"):
        order = "F" if all(array.flags.f_contiguous for array in arrays) else "C"
    return storage.axis_order(order, max((array.ndim for array in arrays), default=0))


def _with_comparable_integers(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """NumPy compares an array with a Python int that its dtype cannot hold. So does an infinity."""

    def comparable(operand: Any, other: Any) -> Any:
        if type(operand) is int and getattr(other, "dtype", BOOL).kind in "iu":
            lowest, highest = integer_range(other.dtype)
            if not lowest <= operand <= highest:
                return np.float32(np.inf if operand > 0 else -np.inf)
        return operand

    return comparable(*operands), comparable(*reversed(operands))


def _refuse_trapped_errors(formula: Formula) -> None:
    can_signal = formula.output.kind in "fc" or formula.cost >= 4
    if errors_are_trapped() and can_signal:
        raise NotOnDevice("np.errstate traps floating-point errors")


def refuse_negative_exponents(operands: tuple[Any, ...], where: Any = True) -> None:
    base, exponent = operands
    if (
        np.size(base)
        and getattr(exponent, "dtype", np.dtype(int)).kind == "i"
        and np.any(exponent < 0 if where is True else np.logical_and(exponent < 0, where))
    ):
        raise ValueError("Integers to negative integer powers are not allowed.")


dispatch.IMPLEMENTATIONS.update({ufunc: functools.partial(call, op) for ufunc, op in OPS.items()})
