"""An LRU store of KV caches: finding those of a text that was read before, within a bound on memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextword.models.transformer.contract import Ids, Prompt
from nextword.models.transformer.kv_cache import KvCache

_MOST_BYTES = 830_000_000  # twenty models with a whole prompt and a typist each, for SmolLM2-135M
_MOST_KEPT = 128  # caches, so that they are quickly searched
_FEWEST_KEPT = 4  # caches, even of a model whose keys and values are so large that fewer would fit
_MOST_ALIKE = 24  # prompts of one owner, or drafts of one scope: old ones should not fill the bound
_MOST_DEAD = 64  # slots on other branches, which every step must still attend past
_MOST_REWOUND = 24  # subwords: about the longest ghost text


@dataclass(eq=False)
class _Entry:
    """A prompt's cache belongs to its owner. A draft's belongs to one scope, after one prompt."""

    cache: KvCache
    owner: str
    prompt: Prompt | None = None  # for a draft
    busy: bool = False

    @property
    def kind(self) -> tuple[str, bool]:
        return self.owner, self.prompt is None


class KvStore:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []  # the least recently used first
        self._prompts: dict[Prompt, _Entry] = {}  # so that a key need not compare thousands of subwords

    def has_room(self) -> bool:
        return _bytes_of([entry for entry in self._entries if entry.busy]) < _MOST_BYTES

    def prompt(self, prompt: Prompt) -> KvCache:
        """A cache that starts with `prompt`, though not all of that need have been read yet."""
        entry = self._prompts.get(prompt) or self._extended(prompt)
        if len(self._prompts) > _MOST_KEPT:
            self._prompts.clear()
        self._prompts[prompt] = entry
        self._use(entry)
        return entry.cache

    def _extended(self, prompt: Prompt) -> _Entry:
        """The owner's prompt cache with the longest common prefix, extended to `prompt`.

        It can grow in place, because each draft attends only to its own part of the cache.
        """
        ids = prompt.subwords
        own = [entry for entry in self._entries if entry.prompt is None and entry.owner == prompt.owner]
        nearest = max(
            own, key=lambda entry: _common_prefix_length(entry.cache, ids), default=_Entry(KvCache(), prompt.owner)
        )
        shared = _common_prefix_length(nearest.cache, ids)
        if shared < min(len(ids), len(nearest.cache.subwords)):
            nearest = _Entry(nearest.cache.only(list(range(min(shared, nearest.cache.filled)))), prompt.owner)
        nearest.cache.add(ids)
        return nearest

    def take(self, sequences: Sequence[Ids], prompt: Prompt, scope: str) -> KvCache:
        """A cache with as much of `sequences` as was read before. Only the caller uses it until `release`."""
        longest = max(sequences, key=len)
        own = [entry for entry in self._entries if entry.owner == scope and entry.prompt == prompt]
        entry = max(reversed(own), key=lambda entry: len(entry.cache.path(longest)), default=None)
        cache = self._pruned(entry, sequences) if entry else KvCache(self.prompt(prompt), len(prompt))
        self._use(_Entry(cache, scope, prompt, busy=True))
        for entry in [entry for entry in self._entries if entry.cache is cache.prompt]:
            self._use(entry)  # after its drafts, so that it is forgotten after them
        return cache

    def _pruned(self, entry: _Entry, sequences: Sequence[Ids]) -> KvCache:
        """The entry's cache; or a copy of just the slots that are needed, if it is busy or has many dead branches."""
        cache = entry.cache
        paths = list(map(cache.path, sequences))
        needed = sorted(set().union(*paths))
        # Going back a little is one typist's change of mind. Going back far means another text with the same start.
        rewound = max(cache.positions, default=0) - max(map(len, paths))
        is_crowded = cache.filled - len(needed) > _MOST_DEAD
        if not (entry.busy or (is_crowded and rewound > _MOST_REWOUND)):
            self._entries.remove(entry)
        return cache.only(needed) if entry.busy or is_crowded else cache

    def _use(self, entry: _Entry) -> None:
        self._entries = [*(other for other in self._entries if other is not entry), entry]

    def release(self, cache: KvCache) -> None:
        for entry in [entry for entry in self._entries if entry.cache is cache and entry.busy]:
            entry.busy = False
            if cache.waiting:  # its step failed
                self._forget(entry)
        self._evict()

    def _evict(self) -> None:
        """Forget the least recently used: first where one owner has too many, and then to meet the bounds."""
        for owner, is_prompt in {entry.kind for entry in self._entries[-2:]}:
            alike = [entry for entry in self._entries if entry.kind == (owner, is_prompt)]
            for entry in alike[:-_MOST_ALIKE]:
                self._forget(entry)
        for entry in self._entries[:-_FEWEST_KEPT]:
            if len(self._entries) <= _MOST_KEPT and self.size() <= _MOST_BYTES:
                break
            self._forget(entry)

    def _forget(self, entry: _Entry) -> None:
        """A prompt goes with its drafts, which would keep its pages in memory."""
        going = [each for each in self._entries if each is entry or each.cache.prompt is entry.cache]
        if not any(each.busy for each in going):
            self._entries = [each for each in self._entries if each not in going]
            self._prompts = {prompt: each for prompt, each in self._prompts.items() if each is not entry}

    def size(self) -> int:
        return _bytes_of(self._entries)


def _common_prefix_length(cache: KvCache, ids: Ids) -> int:
    pairs = enumerate(zip(cache.subwords, ids, strict=False))
    return next((at for at, (own, other) in pairs if own != other), min(len(ids), len(cache.subwords)))


def _bytes_of(entries: list[_Entry]) -> int:
    """A page that is shared counts once."""
    pages = [page for entry in entries for page in entry.cache.pages + entry.cache.prompt_pages()]
    return len(set(map(id, pages))) * pages[0].nbytes if pages else 0
