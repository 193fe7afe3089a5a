import numpy as np
import pytest
import sklearn
from sklearn import metrics, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split

from .calls import A_FEW_NUMBERS, DATA, cases, check_on_device, check_through_host

TARGET = DATA @ np.linspace(-1, 1, 40)
LABELS = np.arange(60) % 2


@pytest.fixture(autouse=True)
def array_api_dispatch():
    with sklearn.config_context(array_api_dispatch=True):
        yield


@cases(
    standard_scaler=lambda x, y: [preprocessing.StandardScaler().fit_transform(x)],
    min_max_scaler=lambda x, y: [preprocessing.MinMaxScaler().fit_transform(x)],
    pairwise=lambda x, y: [metrics.pairwise.cosine_similarity(x), metrics.pairwise.rbf_kernel(x)],
    split=lambda x, y: train_test_split(x, y, random_state=0),
    scores=lambda x, y: [
        round(metrics.r2_score(y, x[:, 0]), 9),
        round(metrics.mean_squared_error(y, x[:, 0]), 9),
    ],
)
def test_the_data_stays_on_the_device(call):
    check_on_device(lambda put: call(put(DATA), put(TARGET)), A_FEW_NUMBERS)


def test_an_iterative_solver_downloads_only_its_gradients():
    tall = np.tile(DATA[:, :5], (20, 1))
    labels = np.tile(LABELS, 20)
    check_on_device(
        lambda put: [LogisticRegression().fit(put(tall), put(labels)).predict_proba(put(tall))],
        tall.nbytes // 20,
    )


@cases(
    pca=lambda x, put: PCA(2, svd_solver="full").fit_transform(x),
    ridge=lambda x, put: Ridge(solver="svd").fit(x, put(TARGET)).predict(x),
    lda=lambda x, put: LinearDiscriminantAnalysis().fit(x, put(LABELS)).predict_proba(x),
)
def test_factorisations_take_the_fallback(call):
    check_through_host(lambda put: [call(put(DATA), put)], "svd")
