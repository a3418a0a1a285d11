"""`regress` as scikit-learn estimators."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError(
        'posterity.sklearn needs scikit-learn. In posterity\'s clone, run: pip install ".[sklearn]"'
    )

from posterity.sklearn.classifier import BayesianClassifier
from posterity.sklearn.regressor import BayesianRegressor

__all__ = ["BayesianClassifier", "BayesianRegressor"]
