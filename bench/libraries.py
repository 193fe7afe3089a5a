"""The libraries under test, behind one interface."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import types
from collections.abc import Callable
from typing import Any

import numpy as np

import clarray as ca

from .case import Case


class Library:
    """NumPy itself, and the defaults for the others."""

    name = module = "numpy"
    runs_numpy_source = True

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.xp: Any = importlib.import_module(self.module)

    def program(self, case: Case) -> Callable[..., Any] | None:
        """A call that starts the case's work and returns its results, if it can express it."""
        function = case.own_forms.get(self.name, case.function if self.runs_numpy_source else None)
        return function and self.prepare(functools.partial(function, self.xp))

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def upload(self, host: np.ndarray) -> Any:
        return host

    def download(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def wait(self, results: Any) -> None:
        pass

    def release_memory(self) -> None:
        pass

    def reserved_bytes(self) -> int | None:
        return None


class Clarray(Library):
    name = "clarray"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        self.device = ca.zeros(1).device

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def evaluated(*arrays: Any) -> Any:
            results = function(*arrays)
            ca.evaluate(*results) if type(results) is tuple else ca.evaluate(results)
            return results

        return evaluated

    def upload(self, host: np.ndarray) -> Any:
        return ca.asarray(host)

    def wait(self, results: Any) -> None:
        ca.synchronize()

    def release_memory(self) -> None:
        self.device.pool.release_idle()

    def reserved_bytes(self) -> int:
        return self.device.pool.reserved_bytes


class CuPy(Library):
    name = module = "cupy"

    def upload(self, host: np.ndarray) -> Any:
        return self.xp.asarray(host)

    def download(self, array: Any) -> np.ndarray:
        return array.get()

    def wait(self, results: Any) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()

    def reserved_bytes(self) -> int:
        return self.xp.get_default_memory_pool().total_bytes()


class Torch(Library):
    name = module = "torch"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        self.torch = torch = self.xp

        def extremum(of_tensors: Any, of_scalar: Any) -> Any:
            return lambda a, b: of_tensors(a, b) if torch.is_tensor(b) else of_scalar(a, b)

        self.xp = types.ModuleType("torch_as_numpy")
        vars(self.xp).update({k: v for k, v in vars(torch).items() if not k.startswith("_")})
        vars(self.xp).update(
            astype=lambda a, dtype: a.to(dtype),
            ascontiguousarray=lambda a: a.contiguous(),
            maximum=extremum(torch.maximum, torch.clamp_min),
            minimum=extremum(torch.minimum, torch.clamp_max),
            max=lambda a, axis=None, keepdims=False: a.amax(() if axis is None else axis, keepdims),
            min=lambda a, axis=None, keepdims=False: a.amin(() if axis is None else axis, keepdims),
            var=lambda a, axis=None: a.var(axis, correction=0),
            sort=lambda a: a.sort().values,
        )

    def upload(self, host: np.ndarray) -> Any:
        return self.torch.from_numpy(host).to("cuda" if self.on_gpu else "cpu", copy=True)

    def download(self, array: Any) -> np.ndarray:
        return array.cpu().numpy()

    def wait(self, results: Any) -> None:
        if self.on_gpu:
            self.torch.cuda.synchronize()


class TorchCompile(Torch):
    name = "torch.compile"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        # Starting the compiler takes seconds, which no case's first call should be charged.
        self.prepare(lambda a: a + 1)(self.upload(np.ones(8, np.float32)))

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.torch.compiler.reset()
        return self.torch.compile(lambda *arrays: function(*arrays), dynamic=False)


class Jax(Library):
    name, module = "jax.jit", "jax"

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(on_gpu)
        self.jax = self.xp
        self.jax.config.update("jax_enable_x64", True)
        self.device = self.jax.devices("gpu" if on_gpu else "cpu")[0]
        self.xp = types.SimpleNamespace(
            **vars(self.jax.numpy), ascontiguousarray=self.jax.numpy.copy
        )

    def prepare(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = self.jax.jit(function)
        if self.on_gpu:
            return compiled
        # Queued calls would each take fresh pages, which is far slower than waiting for each.
        return lambda *arrays: self.jax.block_until_ready(compiled(*arrays))

    def upload(self, host: np.ndarray) -> Any:
        return self.jax.device_put(host, self.device)

    def wait(self, results: Any) -> None:
        self.jax.block_until_ready(results)


class Numexpr(Library):
    name = module = "numexpr"
    runs_numpy_source = False


class OpenCV(Library):
    name, module = "opencv", "cv2"
    runs_numpy_source = False


def installed_peers(on_gpu: bool, wanted: list[str] | None) -> list[Library]:
    """The peers that run on the same kind of processor as clarray's device."""
    kinds = (CuPy, Torch, TorchCompile, Jax) if on_gpu else (Jax, Numexpr, OpenCV)
    return [
        kind(on_gpu)
        for kind in kinds
        if importlib.util.find_spec(kind.module) and (wanted is None or kind.name in wanted)
    ]
