"""The transformer's inner loops, which numba compiles for the processor at hand.

A step waits for memory, so weights, keys and values take one byte each, in tiles of 64 inputs by 64 outputs. What
they are multiplied by takes two bytes, and so loses next to nothing. Every product is a sum of `_add_product`.

All compiled code stays in this file, because numba renews its cache only when the file of a function changes.
"""

from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 64
# Input i of output o is values[i // 2, o, i % 2] × scales[o]: a processor multiplies two inputs and adds them at once.
TILE = np.dtype([("values", np.int8, (BLOCK // 2, BLOCK, 2)), ("scales", np.float32, BLOCK)])
MASKED = -1e30  # not −∞, which fast arithmetic may assume away

_TILE_BYTES, _SCALES_AT = TILE.itemsize, BLOCK * BLOCK
_BYTE, _SHORT = 127, 32_767  # the largest that each holds
_ROWS = 4  # that meet a tile together. Their sums stay in registers…
_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
_LANES, _VECTORS = (16, 4) if "+avx512bw" in _FEATURES else (8, 2)  # …so many vectors for each, of so many numbers
_CACHE_LINE = 64
_UNSCALED = np.ones(BLOCK, np.float32)
_compiled = partial(numba.njit, cache=True, nogil=True, fastmath=True, error_model="numpy")

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))
_FLOAT = ir.FloatType()


class _TileProduct:
    """Writes `_add_product` in LLVM's portable vector instructions. From plain loops it makes code a third as fast."""

    def __init__(self, builder: Any, matrices: list[Any], indexes: list[Any]) -> None:
        self.builder = builder
        self.sums, self.inputs, self.input_scales = matrices
        self.first_row, self.input_block, self.output_block, self.tile, self.scales, self.next_tile = indexes

    def write(self, rows: int) -> None:
        for first in range(0, BLOCK, _LANES * _VECTORS):
            columns = range(first, first + _LANES * _VECTORS, _LANES)
            zero = ir.VectorType(_I32, _LANES)(None)
            totals = {(row, at): cgutils.alloca_once_value(self.builder, zero) for row in range(rows) for at in columns}
            with cgutils.for_range(self.builder, _I64(BLOCK // 2)) as loop:
                weights = {column: self._weights(loop.index, column) for column in columns}
                for (row, column), total in totals.items():
                    product = self._pairwise(weights[column], self._input_pair(row, loop.index))
                    self.builder.store(self.builder.add(self.builder.load(total), product), total)
            for (row, column), total in totals.items():
                self._add_scaled(row, column, self.builder.load(total))

    def _pointer(self, kind: Any, address: Any, *steps: tuple[Any, Any]) -> Any:
        """`steps` are counts with their sizes in bytes."""
        for count, size in steps:
            count, size = (_I64(each) if isinstance(each, int) else each for each in (count, size))
            address = self.builder.add(address, self.builder.mul(count, size))
        return self.builder.inttoptr(address, kind.as_pointer())

    def _in_row(self, kind: Any, matrix: Any, row: int, *steps: tuple[Any, Any]) -> Any:
        start, stride = self.builder.ptrtoint(matrix.data, _I64), self.builder.extract_value(matrix.strides, 0)
        return self._pointer(kind, start, (self.first_row, stride), (row, stride), *steps)

    def _shuffled(self, vector: Any, places: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(places))(places))

    def _repeated(self, number: Any) -> Any:
        vector = self.builder.insert_element(ir.VectorType(number.type, 1)(None), number, _I32(0))
        return self._shuffled(vector, [0] * _LANES)

    def _weights(self, pair: Any, column: int) -> Any:
        steps = (pair, 2 * BLOCK), (column, 2)
        if 2 * column % _CACHE_LINE == 0:
            kind = ir.FunctionType(ir.VoidType(), [_I8.as_pointer(), _I32, _I32, _I32])
            prefetch = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
            self.builder.call(prefetch, [self._pointer(_I8, self.next_tile, *steps), _I32(0), _I32(3), _I32(1)])
        weights = self.builder.load(self._pointer(ir.VectorType(_I8, 2 * _LANES), self.tile, *steps), align=1)
        return self.builder.sext(weights, ir.VectorType(_I32, 2 * _LANES))

    def _input_pair(self, row: int, pair: Any) -> Any:
        both = self.builder.load(self._in_row(_I32, self.inputs, row, (self.input_block, 2 * BLOCK), (pair, 4)))
        shorts = self.builder.bitcast(self._repeated(both), ir.VectorType(_I16, 2 * _LANES))
        return self.builder.sext(shorts, ir.VectorType(_I32, 2 * _LANES))

    def _pairwise(self, weights: Any, inputs: Any) -> Any:
        products = self.builder.mul(weights, inputs)
        evens, odds = (self._shuffled(products, list(range(start, 2 * _LANES, 2))) for start in (0, 1))
        return self.builder.add(evens, odds)

    def _add_scaled(self, row: int, column: int, total: Any) -> None:
        builder, floats = self.builder, ir.VectorType(_FLOAT, _LANES)
        own = builder.load(self._in_row(_FLOAT, self.input_scales, row, (self.input_block, 4)))
        scales = builder.load(self._pointer(floats, self.scales, (column, 4)), align=4)
        scaled = builder.fmul(builder.sitofp(total, floats), builder.fmul(scales, self._repeated(own)))
        sums = self._in_row(floats, self.sums, row, (self.output_block, 4 * BLOCK), (column, 4))
        builder.store(builder.fadd(builder.load(sums, align=4), scaled), sums, align=4)


@intrinsic
def _add_product(_context: Any, rows: Any, matrices: Any, indexes: Any) -> Any:
    """sums[rows, output block] += inputs[rows, input block] · tile, for up to `_ROWS` rows.

    `matrices` and `indexes` are as `_TileProduct` names them. A tile and its scales are given by their addresses.
    """

    def write(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        values = zip(matrices, cgutils.unpack_tuple(builder, arguments[1]), strict=True)
        arrays = [context.make_array(kind)(context, builder, value) for kind, value in values]
        product = _TileProduct(builder, arrays, cgutils.unpack_tuple(builder, arguments[2]))
        for count in range(1, _ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", arguments[0], _I64(count))):
                product.write(count)

    return numba.void(numba.int64, matrices, numba.types.UniTuple(numba.int64, 6)), write


@intrinsic
def _pointer(_context: Any, address: Any) -> Any:
    def write(_: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return numba.types.voidptr(address), write


@intrinsic
def _max(_context: Any, _first: Any, _second: Any) -> Any:
    """A loop over Python's own does not run on vectors."""

    def write(_: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _FLOAT])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f32"), arguments)

    return numba.float32(numba.float32, numba.float32), write


@_compiled(inline="always")
def _exp(x: Any) -> Any:
    """Of x ≤ 0, to six digits, in a form that runs on vectors: 2ⁿ × a Taylor series for the rest."""
    one = np.float32(1)
    x = max(x, np.float32(-80))
    n = np.rint(x * np.float32(1 / np.log(2)))
    rest = x - n * np.float32(np.log(2))
    series = one + rest * np.float32(1 / 5)
    series = one + rest * np.float32(1 / 4) * series
    series = one + rest * np.float32(1 / 3) * series
    series = one + rest * np.float32(1 / 2) * series
    return (one + rest * series) * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@_compiled(inline="always")
def _largest(numbers: np.ndarray, start: int) -> np.float32:
    """The largest size in a block."""
    largest = np.float32(1e-30)  # so that it can be divided by
    for at in range(BLOCK):
        largest = _max(largest, abs(numbers[np.uint64(start + at)]))
    return largest


@_compiled()
def _to_shorts(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[rows, whole blocks] as integers, with a scale for each block of each row."""
    rows, width = matrix.shape
    shorts = np.empty((rows, width), np.int16)
    scales = np.empty((rows, width // BLOCK), np.float32)
    numbers, flat = matrix.reshape(-1), shorts.reshape(-1)
    for block in range(scales.size):
        scale = scales.flat[block] = _largest(numbers, block * BLOCK) / np.float32(_SHORT)
        factor = np.float32(1) / scale
        for offset in range(BLOCK):
            at = np.uint64(block * BLOCK + offset)
            flat[at] = np.int32(np.rint(numbers[at] * factor))
    return shorts, scales


@_compiled()
def tiles_of(weights: np.ndarray) -> np.ndarray:
    """[outputs, inputs], in whole blocks → [output blocks, input blocks] tiles"""
    tiles = np.empty((weights.shape[0] // BLOCK, weights.shape[1] // BLOCK), TILE)
    for output in range(len(weights)):
        for block in range(tiles.shape[1]):
            tile = tiles[output // BLOCK, block]
            _store(tile, output % BLOCK, weights[output], block * BLOCK, False)
    return tiles


@_compiled()
def _store(tile: Any, place: int, numbers: np.ndarray, start: int, as_input: bool) -> None:
    """A block of `numbers` becomes one output of the tile or, `as_input`, one input."""
    scale = tile.scales[place] = _largest(numbers, start) / np.float32(_BYTE)
    values, factor = tile.values, np.float32(1) / scale
    for at in range(BLOCK):
        source, output = (place, at) if as_input else (at, place)
        values[source // 2, output, source % 2] = np.int32(np.rint(numbers[start + at] * factor))


@_compiled()
def product(inputs: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """[rows, inputs] → [rows, outputs]"""
    shorts, scales = _to_shorts(inputs)
    sums = np.zeros((len(inputs), len(tiles) * BLOCK), np.float32)
    tile = np.int64(tiles.ctypes.data)
    for output_block in range(tiles.shape[0]):
        for input_block in range(tiles.shape[1]):
            for row in range(0, len(inputs), _ROWS):
                indexes = row, input_block, output_block, tile, tile + _SCALES_AT, tile + _TILE_BYTES
                _add_product(min(len(inputs) - row, _ROWS), (sums, shorts, scales), indexes)
            tile += _TILE_BYTES
    return sums


@_compiled()
def remember(pairs: np.ndarray, pages: np.ndarray, layer: int, first_slot: int) -> None:
    """Write keys and values, [slots, 2, heads × size], into the pages at those addresses.

    A page is [layers, 2, heads × size ÷ BLOCK] tiles, for BLOCK slots. A slot is an output of the keys' tiles, and an
    input of the values'.
    """
    count = pairs.shape[2] // BLOCK
    for row in range(len(pairs)):
        page, place = divmod(first_slot + row, BLOCK)
        tiles = numba.carray(_pointer(pages[page] + layer * 2 * count * _TILE_BYTES), (2, count), TILE)
        for kind in range(2):
            for block in range(count):
                _store(tiles[kind, block], place, pairs[row, kind], block * BLOCK, kind == 1)


@_compiled()
def copy_slots(pages: np.ndarray, slots: np.ndarray, copies: np.ndarray, layers: int, kinds: int, count: int) -> None:
    """From some pages to the first slots of others. The last three are a page's shape."""
    for tile in range(layers * kinds * count):
        is_value = tile // count % kinds == 1
        for new, old in enumerate(slots):
            source = numba.carray(_pointer(pages[old // BLOCK] + tile * _TILE_BYTES), 1, TILE)[0]
            target = numba.carray(_pointer(copies[new // BLOCK] + tile * _TILE_BYTES), 1, TILE)[0]
            here, there = old % BLOCK, new % BLOCK
            target.scales[there] = source.scales[here]
            given, taken = source.values, target.values
            for at in range(BLOCK):
                if is_value:
                    taken[there // 2, at, there % 2] = given[here // 2, at, here % 2]
                else:
                    taken[at // 2, there, at % 2] = given[at // 2, here, at % 2]


@_compiled()
def attention(queries: np.ndarray, key_heads: int, pages: np.ndarray, layer: int, mask: np.ndarray) -> np.ndarray:
    """softmax(queries · keys + mask) · values, for [slots, heads, size]. `mask` is [slots, all the pages' slots]."""
    slots, heads, size = queries.shape
    group, blocks = heads // key_heads, size // BLOCK
    mixed = np.empty(queries.shape, np.float32)
    for head in range(key_heads):
        keys = pages + (layer * 2 * key_heads + head) * blocks * _TILE_BYTES
        values = keys + key_heads * blocks * _TILE_BYTES
        for first in range(0, slots * group, _ROWS):  # a row is one slot's query, for one head of the group
            rows = np.empty((min(slots * group - first, _ROWS), size), np.float32)
            for row in range(len(rows)):
                for at in range(size):
                    rows[row, at] = queries[(first + row) // group, head * group + (first + row) % group, at]
            weights = _scores(rows, keys)
            for row in range(len(rows)):
                softmax(weights[row], mask[(first + row) // group])
            rows.fill(0)
            for block in range(blocks):
                _add_values(rows, block, weights, values + block * _TILE_BYTES)
            for row in range(len(rows)):
                for at in range(size):
                    mixed[(first + row) // group, head * group + (first + row) % group, at] = rows[row, at]
    return mixed


@_compiled()
def _scores(queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
    shorts, scales = _to_shorts(queries)
    scores = np.zeros((len(queries), len(keys) * BLOCK), np.float32)
    for page in range(len(keys)):
        following = keys[min(page + 1, len(keys) - 1)]
        for block in range(scales.shape[1]):
            tile = keys[page] + block * _TILE_BYTES
            indexes = 0, block, page, tile, tile + _SCALES_AT, following + block * _TILE_BYTES
            _add_product(len(queries), (scores, shorts, scales), indexes)
    return scores


@_compiled()
def _add_values(mixed: np.ndarray, block: int, weights: np.ndarray, values: np.ndarray) -> None:
    """A value's scale is its slot's, so it goes into the slot's weight."""
    scaled = np.empty(weights.shape, np.float32)
    for page in range(len(values)):
        slot_scales = numba.carray(_pointer(values[page] + _SCALES_AT), BLOCK, np.float32)
        for row in range(len(weights)):
            for place in range(BLOCK):
                slot = np.uint64(page * BLOCK + place)
                scaled[row, slot] = weights[row, slot] * slot_scales[place]
    shorts, scales = _to_shorts(scaled)
    for page in range(len(values)):
        following = values[min(page + 1, len(values) - 1)]
        indexes = 0, page, block, values[page], np.int64(_UNSCALED.ctypes.data), following
        _add_product(len(weights), (mixed, shorts, scales), indexes)


@_compiled()
def softmax(scores: np.ndarray, mask: np.ndarray) -> None:
    """Of scores + mask, in place."""
    largest, total = np.float32(MASKED), np.float32(0)
    for at in range(len(scores)):
        scores[at] += mask[at]
        largest = _max(largest, scores[at])
    for at in range(len(scores)):
        scores[at] = _exp(scores[at] - largest)
        total += scores[at]
    for at in range(len(scores)):
        scores[at] /= total


@_compiled()
def rms_norm(vectors: np.ndarray, weights: np.ndarray, epsilon: float) -> np.ndarray:
    normed = np.empty(vectors.shape, np.float32)
    for row in range(len(vectors)):
        squares = np.float32(0)
        for at in range(len(weights)):
            squares += vectors[row, at] ** 2
        factor = np.float32(1 / np.sqrt(squares / len(weights) + epsilon))
        for at in range(len(weights)):
            normed[row, at] = vectors[row, at] * factor * weights[at]
    return normed


@_compiled()
def rotate(heads: np.ndarray, count: int, cosines: np.ndarray, sines: np.ndarray) -> None:
    """Rotary positions, in place, for the first `count` of [slots, heads, size]."""
    half = cosines.shape[1]
    for slot in range(len(heads)):
        for head in range(count):
            for at in range(half):
                x, y = heads[slot, head, at], heads[slot, head, half + at]
                heads[slot, head, at] = x * cosines[slot, at] - y * sines[slot, at]
                heads[slot, head, half + at] = y * cosines[slot, at] + x * sines[slot, at]


@_compiled()
def swiglu(both: np.ndarray) -> np.ndarray:
    """silu(gate) × value, from [slots, the gates and then the values]."""
    width, one = both.shape[1] // 2, np.float32(1)
    gated = np.empty((len(both), width), np.float32)
    for row in range(len(both)):
        for at in range(width):
            gate = both[row, at]
            small = _exp(-abs(gate))
            gated[row, at] = gate * (one if gate > 0 else small) / (one + small) * both[row, np.uint64(width + at)]
    return gated
