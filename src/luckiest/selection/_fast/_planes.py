"""Arithmetic on thousands of small integers at once, by bit slicing.

Each position in a vector of numbers is called a *lane*. A *mask* is a Python int with one bit for
each lane, and `all_lanes` is the mask in which every lane is set.

A vector of unsigned numbers is stored as a list of masks, called its *planes*: plane k holds bit k
of every lane's number. Python stores an int in 30-bit digits, so `&`, `|` and `^` work on 30 lanes
per machine instruction. Addition and comparison are built from those operators as they are in a
hardware circuit, and the circuit runs once for all the lanes.

>>> to_ints(add(from_ints([1, 5, 9], 4), from_ints([2, 2, 2], 4)), 3)
[3, 7, 11]

Signed numbers are stored *centred*, which means that zero lies in the middle of the unsigned range.
With 3 planes, the stored values 0 to 7 stand for -3.5 to 3.5. Centred numbers can be compared as if
they were unsigned, and inverting the planes of a centred number negates it.
"""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import compress, pairwise
from operator import or_

from luckiest._numerics import Lanes as PackedFields
from luckiest.selection._splits import subset_sums

Planes = list[int]

# `WeightedSums`, at the end of this module, adds weights in groups of four. Each weight keeps this
# many extra fractional bits, the *guard bits*, until its group's sum is rounded.
_GUARD_BITS = 4
# The maximum number of bits in a sum that `WeightedSums` computes. That class adds five numbers,
# an offset and four weights, in a 32-bit field. Each number has at most 25 bits plus 4 guard bits,
# so their sum is under 5 * 2**29 and cannot overflow the field.
WIDEST = 25

# Three look-up tables for a byte b. `_DIGIT_OF_BIT[k][b]` is bit k of b, as the character "0" or
# "1". `_ANY_BIT[b]` is 1 if b has any bit set, and `_SET_BITS[b]` lists the bits that are set.
_DIGIT_OF_BIT = [bytes(ord("0") + (byte >> k & 1) for byte in range(256)) for k in range(8)]
_ANY_BIT = b"\0" + b"\1" * 255
_SET_BITS: list[list[int]] = [[]]
for _bit in range(8):
    _SET_BITS += [[*bits, _bit] for bits in _SET_BITS]


def from_ints(values: Sequence[int], width: int) -> Planes:
    """Planes of `width` bits, with values[i] in lane i."""
    size = 4 if width <= 32 else (width + 7) // 8
    if size == 4:
        raw = struct.pack(f"<{len(values)}I", *values)
    else:
        raw = b"".join([value.to_bytes(size, "little") for value in values])
    # Plane k is bit k of every value, last lane first, read as a binary numeral.
    columns = [raw[byte - size :: -size] for byte in range((width + 7) // 8)]
    return [int(columns[k // 8].translate(_DIGIT_OF_BIT[k % 8]), 2) for k in range(width)]


def to_ints(planes: Planes, count: int) -> list[int]:
    """The numbers, of up to 31 bits, in the first `count` lanes."""
    ones = int.from_bytes(b"\1" * count, "little")
    raw = bytearray(4 * count)
    for start in range(0, len(planes), 8):
        packed = 0
        for bit, plane in enumerate(planes[start : start + 8]):
            # Written in binary, a plane has one character per lane. The codes of "0" and "1" differ
            # in their lowest bit, so `& ones` leaves one byte per lane, equal to 0 or 1.
            packed |= (int.from_bytes(f"{plane:b}".encode(), "big") & ones) << bit
        raw[start // 8 :: 4] = packed.to_bytes(count, "little")
    return list(struct.unpack(f"<{count}I", raw))


def lanes_of(mask: int) -> list[int]:
    """The lanes that are set, in order."""
    raw = mask.to_bytes((mask.bit_length() + 7) // 8, "little")
    find = raw.translate(_ANY_BIT).find
    lanes = []
    at = find(1)
    while at >= 0:
        for bit in _SET_BITS[raw[at]]:
            lanes.append(8 * at + bit)
        at = find(1, at + 1)
    return lanes


def constant(value: int, width: int, all_lanes: int) -> Planes:
    """Planes of `width` bits that hold the same value in every lane."""
    return [all_lanes if value >> k & 1 else 0 for k in range(width)]


def invert(planes: Planes, all_lanes: int) -> Planes:
    """The bitwise complement of each number, which negates a centred one."""
    return [plane ^ all_lanes for plane in planes]


def add(left: Planes, right: Planes) -> Planes:
    """The sum in each lane, by a ripple-carry adder, modulo 2**len(left)."""
    total = []
    carry = 0
    for a, b in zip(left, right):
        half_sum = a ^ b
        total.append(half_sum ^ carry if carry else half_sum)
        carry = (a & b) | (half_sum & carry) if carry else a & b
    for a in left[len(right) :]:
        total.append(a ^ carry if a else carry)
        carry &= a
    return total


def add_capped(left: Planes, right: Planes) -> Planes:
    """The saturating sum in each lane: it is capped at 2**len(left) - 1."""
    *total, overflow = add([*left, 0], right)
    return [plane | overflow for plane in total]


def exceeds(left: Planes, inverted_right: Planes) -> int:
    """The lanes in which left > right, given `left` and the inverted planes of `right`.

    The caller does the inverting, because it compares the same `right` with many values of `left`.
    """
    # With n planes, left + inverted_right = left - right + 2**n - 1. That sum carries out of the
    # top plane exactly when left > right, so only the carry is computed.
    carry = left[0] & inverted_right[0]
    for a, b in zip(left[1:], inverted_right[1:]):
        carry = (a & b) | (carry & (a | b))
    return carry


def maximum(vectors: Sequence[Planes], all_lanes: int) -> Planes:
    """The largest of several numbers in each lane.

    The bits are examined from the highest to the lowest. In each lane, a number stops being a
    candidate when its bit is 0 and another candidate's bit is 1.
    """
    largest = []
    candidates = [all_lanes] * len(vectors)
    for k in reversed(range(len(vectors[0]))):
        has_bit = [lanes & planes[k] for lanes, planes in zip(candidates, vectors)]
        largest.append(reduce(or_, filter(None, has_bit), 0))
        none_has_bit = largest[-1] ^ all_lanes
        candidates = [has | (lanes & none_has_bit) for has, lanes in zip(has_bit, candidates)]
        vectors, candidates = list(compress(vectors, candidates)), list(filter(None, candidates))
    return largest[::-1]


def lowest(planes: Planes, all_lanes: int) -> int:
    """The smallest number that any lane holds."""
    value, candidates = 0, all_lanes
    for plane in reversed(planes):
        without_bit = candidates & (plane ^ all_lanes)
        if without_bit:
            value, candidates = 2 * value, without_bit
        else:
            value = 2 * value + 1
    return value


def select(choices: Iterable[tuple[int, Planes]], width: int) -> Planes:
    """A multiplexer, which takes each lane's number from one of several vectors.

    Each choice is a pair (mask, planes), and supplies the lanes in its mask. The masks must not
    overlap.
    """
    chosen = [0] * width
    for mask, planes in choices:
        if mask:
            chosen = [have | (plane & mask) for have, plane in zip(chosen, planes)]
    return chosen


def masks_by_value(planes: Planes, all_lanes: int) -> list[int]:
    """A list of masks, in which entry v has the lanes whose number equals v."""
    masks = [all_lanes]
    for plane in planes:
        with_bit = [mask & plane for mask in masks]
        masks = [mask ^ bit for mask, bit in zip(masks, with_bit)] + with_bit
    return masks


def from_masks(masks: Sequence[int]) -> Planes:
    """The inverse of `masks_by_value`: a lane's number is the index of the mask that holds it."""
    return [
        reduce(or_, [mask for number, mask in enumerate(masks) if number >> k & 1])
        for k in range((len(masks) - 1).bit_length())
    ]


def tally(masks: Iterable[int], weights: Sequence[int]) -> Planes:
    """In each lane, the total weight of the masks that are set there."""
    columns: list[list[int]] = [[] for _ in range(sum(weights).bit_length() + 1)]
    for mask, weight in zip(masks, weights):
        for k in range(weight.bit_length()):
            if weight >> k & 1:
                columns[k].append(mask)
    # `columns[k]` holds the masks that are each worth 2**k. A full adder adds two of those masks at
    # a time to the column's total, and appends the carry to the next column.
    planes = []
    for column, carries in pairwise(columns):
        total = 0
        for a, b in zip(column[::2], [*column[1::2], 0]):
            half_sum = a ^ b
            carries.append((a & b) | (half_sum & total))
            total ^= half_sum
        planes.append(total)
    return planes


def multiply_by_constant(planes: Planes, factor: int) -> Planes:
    """Each number times a whole-number constant, by shift and add. The product never overflows."""
    product = [0] * (len(planes) + factor.bit_length())
    for k in range(factor.bit_length()):
        if factor >> k & 1:
            product = add(product, [0] * k + planes)
    return product


def multiply(left: Planes, right: Planes, point: int, all_lanes: int) -> tuple[Planes, float]:
    """The fixed-point product left * right / 2**point of two centred numbers.

    `point` is the number of fractional bits in `right`, which may have at most point + 2 planes.

    Returns (planes, offset). To get a lane's product, read its number in `planes` as unsigned, and
    subtract `offset`. The error is at most len(right) / 2 units.
    """
    product: Planes = []
    offset = 0.0
    # In a centred number, bit k contributes +2**k / 2 if it is set and -2**k / 2 if it is not. So
    # each bit of `right` adds a shifted copy of `left`, which is negated where that bit is 0. The
    # shift drops the planes that would fall below the binary point.
    for place, bit in enumerate(right):
        if kept := left[point + 1 - place :]:
            negate = bit ^ all_lanes
            product = add([*[plane ^ negate for plane in kept], 0], product)
            offset += (2 ** len(kept) - 1) / 2
    return product, offset


class WeightedSums:
    """Sums of selected weights, in which each lane makes its own selection.

    There is one *selector* mask for each weight, and a lane's sum includes the weight if that lane
    is set in the selector. The same selectors serve many *rows* of weights.

    This is how a variant's returns are summed over thousands of subsets of the history's blocks. A
    lane is one subset, and selector j marks the subsets that contain block j. A row is one variant,
    and its weight j is that variant's value in block j.

    The selectors are taken in groups of four:

    1. Within a group, each lane is in one of 16 *states*, according to which selectors include it.
    2. The group's sum depends only on the state. So bit k of the sum is given by a truth table with
       16 entries. The table is stored as a low byte for states 0 to 7, and a high byte for states 8
       to 15.
    3. Plane k of the sum is the mask of the lanes whose state has a 1 in that truth table. For each
       of the 256 values of the low byte, and of the high byte, the mask of such lanes is computed
       in advance. So plane k is found by looking up one mask for each byte, and taking their union.
    4. The sums of the groups are added.
    """

    def __init__(self, selectors: Planes, all_lanes: int) -> None:
        # For each group, the masks of step 3: one list for the low byte, and one for the high byte.
        self._masks = []
        for start in range(0, len(selectors), 4):
            states = masks_by_value(_four_from(selectors, start), all_lanes)
            # `subset_sums(x, values)[b]` is x plus each values[j] for which bit j of b is set.
            # No two states share a lane, so a sum of their masks is their union.
            self._masks.append((subset_sums(0, states[:8]), subset_sums(0, states[8:])))

    def sums(
        self, weight_rows: Sequence[Sequence[float]], unit: float, widths: Sequence[int]
    ) -> Iterator[Planes]:
        """For each row of weights, yield the sum of the selected weights in each lane.

        Each sum is a centred number, measured in multiples of `unit`. The sums of row i have
        `widths[i]` bits, which may not exceed `WIDEST`. A sum's error is at most `sum_error`.
        """
        # The tables of all the rows are built at once, in ints that have a 32-bit field for each
        # row of weights.
        fields, widest = PackedFields(len(weight_rows)), max(widths)
        scale, value_mask = 2**_GUARD_BITS / unit, (1 << widest + _GUARD_BITS) - 1
        weights = [
            fields.pack([round(x * scale) & value_mask for x in column])
            for column in zip(*weight_rows)
        ]
        centring_offsets = fields.pack([2 ** (width + _GUARD_BITS - 1) for width in widths])
        half_units = fields.ones << (_GUARD_BITS - 1)  # `ones` has a 1 in every field
        tables = []
        for start in range(0, len(weights), 4):
            # The first group adds the offset that makes each row's sum centred. Each later group
            # adds half a unit, so that dropping its guard bits rounds to the nearest unit.
            offset = centring_offsets if start == 0 else half_units
            state_sums = subset_sums(offset, _four_from(weights, start))
            low_bytes = _truth_bytes(state_sums[:8], fields, widest)
            high_bytes = _truth_bytes(state_sums[8:], fields, widest)
            tables.append((low_bytes, high_bytes))
        for row, width in enumerate(widths):
            group_sums = [
                [
                    low_masks[low_byte] | high_masks[high_byte]
                    for low_byte, high_byte in zip(low_bytes[row][:width], high_bytes[row])
                ]
                for (low_masks, high_masks), (low_bytes, high_bytes) in zip(self._masks, tables)
            ]
            yield reduce(add, group_sums)


def sum_error(selectors: int, selected: int) -> float:
    """The largest error of `WeightedSums.sums`, in its units.

    `selectors` is the number of weights in a row, and `selected` is how many of them a lane
    selects. The error has three sources:

    - Each selected weight is rounded to a multiple of 2**-_GUARD_BITS of a unit.
    - The sum of each group of four is then rounded to a whole unit.
    - The weights have floating-point errors. In total, these are counted as the rounding error of
      one more weight.
    """
    groups = math.ceil(selectors / 4)
    return groups / 2 + (selected + 1) * 2.0**-_GUARD_BITS / 2


def _four_from(values: list[int], start: int) -> list[int]:
    """The four values from `start` on, padded with zeros."""
    return [*values[start : start + 4], 0, 0, 0][:4]


def _truth_bytes(state_sums: list[int], fields: PackedFields, width: int) -> list[bytes]:
    """The low or the high byte of each truth table of `WeightedSums`, for one group of weights.

    `state_sums` has an int for each of the byte's eight states. That int holds the group's sum for
    every row of weights, with 32 bits per row.

    The result has `width` bytes for each row. Byte k describes bit k of the row's sum, where k = 0
    is the first bit above the guard bits. Within that byte, bit s comes from `state_sums[s]`.
    """
    ones = fields.ones * 0x01010101  # a 1 in each of the four bytes of every field
    raw = bytearray(32 * fields.count)
    for k in range(8):
        table = 0
        for s, state_sum in enumerate(state_sums):
            table |= (state_sum >> k & ones) << s
        raw[k::8] = table.to_bytes(4 * fields.count, "little")
    tables = bytes(raw)
    return [tables[at : at + width] for at in range(_GUARD_BITS, len(raw), 32)]
