"""`streamnb.spark.fit` and `predict`, against the model of one machine and scikit-learn's."""

import math
import random
import runpy
from decimal import Decimal

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from streamnb import AdaptiveNaiveBayes, NaiveBayes, load
from streamnb.events import Decoder
from tests.engines.support import CONSUMERS, assert_learned_once, stored
from tests.support import streams
from tests.support.processes import Process
from tests.support.streams import make_events

pytest.importorskip("pyspark")
import pyarrow as pa

from streamnb.spark import fit, frames, predict

FLAT = "id string, x double, n int, price decimal(9,2), flag boolean, shop string, never double"
NESTED = "user struct<age: long>, words array<string>, pair array<double>, tags map<string, int>"


def make_rows(count, nested=False):
    rng, rows = random.Random(0), []
    for number in range(count):
        c = 3 * number // count  # in order, so that most partitions hold one class
        row = {
            "x": rng.choice([rng.gauss(c, 1)] * 9 + [math.nan]),
            "n": rng.randrange(3 + c),
            "price": Decimal(rng.randrange(1000 * (c + 1))) / 100,
            "flag": rng.random() < 0.2 * (c + 1),
            "shop": rng.choice(["any", "", f"shop {c}"]),
        }
        if nested:
            row |= {
                "user": {"age": rng.randrange(20, 40 + 10 * c)},
                "words": rng.choices(["a", "b", "cde"[c]], k=rng.randrange(4)),
                "pair": [rng.random() + c, rng.random()],
                "tags": {rng.choice("pq"): rng.randrange(2 + c)},
            }
        row = {name: None if rng.random() < 0.1 else value for name, value in row.items()}
        label = None if number % 50 == 7 else 10 * c
        rows.append({"id": f"e{number}", "never": None, **row, "y": label})
    return rows


def frame(spark, rows, schema):
    """In four partitions, of which one is empty."""
    padded = [*rows, *[dict.fromkeys(rows[0])] * (len(rows) // 3 + 1)]
    return spark.createDataFrame(spark.sparkContext.parallelize(padded, 4), schema).dropna("all")


def on_one_machine(rows, model, **rules):
    decoder = Decoder(label="y", features=model.features, **rules)
    records = [decoder.split(row)[1] for row in rows]
    for x, row in zip(records, rows, strict=True):
        if row["y"] is not None:
            model.learn_one(x, row["y"])
    return model, records


def assert_scores_alike(model, oracle, records, df):
    assert model.class_counts == oracle.class_counts
    for x in records:
        assert model.joint_log_likelihood(x) == pytest.approx(oracle.joint_log_likelihood(x), 1e-9)
    scored = predict(model, df)
    assert scored.columns == [*df.columns, "prediction", "probabilities"]
    for x, row in zip(records, scored.collect(), strict=True):
        expected = {str(label): p for label, p in oracle.predict_proba_one(x).items()}
        assert row.probabilities.asDict() == pytest.approx(expected, abs=1e-9)
        assert row.prediction == oracle.predict_one(x)


@pytest.mark.parametrize(
    ("nested", "parameters", "rules"),
    [
        (False, {}, {}),
        (False, {"features": {"n": "multinomial", "x": "kernel"}, "costs": {20: 5.0}}, {}),
        (False, {"var_prior": 0.5}, {"include": ["x", "n", "price", "never"]}),
        (True, {"features": {"tags": "multinomial"}, "threshold": {0: 0.1}}, {}),
        (True, {}, {"exclude": ["pair.1", "shop"]}),
    ],
    ids=["mixed", "declared", "numeric", "nested", "nested-excluded"],
)
def test_the_model_equals_that_of_one_machine(spark, nested, parameters, rules):
    rows = make_rows(300, nested)
    df = frame(spark, rows, f"{FLAT}, {NESTED}, y long" if nested else f"{FLAT}, y long")
    model = fit(df, label="y", **parameters, **rules)
    assert type(model) is NaiveBayes
    assert_scores_alike(model, *on_one_machine(rows, NaiveBayes(**parameters), **rules), df)


def test_gaussian_columns_are_summed_by_spark_as_scikit_learn_would(spark, monkeypatch):
    monkeypatch.delattr(frames, "_fit_rows")
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=20_000)
    X = rng.normal(y[:, None], [1, 2, 3], (len(y), 3)) * [1, 1e-9, 1e9] + [1000, 0, 0]
    table = pa.table([*X.T], names=["a.b", "c `d`", "prediction"])
    df = spark.createDataFrame(table.append_column("label", [y.astype(float)]))
    model = fit(df, alpha=0, var_prior=0)
    assert model.classes == [0.0, 1.0, 2.0]
    expected = GaussianNB(var_smoothing=0).fit(X, y).predict_proba(X)
    assert np.abs(np.asarray(model.predict_proba_many(table)) - expected).max() < 1e-9
    with pytest.raises(ValueError, match="already a column 'prediction'"):
        predict(model, df)


def test_gaussian_columns_are_scored_by_spark_however_far_out(spark, monkeypatch):
    monkeypatch.delattr(frames, "_score_rows")
    model = NaiveBayes(priors={"it's": 0.9})
    for x in 11, 12, 14, 1, 2, 3:
        model.learn_one({"x": -x, "same": 7}, "it's" if x > 9 else "a.b")
    values = [-6.5, 30.0, 1e20, -1e160, math.inf, math.nan, None]
    records = [{"x": x, "same": 10**6} for x in values]
    df = spark.createDataFrame(records, "x double, same long")
    assert_scores_alike(model, model, records, df)


def test_partitions_agree_on_text_that_looks_like_numbers(spark):
    code = "if(id < 1500, string(id), concat('c', id % 3)) AS code"
    df = spark.sql(f"SELECT {code}, id % 2 AS y FROM range(0, 3000, 1, 2)").limit(2900).cache()
    rows = [row.asDict() for row in df.collect()]
    oracle, records = on_one_machine(rows, NaiveBayes())
    assert_scores_alike(fit(df.repartition("code"), "y"), oracle, records, df)


def test_a_constant_column_says_nothing(spark):
    df = spark.range(1000, numPartitions=3).selectExpr("0.1D AS x", "id % 3 = 0 AS label")
    assert fit(df).predict_proba_one({"x": 0.2}) == pytest.approx({False: 0.666, True: 0.334})


def test_a_vector_column_and_an_adaptive_model(spark):
    from pyspark.ml.linalg import Vectors

    rows = [(Vectors.dense([n % 2 + n / 50, 1.0]), "ab"[n % 2]) for n in range(40)]
    df = spark.createDataFrame(rows, ["v", "label"])
    assert streams.moments(fit(df))["v.0", "mean", "b"] == pytest.approx(1.4)
    model, records = AdaptiveNaiveBayes(), [{"v.0": row[0][0]} for row in rows]
    for x, row in zip(records, rows, strict=True):
        model.learn_one(x, row[1])
    assert_scores_alike(model.settled(), model.settled(), records, df)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("id AS x, 1 AS label", {"label": "lable"}, "no column 'lable'. Did you mean 'label'"),
        ("id AS leak, 1 AS label", {"exclude": ["laek"]}, "no column 'laek'. Did you mean 'leak'"),
        ("id, 1 AS label", {}, "no column to learn 'label' from"),
        ("id AS x, 1 AS label", {"half_life": 9}, "half_life needs an order"),
        ("id AS x, '' AS label", {}, "no row has a label"),
        ("id AS x, id AS label", {}, "limit of 1,000 classes"),
        ("if(id = 5, 1e120, id) AS x, 1 AS label", {}, "feature 'x' needs a number between"),
    ],
)
def test_bad_input_gets_one_message(spark, columns, options, message):
    df = spark.sql(f"SELECT {columns} FROM range(0, 1500, 1, 2)")
    with pytest.raises(ValueError, match=message):
        fit(df, **options)


def test_the_fit_program_seeds_streamnb_run(spark, settings, cluster, topic, tmp_path):
    history, news = make_events(400), make_events(100, seed=1, start=400)
    parquet, file = str(tmp_path / "history"), str(tmp_path / "model")
    spark.createDataFrame(history).write.parquet(parquet)
    runpy.run_path(CONSUMERS / "spark_fit.py")["main"](spark, parquet, "label", file)
    trained = spark.read.parquet(parquet).randomSplit([4.0, 1.0], seed=0)[0].collect()
    streams.send(cluster, topic, news)
    with Process("run", **settings, model_file=file, exit_at_end=True) as run:
        run.finish()
    assert_learned_once(stored(settings["state"]), [row.asDict() for row in trained] + news)
    assert all(each["prediction"] for each in streams.read(cluster, f"{topic}.predictions"))
    with pytest.raises(ValueError, match="no column is one of the model's features"):
        predict(load(file), spark.range(1))
