"""False alarms and planted outliers under our defaults, scikit-learn's and PyOD's; then ADBench."""

import warnings

import numpy as np
import pandas as pd
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.gmm import GMM
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.mcd import MCD
from pyod.models.ocsvm import OCSVM
from pyod.models.pca import PCA
from sklearn import cluster, covariance, ensemble, metrics, neighbors, svm
from sklearn.preprocessing import scale

import pandas_outliers  # noqa: F401
from benchmarks.auto import CLEAN
from benchmarks.tables import SHARED, has_shared

# Each of our detectors with its nearest counterparts in scikit-learn and PyOD.
PEERS = {
    "ensemble": (None, None),
    "mahalanobis": (None, None),
    "mahalanobis, robust": (covariance.EllipticEnvelope, MCD),
    "lof": (neighbors.LocalOutlierFactor, LOF),
    "knn": (None, KNN),
    "dbscan": (cluster.DBSCAN, None),
    "isolation_forest": (ensemble.IsolationForest, IForest),
    "one_class_svm": (svm.OneClassSVM, OCSVM),
    "pca": (None, PCA),
    "gmm": (None, GMM),
}
SHAPES = [(200, 1), (200, 3), (200, 10), (2000, 1), (2000, 3), (2000, 10)] * 3 + [
    (20_000, 1),
    (20_000, 10),
]


def ours(name):
    rule, _, robust = name.partition(", ")
    options = {"robust": True} if robust else {}
    return lambda rows: pd.DataFrame(rows).outliers.detect(rule, **options).to_numpy()


def seeded(detector):
    model = detector()
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def rates(flags_of):
    """Mean and worst share flagged of Gaussian rows; of uniform, of lognormal; of planted rows."""
    rng = np.random.default_rng(0)
    shares = {name: {} for name in ("normal", "uniform", "lognormal", "planted")}
    for shape in SHAPES:
        for name in ("normal", "uniform", "lognormal"):
            shares[name].setdefault(shape, []).append(
                flags_of(scale(CLEAN[name](rng, shape))).mean()
            )
        rows, count = rng.normal(size=shape), shape[0] // 100
        cells = rng.choice([-1, 1], count) * rng.uniform(8, 12, count)
        rows[np.arange(count), rng.integers(shape[1], size=count)] = cells
        shares["planted"].setdefault(shape, []).append(flags_of(scale(rows))[:count].mean())
    means = [[np.mean(runs) for runs in by_shape.values()] for by_shape in shares.values()]
    return np.mean(means[0]), max(means[0]), *(np.mean(each) for each in means[1:])


def report_false_alarms():
    print("| Detector | Library | Gaussian | worst shape | Uniform | Lognormal | Planted, found |")
    for name, (sklearn, pyod) in PEERS.items():
        libraries = {
            "ours": ours(name),
            "scikit-learn": sklearn and (lambda x, d=sklearn: seeded(d).fit_predict(x) < 0),
            "PyOD": pyod and (lambda x, d=pyod: seeded(d).fit(x).labels_ > 0),
        }
        for library, flags_of in libraries.items():
            if flags_of:
                print(
                    f"| `{name}` | {library} |",
                    *(f"{r:.1%} |" for r in rates(flags_of)),
                    flush=True,
                )


def adbench(judge):
    """Mean ROC AUC, average precision and Matthews correlation; `judge` gives scores and flags."""
    results = []
    for path in sorted((SHARED / "adbench").glob("*.npz")):
        with np.load(path) as data:
            labels, (scores, flags) = data["y"], judge(data["X"].astype(float))
        ranking = metrics.roc_auc_score, metrics.average_precision_score
        results.append(
            [
                *(metric(labels, scores) for metric in ranking),
                metrics.matthews_corrcoef(labels, flags),
            ]
        )
    return np.mean(results, axis=0)


def by_ensemble(rows):
    outliers = pd.DataFrame(rows).outliers
    return outliers.score("ensemble"), outliers.ensemble()


def report_adbench():
    def by_pyod(detector):
        def judge(rows):
            model = seeded(detector).fit(scale(rows))
            return np.nan_to_num(model.decision_scores_), model.labels_

        return judge

    peers = (IForest, KNN, LOF, ECOD, COPOD, HBOS, MCD, OCSVM, PCA)
    print("\n| ADBench | ROC AUC | Average precision | Matthews |")
    for name, judge in {
        "`ensemble`": by_ensemble,
        **{f"PyOD {d.__name__}": by_pyod(d) for d in peers},
    }.items():
        print(f"| {name} |", *(f"{figure:.3f} |" for figure in adbench(judge)), flush=True)


def main():
    warnings.simplefilter("ignore")
    report_false_alarms()
    if has_shared("adbench"):
        report_adbench()


if __name__ == "__main__":
    main()
