"""Rewrites of a fusion that the kernel forms share."""

from __future__ import annotations

from collections.abc import Callable

from ..ops.ctype import part_dtype
from ..ops.formula import complex_from_parts, complex_part
from .fusion import Access, Fusion, Kind, Lookup, Scatter, Store, Value, ValueList

MAX_CHANNELS = 4
"""An axis up to this long may be unrolled, and a stride up to this is a constant in the source."""


def repeats_by_channel(fusion: Fusion, access: Access) -> bool:
    """Whether an access depends only on a short last axis, as a colour's gain does."""
    return (
        fusion.dims[-1] <= MAX_CHANNELS and access.strides[-1] != 0 and not any(access.strides[:-1])
    )


def with_accesses(value: Value, change: Callable[[Access], Access]) -> Value:
    has_access = value.kind in (Kind.LOAD, Kind.INDEX)
    return value._replace(detail=change(value.detail)) if has_access else value


def renumbered(value: Value, numbers: list[int] | dict[int, int]) -> Value:
    return value._replace(args=tuple(numbers[arg] for arg in value.args))


def split_complex(fusion: Fusion) -> Fusion:
    """Move complex numbers as two interleaved real channels, so memory only sees real types."""
    if not any(value.dtype.kind == "c" for value in fusion.values):
        return fusion
    values = ValueList()
    numbers: list[int] = []

    def channel(access: Access, part: int) -> Access:
        return Access(access.source, tuple(2 * s for s in access.strides), 2 * access.offset + part)

    def lookup_channel(lookup: Lookup, part: int) -> Lookup:
        return lookup._replace(step=2, offset=part)

    def parts(number: int) -> list[int]:
        formulas = [complex_part(fusion.values[number].dtype, part) for part in (False, True)]
        return [values.add(Value(Kind.MAP, f.output, f, (numbers[number],))) for f in formulas]

    for original in fusion.values:
        value = renumbered(original, numbers)
        if value.dtype.kind == "c" and value.kind in (Kind.LOAD, Kind.GATHER):
            details = [
                channel(value.detail, p)
                if value.kind is Kind.LOAD
                else lookup_channel(value.detail, p)
                for p in (0, 1)
            ]
            real = part_dtype(value.dtype)
            halves = tuple(values.add(Value(value.kind, real, d, value.args)) for d in details)
            value = Value(Kind.MAP, value.dtype, complex_from_parts(value.dtype), halves)
        numbers.append(values.add(value))

    stores, scatters = [], []
    for number, target in fusion.stores:
        if fusion.values[number].dtype.kind == "c":
            stores += [Store(half, channel(target, p)) for p, half in enumerate(parts(number))]
        else:
            stores.append(Store(numbers[number], target))
    for number, index, lookup in fusion.scatters:
        if fusion.values[number].dtype.kind == "c":
            for p, half in enumerate(parts(number)):
                scatters.append(Scatter(half, numbers[index], lookup_channel(lookup, p)))
        else:
            scatters.append(Scatter(numbers[number], numbers[index], lookup))
    return Fusion(fusion.dims, fusion.kept, values.finish(), tuple(stores), tuple(scatters))


def unroll(fusion: Fusion, axis: int) -> Fusion:
    """Remove a short kept axis by repeating the work for each of its indices.

    What does not depend on the axis is computed once, and interleaved channels become
    accesses of a small constant stride, which load and store as whole vectors.
    """
    values = ValueList()
    stores, scatters = [], []
    for index in range(fusion.dims[axis]):

        def fixed(access: Access, index: int = index) -> Access:
            strides = access.strides[:axis] + access.strides[axis + 1 :]
            return Access(access.source, strides, access.offset + index * access.strides[axis])

        numbers: list[int] = []
        for value in fusion.values:
            numbers.append(values.add(with_accesses(renumbered(value, numbers), fixed)))
        stores += [Store(numbers[s.value], fixed(s.target)) for s in fusion.stores]
        scatters += [
            Scatter(numbers[s.value], numbers[s.position], s.target) for s in fusion.scatters
        ]
    dims = fusion.dims[:axis] + fusion.dims[axis + 1 :]
    return Fusion(dims, fusion.kept - 1, values.finish(), tuple(stores), tuple(scatters))
