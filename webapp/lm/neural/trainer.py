"""The training loop: a schedule by the clock or by passes, checks on held-out text, and the best checkpoint."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from webapp.lm.model import top
from webapp.lm.neural.learner import Learner
from webapp.lm.neural.model import NeuralModel
from webapp.lm.neural.network import contexts
from webapp.lm.neural.plan import NOMINAL_SPEED, plan, regularisation
from webapp.lm.ngram.table import places_in_sentence
from webapp.lm.options import TrainingOptions
from webapp.lm.progress import Monitor
from webapp.lm.split import sample
from webapp.lm.vocabulary import Vocabulary
from webapp.messages import Problem, message
from webapp.text.spacing import join

CHECKS = 12  # validations in a run
_WARM_UP = 30  # steps
_DOCUMENT_SHARE = 0.4  # of the examples see earlier sentences, so that one network serves both kinds of context


class Deadline(NamedTuple):
    """When all must be done, and how many tokens must still be scored after the last step."""

    at: float | None
    tokens_to_score: int = 0


def validation_sample(vocabulary: Vocabulary, valid: np.ndarray, options: TrainingOptions) -> np.ndarray:
    """Small enough that all the checks take about a twentieth of the run."""
    return sample(valid, vocabulary.eos, int(min(max(50 * (options.budget or 60), 300), 30_000)))


def known_perplexity(vocabulary: Vocabulary, probabilities: np.ndarray, stream: np.ndarray) -> float:
    return math.exp(min(-np.log(np.maximum(probabilities[stream != vocabulary.unk], 1e-30)).mean(), 70))


def train_network(
    vocabulary: Vocabulary,
    train: np.ndarray,
    valid: np.ndarray,
    options: TrainingOptions,
    deadline: Deadline,
    monitor: Monitor,
    baseline: float | None = None,
) -> tuple[NeuralModel, dict[str, Any]]:
    """Returns the model and an account of the run. `valid` is a `validation_sample`, and may be empty."""
    design = plan(vocabulary, train, options)
    shape, random = design.shape, np.random.default_rng(options.seed)
    targets = design.classes[train]
    learner = Learner(design, np.bincount(targets, minlength=shape.classes) + 0.1, random)

    def current() -> NeuralModel:
        return NeuralModel.of(vocabulary, shape, learner.snapshot(), design.classes, design.shares)

    best, lowest = current(), math.inf
    rows, in_sentence = best.rows.astype(np.int32)[train], places_in_sentence(train, vocabulary.eos)
    prompts = _prompts(vocabulary, valid) or _prompts(vocabulary, train)
    curve: list[dict[str, Any]] = []
    live: dict[str, Any] = {"curve": curve, "baseline": baseline, "samples": []}
    started = reported = time.monotonic()
    end = deadline.at or math.inf
    learner.regularise(regularisation(design, min(design.most_steps, (end - started) * NOMINAL_SPEED / design.batch)))
    done, losses, seen, worst = 0.0, [], 0, 3 * math.log(shape.classes) + 20

    for at in _batches(len(train), design.batch, random):
        sees_document = random.random(len(at)) < (_DOCUMENT_SHARE if learner.is_tuned else 0)
        context, present = contexts(shape, rows, at, np.where(sees_document, at, in_sentence[at]))
        rate = min((learner.steps + 1) / min(_WARM_UP, design.most_steps / 10), 1 - done) if learner.is_tuned else 1.0
        losses.append(learner.step(context, present, targets[at].astype(np.int64), rate))
        seen += len(at)
        if not losses[-1] < worst:
            raise _diverged(design.learning_rate)

        now = time.monotonic()
        done = max(done, learner.steps / design.most_steps, (now - started) / max(end - started, 1e-3))
        finished = done >= 1 or monitor.wants_finish()
        if finished or done * CHECKS >= len(curve) + 1:
            model = current()
            # numpy's own threads would spin against torch's for some time after each call.
            with threadpool_limits(1, "blas"):
                checked = valid if len(valid) else sample(train, vocabulary.eos, 300)
                probabilities = model.probabilities(checked)
                scoring = (time.monotonic() - now) / len(checked)
                live["samples"] = _samples(model, prompts)
            perplexity = known_perplexity(vocabulary, probabilities, checked)
            if not perplexity < 1000 * vocabulary.size:
                raise _diverged(design.learning_rate)
            if perplexity <= lowest or not len(valid):
                best, lowest = model, perplexity
            point = {"passes": seen / len(train), "train": math.exp(np.mean(losses))}
            curve.append({**point, "valid": perplexity if len(valid) else None})
            losses = []
            if deadline.at:
                spare = scoring * (0.6 * deadline.tokens_to_score + len(checked))
                end = deadline.at - min(spare, 0.4 * (deadline.at - started))
                if len(curve) == 1:  # now the machine's speed is known
                    learner.regularise(regularisation(design, learner.steps / min(done, 1)))
        if finished or now - reported > 0.25:
            reported, elapsed = now, now - started
            speed = {"tokens_per_second": round(seen / elapsed), "seconds_left": max(elapsed / done - elapsed, 0)}
            monitor.report(message("Training the network"), min(done, 1), can_finish=True, **speed, **live)
        if finished:
            break
    account = {"passes": seen / len(train), "stopped_early": done < 1, "device": learner.device.type}
    return best, {**account, **live, "tokens_per_second": speed["tokens_per_second"]}


def _diverged(learning_rate: float) -> Problem:
    return Problem(
        "diverged",
        "Training diverged at learning rate %(rate)s: the loss kept growing. Lower learning_rate, to about 0.003.",
        rate=f"{learning_rate:g}",
    )


def _batches(tokens: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        order = np.arange(tokens, dtype=np.int32)
        random.shuffle(order)
        for start in range(0, tokens, size):
            yield order[start : start + size]


def _prompts(vocabulary: Vocabulary, stream: np.ndarray) -> list[list[int]]:
    """The openings of three sentences, to show predictions for."""
    stream = stream[:3000]
    sentences = [part.tolist() for part in np.split(stream, np.flatnonzero(stream == vocabulary.eos)[:-1] + 1)]
    length = 12 if vocabulary.tokenizer.mode == "char" else 4
    openings = [sentence[: min(length, len(sentence) - 2)] for sentence in sentences]
    plain = [
        opening for opening in openings if opening and vocabulary.offered[opening[-1]] and vocabulary.unk not in opening
    ]
    return plain[:: len(plain) // 3 or 1][:3]


def _samples(model: NeuralModel, prompts: list[list[int]]) -> list[dict[str, Any]]:
    vocabulary, samples = model.vocabulary, []
    for prompt in prompts:
        distribution = model.distribution(prompt)
        predictions = [
            {"token": vocabulary.forms[word], "probability": float(distribution[word])} for word in top(distribution, 3)
        ]
        text = join(vocabulary.tokenizer, [vocabulary.forms[word] for word in prompt])
        samples.append({"text": text, "predictions": predictions})
    return samples
