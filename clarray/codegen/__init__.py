"""A fused group and a device's traits in, OpenCL C 1.2 out. Needs no device."""

from ..runtime.traits import Traits
from .elementwise import elementwise_kernel
from .fusion import Fusion
from .passes import split_complex
from .reduction import reduction_kernels
from .writer import KernelCall


def generate(fusion: Fusion, traits: Traits, first_free_slot: int) -> list[KernelCall]:
    """The kernels that run `fusion`, in order. Scratch buffers take the slots from the one given.

    Raises `Unfusable` when the group does not fit in one kernel.
    """
    if fusion.kept < len(fusion.dims):
        return reduction_kernels(fusion, traits, first_free_slot)
    return [elementwise_kernel(split_complex(fusion), traits)]
