"""Operands for rules: new data, scalars, and views of variables that are cut to fit."""

import numpy as np

from .writer import Term, overlap, require


def subscript(w, term, items):
    while items and items[-1] == ":":
        items = items[:-1]
    return w.term(f"{term}[{', '.join(items)}]") if items else term


def fresh(w, shape, dtype=None):
    """The text of new host data."""
    return f"data({tuple(shape)}, {str(dtype or w.dtype())!r}, {w.style!r}, {w.seed()})"


def scalar(w, kind):
    """A Python scalar that keeps an array's dtype, or now and then any scalar."""
    number = w.detail.choice([1, 3, 4, 5, 6, 7, 9, 11])
    if w.chance(0.1):
        return w.term(f"np.{w.dtype()}({number})")
    if w.chance(0.1):
        return w.term(w.pick("0", "(-1)", "True", "0.5", "(-0.0)", "300", "np.inf", "np.nan", "2j"))
    if kind == "b":
        return w.term(str(number > 4))
    if kind in "fc" and w.style != "tame":
        return w.term(str(number / 10))
    return w.term(f"(-{number})" if kind != "u" and w.chance(0.3) else str(number))


def window(w, length, wanted):
    """A slice that takes `wanted` of `length` elements."""
    step = w.pick(1, 1, 1, 1, 1, 1, -1, 2, 2, 3, -2)
    if wanted < 2 or (wanted - 1) * abs(step) >= length:
        step = -1 if step == -1 else 1
    span = max((wanted - 1) * abs(step) + 1, 0)
    slack = length - span
    start = w.pick(0, slack, min(slack, 1), min(slack, 2), None)
    if start is None:
        start = w.detail.randint(0, slack)
    if step > 0 or not wanted:
        text = f"{start or ''}:{start + span if start < slack else ''}"
    else:
        text = f"{start + span - 1 if start < slack else ''}:{start - 1 if start else ''}"
    return text if step == 1 or not wanted else f"{text}:{step}"


def part(w, term):
    """A view that leaves out a border, a row, a channel or every other element."""
    items = []
    for length in term.shape:
        form = w.pick("all", "all", "all", "border", "border", "border", "half", "one")
        if form == "one" and length:
            items.append(str((w.random if length <= 4 else w.detail).randrange(-length, length)))
        elif form == "half":
            items.append(window(w, length, length // 2))
        else:
            cut = w.pick(1, 1, 2, 3) * (form == "border")
            items.append(window(w, length, length - cut if length > cut else length))
    return subscript(w, term, [*items, "..."] if all(":" not in i for i in items) else items)


def source(w, wanted=lambda term: True):
    """A variable, or a view of one."""
    term = w.variable(wanted)
    if term.ndim > 1 and w.chance(0.15):
        term = w.term(f"{term}.T")
    if term.kind == "c" and w.chance(0.2):
        term = w.term(f"{term}.{w.pick('real', 'imag')}")
    return part(w, term) if term.ndim and w.chance(0.4) else term


def is_writable(term):
    return isinstance(term.value, np.ndarray) and term.flags.writeable


def target(w):
    term = source(w, is_writable)
    return part(w, term) if term.text.isalnum() and w.chance(0.4) else term


def fitted(w, term, shape):
    """A view of `term` that broadcasts to `shape`."""
    if term.ndim > 1 and w.chance(0.6 if term.shape[::-1] == shape != term.shape else 0.1):
        term = w.term(f"{term}.T")
    if term.ndim == 1 and len(shape) > 1 and w.chance(0.3):
        term = w.term(f"{term}[:, None]")
    items = []
    for axis, length in enumerate(term.shape, len(shape) - term.ndim):
        require(length or (axis >= 0 and not shape[axis]))
        if axis < 0:
            items.append(str(w.detail.randrange(length)))
        else:
            fills = length >= shape[axis] and (not length or w.chance(0.93))
            items.append(window(w, length, shape[axis] if fills else 1))
    return subscript(w, term, items)


def operand(w, like, wanted=lambda term: True):
    """A device operand that broadcasts to the shape of `like`, and often overlaps it."""
    related = [t for t in w.arrays() if overlap(t, like) and wanted(t)]
    if related and w.chance(0.35):
        return fitted(w, w.pick(*related), like.shape)
    return max((fitted(w, w.variable(wanted), like.shape) for _ in range(2)), key=lambda t: t.size)


def filled(w, like, wanted=lambda term: True):
    """An operand with the very shape of `like`."""
    term = operand(w, like, wanted)
    return term if term.shape == like.shape else w.term(f"np.broadcast_to({term}, {like.shape})")


def operand_or_scalar(w, like):
    return scalar(w, like.kind) if w.chance(0.3) else operand(w, like)


def mask(w, like, choose=operand):
    term = choose(w, like)
    if term.kind == "b":
        return term
    if term.kind in "iu" and w.chance(0.5):
        return w.term(f"({term} & 1 == {w.detail.randrange(2)})")
    return w.term(f"({term} {w.pick('<', '>')} {w.detail.randrange(1, 5)})")


def shaped(shape, dtype="int64"):
    """A stand-in for `like`, where no array has the wanted shape."""
    return Term("", np.broadcast_to(np.zeros((), dtype), shape))


def apart(w, term, written):
    """`term`, to be read as it was before `written` changes."""
    return Term(f"copied({term})", term.value) if overlap(term, written) else term
