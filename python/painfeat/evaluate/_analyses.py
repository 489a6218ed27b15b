"""What the features say about the labels, apart from any model's score."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import chi2, f_oneway, t as student_t
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from .._util.docstrings import documented
from .._util.parameters import count, flag, jobs
from ._classification import levels
from ._data import Dataset, Features, by_name, usable_windows
from ._model_spec import forest_for, seeded
from ._summary import with_correction

_IMPORTANCE_FOLDS = 5


@documented(levels)
def importance(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    regression: bool = False,
    scale: bool = False,
    times: pd.DataFrame | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Rank the features by a forest's impurity importance, in the training parts of five folds.

    To score a choice of features, pass `top` to a protocol, which ranks them anew in every fold.
    Picking them from this table first would let the test subjects choose. A DataFrame's columns
    name the features.

    Parameters
    ----------
    regression : bool
        Whether `y` is a number to predict, and not a class.

    Returns
    -------
    DataFrame
        The set as ``features``, each ``feature``, and the mean and SD of its ``importance`` over
        the folds. The most important come first, and a set's add up to 1.
    """
    data = usable_windows(X, y, subjects, scale=scale, times=times)
    data.require_subjects(2)
    is_classifier = not flag("regression", regression)
    target = np.searchsorted(data.classes(), data.y) if is_classifier else data.y
    seed = count("random_state", random_state, least=0)
    splitter = GroupKFold(min(_IMPORTANCE_FOLDS, len(data.subject_names)))
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    ranked = []
    for name, table in _frames(X, data).items():
        by_fold = []
        for train, _ in splitter.split(table, groups=data.subjects):
            y_train = target[train]
            if is_classifier:  # The codes must have no gaps, even if this fold lacks a class.
                y_train = np.unique(y_train, return_inverse=True)[1]
            forest = seeded(forest_for(y_train, is_classifier), seed)
            forest.set_params(n_jobs=jobs(n_jobs))
            forest.fit(imputer.fit_transform(table.iloc[train]), y_train)
            by_fold.append(forest.feature_importances_)
        columns = {
            "importance": np.mean(by_fold, axis=0),
            "importance_sd": np.std(by_fold, axis=0, ddof=1),
        }
        rows = pd.DataFrame({"features": name, "feature": table.columns} | columns)
        ranked.append(rows.sort_values("importance", ascending=False, kind="stable"))
    return pd.concat(ranked, ignore_index=True)


def anova(X: ArrayLike, y: ArrayLike, subjects: ArrayLike) -> pd.DataFrame:
    """Test each feature for a difference between the classes, by one-way ANOVA.

    A subject's windows are not independent, so each subject counts once in each class, by their
    mean there.

    Parameters
    ----------
    X : array-like of shape (windows, features)
        A DataFrame's columns name the features.
    y, subjects : array-like of shape (windows,)
        The class and the subject of each window.

    Returns
    -------
    DataFrame
        Each ``feature``, ``f`` with ``df_between`` and ``df_within``, ``p``, and ``p_corrected``
        for the number of features by Holm's method. A feature that cannot be tested has NaN.

    Examples
    --------
    >>> import painfeat as pf
    >>> table = pf.evaluate.anova([[1], [2], [3], [5], [6], [7]], list("aaabbb"), [1, 2, 3] * 2)
    >>> table[["f", "df_between", "df_within"]].values.round(6).tolist()
    [[24.0, 1.0, 4.0]]
    """
    rows = []
    for feature, values in _subject_means(X, y, subjects).items():
        groups = [means for _, means in values.dropna().groupby(level="class")]
        f, p = f_oneway(*groups) if _can_be_tested(values) else (np.nan, np.nan)
        degrees = {"df_between": len(groups) - 1, "df_within": values.count() - len(groups)}
        rows.append({"feature": feature, "f": f} | degrees | {"p": p})
    return with_correction(pd.DataFrame(rows))


@documented(anova)
def post_hoc(X: ArrayLike, y: ArrayLike, subjects: ArrayLike) -> pd.DataFrame:
    """Compare each two classes in each feature, by Fisher's least significant difference.

    Each subject counts once in each class, by their mean there. The variance is the ANOVA's.

    Returns
    -------
    DataFrame
        Each ``feature``, the classes ``first`` and ``second``, their ``difference``, ``t``, the
        LSD test's ``p``, and ``p_corrected`` for all the rows by Holm's method.
    """
    rows = []
    for feature, values in _subject_means(X, y, subjects).items():
        if not _can_be_tested(values):
            continue
        by_class = values.dropna().groupby(level="class")
        means, sizes = by_class.mean().to_dict(), by_class.size().to_dict()
        df = values.count() - len(means)
        variance = ((values.dropna() - by_class.transform("mean")) ** 2).sum() / df
        for first, second in combinations(means, 2):
            difference = means[first] - means[second]
            t = difference / np.sqrt(variance * (1 / sizes[first] + 1 / sizes[second]))
            rows.append((feature, first, second, difference, t, 2 * student_t.sf(abs(t), df)))
    columns = ["feature", "first", "second", "difference", "t", "p"]
    return with_correction(pd.DataFrame(rows, columns=columns))


@documented(anova)
def discriminant_functions(X: ArrayLike, y: ArrayLike, subjects: ArrayLike) -> pd.DataFrame:
    """Give the canonical discriminant functions, with Bartlett's test of Wilks' lambda.

    They are fitted on all subjects, so they describe and do not score. Classifying by them is
    the model ``"lda"``. Each subject counts once in each class, by their mean there. A missing mean
    is the feature's median.

    Returns
    -------
    DataFrame
        A row for each ``function``: its ``eigenvalue``, ``variance_share`` and
        ``canonical_correlation``; ``wilks_lambda``, ``chi2``, ``df`` and ``p`` for it and all
        later ones together; then each feature's standardised coefficient, as ``w_<feature>``.
    """
    means = _subject_means(X, y, subjects)
    means = means.loc[:, means.nunique() > 1]
    classes = means.index.get_level_values("class")
    n_classes = classes.nunique()
    filled = means.fillna(means.median())
    z = pd.DataFrame(StandardScaler().fit_transform(filled), classes, means.columns)
    within = z - z.groupby(level="class").transform("mean")
    # Some features are sums of others, and add no degree of freedom.
    rank = np.linalg.matrix_rank(z.to_numpy(), 1e-4 * len(z) ** 0.5)
    if len(z) - n_classes <= rank:
        raise ValueError(
            f"{len(z)} means of subjects in classes are too few for {rank} independent features: "
            "choose fewer features"
        )
    weights = LinearDiscriminantAnalysis().fit(z.to_numpy(), pd.factorize(classes)[0]).scalings_
    eigenvalues = ((z @ weights).pow(2).sum() / (within @ weights).pow(2).sum() - 1).to_numpy()
    earlier = np.arange(len(eigenvalues))  # For each function, the number of those before it.
    wilks = np.cumprod(1 / (1 + eigenvalues[::-1]))[::-1]
    statistic = -(len(z) - 1 - (rank + n_classes) / 2) * np.log(wilks)
    df = (rank - earlier) * (n_classes - 1 - earlier)
    tests = {
        "function": earlier + 1,
        "eigenvalue": eigenvalues,
        "variance_share": eigenvalues / eigenvalues.sum(),
        "canonical_correlation": np.sqrt(eigenvalues / (1 + eigenvalues)),
        "wilks_lambda": wilks,
        "chi2": statistic,
        "df": df,
        "p": chi2.sf(statistic, df),
    }
    # Each function, and each feature, has a pooled variance of 1 within the classes.
    spreads = np.linalg.norm(within, axis=0)[:, None] / np.linalg.norm(within @ weights, axis=0)
    coefficients = pd.DataFrame((weights * spreads).T, columns=means.columns).add_prefix("w_")
    return pd.DataFrame(tests).join(coefficients)


def _frames(X: Features, data: Dataset) -> dict[str, pd.DataFrame]:
    """Give the usable windows of each set, with any names that its columns had."""
    return {
        name: pd.DataFrame(table, columns=getattr(by_name(X)[name], "columns", None))
        for name, table in data.sets.items()
    }


def _subject_means(X: ArrayLike, y: ArrayLike, subjects: ArrayLike) -> pd.DataFrame:
    data = usable_windows(X, y, subjects, scale=False)
    data.classes()  # This refuses labels that are no classes.
    data.require_subjects(2)
    if len(data.sets) != 1:
        raise ValueError("X must be one table of features")
    (table,) = _frames(X, data).values()
    return table.groupby([data.y, data.subjects]).mean().rename_axis(["class", "subject"])


def _can_be_tested(values: pd.Series[Any]) -> bool:
    """Tell whether there are two classes, and any variance within them."""
    groups = values.dropna().groupby(level="class")
    return groups.ngroups > 1 and bool((groups.nunique() > 1).any())
