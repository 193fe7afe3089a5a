"""Writing to selected elements. Those selected more than once are updated in NumPy's order."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from ..codegen.vectors import by_member, from_memory, members, to_memory
from ..core import GpuArray, elementwise, kernels, primitives, storage, views
from ..core.dispatch import implements
from ..core.fallback import run_on_host
from ..core.primitives import open_grid
from ..ops.ctype import FLOAT16, INT32, DType, memory_type, scalar_type, vector_type
from ..ops.formula import Formula, cast_code
from .index_arrays import unravelled, widened
from .index_keys import Selection
from .kernel_files import kernel_source

_WRAPPING_ATOMICS = {
    "add": "atomic_add($address, $value)",
    "subtract": "atomic_sub($address, $value)",
    "bitwise_and": "atomic_and($address, $value)",
    "bitwise_or": "atomic_or($address, $value)",
    "bitwise_xor": "atomic_xor($address, $value)",
}
_ORDERING_ATOMICS = {
    "minimum": "atomic_min($address, $value)",
    "maximum": "atomic_max($address, $value)",
}
_WIDE_ATOMICS = {
    "add": "atomic_add_by_halves((global uint *)$address, (ulong)$value)",
    "subtract": "atomic_add_by_halves((global uint *)$address, -(ulong)$value)",
}
_SPARSEST_COLUMNS = 8  # with one of so many selected, rewriting them all beats scattered stores
_LEAST_SPAN_BYTES = 256  # so that CPU cores seldom write to one cache line


def implements_in_place(function: Callable[..., None]) -> Callable[[Callable[..., None]], Any]:
    """`implements`, for a function that writes into its first argument. NumPy does a host array."""

    def register(implementation: Callable[..., None]) -> Any:
        parameter = implementation.__code__.co_varnames[0]

        @implements(function)
        def routine(*args: Any, **kwargs: Any) -> None:
            if isinstance(args[0] if args else kwargs.get(parameter), GpuArray):
                implementation(*args, **kwargs)
            else:
                run_on_host(function, args, kwargs)

        return implementation

    return register


def assign(selection: Selection, values: GpuArray) -> None:
    """`view[indices] = values`, where the last of repeated indices wins."""
    view, count = selection.view, math.prod(selection.shape)
    if not count or not view.size:
        return
    sliced = len(selection.sliced_shape)
    varies = math.prod(values.shape[: max(values.ndim - sliced, 0)]) > 1
    any_may_win = selection.distinct or not varies
    is_countable = primitives.index_dtype(count) == INT32
    if is_countable and _suits_reading(selection, any_may_win):
        _assign_by_reading(selection, values)
    elif any_may_win:
        primitives.scatter(view, selection.every_axis(), values)
    elif view.device.traits.gpu and is_countable:
        last = widened(_last_of_repeats(selection), sliced)
        primitives.scatter(view, selection.every_axis(), values, last)
    else:
        _in_order(selection, Formula("assign", "$1", (view.dtype,) * 2, view.dtype, 0), values)


def _suits_reading(selection: Selection, any_may_win: bool) -> bool:
    view, count = selection.view, math.prod(selection.shape)
    choices = math.prod(view.shape[: len(selection.indices)])
    many_columns = choices <= _SPARSEST_COLUMNS * count and selection.crosses_rows()
    must_find_last = view.device.traits.gpu and not any_may_win and choices <= 2 * count
    return (many_columns or must_find_last) and view.device.pool.has_room(view.nbytes)


def _turns(selection: Selection) -> GpuArray:
    return primitives.positions(selection.shape, INT32, selection.view.device)


def _latest_turns(selection: Selection, everywhere: bool) -> GpuArray:
    """For each element of the indexed axes, the position of the last index that selects it.

    One that none selects has -1 if `everywhere`, and may otherwise have any value.
    """
    view, indices, turn = selection.view, selection.indices, _turns(selection)
    lengths = view.shape[: len(indices)]
    if everywhere or math.prod(lengths) <= 8 * turn.size:
        latest = elementwise.constant(-1, INT32, lengths, view.device)
    else:
        latest = storage.empty(lengths, INT32, device=view.device)
        primitives.scatter(latest, indices, -1)
    primitives.scatter(latest, indices, turn, statement=_ORDERING_ATOMICS["maximum"])
    return latest


def _last_of_repeats(selection: Selection) -> GpuArray:
    """Whether each index is the last one to select its element."""
    latest = _latest_turns(selection, everywhere=False)
    return primitives.gather(latest, selection.indices) == _turns(selection)


def _assign_by_reading(selection: Selection, values: GpuArray) -> None:
    """Where much is selected, each element looks its value up, so the stores go in memory order."""
    view, sliced = selection.view, selection.sliced_shape
    order = view._layout.order

    def in_memory_order(array: GpuArray) -> GpuArray:
        return array[(None,) * (view.ndim - array.ndim)].transpose(order)

    latest = widened(_latest_turns(selection, everywhere=True), len(sliced))
    if values.ndim:
        indices = unravelled(latest, selection.shape) + open_grid(sliced, view.device)
        table = views.broadcast(values, selection.shape + sliced)
        values = primitives.gather(table, [in_memory_order(index) for index in indices])
    primitives.assign_where(in_memory_order(view), in_memory_order(latest) >= 0, values)


def _atomic_statement(step: Formula, dtype: DType) -> str | None:
    """For the integer operations whose result does not depend on their order."""
    if dtype.kind not in "iu" or step.output.kind not in "iu" or dtype.itemsize < 4:
        return None
    if dtype.itemsize == 8:
        return _WIDE_ATOMICS.get(step.name)
    exact = _ORDERING_ATOMICS.get(step.name) if step.output == dtype else None
    return exact or _WRAPPING_ATOMICS.get(step.name)


def combine(selection: Selection, step: Formula, *values: GpuArray) -> None:
    """Replace each selected element by `step` of it and its value, once for each time it occurs."""
    view = selection.view
    if not math.prod(selection.shape) or not view.size:
        return
    if not selection.indices:
        view[...] = elementwise.apply(step, view, *values)
    elif selection.distinct:
        results = elementwise.apply(step, selection.read(), *values)
        primitives.scatter(view, selection.every_axis(), results)
    elif view.device.traits.gpu and (statement := _atomic_statement(step, view.dtype)):
        primitives.scatter(view, selection.every_axis(), values[0], statement=statement)
    else:
        unused = elementwise.constant(0, step.inputs[0], (), view.device)
        _in_order(selection, step, values[0] if values else unused)


def _in_order(selection: Selection, step: Formula, values: GpuArray) -> None:
    """A CPU walks the indices as they come. A GPU sorts them, and gives each run to one item."""
    view, sliced = selection.view, selection.sliced_shape
    device, traits = view.device, view.device.traits
    leading, first = [0] * len(selection.indices), [0] * len(sliced)
    rows = primitives.storage_positions(view, [*selection.indices, *first]).reshape(-1)
    columns = primitives.storage_positions(view, [*leading, *open_grid(sliced, device)])
    columns = columns.reshape(-1) - kernels.element_offset(view)
    table = _as_table(values.astype(step.inputs[-1], copy=False), selection)
    if traits.gpu:
        order = rows.argsort(kind="stable")
        rows = primitives.gather(rows, [order])
        table = Selection(table, [order], order.shape).read() if len(table) > 1 else table
        span, group = 1, traits.group_size
        items = -(-rows.size * columns.size // group) * group
    else:
        span = max(-(-columns.size // traits.compute_units), _LEAST_SPAN_BYTES // view.itemsize)
        items, group = -(-columns.size // span), 1
    table = table.copy() if table._cell is view._cell else kernels.dense(table)
    steps = table.shape[1] * (table.shape[0] > 1), int(table.shape[1] > 1)
    unbroken = steps[1] and view[(*leading, ...)].flags.c_contiguous
    loops = kernel_source(
        "updates", SORTED=int(traits.gpu), POSITION=scalar_type(rows.dtype), GROUP=group
    )
    kernels.launch(
        f"{step.name}.at",
        _combining_function(step, view.dtype) + loops,
        (items,),
        (group,),
        [rows, columns, table],
        [],
        (rows.size, columns.size, *steps, span, unbroken),
        width=2,
        updated=view,
    )


def _as_table(values: GpuArray, selection: Selection) -> GpuArray:
    """The values with a row for each index and a column for each sliced element, or one for all."""
    if values.size == 1:
        return values.reshape(1, 1)
    split = len(selection.shape)
    parts = (values.shape[:split], selection.shape), (values.shape[split:], selection.sliced_shape)
    rows, columns = (given if math.prod(given) == 1 else whole for given, whole in parts)
    return views.broadcast(values, rows + columns).reshape(math.prod(rows), math.prod(columns))


def _stored_type(dtype: DType) -> str:
    return ("c" if dtype.kind == "c" else "") + memory_type(dtype)


def _as_vector(dtype: DType, name: str) -> str:
    return by_member(
        dtype, lambda part: from_memory(dtype, f"({memory_type(dtype)}$N)({name}{part})")
    )


def _first_lane(dtype: DType, name: str) -> str:
    parts = ", ".join(f"{name}{part}.s0" for part in members(dtype))
    return f"complex_lane_{scalar_type(dtype)}({parts})" if dtype.kind == "c" else parts


@cache
def _combining_function(step: Formula, dtype: DType) -> str:
    """Formulas are written for vectors, so `combined` works on the shortest and keeps one lane."""
    operand, output = step.inputs[-1], step.output
    code = step.code
    if output == FLOAT16 and step.cost:
        code = f"round_half({code})"
    lines = f"{step.steps} result = {code};"
    for number in range(len(step.inputs)):
        lines = lines.replace(f"${number}", f"input{number}")
    return f"""typedef {_stored_type(dtype)} Element;
typedef {_stored_type(operand)} Operand;

Element combined(Element element, Operand operand) {{
    {vector_type(dtype)} old = {_as_vector(dtype, "element")};
    {vector_type(step.inputs[0])} input0 = {cast_code(dtype, step.inputs[0], "old")};
    {vector_type(operand)} input1 = {_as_vector(operand, "operand")};
    {vector_type(output)} result;
    {{{lines} }}
    {_stored_type(dtype)}$N bits = {to_memory(dtype, cast_code(output, dtype, "result"))};
    return {_first_lane(dtype, "bits")};
}}
"""
