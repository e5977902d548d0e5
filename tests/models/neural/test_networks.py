import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors
from pytest import approx

from nextword.corpus.split import split
from nextword.interface.messages import Problem
from nextword.models.base import Passage
from nextword.models.kinds import ARCHITECTURES, named
from nextword.models.neural.checks import known_perplexity, validation_sample
from nextword.models.neural.learner import Learner
from nextword.models.neural.network import Shape
from nextword.models.neural.window import contexts
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from nextword.training.fitting import train
from tests.samples import A, after, chinese, corpus, english, neural, random_text, scored, trained

TEXT = "We must protect our zebras. Our zebras must protect our country. We must protect them."


def best(model, text):
    return model.predict(text, 1).predictions[0].token


def test_the_textbook_network_learns_corpus_a_by_its_formula_without_a_leak():
    options = {"order": 3, "embedding": 2, "hidden": 2, "learning_rate": 0.001, "epochs": 5000}
    model = trained(A, kind="nnlm", architecture="bengio", **options)
    assert [best(model, f"i {verb}") for verb in ("like", "love", "hate")] == ["dog", "coffee", "milk"]
    assert 1.3160 < scored(model, A).perplexity < 1.5
    w, rows = model.engine.weights, model.engine.rows[model.engine.vocabulary.lookup(["like", "i"])]
    x = w["C"][rows].ravel()
    y = np.exp(w["b"] + w["W"].T @ x + w["U"].T @ np.tanh(w["d"] + w["H"].T @ x))
    assert after(model, "i like")["dog"] == approx(y.max() / y.sum(), rel=1e-5)


def test_training_contexts_stop_before_their_target():
    shape = Shape("tuned", 99, 1, 1, 2, 4)
    context, present = contexts(shape, np.arange(10, 20), np.array([0, 5, 9]), np.array([0, 2, 9]))
    assert context.tolist() == [[99] * 4, [14, 13, 99, 99], [18, 17, 16, 15]]
    assert present.tolist() == [[1, 0, 0, 0], [1, 1, 1, 0], [1] * 4]


@pytest.mark.parametrize("architecture", ["tuned", "bengio"])  # test_lstm.py has the recurrent one
def test_torch_and_numpy_compute_the_same(architecture, monkeypatch):
    """One batch holds all of one sentence, and its loss in torch is what the served network gives it."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    whole = corpus(random_text(0, 3).replace("\n", " "))
    recipe = named(ARCHITECTURES[architecture].recipe)(
        whole.vocabulary, whole.stream, TrainingOptions("nnlm", architecture=architecture)
    )
    learner, batches = Learner(recipe), recipe.batches()
    for _ in range(5):
        learner.step(next(batches), 0)
    served = learner.snapshot().probabilities(Passage(whole.stream)) / recipe.shares[whole.stream]
    assert learner.step(next(batches), 0) == approx(-np.log(served).mean(), rel=1e-4)


def test_the_sampled_softmax_learns_a_large_vocabulary():
    lines = [f"a{word} b{word}" for word in np.random.default_rng(0).permutation(np.repeat(np.arange(1100), 4))]
    model = trained("\n".join(lines), kind="nnlm", epochs=8)
    assert model.engine.shape.classes > 2048
    assert sum(best(model, f"a{word}") == f"b{word}" for word in range(100)) > 80


def test_the_mixture_remembers_the_text_and_says_what_each_part_gave():
    model, text = neural("mix"), "The border of freedom. " * 3
    assert scored(model, text, context="document").perplexity < 0.7 * scored(model, text).perplexity
    for each in model.predict(text + "The border of").predictions:
        assert sum(part.weight * part.probability for part in each.parts) == approx(each.probability, rel=1e-4)
    for context in ("sentence", "document"):
        tokens = scored(model, text, context=context).sentences[-1].tokens
        assert model.explain(text, position=-3, context=context).probability == approx(tokens[-3].probability, rel=1e-4)


def test_many_epochs_on_little_text_keep_the_best_checkpoint():
    whole, options = corpus(english(8000), "word"), TrainingOptions("nnlm", architecture="bengio", epochs=40)
    result = train(whole, options)
    curve, valid = [point.valid for point in result.training.run.curve], split(whole, test=False).valid
    valid = validation_sample(whole.vocabulary, valid, options.budget)
    assert known_perplexity(result.model, valid) == approx(min(curve))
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
    assert first.training.held_out.log10 != second.training.held_out.log10
    for name, array in first.model.stored()[1].items():
        assert name.startswith("ngram") or np.array_equal(array, second.model.stored()[1][name])


def test_stop_and_keep_gives_a_usable_model():
    reports = []
    result = train(
        corpus(english(), "word"),
        TrainingOptions("nnlm", seconds=600),
        Monitor(reports.append, lambda: len(reports) > 2),
    )
    assert result.training.run.stopped_early and result.model.distribution(result.model.start()).sum() == approx(
        1, abs=1e-5
    )
    assert all(
        getattr(reports[-1], name) for name in ("curve", "baseline", "samples", "tokens_per_second", "seconds_left")
    )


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
    (model := neural("mix")).save(tmp_path / "v.vec")
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "v.vec").most_similar("we", topn=5)
    ours = model.neighbours("We", 5).neighbours
    assert [(each.word.lower().replace("’", "'"), approx(each.similarity, abs=1e-4)) for each in ours] == theirs
