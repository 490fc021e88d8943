import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from pandas_outliers.sklearn import OutlierTransformer
from tests.support import assert_close, normal


@pytest.mark.filterwarnings("ignore::pandas_outliers.OutlierWarning")
@pytest.mark.parametrize("treatment", ["clip", "mask", "replace", "flag"])
def test_estimator_checks(treatment):
    results = estimator_checks.check_estimator(
        OutlierTransformer(treatment=treatment), on_skip=None
    )
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("treatment", ["clip", "flag"])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
    ],
)
def test_names_and_output(check, treatment):
    check("OutlierTransformer", OutlierTransformer(treatment=treatment))


@pytest.fixture
def data():
    frame = pd.DataFrame(normal(200, 2, seed=1), columns=["a", "b"]).assign(city=["x", "y"] * 100)
    target = frame["a"] + frame["b"]
    frame.loc[::25, "a"] = 1000
    return frame, target


def test_no_statistic_of_the_test_fold_reaches_the_training_fold(data):
    frame, target = data[0][["a", "b"]], data[1]
    train, test = next(KFold(4).split(frame))
    shifted = frame.copy()
    shifted.iloc[test] += 1e6
    pipeline = make_pipeline(OutlierTransformer("iqr"), LinearRegression())
    first, second = (
        cross_validate(pipeline, x, target, cv=[(train, test)], return_estimator=True)["estimator"][
            0
        ]
        for x in (frame, shifted)
    )
    low, high = frame.iloc[train].quantile([0.25, 0.75]).to_numpy()
    assert_close(second[0].transform(shifted.iloc[test[:1]]), high + 1.5 * (high - low))
    assert first[-1].coef_.tolist() == second[-1].coef_.tolist()


def test_in_a_column_transformer_under_a_grid_search(data):
    columns = ColumnTransformer([("cap", OutlierTransformer("mad", "replace"), ["a", "b"])])
    grid = {"columntransformer__cap__threshold": [4, 1e9]}
    search = GridSearchCV(make_pipeline(columns, LinearRegression()), grid, cv=3).fit(*data)
    assert search.best_params_ == {"columntransformer__cap__threshold": 4}
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["cap__a", "cap__b"]


def test_frames_keep_their_other_columns(data):
    frame = data[0]
    transformer = OutlierTransformer("iqr", "replace", by="city", options={"value": "mean"})
    treated = transformer.fit(frame).transform(frame)
    assert treated.equals(frame.outliers.replace("iqr", by="city", value="mean"))
    with pytest.raises(ValueError, match="yet now missing"):
        transformer.transform(frame[["a", "city"]])


def test_a_treatment_that_cannot_work_fails_in_fit(data):
    with pytest.raises(ValueError, match="no bounds"):
        OutlierTransformer("lof").fit(data[0])
    with pytest.raises(ValueError, match="treatment='drop' is not valid"):
        OutlierTransformer(treatment="drop").fit(data[0])
    flags = OutlierTransformer("mahalanobis", "flag").fit_transform(data[0][["a", "b"]].to_numpy())
    assert np.flatnonzero(flags[:, -1]).tolist() == list(range(0, 200, 25))


def test_integer_labels_match_by_label():
    frame = pd.DataFrame(normal(50, 2, seed=1) + np.array([0, 100]))
    assert OutlierTransformer().fit(frame).transform(frame[[1, 0]]).equals(frame)
