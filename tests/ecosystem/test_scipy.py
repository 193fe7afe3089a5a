import numpy as np
import pytest
from scipy import fft, integrate, ndimage, signal, special, stats
from scipy.cluster import vq

import clarray as ca

from ..support import assert_same, edge_values, sample
from .calls import A_FEW_NUMBERS, DATA, cases, check_on_device, check_through_host


@cases(
    softmax=lambda x: [special.logsumexp(x, axis=1), special.softmax(x, axis=1)],
    moments=lambda x: [stats.zscore(x), stats.skew(x)],
    entropy=lambda x: [stats.entropy(abs(x))],
    writes_to_a_scalar=lambda x: [stats.pearsonr(x[0], x[1]).statistic],
    whiten=lambda x: [vq.whiten(x)],
    integrals=lambda x: [integrate.trapezoid(x), integrate.cumulative_trapezoid(x)],
)
def test_the_data_stays_on_the_device(call):
    check_on_device(lambda put: call(put(DATA)), A_FEW_NUMBERS)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_special_functions_with_kernels(dtype):
    limits = np.finfo(dtype)
    edges = edge_values(dtype)
    edges = edges[abs(edges) != limits.smallest_subnormal]  # where SciPy's gammaln overflows
    x = np.concatenate([edges, sample(200, dtype), np.linspace(0.49, 0.51, 21, dtype=dtype)])
    y = np.resize(edges[::-1], x.shape)
    functions = [getattr(special, name) for name in dir(ca.special)]

    def run(*operands):
        return [each(*operands[: each.__wrapped__.nin]) for each in functions]

    with ca.profile() as counts:
        actual = run(ca.asarray(x), ca.asarray(y))
    assert counts.bytes_to_host == 0
    assert_same(actual, run(x, y), rtol=1000 * limits.eps, atol=limits.tiny)


def test_special_functions_take_scipys_dtypes():
    check_on_device(lambda put: [special.expit(put(np.arange(5, dtype="i1")))])
    check_through_host(lambda put: [special.erf(put(DATA + 1j))], "erf")


SECTIONS = signal.butter(2, 0.2, output="sos")


@cases(
    special=lambda x, put: special.erfinv(x / 100),
    filter=lambda x, put: signal.sosfilt(put(SECTIONS), x),
    overwritten=lambda x, put: fft.dct(x, overwrite_x=True),
    image=lambda x, put: ndimage.gaussian_filter(x, 1),
)
def test_compiled_routines_take_a_host_copy(call):
    check_through_host(lambda put: [call(put(DATA), put)], None)


def test_fourier_transforms_take_the_fallback():
    check_through_host(lambda put: [fft.rfft(put(DATA))], "rfft")
    check_through_host(lambda put: [signal.fftconvolve(put(DATA), put(DATA[:3, :3]))], "rfftn")


def test_an_output_that_would_be_lost_is_refused():
    x = ca.asarray(DATA)
    with pytest.raises(ValueError, match="read-only"):
        ndimage.gaussian_filter(x, 1, output=x)
