import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors
from pytest import approx

from tests.samples import A, after, chinese, corpus, english, neural, one_by_one, random_text, scored, trained
from webapp.lm import modelfile
from webapp.lm.lessons.networks import proctor_text
from webapp.lm.neural import network
from webapp.lm.neural.learner import Learner
from webapp.lm.neural.plan import plan
from webapp.lm.neural.trainer import known_perplexity, validation_sample
from webapp.lm.neural.vectors import Vectors
from webapp.lm.options import ExplainQuery, PredictQuery, TrainingOptions
from webapp.lm.progress import Monitor
from webapp.lm.split import split
from webapp.lm.training import train
from webapp.messages import Problem

TEXT = "We must protect our zebras. Our zebras must protect our country. We must protect them."


def best(model, text):
    return model.predict(PredictQuery(text, 1))["predictions"][0]["token"]


def test_the_textbook_network_learns_corpus_a_by_its_formula_without_a_leak():
    options = {"order": 3, "embedding": 2, "hidden": 2, "learning_rate": 0.001, "epochs": 5000}
    model = trained(A, kind="nnlm", architecture="bengio", **options)
    assert [best(model, f"i {verb}") for verb in ("like", "love", "hate")] == ["dog", "coffee", "milk"]
    assert 1.3160 < scored(model, A)["perplexity"] < 1.5
    w, rows = model.model.weights, model.model.rows[model.vocabulary.lookup(["like", "i"])]
    x = w["C"][rows].ravel()
    y = np.exp(w["b"] + w["W"].T @ x + w["U"].T @ np.tanh(w["d"] + w["H"].T @ x))
    assert after(model, "i like")["dog"] == approx(y.max() / y.sum(), rel=1e-5)


@pytest.mark.parametrize("kind", ["nnlm", "mix"])
@pytest.mark.parametrize("document", [False, True])
def test_a_batch_scores_each_token_from_its_history_alone(kind, document):
    """`distribution` is never given the target, so a leak into a batch's context or cache would show."""
    predictor = neural(kind)
    stream = predictor.sentences(TEXT + " " + english(25_000)[:3500])[2]
    assert len(stream) > predictor.model.reach
    assert predictor.model.probabilities(stream, document) == approx(
        one_by_one(predictor.model, stream, document), rel=2e-4
    )


@pytest.mark.parametrize("kind", ["nnlm", "mix"])
def test_distributions_cover_the_whole_vocabulary_and_sum_to_one(kind):
    predictor = neural(kind)
    assert getattr(predictor.model, "network", predictor.model).shape.classes < predictor.vocabulary.size
    for text in ("", "zzz", TEXT, TEXT + " We must"):
        values = after(predictor, text)
        assert len(values) == predictor.vocabulary.size and sum(values.values()) == approx(1, abs=1e-5)


def test_training_contexts_stop_before_their_target():
    shape = network.Shape("tuned", 99, 1, 1, 2, 4)
    context, present = network.contexts(shape, np.arange(10, 20), np.array([0, 5, 9]), np.array([0, 2, 9]))
    assert context.tolist() == [[99] * 4, [14, 13, 99, 99], [18, 17, 16, 15]]
    assert present.tolist() == [[1, 0, 0, 0], [1, 1, 1, 0], [1] * 4]


@pytest.mark.parametrize("architecture", ["tuned", "bengio"])
def test_torch_and_numpy_compute_the_same(architecture):
    whole = corpus(random_text(0))
    design = plan(whole.vocabulary, whole.stream, TrainingOptions("nnlm", architecture=architecture))
    learner = Learner(design, np.ones(design.shape.classes), np.random.default_rng(0))
    at = np.arange(50)
    given = network.contexts(design.shape, design.classes[whole.stream], at, at)
    for _ in range(5):
        learner.step(*given, design.classes[whole.stream[at]].astype(np.int64), 1)
    learner.real = torch.float32
    with torch.no_grad():
        theirs = network.scores(design.shape, learner.weights, learner.operations, *map(learner.tensor, given))
    assert network.scores(design.shape, learner.snapshot(), network.NUMPY, *given) == approx(
        theirs.cpu().numpy(), abs=1e-4
    )


def test_the_sampled_softmax_learns_a_large_vocabulary():
    lines = [f"a{word} b{word}" for word in np.random.default_rng(0).permutation(np.repeat(np.arange(1100), 4))]
    model = trained("\n".join(lines), kind="nnlm", epochs=8)
    assert model.model.shape.classes > 2048
    assert sum(best(model, f"a{word}") == f"b{word}" for word in range(100)) > 80


@pytest.mark.parametrize(("language", "endings"), [("en", ["exams", "books"]), ("zh", ["试卷", "课本"])])
def test_the_network_sees_what_a_short_window_misses(language, endings):
    text, prompts = proctor_text(language)
    assert [best(trained(text, "word", order=4), prompt) for prompt in prompts] == [endings[1]] * 2
    model = trained(text, "word", kind="nnlm", epochs=40)
    assert [best(model, prompt) for prompt in prompts] == endings


def test_the_mixture_remembers_the_text_and_says_what_each_part_gave():
    model, text = neural("mix"), "The border of freedom. " * 3
    assert scored(model, text, context="document")["perplexity"] < 0.7 * scored(model, text)["perplexity"]
    for each in model.predict(PredictQuery(text + "The border of"))["predictions"]:
        assert sum(part["weight"] * part["probability"] for part in each["parts"]) == approx(
            each["probability"], rel=1e-4
        )
    for context in ("sentence", "document"):
        tokens = scored(model, text, context=context)["sentences"][-1]["tokens"]
        assert model.explain(ExplainQuery(text, position=-3, context=context))["probability"] == approx(
            tokens[-3]["probability"], rel=1e-4
        )


def test_many_epochs_on_little_text_keep_the_best_checkpoint():
    whole, options = corpus(english(8000), "word"), TrainingOptions("nnlm", architecture="bengio", epochs=40)
    result = train(whole, options)
    curve, valid = [point["valid"] for point in result.about["run"]["curve"]], split(whole, test=False).valid
    valid = validation_sample(whole.vocabulary, valid, options)
    assert known_perplexity(whole.vocabulary, result.model.probabilities(valid), valid) == approx(min(curve))
    assert min(curve) < 0.8 * curve[-1]


def test_test_text_sets_no_weight():
    whole = corpus(english(12_000), "word")
    parts, stream = split(whole), whole.stream.copy()
    sentence = np.split(parts.test, np.flatnonzero(parts.test == whole.vocabulary.eos) + 1)[0]
    known = sentence != whole.vocabulary.unk
    windows = np.lib.stride_tricks.sliding_window_view(stream, len(sentence))
    [start] = np.flatnonzero((windows[:, known] == sentence[known]).all(1))
    stream[start : start + len(sentence) - 1] = stream[start : start + len(sentence) - 1][::-1].copy()
    first, second = (
        train(each, TrainingOptions("mix", epochs=1), measure=True)
        for each in (whole, type(whole)(whole.vocabulary, stream))
    )
    assert first.about["held_out"]["log10"] != second.about["held_out"]["log10"]
    for name, array in first.model.stored()[1].items():
        assert name.startswith("ngram") or np.array_equal(array, second.model.stored()[1][name])


def test_stop_and_keep_gives_a_usable_model():
    reports = []
    result = train(
        corpus(english(), "word"),
        TrainingOptions("nnlm", seconds=600),
        Monitor(reports.append, lambda: len(reports) > 2),
    )
    assert result.about["run"]["stopped_early"] and result.model.distribution([]).sum() == approx(1, abs=1e-5)
    assert {"curve", "baseline", "samples", "tokens_per_second", "seconds_left"} <= reports[-1].keys()


@pytest.mark.parametrize(
    ("text", "tokens"), [(A, "word"), ("a", "space"), (chinese()[:2000], "char")], ids=["A", "one", "char"]
)
def test_tiny_and_character_corpora_train(text, tokens):
    assert sum(after(trained(text, tokens, kind="mix", epochs=2), text[:1]).values()) == approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"learning_rate": 1000}, "diverged.*Lower learning_rate"),
        ({"learning_rate": 1000, "architecture": "bengio"}, "diverged.*Lower learning_rate"),
        ({"embedding": 10**6, "hidden": 10**6}, "memory.*Lower embedding or hidden"),
    ],
)
def test_a_hopeless_run_says_what_to_change(options, told):
    with pytest.raises(Problem, match=told):
        trained(A, kind="nnlm", epochs=50, **options)


def test_gensim_loads_the_vectors_and_finds_the_same_neighbours(tmp_path):
    modelfile.export(model := neural("mix").model, ".vec", tmp_path / "v.vec", {})
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "v.vec").most_similar("we", topn=5)
    ours = Vectors(model).neighbours("We", 5)
    assert [(each["word"].lower().replace("’", "'"), approx(each["similarity"], abs=1e-4)) for each in ours] == theirs
