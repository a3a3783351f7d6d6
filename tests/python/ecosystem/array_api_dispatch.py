"""SciPy and scikit-learn on tensors. A program, as SciPy reads SCIPY_ARRAY_API when imported."""

import ndloom as nl
import numpy as np
import sklearn
from against_numpy import assert_same
from scipy import cluster, integrate, special, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MinMaxScaler, StandardScaler


def with_scipy(x, y):
    return [
        special.logsumexp(x, axis=1),
        special.softmax(x, axis=0),
        special.erf(x),
        stats.zscore(x),
        stats.skew(x),
        stats.sem(x),
        tuple(stats.ttest_ind(x[:, 0], y)),
        tuple(stats.pearsonr(x[:, 0], y)),
        cluster.vq.whiten(x),
        integrate.trapezoid(x, axis=0),
    ]


def with_scikit_learn(x, y):
    pca = PCA(3, svd_solver="full").fit(x)
    ridge = Ridge(alpha=0.5, solver="svd").fit(x, y)
    classes = (y > 0).astype("int64")
    return [
        pca.components_,
        pca.explained_variance_,
        pca.inverse_transform(pca.transform(x)),
        ridge.coef_,
        ridge.intercept_,
        ridge.predict(x),
        LinearDiscriminantAnalysis().fit(x, classes).predict_proba(x),
        StandardScaler().fit_transform(x),
        MinMaxScaler().fit_transform(x),
        rbf_kernel(x),
    ]


generator = np.random.default_rng(0)
samples = generator.standard_normal((60, 5)) * [5, 4, 3, 2, 1]
targets = samples @ generator.standard_normal(5) + generator.standard_normal(60)
for dtype, tolerance in (("float64", 1e-10), ("float32", 2e-4)):
    arrays = samples.astype(dtype), targets.astype(dtype)
    for compute in (with_scipy, with_scikit_learn):
        with sklearn.config_context(array_api_dispatch=True):
            assert_same(compute(*map(nl.tensor, arrays)), compute(*arrays), tolerance)
        print(compute.__name__, dtype)
