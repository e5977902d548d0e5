"""What one person typed saves no work for another. Work is counted, and never timed."""

import threading
from multiprocessing.connection import arbitrary_address

import numpy as np
import pytest

import nextword
from nextword.models.neural.lstm import Lstm
from nextword.models.transformer import finding
from nextword.models.transformer.contract import Prompt
from nextword.models.transformer.llama import Llama
from nextword.models.transformer.local import Local
from nextword.models.transformer.remote import Remote
from nextword.models.transformer.serving import Service
from nextword.models.written.copy import Copy
from nextword.models.written.pretrained import Pretrained
from nextword.system import pace, scope
from tests import tiny
from tests.models.transformer.test_engine import after, assert_close, plainly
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
    return Meter(monkeypatch, Llama, "forward", lambda batch, _rows: len(batch.subwords))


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


def test_a_prompt_is_read_once_for_its_owner_and_a_draft_once_for_each_typist(engine, subwords):
    secret, draft = (0, *random_ids(0, 399)), random_ids(1, 100)
    prompt = Prompt.of("an owner", secret)
    assert subwords.of("ann", engine.after, [draft], prompt) == 500
    assert subwords.of("bob", engine.after, [draft], prompt) == 100
    for who in ("ann", "bob"):
        assert subwords.of(who, engine.after, [(*draft, 5)], prompt) == 1
    assert subwords.of("ann", engine.after, [(5,)], Prompt.of("an owner", secret + draft)) == 101  # a learned text
    # Bob has used the model, and now guesses its prompt: as a draft, and as that of a model of his own.
    assert subwords.of("bob", engine.after, [secret]) == 400
    assert subwords.of("bob", engine.after, [(5,)], Prompt.of("bob", secret)) == 401


def test_a_prompt_is_read_ahead_and_whoever_causes_work_is_told_of_it_once(engine, subwords):
    prompt, told = Prompt.of("an owner", (0, *random_ids(0, 599))), []
    token = pace.on_reading.set(told.append)
    assert engine.read_ahead(prompt) == 600
    until(lambda: not engine.read_ahead(prompt))
    engine.after([(5, 6, 7)], prompt)
    pace.on_reading.reset(token)
    assert list(filter(None, told)) == [600, 3] and subwords.total == 603


def test_twenty_typists_hold_one_copy_of_the_prompt_and_get_the_right_numbers():
    engine, ids = Local(tiny.transformer(), "tiny"), (0, *random_ids(0, 899))
    drafts, prompt = [random_ids(typist % 7 + 1, 20) for typist in range(20)], Prompt.of("an owner", ids)
    found, sizes = [], []
    for end in (-5, None):
        for typist, draft in enumerate(drafts):
            with scope.within(str(typist)):
                found.append(after(engine, [draft[:end]], prompt))
            sizes.append(engine._batcher._store.size())
    assert_close(np.concatenate(found[20:]), plainly(tiny.transformer(), [ids + draft for draft in drafts]))
    assert sizes[-1] < 2.5 * sizes[0]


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


def test_a_prompt_is_shared_by_all_who_use_a_model_and_not_with_another_owners_of_the_same_text(stored, subwords):
    def opened_by(owner):
        with scope.within(owner):
            return nextword.load(stored)

    length = len(finding.named(str(tiny.transformer())).encode([english(3_000)])[0])
    first = subwords.of("ann", opened_by("ann").complete, "The ")
    assert subwords.of("bob", opened_by("ann").complete, "The ") < first - length / 3
    assert subwords.of("bob", opened_by("bob").complete, "The ") == first


def test_a_network_reads_each_askers_draft_and_computes_its_distributions(monkeypatch):
    model = nextword.train(english(3_000), kind="nnlm", architecture="lstm", epochs=1)
    steps = Meter(monkeypatch, Lstm, "_after", lambda _state, tokens: len(tokens))
    distributions = Meter(monkeypatch, Lstm, "class_scores")
    for at, meter in enumerate([steps, distributions]):
        first = meter.of(f"ann {at}", model.complete, DRAFT)
        assert meter.of(f"ann {at}", model.complete, DRAFT) < first
        assert meter.of(f"bob {at}", model.complete, DRAFT) == first
