"""The host fallback, random draws, activations and quantization."""

from ..exactness import has_negative_zero
from ..operands import operand, source, target
from ..writer import require
from .registry import rule


@rule(1)
def fallback_writes_a_view(w):
    z = target(w)
    require(z.kind in "iu" and z.ndim)
    x = operand(w, z, lambda term: term.dtype == z.dtype)
    require(x.dtype == z.dtype)
    w.do(f"add_on_host(copied({x}), {z})")


@rule(0.7)
def draw(w):
    x = source(w, lambda term: term.ndim)
    dtype = w.pick("uint8", "int32", "int64")
    w.let(f"ca.random.default_rng({w.seed()}).integers(1, 100, {x}.shape, {dtype!r})")


@rule(0.7)
def relu(w):
    x = source(w, lambda term: term.kind in "if")
    require(x.kind in "if" and not has_negative_zero(x))
    w.let(f"ca.activations.relu({x})")


@rule(0.7)
def quantize(w):
    x = source(w, lambda term: term.dtype == "float32")
    require(x.dtype == "float32" and x.size <= 3000)
    dtype, zero_point = w.pick("int8", "uint8", "int16"), w.detail.randrange(100)
    w.let(f"ca.quantize({x}, {w.pick(0.5, 0.3)}, {zero_point}, {dtype!r})")
