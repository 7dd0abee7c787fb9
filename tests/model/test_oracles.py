"""Probabilities against textbook figures, scikit-learn's batch fits and SciPy."""

import math

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import datasets
from sklearn import naive_bayes as oracle
from sklearn.feature_extraction.text import CountVectorizer

from streamnb import NaiveBayes
from tests.model.support import feature_table, proba_matrix, rows, trained

# J. R. Quinlan, "Induction of decision trees", 1986.
GOLF = """sunny hot high false no|sunny hot high true no|overcast hot high false yes
|rainy mild high false yes|rainy cool normal false yes|rainy cool normal true no
|overcast cool normal true yes|sunny mild high false no|sunny cool normal false yes
|rainy mild normal false yes|sunny mild normal true yes|overcast mild high true yes
|overcast hot normal false yes|rainy mild high true no"""
BAG_ORACLES = {
    "multinomial": oracle.MultinomialNB,
    "complement": oracle.ComplementNB,
    "bernoulli": oracle.BernoulliNB,
}


def golf(windy=str):
    days = [day.split() for day in GOLF.split("|")]
    names = ("outlook", "temperature", "humidity")
    records = [({**dict(zip(names, d, strict=False)), "windy": windy(d[3])}, d[4]) for d in days]
    return trained(records, alpha=0)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def counts(rng):
    y = rng.integers(3, size=400)
    rates = rng.gamma(0.15, 1.0, size=(3, 150))
    rates[:, -1] = 0
    return rng.poisson(rates[y] / 4 + rates.mean(axis=0)), y, rng.uniform(0.1, 3, size=400)


@pytest.mark.parametrize("windy", [str, lambda text: text == "true"])
def test_golf(windy):
    day = {"outlook": "sunny", "temperature": "cool", "humidity": "high", "windy": windy("true")}
    model = golf(windy)
    likelihoods = {y: round(math.exp(s), 4) for y, s in model.joint_log_likelihood(day).items()}
    assert likelihoods == {"yes": 0.0053, "no": 0.0206}
    assert round(model.predict_proba_one(day)["no"], 3) == 0.795
    assert model.predict_proba_one(day | {"outlook": "overcast"}) == {"yes": 1.0, "no": 0.0}


def test_golf_tables_and_information_gains():
    gains = {
        table["name"]: round(table["information"], 3) for table in golf().describe()["features"]
    }
    assert list(gains.items()) == [
        ("outlook", 0.247),
        ("humidity", 0.152),
        ("windy", 0.048),
        ("temperature", 0.029),
    ]
    outlook = feature_table(golf(), "outlook")
    assert outlook["values"] == ["sunny", "rainy", "overcast"]
    assert outlook["counts"] == {"no": [3, 2, 0], "yes": [2, 3, 4]}
    assert outlook["probabilities"]["no"] == [0.6, 0.4, 0.0]


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_breast_cancer])
def test_gaussian(load, rng):
    X, y = load(return_X_y=True)
    weights = rng.uniform(0.1, 3, len(y))
    expected = oracle.GaussianNB(var_smoothing=0).fit(X, y, weights)
    model, batched = NaiveBayes(var_prior=0), NaiveBayes(var_prior=0)
    for x, label, weight in zip(rows(X), y, weights, strict=True):
        model.learn_one(x, label, weight)
    batched.learn_many(X, y, weights)
    close(proba_matrix(model, rows(X)), expected.predict_proba(X))
    close(batched.predict_proba_many(X), expected.predict_proba(X))
    scores = model.joint_log_likelihood(rows(X)[0])
    close([scores[label] for label in model.classes], expected.predict_joint_log_proba(X[:1])[0])
    close(list(feature_table(model, "2")["variance"].values()), expected.var_[:, 2])


@pytest.mark.parametrize("alpha", [0.01, 1.0])
def test_mixed_inferred_kinds(alpha, rng):
    y = rng.integers(3, size=500)
    numbers = rng.normal(y[:, None], 2, (500, 2))
    codes = rng.binomial(4, 0.3 + 0.1 * y[:, None], (500, 2))
    flags = rng.random((500, 2)) < [0.0, 0.2] * (1 + y[:, None])
    records = [
        dict(enumerate([*n, *(f"c{code}" for code in c), *f]))
        for n, c, f in zip(numbers.tolist(), codes, flags.tolist(), strict=True)
    ]
    scores = (
        oracle.GaussianNB(var_smoothing=0).fit(numbers, y).predict_joint_log_proba(numbers)
        + oracle.CategoricalNB(alpha=alpha).fit(codes, y).predict_joint_log_proba(codes)
        + oracle.BernoulliNB(alpha=alpha).fit(flags, y).predict_joint_log_proba(flags)
        - 2 * np.log(np.bincount(y) / 500)
    )
    model = trained(zip(records, y, strict=True), alpha=alpha, var_prior=0)
    close(proba_matrix(model, records), np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("kind", BAG_ORACLES)
@pytest.mark.parametrize("form", ["text", "tokens", "counts"])
def test_bags(kind, form, counts):
    X, y, weights = counts
    tokens = [[f"w{j}" for j, n in enumerate(row) for _ in range(n)] for row in X]
    texts = [", ".join(bag).upper() for bag in tokens]
    bags = {
        "text": texts,
        "tokens": tokens,
        "counts": [{token: bag.count(token) for token in bag} for bag in tokens],
    }[form]
    model = NaiveBayes({"bag": kind}, alpha=0.5)
    for bag, label, weight in zip(bags, y, weights, strict=True):
        model.predict_one({"bag": bag})
        model.learn_one({"bag": bag}, label, weight)
    seen = CountVectorizer().fit_transform(texts)
    expected = BAG_ORACLES[kind](alpha=0.5).fit(seen, y, weights)
    close(proba_matrix(model, [{"bag": bag} for bag in bags]), expected.predict_proba(seen))
    scores = model.joint_log_likelihood({"bag": bags[0]})
    close([scores[label] for label in model.classes], expected.predict_joint_log_proba(seen[0])[0])


@pytest.mark.parametrize("kind", BAG_ORACLES)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_count_matrices(kind, container, counts):
    X, y, weights = counts
    model = NaiveBayes(kind)
    model.learn_many(container(X), y, weights)
    expected = BAG_ORACLES[kind]().fit(X, y, weights)
    close(model.predict_proba_many(container(X)), expected.predict_proba(X))
    close(proba_matrix(model, rows(X)), expected.predict_proba(X))
    assert (model.predict_many(container(X)) == expected.predict(X)).all()


def test_poisson(rng):
    y = rng.integers(2, size=200)
    x = rng.poisson(2 + 3 * y)
    model = trained(zip(rows(x[:, None]), y, strict=True), features="poisson", alpha=0)
    expected = {c: np.log(np.mean(y == c)) + stats.poisson.logpmf(4, x[y == c].mean()) for c in y}
    assert model.joint_log_likelihood({0: 4}) == pytest.approx(expected, abs=1e-10)


def test_fixed_priors():
    X, y = datasets.load_wine(return_X_y=True)
    for priors, expected in [
        ("uniform", [1 / 3] * 3),
        ({0: 0.7, 1: 0.1, 2: 0.2}, [0.7, 0.1, 0.2]),
        ({0: 0.5}, [0.5, 0.5 * 71 / 119, 0.5 * 48 / 119]),
    ]:
        model = trained(zip(rows(X), y, strict=True), var_prior=0, priors=priors)
        fitted = oracle.GaussianNB(priors=expected, var_smoothing=0).fit(X, y)
        close(model.predict_proba_many(X), fitted.predict_proba(X))


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("gaussian", 0, 0.65), ("kernel", 0.97, 1), ("binned", 0.97, 1)]
)
@pytest.mark.parametrize("offset", [-3, 1e9])
def test_two_interleaved_two_humped_classes(kind, low, high, offset, rng):
    humps = rng.integers(4, size=6000)
    X, y = rng.normal(2 * humps + offset, 0.35)[:, None], humps % 2
    model = NaiveBayes(kind)
    model.learn_one({0: 1e12 if kind != "gaussian" else offset}, 0)
    model.learn_many(X[:4000], y[:4000])
    assert low <= np.mean(model.predict_many(X[4000:]) == y[4000:]) <= high


def test_kernel_approaches_the_true_density(rng):
    model = NaiveBayes("kernel")
    model.learn_many(rng.normal(size=(20_000, 1)), np.zeros(20_000, int))
    for x in (-1.0, 0.0, 0.5):
        density = math.exp(model.joint_log_likelihood({0: x})[0])
        assert density == pytest.approx(stats.norm.pdf(x), rel=0.15)
