"""A user's scikit-learn classifier in the place of the built-in model."""

import warnings
from typing import Any

import numpy as np

from pc_gym.domains.labels.pool import Pool
from pc_gym.protocol import Array

LEAST_CHANCE = 1e-3  # many classifiers claim certainty
ENOUGH_ODDS = 2.0  # a row is trained on once the replies favour one class by this much
TRIAL_ROWS = 200


def check_model(model: Any, pool: Pool) -> None:
    """Fit it to made-up labels, so that a model which can never work is refused at once."""
    from sklearn.base import is_classifier

    is_estimator = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not (is_estimator and is_classifier(model)):
        raise ValueError(
            f"model={model!r} must be a scikit-learn classifier, such as LogisticRegression()"
        )
    trial = UserModel(model, pool, 0)
    rows = np.arange(min(len(pool), max(TRIAL_ROWS, 10 * len(pool.classes))))
    try:
        trial.fit(rows, rows % 2)
    except np.linalg.LinAlgError:
        return  # which the true labels may not cause
    except (ValueError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"model={model!r} cannot be fitted to this pool: {cause}") from error


class UserModel:
    """It is fitted anew after each reply, to the features as they were given."""

    prior_weights: tuple[float, ...] = (1.0,)

    def __init__(self, model: Any, pool: Pool, seed: int) -> None:
        self.model, self.pool, self.seed = model, pool, seed % 2**32
        self.fitted: Any = None
        self.shares: Array = np.ones(len(pool.classes))  # its opinion until it can be fitted
        self.unaided = np.zeros((1, len(pool.classes), 0), np.float32)

    def update(self, rows: Array, likelihood: Array, weights: Array) -> Array:
        """Leaving a row out would take a fit for each, so its last opinion before that is kept."""
        if len(new := rows[self.unaided.shape[2] :]):
            self.unaided = np.concatenate([self.unaided, self.opinions(new)], axis=2)
        second, first = np.sort(likelihood, axis=0)[-2:]
        is_clear = first >= ENOUGH_ODDS * second
        labels = likelihood.argmax(axis=0)[is_clear]
        self.shares = np.bincount(labels, minlength=len(self.shares)) + 1.0
        if (self.shares > 1).sum() > 1:
            try:
                self.fit(rows[is_clear], labels)
            except ValueError:  # too few rows yet, for its neighbours, folds or covariances
                return self.unaided
        return self.unaided

    def fit(self, rows: Array, labels: Array) -> None:
        from sklearn.base import clone

        model = clone(self.model)
        unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
        model.set_params(**dict.fromkeys(unseeded, self.seed))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would come in every round
            model.fit(self.pool.features[rows], labels)
            _logits(model, self.pool.features[:1])
        self.fitted = model

    def opinions(self, rows: Array | slice) -> Array:
        features = self.pool.features[rows]
        logits = np.empty((1, len(self.shares), len(features)), np.float32)
        if self.fitted is None:
            logits[0] = np.log(self.shares)[:, None]
        else:
            logits[0] = -np.log(self.shares.sum())  # a class that it has not seen
            logits[0, self.fitted.classes_] = _logits(self.fitted, features).T
        return logits


def _logits(model: Any, features: Array) -> Array:
    """[row, class], from the best that the classifier offers."""
    if hasattr(model, "predict_proba"):
        with np.errstate(all="ignore"):  # a class of one row has no variance
            chances = np.nan_to_num(model.predict_proba(features))
    elif hasattr(model, "decision_function"):
        from scipy.special import softmax

        margins = model.decision_function(features)
        chances = softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, 1)
    else:
        chances = model.predict(features)[:, None] == model.classes_
    return np.asarray(np.log(chances + LEAST_CHANCE))
