import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from taskflow import PermanentError
from taskflow.builtin import ml, sentiment


@pytest.fixture(autouse=True)
def _forget_models():
    yield
    sentiment._classifier.cache_clear()


def judge(text):
    return ml.sentiment(text)["result"]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I love this product!", "positive"),
        ("Terrible service, and the food was awful.", "negative"),
        ("The parcel arrives on Tuesday.", "neutral"),
        ("This isn\N{RIGHT SINGLE QUOTATION MARK}t good.", "negative"),
        ("😍", "positive"),
        (" ", "neutral"),
    ],
)
def test_the_lexicon_labels_a_text(text, label):
    assert judge(text)["label"] == label


def test_the_score_is_signed_and_grows_with_strength():
    texts = ["Horrible, I hate it!", "A bit dull.", "It is okay.", "Wonderful, I love it!"]
    scores = [judge(text)["score"] for text in texts]
    assert -1 <= scores[0] < scores[1] < 0 < scores[2] < scores[3] <= 1


def test_all_of_a_long_text_counts():
    assert judge("It is great. " * 100 + "It is awful. " * 300)["label"] == "negative"


def install_model(monkeypatch, chances):
    loads = []

    def pipeline(task, model, **options):
        loads.append(model)
        answer = [{"label": label, "score": score} for label, score in chances.items()]
        return lambda passages, **options: [answer for _ in passages]

    monkeypatch.setitem(sys.modules, "transformers", SimpleNamespace(pipeline=pipeline))
    monkeypatch.setenv("TASKFLOW_SENTIMENT_MODEL", "some/model")
    return loads


def test_threads_share_one_load_of_the_model(monkeypatch):
    loads = install_model(monkeypatch, {"Neutral": 0.6, "POSITIVE": 0.3, "negative": 0.1})
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(judge, "abcd")) == [{"label": "neutral", "score": 0.2}] * 4
    assert loads == ["some/model"]


def test_a_model_with_other_labels_is_refused(monkeypatch):
    install_model(monkeypatch, {"LABEL_0": 1.0})
    with pytest.raises(PermanentError, match="has the label 'LABEL_0'"):
        judge("fine")


def test_a_model_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setenv("TASKFLOW_SENTIMENT_MODEL", "some/model")
    with pytest.raises(PermanentError, match=r"taskflow-queue\[ml\]"):
        judge("fine")


@pytest.mark.opt_in
@pytest.mark.timeout(900)
@pytest.mark.filterwarnings("default")
def test_a_real_model_reads_what_the_lexicon_misses(monkeypatch):
    pytest.importorskip("transformers", reason="needs the ml extra")
    complaint = "It stopped working after two days."
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    monkeypatch.setenv("TASKFLOW_SENTIMENT_MODEL", model)
    assert judge(complaint)["score"] < -0.9
    assert judge("I love this product!")["score"] > 0.9
    assert judge("A wonderful film. " * 300)["label"] == "positive"
    assert sentiment._classifier.cache_info().misses == 1
