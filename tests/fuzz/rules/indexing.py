"""Index arrays and masks, for reading and for writing."""

from .. import exactness
from ..expressions import assigned
from ..operands import (
    apart,
    filled,
    is_writable,
    mask,
    operand,
    scalar,
    shaped,
    source,
    target,
    window,
)
from ..writer import Term, require
from .hosts import overwrite
from .registry import rule
from .writes import store


def _index_array(w, length, shape):
    """Indices from the host, from the device, or still pending."""
    require(length)
    dtype = w.pick("int64", "int64", "int32", "int8", "uint16")
    host, form = f"indices({shape}, {length}, {dtype!r}, {w.seed()})", w.random.randrange(6)
    if form == 0:
        return w.let(host, "h")
    if form == 1:
        return w.let(f"ca.asarray({host})")
    if form == 2:
        return w.term(f"ca.asarray({host})")
    # A variable that served before may have changed since, and be out of range now.
    integers = [term for term in w.arrays() if term.kind in "iu" and term.dtype != "uint64"]
    if not integers:
        return w.term(host)
    if form == 3:
        index = w.pick(*integers[-2:])
        require(index.ndim < 3 and index.size < 5000)
        return index
    index = operand(w, shaped(shape), lambda term: term.kind in "iu")
    return w.term(f"({index}.astype('int64') % {length})")


def _key(w, x):
    """The text of an advanced index, and the terms in it."""
    require(x.ndim)
    if w.chance(0.3):
        first = w.random.randrange(x.ndim) if w.chance(0.3) else 0
        chosen = mask(w, shaped(x.shape[first:][: w.pick(1, 4, 4)]), filled)
        chosen = w.let(chosen) if w.chance(0.3) else chosen
        return [*[":"] * first, chosen]
    count = w.pick(1, 3, min(max(x.shape), 300) + 1)
    axes = w.random.sample(range(x.ndim), min(x.ndim, w.pick(1, 1, 2)))
    key = []
    for axis, length in enumerate(x.shape):
        if axis in axes:
            key.append(_index_array(w, length, w.pick((count,), (count,), (2, count), (2, 1))))
        else:
            key.append(w.pick(":", ":", window(w, length, max(length - 1, 0)), "0"))
    return key


def _text(w, key, written=None):
    items = [apart(w, i, written) if written and isinstance(i, Term) else i for i in key]
    return ", ".join(map(str, items))


def _overwrite_hosts(w, key):
    for item in key:
        if isinstance(item, Term) and item.text[0] == "h":
            overwrite(w, item)


@rule(5)
def read(w):
    x = source(w)
    key = _key(w, x)
    w.let(f"{x}[{_text(w, key)}]")
    _overwrite_hosts(w, key)


@rule(5)
def write(w):
    x = target(w)
    key = _key(w, x)
    selected, place = w.term(f"{x}[{_text(w, key)}]"), f"{x}[{_text(w, key, x)}]"
    if w.chance(0.3):
        w.do(f"{place} {'^' if x.kind == 'b' else '+'}= {scalar(w, x.kind)}")
    else:
        store(w, f"{place} = {apart(w, assigned(w, selected, x.dtype), x)}")
    _overwrite_hosts(w, key)


@rule(2)
def index_again(w):
    """What was learnt about an index must be forgotten when the index changes."""
    x = source(w, lambda term: term.ndim and term.size)
    require(x.ndim and x.size)
    length = x.shape[0]
    line = filled(w, shaped((length,)))
    index = w.let(w.pick(mask(w, line, filled), f"np.argsort({line}, kind='stable')"))
    w.let(f"{x}[{index}]")
    value = w.pick(0, 1) if index.kind == "b" else w.pick(0, -1, length)
    w.do(f"{index}[{w.pick('1:', '::2', '...', '[0, -1]', '-1')}] = {value}")
    if is_writable(x) and w.chance(0.5):
        w.do(f"{x}[{index}] = copied({x}[{index}][::-1])")
    else:
        w.let(f"{x}[{index}]")


@rule(2.5)
def at(w):
    x = target(w)
    key = _key(w, x)
    selected = w.term(f"{x}[{_text(w, key)}]")
    y = filled(w, selected, lambda term: term.dtype == x.dtype or x.kind == term.kind != "b")
    names = {"b": "logical_xor maximum", "f": "add subtract multiply", "c": "add subtract"}
    name = w.pick(*names.get(x.kind, "add subtract multiply maximum bitwise_xor").split())
    store(w, f"np.{name}.at({x}, np.s_[{_text(w, key, x)}], {apart(w, y, x)})")
    _overwrite_hosts(w, key)


@rule(1)
def take(w):
    x = source(w)
    axis = w.axis(x)
    index = _index_array(w, x.shape[axis], (w.pick(2, 9),))
    mode = w.pick("raise", "clip", "wrap")
    require(mode != "wrap" or exactness.magnitude(index).max(initial=0) < 1e4)  # NumPy loops
    w.let(f"np.take({x}, {index}, {axis}, mode={mode!r})")


@rule(1)
def along_an_axis(w):
    x = target(w)
    axis = w.axis(x)
    order = w.let(f"np.argsort({filled(w, x)}, {axis}, kind='stable')")
    if w.chance(0.5):
        w.let(f"np.take_along_axis({x}, {order}, {axis})")
    else:
        value = apart(w, assigned(w, x, x.dtype), x)
        w.do(f"np.put_along_axis({x}, {order}, {value}, {axis})")


@rule(1)
def put(w):
    x = target(w)
    require(x.size)
    value = apart(w, source(w, lambda term: term.dtype == x.dtype and term.size), x)
    require(value.dtype == x.dtype and value.size)
    chosen = apart(w, mask(w, x, filled), x)
    w.do(
        w.pick(
            f"np.put({x}, indices(7, {x.size}, 'int64', {w.seed()}), {value})",
            f"np.putmask({x}, {chosen}, {value})",
            f"np.place({x}, {chosen}, {value})",
            f"np.fill_diagonal({x}, {w.detail.randrange(9)})",
        )
    )


@rule(1)
def positions(w):
    w.let(f"np.{w.pick('flatnonzero', 'argwhere')}({mask(w, source(w), filled)})")
