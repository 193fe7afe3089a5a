"""What the code generator needs to know about a device."""

from dataclasses import dataclass

# Every buffer is this many bytes longer than its data, so a kernel may load a whole
# vector at the last element and ignore the surplus lanes.
BUFFER_PADDING = 1024


@dataclass(frozen=True)
class Traits:
    gpu: bool = True
    """Generate for many light work-items, rather than a few that each loop over a span."""
    float64: bool = True
    compute_units: int = 1
    group_size: int = 256
    """Work-items in a group of the GPU form; a power of two."""
    local_bytes: int = 32768
    parameter_bytes: int = 1024
