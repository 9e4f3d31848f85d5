import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from scratchml.sklearn import AnnealingSelector, NetworkClassifier, NetworkRegressor

X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 6)), columns=list("abcdef"))


@parametrize_with_checks(
    [NetworkClassifier(), NetworkRegressor(), AnnealingSelector(searches=1, stage_length=1)]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_with_pandas_output():
    pipeline = make_pipeline(AnnealingSelector(), NetworkClassifier()).set_output(
        transform="pandas"
    )
    search = GridSearchCV(pipeline, {"annealingselector__n_features": [1, 2]}, cv=3)
    search.fit(X, np.where(X.b * X.f > 0, "same", "opposite"))
    assert search.best_score_ > 0.85
    assert search.best_estimator_[0].transform(X).columns.tolist() == ["b", "f"]


def test_pls_scores_the_subsets():
    selector = AnnealingSelector(3, estimator=PLSRegression(2), include=["a"])
    assert selector.fit(X, X.c - X.e).get_feature_names_out().tolist() == ["a", "c", "e"]
