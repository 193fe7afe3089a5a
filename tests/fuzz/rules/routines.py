"""The long tail of routines. `x` and `y` have one shape and dtype, and `m` is a mask for them."""

from ..exactness import has_nan, has_negative_zero
from ..operands import filled, is_writable, mask, source
from ..writer import require
from .registry import rule

_ANY_DTYPE = """
np.select([{m}, ~{m}[::-1]], [{x}, {y}])
np.choose({m}.astype('int8'), [{x}, {y}])
np.compress({m}.ravel()[:{x}.shape[{axis}]], {x}, {axis})
np.extract({m}, {x})
np.resize({x}, (3, {x}.size // 2))
np.block([{x}, {y}])
np.append({x}, {y})
np.vstack([{x}, {y}])
np.column_stack([{x}.ravel(), {y}.ravel()])
np.meshgrid({x}.ravel()[:9], {y}.ravel()[:20])[{bit}]
np.fft.fftshift({x}, {axis})
np.diag({x}.ravel()[:40], {small})
np.nan_to_num({x})
np.count_nonzero({x}, {axis})
np.atleast_2d({x})
ca.ascontiguousarray({x})
ca.asfortranarray({x})
np.trim_zeros({x}.ravel())
np.packbits({m}, {axis})
{x}.flat[{small}::3]
{x}.repeat(np.arange({x}.shape[{axis}]) % 3, {axis})
ca.array([{x}, {y}])
"""
_ORDERED = """
np.isin({x}, {y}.ravel()[:{count}])
np.digitize({x}, np.arange(-{count}, {count}))
np.lexsort(({x}, {y}), {axis})
np.union1d({x}, {y})
np.setdiff1d({x}, {y}.ravel()[:{count}])
np.unique({x}, return_inverse=True)[1]
np.partition({x}, 0, {axis}).take(0, {axis})
np.maximum.reduceat({x}, [0, -1 % {x}.shape[{axis}], 0], {axis})
np.max({x}, {axis}, where={m}, initial=1)
"""
_INTEGER = """
np.ptp({x}, {axis})
np.kron({x}.ravel()[:{count}], {y}.ravel()[:30])
np.subtract.outer({x}.ravel()[:{count}], {y}.ravel()[:50])
np.convolve({x}.ravel()[:3000], {y}.ravel()[:{count}], {mode!r})
np.trace(np.atleast_2d({x}), {small})
np.tensordot({x}, {y}, {x}.ndim)
np.add.reduceat({x}, [0, -1 % {x}.shape[{axis}], 0], {axis})
np.cumprod({x} | 1, {axis})
np.polyval({y}.ravel()[:3], {x})
np.ediff1d({x})
np.median({x} >> 1 & 63, {axis})
np.histogram({x} & 63, 8, (0, 64))[0]
np.unpackbits({x}.astype('uint8'), {axis})
{x}.byteswap()
"""
_WRITING = """
{x}.flat[{small}::2] = copied({y}).ravel()[:3]
np.concatenate([{y}[1:].copy(), {y}[:1].copy()], out={x})
np.take(copied({y}), np.arange(len({y}))[::-1], 0, out={x})
np.compress([True] * len({y}), copied({y}), 0, out={x})
np.choose({m}.astype('int8'), [copied({x}), copied({y})], out={x})
"""


def _call(w, templates, wanted=lambda term: True):
    x = source(w, lambda term: wanted(term) and term.ndim and term.size)
    require(x.ndim and x.size and wanted(x))
    y = filled(w, x, lambda term: term.dtype == x.dtype)
    require(y.dtype == x.dtype and wanted(y))
    numbers = {"bit": w.pick(0, 1), "small": w.detail.randrange(3), "count": w.pick(2, 7, 20)}
    return w.pick(*templates.strip().splitlines()).format(
        x=x,
        y=y,
        m=mask(w, x, filled),
        axis=w.axis(x),
        mode=w.pick("full", "same", "valid"),
        **numbers,
    )


@rule(3)
def any_dtype(w):
    w.let(_call(w, _ANY_DTYPE))


@rule(1.5)
def ordered(w):
    w.let(
        _call(w, _ORDERED, lambda t: t.kind != "c" and not has_negative_zero(t) and not has_nan(t))
    )


@rule(2)
def integer(w):
    w.let(_call(w, _INTEGER, lambda term: term.kind in "iu"))


@rule(1)
def writing(w):
    w.do(_call(w, _WRITING, is_writable))
