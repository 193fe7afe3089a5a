"""NumPy's names under `clarray`, so that `import clarray as np` works."""

from __future__ import annotations

import functools
import importlib
import importlib.abc
import importlib.machinery
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from .core import GpuArray, dispatch, ufuncs
from .core.fallback import run_on_host
from .core.scalars import PYTHON_SCALARS

Function = Callable[..., Any]

_UFUNC_METHODS = ("reduce", "accumulate", "outer", "at", "reduceat")
_SCALARS = (*PYTHON_SCALARS, np.generic)
_PLAIN = frozenset((GpuArray, np.ndarray, type(None), *PYTHON_SCALARS))
# The modules whose functions give arrays of numbers. The others keep NumPy's own functions.
_NUMERIC_MODULES = ("linalg", "fft", "lib.scimath", "lib.stride_tricks", "polynomial", "random")
NO_ARRAY_WORK = frozenset(
    """
    asmatrix base_repr binary_repr bmat broadcast_shapes busday_count busday_offset
    datetime_as_string datetime_data frompyfunc get_include get_printoptions getbufsize geterr
    geterrcall info is_busday isdtype isfortran issubdtype iterable mintypecode nested_iters
    printoptions promote_types set_printoptions setbufsize seterr seterrcall show_config
    show_runtime test typename
    """.split()  # noqa: SIM905
)
_ADDED_KEYWORDS = {
    "overflow": '"wrap" (the default) or "saturate", for an integer result that does not fit.',
    "rounding": '"half_even", "half_up", "half_away", "toward_zero", "floor" or "ceil".',
    "scale": "A factor for the exact result, which is then rounded once.",
    "descending": "Whether the largest comes first.",
    "device": 'A Device, an index, "gpu", "cpu" or part of a name.',
}


class Ufunc:
    """A NumPy ufunc that works on the device even when every array operand is on the host."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc, self._inputs = ufunc, ufunc.nin
        self.__name__, self.__doc__ = ufunc.__name__, _documentation(ufunc)
        self.__signature__ = _signature(ufunc)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        ufunc = self._ufunc
        if kwargs or len(args) != self._inputs:
            result = ufuncs.handle(
                ufunc, "__call__", args[: ufunc.nin], self._options(args, kwargs)
            )
        elif type(args[0]) is GpuArray or not all(isinstance(arg, _SCALARS) for arg in args):
            result = ufuncs.operate(ufunc, args, False)
        else:
            return ufunc(*args)
        return ufunc(*args, **kwargs) if result is NotImplemented else result

    def _options(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The keywords as `__array_ufunc__` gets them, with every output in one tuple."""
        inputs, outputs = self._inputs, self._ufunc.nout
        if not inputs <= len(args) <= inputs + outputs:
            raise TypeError(
                f"{self.__name__}() takes from {inputs} to {inputs + outputs} positional arguments "
                f"but {len(args)} were given"
            )
        options = dict(kwargs)
        out = options.pop("out", None)
        if len(args) > inputs:
            if "out" in kwargs:
                raise TypeError("cannot specify 'out' as both a positional and keyword argument")
            out = args[inputs:] + (None,) * (inputs + outputs - len(args))
        if out is not None and out is not ...:
            options["out"] = out if isinstance(out, tuple) else (out,)
        return options

    def __getattr__(self, name: str) -> Any:
        if name in _UFUNC_METHODS:
            return functools.partial(_routine(getattr(np.ufunc, name)), self._ufunc)
        return getattr(self._ufunc, name)

    def __dir__(self) -> list[str]:
        return dir(self._ufunc)

    def __reduce__(self) -> tuple[Any, ...]:
        return _ufunc, (self._ufunc,)

    def __repr__(self) -> str:
        return f"<clarray ufunc {self.__name__!r}>"


class vectorize(np.vectorize):
    """NumPy's `vectorize`. Python code runs on the host, so each call is a host fallback."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not callable(self.pyfunc):  # a decorator that is being given its function
            return super().__call__(*args, **kwargs)
        return dispatch.call(super().__call__, args, kwargs)


@functools.cache
def _ufunc(ufunc: np.ufunc) -> Ufunc:
    return Ufunc(ufunc)


@functools.cache
def _routine(function: Function) -> Function:
    asks_operands = hasattr(function, "_implementation")  # unlike `asarray`, which converts them

    @functools.wraps(function)
    def routine(*args: Any, **kwargs: Any) -> Any:
        if asks_operands:
            for arg in (*args, *kwargs.values()) if kwargs else args:
                if type(arg) not in _PLAIN and _holds_foreign_array(arg):
                    return function(*args, **kwargs)
        return dispatch.call(function, args, kwargs)

    routine.__doc__ = _documentation(function)
    routine.__signature__ = _signature(function)  # type: ignore[attr-defined]
    routine.__module__ = routine.__module__.replace("numpy", "clarray", 1)  # where pickle looks
    return routine


def _holds_foreign_array(arg: Any) -> bool:
    """Whether another library has a say in the call, as for `concatenate([metres, feet])`."""
    if not isinstance(arg, list | tuple):
        return ufuncs.is_foreign(arg)
    return not _PLAIN.issuperset(map(type, arg)) and any(
        hasattr(item, "__array_function__") and ufuncs.is_foreign(item) for item in arg
    )


def _assertion(function: Function) -> Function:
    """A function of `numpy.testing`, some of which take anything but an `ndarray` for a scalar."""

    @functools.wraps(function)
    def assertion(*args: Any, **kwargs: Any) -> Any:
        return run_on_host(function, args, kwargs)

    return assertion


def _documentation(function: Function) -> str:
    has_routine = function in dispatch.IMPLEMENTATIONS
    place = "for device arrays" if has_routine else "run on the host, with a HostFallbackWarning"
    keywords = "\n".join(f"{name}: {_ADDED_KEYWORDS[name]}" for name in _added_keywords(function))
    paragraphs = f"NumPy's `{function.__name__}`, {place}.", keywords, function.__doc__
    return "\n\n".join(filter(None, paragraphs))


def _added_keywords(function: Function) -> dict[str, inspect.Parameter]:
    implementation = dispatch.IMPLEMENTATIONS.get(function)
    taken = inspect.signature(implementation).parameters if implementation else {}
    return {
        name: inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=taken[name].default)
        for name in _ADDED_KEYWORDS
        if name in taken and (name != "scale" or function in (np.multiply, np.divide))
    }


def _signature(function: Function) -> inspect.Signature:
    try:
        numpys = inspect.signature(function)
    except ValueError:  # some compiled functions have none
        numpys = inspect.signature(lambda *args, **kwargs: None)
    added = [
        each for name, each in _added_keywords(function).items() if name not in numpys.parameters
    ]
    parameters = sorted([*numpys.parameters.values(), *added], key=lambda each: each.kind)
    return numpys.replace(parameters=parameters)


def look_up(source: ModuleType, name: str) -> Any:
    """clarray's counterpart of a name in one of NumPy's modules."""
    if name.startswith("__"):
        raise AttributeError(f"module {_mirror_name(source)!r} has no attribute {name!r}")
    found = getattr(source, name)
    path = source.__name__.partition(".")[2]
    if isinstance(found, ModuleType) and found.__name__.startswith("numpy."):
        return importlib.import_module(_mirror_name(found))
    if not callable(found) or isinstance(found, type):
        return found
    if path == "testing" and name.startswith("assert_") and name.endswith("equal"):
        return _assertion(found)
    if not (path.startswith(_NUMERIC_MODULES) if path else name not in NO_ARRAY_WORK):
        return found
    return _ufunc(found) if isinstance(found, np.ufunc) else _routine(found)


def mirror(source: ModuleType, names: dict[str, Any]) -> None:
    """Let the module with these globals find in `source` each name that it does not define."""

    def find(name: str) -> Any:
        found = names[name] = look_up(source, name)
        return found

    public = getattr(source, "__all__", None) or dir(source)
    exported = sorted({*names.get("__all__", ()), *(n for n in public if not n.startswith("_"))})
    names.update(__getattr__=find, __dir__=exported.copy, __all__=exported)


def _mirror_name(source: ModuleType) -> str:
    return "clarray" + source.__name__.removeprefix("numpy")


class _SubmoduleImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Makes `clarray.fft` and the like importable. It comes last, so a real module wins."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> importlib.machinery.ModuleSpec | None:
        package, _dot, path = name.partition(".")
        if package != "clarray" or any(part.startswith("_") for part in path.split(".")):
            return None
        if path.startswith("core."):  # ours has only the name in common with NumPy's
            return None
        try:
            source = importlib.import_module(f"numpy.{path}")
        except ModuleNotFoundError:
            return None
        return importlib.machinery.ModuleSpec(name, self, loader_state=source, is_package=True)

    def exec_module(self, module: Any) -> None:
        source = module.__spec__.loader_state
        module.__doc__ = source.__doc__
        mirror(source, vars(module))


sys.meta_path.append(_SubmoduleImporter())
