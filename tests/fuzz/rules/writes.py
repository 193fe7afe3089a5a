"""Writes to whole arrays and to views, often from values that overlap them."""

from .. import exactness
from ..expressions import SYMBOLS, assigned, binary_name, expression, unary_name
from ..operands import apart, filled, is_writable, mask, operand, operand_or_scalar, scalar, target
from ..writer import require
from .registry import rule
from .views import element


def place(view):
    """A view as the left side of an assignment."""
    return view.text if view.text.endswith("]") else f"{view}[...]"


def store(w, code):
    w.do(f"with relocating(): {code}" if w.chance(0.3) else code)


@rule(8)
def assign(w):
    x = target(w)
    store(w, f"{place(x)} = {apart(w, assigned(w, x, x.dtype), x)}")


@rule(3)
def assign_a_variable(w):
    """The variable lives on, and must keep its value when the target changes again."""
    x = target(w)
    value = expression(w, filled(w, x))
    require(exactness.casts_alike(value, x.dtype))
    store(w, f"{place(x)} = {w.let(value)}")


@rule(7)
def update(w):
    x = target(w)
    y = operand_or_scalar(w, x) if w.chance(0.7) else expression(w, operand(w, x))
    name = binary_name(w, x, y, SYMBOLS)
    store(w, f"{x if x.text.isalnum() else place(x)} {SYMBOLS[name]}= {apart(w, y, x)}")


@rule(1)
def update_a_scalar(w):
    x = w.variable(lambda term: not term.ndim)
    w.do(f"{x} += {scalar(w, x.kind)}")


@rule(6)
def out(w):
    z = target(w)
    x = z if w.chance(0.3) else operand(w, z)
    inputs = [x] if w.chance(0.2) else [x, operand_or_scalar(w, z)]
    name = unary_name(w, x) if len(inputs) == 1 else binary_name(w, *inputs)
    call = f"np.{name}({', '.join(str(apart(w, each, z)) for each in inputs)}"
    require(exactness.casts_alike(w.term(f"{call})"), z.dtype))
    where = f", where={apart(w, mask(w, z), z)}" if w.chance(0.35) else ""
    casting = ", casting='unsafe'" if w.chance(0.5) else ""
    w.do(f"{call}, out={z}{where}{casting})")


@rule(1.5)
def copy_to(w):
    x = target(w)
    value = apart(w, assigned(w, x, x.dtype), x)
    w.do(f"np.copyto({x}, {value}, 'unsafe', {apart(w, mask(w, x), x)})")


@rule(1)
def fill(w):
    x = target(w)
    value = scalar(w, x.kind)
    require(exactness.casts_alike(value, x.dtype))
    w.do(f"{x}.fill({value})")


@rule(3)
def channels(w):
    x, count = w.variable(lambda term: is_writable(term) and term.size), w.pick(2, 3, 4)
    interleaved = x.ndim > 1 and x.shape[-1] <= 4
    for _ in range(w.pick(1, 2, 3)):
        if x.kind == "c" and w.chance(0.5):
            channel = f"{x}.{w.pick('real', 'imag')}"
        elif interleaved:
            channel = f"{x}[..., {w.random.randrange(x.shape[-1])}]"
        else:
            channel = f"{x}[..., {w.random.randrange(count)}::{count}]"
        view = w.term(channel)
        w.do(f"{place(view)} = {apart(w, assigned(w, view, view.dtype), x)}")


@rule(2)
def swap_elements(w):
    x = w.variable(is_writable)
    y = w.variable(lambda term: is_writable(term) and term.dtype == x.dtype)
    one, other = element(w, x), element(w, y)
    w.do(f"{one}, {other} = {other}, {one}")
