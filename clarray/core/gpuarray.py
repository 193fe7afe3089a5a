"""The array type. Its methods hand over to the modules that do the work."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..graph.layout import Layout, Shape
from ..graph.pending import Cell
from ..ops.ctype import DType
from ..runtime.device import Device
from ..runtime.discovery import DeviceLike
from . import callers

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")

READ_ONLY = 1
SCALAR = 2
"""The array stands where NumPy gives a scalar: it is immutable, and `+=` rebinds it."""

Method = Callable[..., Any]


def _named(method: Method, name: str, doc: str) -> Method:
    method.__name__, method.__qualname__, method.__doc__ = name, f"GpuArray.{name}", doc
    return method


def _routine(function: Method) -> Method:
    """The method that is NumPy's function of the same name."""

    def method(self: GpuArray, *args: Any, **kwargs: Any) -> Any:
        return dispatch.call(function, (self, *args), kwargs)

    method.__wrapped__ = function  # type: ignore[attr-defined]  # for `inspect.signature`
    name = function.__name__
    return _named(method, name, f"`numpy.{name}` of this array.\n\n{function.__doc__ or ''}")


def _unary(name: str, ufunc: np.ufunc) -> Method:
    def method(self: GpuArray) -> Any:
        return ufuncs.operate(ufunc, (self,))

    return _named(method, f"__{name}__", f"`numpy.{ufunc.__name__}`.")


def _binary(name: str, ufunc: np.ufunc) -> Method:
    def method(self: GpuArray, other: Any) -> Any:
        return ufuncs.operate(ufunc, (self, other))

    return _named(method, f"__{name}__", f"`numpy.{ufunc.__name__}`.")


def _operators(name: str, ufunc: np.ufunc) -> tuple[Method, Method, Method]:
    def reflected(self: GpuArray, other: Any) -> Any:
        return ufuncs.operate(ufunc, (other, self))

    def in_place(self: GpuArray, other: Any) -> Any:
        return ufuncs.operate_in_place(ufunc, self, other)

    forward = _binary(name, ufunc)
    doc = forward.__doc__ or ""
    return forward, _named(reflected, f"__r{name}__", doc), _named(in_place, f"__i{name}__", doc)


class GpuArray:
    """An array on an OpenCL device, with the attributes, methods and operators of `ndarray`.

    Operations are recorded, and run as fused kernels when a value is needed.
    """

    __slots__ = ("__weakref__", "_base", "_cell", "_flags", "_layout", "_offset")
    __array_priority__ = 1.0

    _cell: Cell
    _layout: Layout
    _offset: int
    _flags: int
    _base: GpuArray | None

    def __init__(
        self, shape: Any, dtype: DTypeLike = float, *, order: str = "C", device: DeviceLike = None
    ) -> None:
        """An uninitialised array, as `numpy.ndarray(shape, dtype)`."""
        made = storage.empty(shape, dtype, order, device)
        self._cell, self._layout = made._cell, made._layout
        self._offset, self._flags, self._base = 0, 0, None

    def __class_getitem__(cls, item: Any) -> Any:
        return cls

    # Attributes

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._layout.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        """The length of each axis. Setting it reshapes in place."""
        views.set_shape(self, shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements, as a NumPy dtype."""
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._layout.size

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self._layout.nbytes

    @property
    def strides(self) -> Shape:
        """The step along each axis, in bytes."""
        return tuple(stride * self.itemsize for stride in self._layout.strides)

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._cell.device

    @property
    def base(self) -> GpuArray | None:
        """The array that this is a view of, or None."""
        return self._base

    @property
    def flags(self) -> attributes.Flags:
        """Whether the array is contiguous, writeable and the owner of its memory."""
        return attributes.Flags(self)

    @property
    def flat(self) -> attributes.FlatIterator:
        """The array in C order, as if it had one axis."""
        return attributes.FlatIterator(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        """The array in C order. Setting it repeats the values to fill the array."""
        self.flat[:] = values

    @property
    def T(self) -> GpuArray:
        """A view with the axes reversed."""
        return views.transpose(self)

    @property
    def mT(self) -> GpuArray:
        """A view with the last two axes swapped."""
        return views.rearranged(self, operator.attrgetter("mT"))

    @property
    def real(self) -> GpuArray:
        """A view of the real parts."""
        return views.complex_part(self, imaginary=False)

    @real.setter
    def real(self, value: Any) -> None:
        """The real parts. Setting them writes to this array."""
        self.real[...] = value

    @property
    def imag(self) -> GpuArray:
        """A view of the imaginary parts, or zeros if the dtype has none."""
        return views.complex_part(self, imaginary=True)

    @imag.setter
    def imag(self, value: Any) -> None:
        """The imaginary parts. Setting them writes to this array."""
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        self.imag[...] = value

    # To the host

    def to_numpy(self) -> NDArray[Any]:
        """A writable copy on the host."""
        known = callers.downloads_of_this_call() if self._layout.shape else None
        if known is None:
            return storage.download(self)
        state = self._cell.version, self._layout, self._offset
        copies = known.get(self._cell, {})
        if state not in copies:
            copies = {key: host for key, host in copies.items() if key[0] == state[0]}
            known[self._cell] = copies = {**copies, state: storage.download(self)}
        return copies[state].copy("K")

    get = to_numpy
    """Another name for `to_numpy`."""

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a GpuArray cannot become a NumPy array without a copy")
        if callers.applies_own_strides():
            return fallback.with_whole_storage(self)
        host = np.asarray(self.to_numpy(), dtype)
        # `np.asarray(x)[0] = 1` would change `x` in NumPy. Here it must not pass in silence.
        host.flags.writeable = bool(copy) or host.dtype != self.dtype or callers.owns_its_copy()
        return host

    def _host_value(self) -> Any:
        return self.to_numpy()[()] if self._flags & SCALAR else self.to_numpy()

    def item(self, *index: Any) -> Any:
        """Download one element as a Python number."""
        if not index:
            return self.to_numpy().item()
        position = index[0] if len(index) == 1 else index
        return (self[position] if isinstance(position, tuple) else self.flat[position]).item()

    def tolist(self) -> Any:
        """Download the elements as nested lists of Python numbers."""
        return self.to_numpy().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        """Download the elements as raw bytes."""
        return self.to_numpy().tobytes(order)

    def tofile(self, *args: Any, **kwargs: Any) -> None:
        """Download the elements and write them as `ndarray.tofile` does."""
        self.to_numpy().tofile(*args, **kwargs)

    def dump(self, file: Any) -> None:
        """Write a pickle of the host copy to a file."""
        self.to_numpy().dump(file)

    def dumps(self) -> bytes:
        """A pickle of the host copy."""
        return self.to_numpy().dumps()

    def __bool__(self) -> bool:
        return bool(self.to_numpy() if self.size == 1 else np.empty(min(self.size, 2)))

    def __int__(self) -> int:
        return int(self._host_value())

    def __float__(self) -> float:
        return float(self._host_value())

    def __complex__(self) -> complex:
        return complex(self._host_value())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return int(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        if self.ndim:
            raise TypeError("type GpuArray doesn't define __round__ method unless it is 0-d")
        return round(self.item()) if ndigits is None else self.round(ndigits)

    def is_integer(self) -> bool:
        """As a scalar's method of this name."""
        return float(self).is_integer()

    def __trunc__(self) -> int:
        return int(self)

    def __hash__(self) -> int:
        if not self._flags & SCALAR:
            raise TypeError("unhashable type: 'GpuArray'")
        return hash(self._host_value())

    def __format__(self, spec: str) -> str:
        if not self.ndim:
            return format(self._host_value(), spec)
        if not spec:
            return str(self)
        # NumPy refuses this. pint does it for an `ndarray`, and leaves it to any other array.
        with np.printoptions(formatter={"all": lambda element: format(element, spec)}):
            return str(self)

    def __str__(self) -> str:
        return attributes.text(self, str)

    def __repr__(self) -> str:
        return attributes.text(self, repr)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.reduce(self)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        """Export a host copy: few consumers take OpenCL memory."""
        if copy is False:
            raise BufferError("a GpuArray cannot be exported without a copy")
        return self.to_numpy().__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    # Copies and views

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> GpuArray:
        """This array if it is on `device`, else a copy there."""
        return convert.asarray(self, device=device)

    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
        **policy: Any,
    ) -> Any:
        """As `ndarray.astype`. It also takes `overflow=` and `rounding=`."""
        options = {"order": order, "casting": casting, "copy": copy, **policy}
        return dispatch.call(np.ndarray.astype, (self, dtype), options)

    def copy(self, order: str = "C") -> GpuArray:
        """A new array on the same device with the same values."""
        return convert.cast(self, self.dtype, order)

    def __copy__(self) -> GpuArray:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> GpuArray:
        return self.copy("K")

    def view(self, dtype: DTypeLike | None = None, type: Any = None) -> GpuArray:
        """The same memory, read as `dtype`."""
        if isinstance(dtype, builtins.type) and issubclass(dtype, GpuArray | np.ndarray):
            dtype, type = None, dtype
        if type not in (None, GpuArray):
            raise TypeError(f"a GpuArray has no view as {type}: `to_numpy` gives a host copy")
        return views.retyped(self, self.dtype if dtype is None else np.dtype(dtype))

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> GpuArray:
        """The same elements in a new shape: a view where the strides allow it."""
        return views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy)

    def transpose(self, *axes: Any) -> GpuArray:
        """A view with the axes in this order, or reversed."""
        return views.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def ravel(self, order: str = "C") -> GpuArray:
        """The elements along one axis: a view if they are contiguous."""
        return views.ravel(self, order)

    def flatten(self, order: str = "C") -> GpuArray:
        """A copy of the elements along one axis."""
        return self.ravel(order).copy()

    def byteswap(self, inplace: bool = False) -> GpuArray:
        """The array with the bytes of each element reversed."""
        swapped = views.byteswapped(self)
        if inplace:
            self[...] = swapped
        return self if inplace else swapped

    # Writes

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self[...] = writes.as_element(value, self.dtype)

    def sort(self, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        """Sort in place along an axis."""
        self[...] = np.sort(self, operator.index(axis), *args, **kwargs)

    def partition(self, kth: Any, axis: int = -1, *args: Any, **kwargs: Any) -> None:
        """Rearrange in place, so that element `kth` stands where a sort would put it."""
        self[...] = np.partition(self, kth, operator.index(axis), *args, **kwargs)

    def setflags(self, write: bool | None = None) -> None:
        """Allow or forbid writes."""
        if write is not None:
            self.flags.writeable = write

    # Methods that are NumPy's functions. The strings are for editors, which run no code.

    all = _routine(np.all)
    """Whether every element is true, as `numpy.all`."""
    any = _routine(np.any)
    """Whether some element is true, as `numpy.any`."""
    argmax = _routine(np.argmax)
    """Where the largest element is, as `numpy.argmax`."""
    argmin = _routine(np.argmin)
    """Where the smallest element is, as `numpy.argmin`."""
    argpartition = _routine(np.argpartition)
    """The indices that would partition the array, as `numpy.argpartition`."""
    argsort = _routine(np.argsort)
    """The indices that would sort the array, as `numpy.argsort`."""
    choose = _routine(np.choose)
    """For each element, the choice that it numbers, as `numpy.choose`."""
    cumprod = _routine(np.cumprod)
    """The running product, as `numpy.cumprod`."""
    cumsum = _routine(np.cumsum)
    """The running sum, as `numpy.cumsum`."""
    diagonal = _routine(np.diagonal)
    """A read-only view of a diagonal, as `numpy.diagonal`."""
    dot = _routine(np.dot)
    """The product with another vector or matrix, as `numpy.dot`."""
    max = _routine(np.max)
    """The largest element, as `numpy.max`."""
    mean = _routine(np.mean)
    """The average, as `numpy.mean`."""
    min = _routine(np.min)
    """The smallest element, as `numpy.min`."""
    nonzero = _routine(np.nonzero)
    """The indices of the elements that are not zero, as `numpy.nonzero`."""
    prod = _routine(np.prod)
    """The product of the elements, as `numpy.prod`."""
    put = _routine(np.put)
    """Set the elements at flat indices, as `numpy.put`."""
    repeat = _routine(np.repeat)
    """Each element several times over, as `numpy.repeat`."""
    round = _routine(np.round)
    """The elements, rounded to some decimals, as `numpy.round`."""
    searchsorted = _routine(np.searchsorted)
    """Where values belong in this sorted array, as `numpy.searchsorted`."""
    squeeze = _routine(np.squeeze)
    """A view without the axes of length 1, as `numpy.squeeze`."""
    std = _routine(np.std)
    """The standard deviation, as `numpy.std`."""
    sum = _routine(np.sum)
    """The sum of the elements, as `numpy.sum`."""
    swapaxes = _routine(np.swapaxes)
    """A view with two axes swapped, as `numpy.swapaxes`."""
    take = _routine(np.take)
    """The elements at indices along an axis, as `numpy.take`."""
    trace = _routine(np.trace)
    """The sum of a diagonal, as `numpy.trace`."""
    var = _routine(np.var)
    """The variance, as `numpy.var`."""

    def clip(self, min: Any = None, max: Any = None, out: Any = None, **kwargs: Any) -> Any:
        """The elements, limited to the range from `min` to `max`."""
        return np.clip(self, min, max, out=out, **kwargs)

    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> Any:
        """The slices along an axis for which `condition` is true."""
        return np.compress(condition, self, axis, out)

    def conjugate(self) -> Any:
        """The complex conjugates."""
        return np.conjugate(self) if self.dtype.kind == "c" else self

    conj = conjugate
    """Another name for `conjugate`."""

    # Protocols

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return indexing.iterate(self)

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value))

    def __getitem__(self, key: Any) -> Any:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.set_item(self, key, value)

    def __delitem__(self, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "__call__" and not kwargs:
            result = ufuncs.operate(ufunc, inputs, False)
        elif method == "__call__" and len(kwargs) == 1 and len(out := kwargs.get("out", ())) == 1:
            result = ufuncs.operate(ufunc, inputs, False, out[0])
        else:
            result = ufuncs.handle(ufunc, method, inputs, kwargs)
        if result is NotImplemented and any(map(fallback.is_pandas, inputs)):
            return fallback.run_with_pandas(ufunc, method, inputs, kwargs)
        return result

    @property
    def __pandas_priority__(self) -> int | None:
        """Above a `DataFrame`'s for a matrix, which its operators take only as an `ndarray`."""
        return 5000 if self.ndim > 1 else None

    def __array_function__(self, function: Method, types: Any, args: Any, kwargs: Any) -> Any:
        for kind in types:
            if not issubclass(kind, GpuArray | np.ndarray):
                return NotImplemented
        return dispatch.call(function, args, kwargs)

    @callers.HiddenFromXarray
    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        import clarray

        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"version {api_version!r} of the Array API is none of {API_VERSIONS}")
        return clarray

    __neg__ = _unary("neg", np.negative)
    __pos__ = _unary("pos", np.positive)
    __abs__ = _unary("abs", np.absolute)
    __invert__ = _unary("invert", np.invert)
    __eq__ = _binary("eq", np.equal)
    __ne__ = _binary("ne", np.not_equal)
    __lt__ = _binary("lt", np.less)
    __le__ = _binary("le", np.less_equal)
    __gt__ = _binary("gt", np.greater)
    __ge__ = _binary("ge", np.greater_equal)
    __add__, __radd__, __iadd__ = _operators("add", np.add)
    __sub__, __rsub__, __isub__ = _operators("sub", np.subtract)
    __mul__, __rmul__, __imul__ = _operators("mul", np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators("truediv", np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floordiv", np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators("mod", np.remainder)
    __pow__, __rpow__, __ipow__ = _operators("pow", np.power)
    __lshift__, __rlshift__, __ilshift__ = _operators("lshift", np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators("rshift", np.right_shift)
    __and__, __rand__, __iand__ = _operators("and", np.bitwise_and)
    __or__, __ror__, __ior__ = _operators("or", np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators("xor", np.bitwise_xor)
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul", np.matmul)
    __divmod__, __rdivmod__ = _operators("divmod", np.divmod)[:2]


def wrap(
    cell: Cell, layout: Layout, offset: int = 0, flags: int = 0, base: GpuArray | None = None
) -> GpuArray:
    array = _new(GpuArray)
    array._cell = cell
    array._layout = layout
    array._offset = offset
    array._flags = flags
    array._base = base
    return array


_new = object.__new__

# These modules build arrays, so they load once the class exists.
from . import (  # noqa: E402
    attributes,
    convert,
    dispatch,
    fallback,
    indexing,
    pickling,
    storage,
    ufuncs,
    views,
    writes,
)
