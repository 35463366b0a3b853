"""TF-IDF of words and characters, and a ridge regression for each attribute. It gives only values that it has seen."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer

from runtime.catalogue.product import Product, schema_of
from runtime.text.document import named_fields

_NO_VALUE = ""
_FOLDS = 5


def predict(train: Sequence[Product], test: Sequence[Product]) -> list[dict[str, str]]:
    """One threshold for all attributes is chosen for the best F1, by cross-validation on `train`."""
    vectorizer = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    known = vectorizer.fit_transform(list(map(_text, train)))
    within, across = ((rows @ known.T).toarray() for rows in (known, vectorizer.transform(list(map(_text, test)))))
    held_out: list[tuple[float, bool]] = []
    guesses = {}
    for attribute in schema_of(train).attributes:
        rows = [at for at, product in enumerate(train) if attribute in product.labels]
        binarizer = MultiLabelBinarizer()
        targets = binarizer.fit_transform(train[at].labels[attribute].values or [_NO_VALUE] for at in rows)
        ridge, kernel = KernelRidge(alpha=1, kernel="precomputed"), within[np.ix_(rows, rows)]
        scores = ridge.fit(kernel, targets).predict(across[:, rows]).reshape(len(test), -1)
        guesses[attribute] = list(zip(binarizer.classes_[scores.argmax(1)], scores.max(1), strict=True))
        if len(rows) >= _FOLDS:
            scores = cross_val_predict(ridge, kernel, targets, cv=KFold(_FOLDS, shuffle=True, random_state=0))
            for own, target in zip(scores.reshape(targets.shape), targets, strict=True):
                if binarizer.classes_[own.argmax()] != _NO_VALUE:
                    held_out.append((own.max(), bool(target[own.argmax()])))
    threshold = _best_threshold(held_out, sum(label.has_value for it in train for label in it.labels.values()))
    return [
        {name: own[at][0] for name, own in guesses.items() if own[at][0] != _NO_VALUE and own[at][1] >= threshold}
        for at in range(len(test))
    ]


def _text(product: Product) -> str:
    return " ".join([product.category or "", *(part for _, part in named_fields(product.text))])


def _best_threshold(answers: Sequence[tuple[float, bool]], cells: int) -> float:
    if not answers:
        return -np.inf
    scores, right = np.array(sorted(answers, reverse=True)).T
    return scores[np.argmax(right.cumsum() / (np.arange(1, len(right) + 1) + cells))]
