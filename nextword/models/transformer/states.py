"""The keys and values of texts that were read, found by the longest prefix, within a bound on memory."""

from os.path import commonprefix

import torch
from torch.nn.functional import scaled_dot_product_attention

_MOST_BYTES = 90_000_000  # nearly twenty typists' windows, for SmolLM2-135M
_FEWEST_KEPT = 4  # texts, even of a model whose states are so large that fewer would fit
_ROOM = 16  # subwords by which a state grows
_MOST_REWOUND = 24  # subwords: about the longest ghost text


class State:
    """Of one text. It is kept in half precision, which moves a probability by about a thousandth of itself."""

    def __init__(self) -> None:
        self.subwords: list[int] = []
        self.layers: list[torch.Tensor] = []  # each [2, heads, room, size]
        self.busy = False

    @property
    def bytes(self) -> int:
        return len(self.layers) * self.layers[0].nbytes if self.layers else 0

    def attend(self, layer: int, queries: torch.Tensor, pairs: torch.Tensor, scale: float | None) -> torch.Tensor:
        """Take in the keys and values `pairs`, [2, heads, new, size], of the places that `queries` are for."""
        start, (_, heads, new, size) = len(self.subwords), pairs.shape
        end = start + new
        if layer == len(self.layers):
            self.layers.append(torch.empty(2, heads, 0, size, dtype=torch.float16))
        if (kept := self.layers[layer]).shape[2] < end:
            self.layers[layer] = kept.new_empty(2, heads, (end // _ROOM + 1) * _ROOM, size)
            self.layers[layer][:, :, :start] = kept[:, :, :start]
        self.layers[layer][:, :, start:end] = pairs
        keys, values = self.layers[layer][:, None, :, :end].float()
        if new == 1:  # the heads that share keys can then stand in for places
            mixed = scaled_dot_product_attention(queries.reshape(1, heads, -1, size), keys, values, scale=scale)
            return mixed.reshape(queries.shape)
        seen = torch.ones(new, end, dtype=torch.bool).tril_(start)
        return scaled_dot_product_attention(queries[None], keys, values, seen, scale=scale, enable_gqa=True)[0]


class States:
    def __init__(self) -> None:
        self._kept: list[State] = []  # the longest unused first

    def has_room(self) -> bool:
        busy = [state.bytes for state in self._kept if state.busy]
        return sum(busy) < _MOST_BYTES or not busy

    def take(self, subwords: list[int]) -> State:
        """A state of as much of `subwords` as was read before. It is the caller's own until `release`."""
        shared = [len(commonprefix([state.subwords, subwords])) for state in self._kept]  # type: ignore[type-var]
        length = max(shared, default=0)
        nearest = [state for state, common in zip(self._kept, shared, strict=True) if common == length]
        # Going back a little is one typist's change of mind. Going back far means another text with the same start.
        rewound = min(_MOST_REWOUND, length // 2)
        state = next((each for each in nearest if not each.busy and len(each.subwords) - length <= rewound), None)
        if state:
            self._kept.remove(state)
        else:
            state = State()
            state.layers = [layer[:, :, :length].clone() for layer in nearest[0].layers] if length else []
        state.subwords, state.busy = subwords[:length], True
        self._kept.append(state)
        return state

    def release(self, state: State) -> None:
        state.busy = False
        excess = sum(each.bytes for each in self._kept) - _MOST_BYTES
        for oldest in self._kept[:-_FEWEST_KEPT]:
            if excess > 0 and not oldest.busy:
                self._kept.remove(oldest)
                excess -= oldest.bytes


class Batch:
    """The new subwords of several texts, end to end. Only attention needs to tell them apart."""

    def __init__(self, pieces: list[tuple[State, list[int]]]) -> None:
        self.pieces, self.sizes = pieces, [len(new) for _, new in pieces]
        self.subwords = [subword for _, new in pieces for subword in new]
        self.positions = torch.tensor([len(state.subwords) + at for state, new in pieces for at in range(len(new))])

    def attend(self, layer: int, queries: torch.Tensor, pairs: torch.Tensor, scale: float | None) -> torch.Tensor:
        """[heads, places, size] and [2, heads, places, size] → [places, heads, size]"""
        if len(self.pieces) == 1:
            return self.pieces[0][0].attend(layer, queries, pairs, scale).transpose(0, 1)
        apart = zip(self.pieces, queries.split(self.sizes, 1), pairs.split(self.sizes, 2), strict=True)
        return torch.cat([state.attend(layer, asked, own, scale) for (state, _), asked, own in apart], 1).transpose(
            0, 1
        )

    def finish(self) -> None:
        for state, new in self.pieces:
            state.subwords += new
