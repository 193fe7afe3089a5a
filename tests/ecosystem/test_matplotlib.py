import gc
import weakref

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import clarray as ca
from clarray.core import storage

from .calls import DATA, cases

LINE = DATA[0]
STEPS = np.arange(LINE.size)


def picture(draw, data, projection=None):
    canvas = FigureCanvasAgg(Figure((2, 2), dpi=40))
    draw(canvas.figure.add_subplot(projection=projection), data)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def check(draw, host):
    x = ca.asarray(host)
    with ca.profile() as counts:
        actual = picture(draw, x)
    assert counts.bytes_to_host == x.nbytes
    np.testing.assert_array_equal(actual, picture(draw, host))


@cases(
    plot=lambda axes, x: axes.plot(x),
    hist=lambda axes, x: axes.hist(x),
    scatter=lambda axes, x: axes.scatter(STEPS, x, c=x),
    bar=lambda axes, x: axes.bar(STEPS, x),
    fill_between=lambda axes, x: axes.fill_between(STEPS, x),
)
def test_a_vector_is_downloaded_once(call):
    check(call, LINE)


@cases(
    imshow=lambda axes, x: axes.imshow(x),
    pcolormesh=lambda axes, x: axes.pcolormesh(x),
    contour=lambda axes, x: axes.contour(x),
)
def test_a_matrix_is_downloaded_once(call):
    check(call, DATA[:12, :9])


def test_a_surface_which_is_read_through_strides():
    def draw(axes, z):
        axes.plot_surface(*np.indices(z.shape), z)

    host = DATA[:6, :8]
    np.testing.assert_array_equal(picture(draw, ca.asarray(host), "3d"), picture(draw, host, "3d"))


def test_a_host_copy_does_not_outlive_the_call(monkeypatch):
    copies, download = [], storage.download

    def watched(array):
        copies.append(weakref.ref(host := download(array)))
        return host

    monkeypatch.setattr(storage, "download", watched)
    axes, x = Figure().add_subplot(), ca.asarray(LINE)
    axes.scatter(STEPS, x)
    x += 1
    np.testing.assert_array_equal(axes.scatter(STEPS, x).get_offsets()[:, 1], LINE + 1)
    gc.collect()
    assert [copy() for copy in copies] == [None, None]
