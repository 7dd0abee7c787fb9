"""Models made in Python, as the commands read them."""

import numpy as np
import pytest

from streamnb import AdaptiveNaiveBayes, NaiveBayes
from streamnb.embed import Scorer
from streamnb.errors import StreamnbError
from streamnb.pipeline.model_file import read_model


@pytest.fixture
def saved(tmp_path):
    def save(model):
        (tmp_path / "model").write_bytes(model.to_bytes())
        return tmp_path / "model"

    return save


def with_classes(*labels):
    model = NaiveBayes()
    for label in labels:
        model.learn_one({"x": 1.0}, label)
    return model


def test_classes_that_are_text_already_are_spelled_as_on_the_wire(world, saved):
    world.send([(b"k", {"x": 1.0, "label": "1.0"})])
    serving = world.run(model_file=saved(with_classes("1.0", "b"))).serving
    assert serving.class_counts == {"1": 2, "b": 1}


@pytest.mark.parametrize(
    ("labels", "cause"), [([("a", 1)], "is a tuple"), ([1, "1"], "would not stay distinct")]
)
def test_classes_that_no_event_could_name_are_refused(saved, labels, cause):
    with pytest.raises(StreamnbError, match=cause):
        read_model(saved(with_classes(*labels)))


def test_an_adaptive_model_is_served_without_its_short_term_memory(saved):
    model = AdaptiveNaiveBayes()
    for number in range(1000):
        model.predict_one({"x": number % 7})
        model.learn_one({"x": number % 7}, "ab"[number // 50 % 2])
    settled = pytest.approx(model.settled().predict_proba_one({"x": 1}))
    assert model.predict_proba_one({"x": 1}) != settled
    assert read_model(saved(model)).predict_proba_one({"x": 1}) == settled


@pytest.mark.parametrize("features", [None, "multinomial", "bernoulli", {0: "categorical"}])
@pytest.mark.parametrize("kind", [NaiveBayes, AdaptiveNaiveBayes])
def test_a_model_fitted_on_an_array_reads_fields_named_by_column(world, saved, kind, features):
    model, event = kind(features), {"0": 5, "1": 0}
    model.learn_many(np.array([[5, 0], [6, 1], [0, 4], [1, 5], [0, 6]] * 20), list("aabbb") * 20)
    expected = pytest.approx(model.settled().predict_proba_one({0: 5, 1: 0}))
    with Scorer(model_file=saved(model)) as scorer:
        assert scorer.score(event)["probabilities"] == expected
    del world.defaults["model"]
    world.send([(b"k", event | {"label": "a"})])
    serving = world.run(model_file=saved(model)).serving
    assert world.predictions()[0]["probabilities"] == expected
    assert len(serving.kinds) == len(model.kinds)


@pytest.mark.parametrize("features", [None, "multinomial"])
def test_features_that_would_share_a_name_are_refused(saved, features):
    model = NaiveBayes(features)
    model.learn_one({0: 1.0, "0": 2.0}, "a")
    with pytest.raises(StreamnbError, match="two features would be named '0'"):
        read_model(saved(model))
