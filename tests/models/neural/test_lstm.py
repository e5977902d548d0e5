from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

import nextword
from nextword.models.base import Passage
from nextword.models.neural import learner, lstm
from nextword.models.options import TrainingOptions
from nextword.models.progress import Monitor
from tests.samples import A, corpus, english, neural, trained


def test_torch_and_numpy_compute_the_same_network():
    text = corpus(english(8000), "word")
    recipe = lstm.LstmRecipe(text.vocabulary, text.stream, TrainingOptions(kind="nnlm", epochs=1))
    trainee, stream = learner.Learner(recipe), text.stream[:40]
    trainee.real, network = torch.float32, trainee.snapshot()
    rows = torch.from_numpy(network.rows[np.append(text.vocabulary.eos, stream[:-1])])[:, None]
    with torch.no_grad():  # in two steps, so that the state is carried
        z = [
            recipe.outputs(trainee.weights, trainee.operations, part, torch.full((1, 1), float(at)))
            for at, part in enumerate(rows.split(20))
        ]
        by_class = (torch.cat(z) @ trainee.weights["C"][:-1].T + trainee.weights["b"]).softmax(1).numpy()
    assert network.pick(by_class, stream) == approx(network.probabilities(Passage(stream, True)), rel=1e-3)


def test_no_later_token_changes_what_any_part_says():
    model = neural("mix", "lstm")
    stream = model.predictor.reader.sentences(english(4000)).stream
    other = np.concatenate([stream[:400], stream[:399:-1]])
    assert "memory" in [member.name for member in model.engine.members] and len(stream) > 600
    for _, part, _ in model.engine.members:
        said = (part.target_outputs(Passage(each, True)) for each in (stream, other))
        one, two = ((each.probabilities[:400], each.features[:401]) for each in said)
        assert one[0] == approx(two[0], rel=1e-4) and one[1] == approx(two[1], abs=1e-4)


def test_in_a_long_draft_a_word_costs_about_one_step(monkeypatch):
    model, steps, cell = neural("mix", "lstm"), [], lstm._cell
    monkeypatch.setattr(lstm, "_cell", lambda *given: steps.append(1) or cell(*given))
    text = " ".join(english(9000).split())
    ends, costs = [at for at in range(5000, len(text)) if text[at - 1] == " "], []
    for end in ends:
        steps.clear()
        model.predict(text[end - 2000 : end])
        costs.append(len(steps))
    assert np.median(costs) == 1 and np.mean(np.array(costs) > 5) < 0.05


def test_the_default_is_the_lstm_unless_the_text_is_tiny_or_the_run_short():
    chosen = [
        trained(text, "word", kind="nnlm", **budget).describe().network.architecture
        for text, budget in ((english(40_000), {"epochs": 1}), (A, {"epochs": 1}), (english(100_000), {"seconds": 0.5}))
    ]
    assert chosen == ["lstm", "tuned", "tuned"]


def test_a_mixtures_progress_rises_to_its_last_stage_without_reaching_the_end():
    reports = []
    nextword.train(english(12_000), kind="mix", epochs=1, held_out=True, monitor=Monitor(reports.append))
    fractions = [report.fraction for report in reports if report.fraction is not None]
    assert fractions == sorted(fractions) and len(set(fractions[-3:])) == 3 and fractions[-1] < 1


def test_a_network_too_large_for_the_gpu_gets_a_message(monkeypatch):
    def step(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(learner.Learner, "step", step)
    with pytest.raises(nextword.Problem, match="GPU’s memory"):
        trained(A, kind="nnlm", epochs=1)


def test_the_neural_cache_is_the_manuals_formula():
    network, memory = (neural("mix", "lstm").engine.part(name) for name in ("nnlm", "memory"))
    tokens = neural("mix", "lstm").predictor.reader.sentences(english(300)).stream.tolist()
    state, expected = network.state_after(tokens), np.zeros(len(network.vocabulary))
    z = state[-1].z
    for d, (then, following) in enumerate(reversed(list(pairwise(state))), 1):
        cosine = z @ then.z / np.linalg.norm(z) / np.linalg.norm(then.z)
        fit = (0.65 * z - 0.27 * then.z) @ network.weights["C"][network.classes[following.token]]
        expected[following.token] += np.exp(5 * cosine + fit) * (40 / (39 + d)) ** 0.6
    assert memory.distribution(state) == approx(expected / expected.sum(), rel=1e-3)


def test_a_mixture_that_0_2_stored_gives_the_figures_that_it_gave_then(tmp_path):
    old = nextword.load(Path(__file__).parents[2] / "fixtures/models-0.2.0/lstm-mix.nextword")
    old.save(tmp_path / "again")
    for model in (old, nextword.load(tmp_path / "again")):
        text = "We feed the cat again. They feed the"
        assert model.score(f"{text} cat again.", context="document").log10 == approx(-4.7224266, rel=1e-5)
        assert model.predict(text, k=1).predictions[0].probability == approx(0.5187769, rel=1e-5)
