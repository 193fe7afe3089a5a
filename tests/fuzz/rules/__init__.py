"""What a program may do next, by topic."""

from . import (  # noqa: F401
    arrays,
    elementwise,
    errors,
    extras,
    hosts,
    indexing,
    lifetimes,
    loops,
    orderings,
    overlaps,
    pipelines,
    policies,
    products,
    reductions,
    routines,
    shapes,
    sharing,
    views,
    writes,
)
from .registry import RULES

__all__ = ["RULES"]
