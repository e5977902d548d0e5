"""What one person typed saves no work for another. Work is counted, and never timed."""

import shutil
import threading
from multiprocessing.connection import arbitrary_address

import numpy as np
import pytest
from pytest import approx

import nextword
from nextword.models.neural.lstm import Lstm
from nextword.models.transformer import finding, kv_cache
from nextword.models.transformer.contract import SharedPrompt
from nextword.models.transformer.llama import Llama
from nextword.models.transformer.local import Local
from nextword.models.transformer.remote import Remote
from nextword.models.transformer.serving import Service
from nextword.models.written.copy import Copy
from nextword.models.written.pretrained import Pretrained
from nextword.system import scope
from tests import tiny
from tests.models.transformer.test_engine import plainly
from tests.running import until
from tests.samples import english

DRAFT = english()[9_000:9_600]


class Meter:
    """Adds up `size` of the arguments of each call of a method."""

    def __init__(self, monkeypatch, owner, name, size=lambda *_: 1):
        method, self.total = getattr(owner, name), 0

        def counted(instance, *arguments):
            self.total += size(*arguments)
            return method(instance, *arguments)

        monkeypatch.setattr(owner, name, counted)

    def of(self, who, function, *arguments):
        before = self.total
        with scope.within(who):
            function(*arguments)
        return self.total - before


@pytest.fixture
def subwords(monkeypatch):
    return Meter(monkeypatch, Llama, "logits", lambda batch, _rows: len(batch.subwords))


@pytest.fixture(params=["in this process", "over the socket"])
def engine(request):
    if request.param == "in this process":
        return Local(tiny.transformer(), "tiny")
    service = Service(str(tiny.transformer()))
    service.load()
    address = arbitrary_address("AF_UNIX")  # short enough for a socket, and removed at exit
    threading.Thread(target=service.listen, args=[address], daemon=True).start()
    remote = Remote(address)
    until(remote.is_ready)
    return remote


def random_ids(seed, length):
    return tuple(np.random.default_rng(seed).integers(1, 700, length).tolist())


def test_a_prompt_is_read_once_for_its_model_and_a_draft_once_for_each_typist(engine, subwords):
    prompt, draft = (0, *random_ids(0, 399)), random_ids(1, 100)
    shared = SharedPrompt("a model", 400)
    assert subwords.of("ann", engine.after, [prompt + draft], shared) == 500
    assert subwords.of("bob", engine.after, [prompt + draft], shared) == 100
    for who in ("ann", "bob"):
        assert subwords.of(who, engine.after, [(*prompt, *draft, 5)], shared) == 1
    # Bob has used the model, and now guesses its prompt: as a draft, and as another model's.
    assert subwords.of("bob", engine.after, [prompt]) == 400
    assert subwords.of("bob", engine.after, [prompt], SharedPrompt("his own", 400)) == 400
    assert subwords.of("cat", engine.after, [prompt]) == 400


def test_a_draft_that_pushes_the_prompt_out_of_the_context_is_not_compared_with_it(subwords):
    engine, secret = Local(tiny.transformer(), "tiny"), random_ids(0, 300)
    shared = SharedPrompt("a model", 301)
    subwords.of("bob", engine.after, [(0, *secret, 5)], shared)
    guessing = (0, *secret, *random_ids(1, 724), *secret, *random_ids(2, 800))  # the first 1,024 are dropped
    assert subwords.of("bob", engine.after, [guessing], shared) == 1_101
    assert subwords.of("bob", engine.after, [(*guessing, 5)], shared) == 1
    assert subwords.of("cat", engine.after, [guessing], shared) == 1_101


def test_twenty_typists_hold_one_copy_of_the_prompt_and_get_the_right_numbers():
    engine, prompt = Local(tiny.transformer(), "tiny"), (0, *random_ids(0, 899))
    drafts = [prompt + random_ids(typist % 7 + 1, 20) for typist in range(20)]
    found = []
    for end in (-5, None):
        for typist, draft in enumerate(drafts):
            with scope.within(str(typist)):
                found.append(engine.after([draft[:end]], SharedPrompt("a model", 900)))
    assert np.concatenate(found[20:]) == approx(plainly(tiny.transformer(), drafts), rel=0.01)
    caches = engine._batcher._caches._kept[-20:]
    assert {cache.owner.scope for cache in caches} == set(map(str, range(20)))
    assert kv_cache.bytes_of(caches) < 2 * kv_cache.bytes_of(caches[:1])


@pytest.fixture
def stored(tiny_transformer, tmp_path):
    nextword.train(english(3_000), base="pretrained").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("query", ["complete", "score"])
def test_a_second_asker_of_the_same_text_does_all_the_work_again(stored, subwords, monkeypatch, query):
    ask = getattr(nextword.load(stored), query)
    subwords.of("the first to read the prompt", ask, "Hello")
    meters = [
        subwords,
        Meter(monkeypatch, Copy, "_find"),
        Meter(monkeypatch, Pretrained, "_evaluate", len) if query == "score" else subwords,
    ]
    for at, meter in enumerate(meters):
        first = meter.of(f"ann {at}", ask, DRAFT[:200])
        again = meter.of(f"ann {at}", ask, DRAFT[:200])
        assert meter.of(f"bob {at}", ask, DRAFT[:200]) == first > again


def test_a_prompt_is_shared_by_those_who_open_one_file_and_not_with_a_model_of_the_same_text(stored, subwords):
    twin = shutil.copy(stored, stored.with_name("twin"))
    model = nextword.load(stored)
    length = len(finding.shared().encode([english(3_000)])[0])
    first = subwords.of("ann", model.complete, "The ")
    assert subwords.of("bob", nextword.load(stored).complete, "The ") < first - length / 2
    assert subwords.of("bob", nextword.load(twin).complete, "The ") == first


def test_a_network_reads_each_askers_draft_and_computes_its_distributions(monkeypatch):
    model = nextword.train(english(3_000), kind="nnlm", architecture="lstm", epochs=1)
    steps = Meter(monkeypatch, Lstm, "_after", lambda _state, tokens: len(tokens))
    distributions = Meter(monkeypatch, Lstm, "class_scores")
    for at, meter in enumerate([steps, distributions]):
        first = meter.of(f"ann {at}", model.complete, DRAFT)
        assert meter.of(f"ann {at}", model.complete, DRAFT) < first
        assert meter.of(f"bob {at}", model.complete, DRAFT) == first
