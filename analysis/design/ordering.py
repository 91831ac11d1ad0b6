"""The order of one seat's items. Pairs are numbers here; a pair's second appearance is its repeat."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from random import Random

LAYOUT_TRIES = 20
SWAP_ROUNDS = 200


def order_seat(
    mains: list[int], shared: list[int], repeats: int, gap: int, prompts: Sequence[int], rng: Random
) -> list[int]:
    """Main pairs first and last, the `shared` controls and the repeats spread between, prompts kept apart."""
    for _ in range(LAYOUT_TRIES):
        # Even with no gap asked for, a repeat should not follow its original at once.
        if layout := _loose_layout(len(mains), len(shared), repeats, max(gap, 1), rng):
            break
    else:
        layout = _tight_layout(len(mains), len(shared), repeats, rng)
    shared_slots, repeat_of = layout
    order = [0] * (len(mains) + len(shared) + repeats)
    main_slots = sorted(set(range(len(order))) - {*shared_slots, *repeat_of.values()})
    for slots, pairs in ((main_slots, mains), (shared_slots, shared)):
        for slot, pair in zip(slots, rng.sample(pairs, len(pairs)), strict=True):
            order[slot] = order[repeat_of.get(slot, slot)] = pair
    _separate_prompts(order, [main_slots, shared_slots], repeat_of, prompts, rng)
    return order


# The slots of the shared controls, and the slot of each repeat by the slot of its original.
Layout = tuple[list[int], dict[int, int]]


def _spread(controls: int, first: int, last: int, rng: Random) -> list[int]:
    """A random slot for each control, stratified evenly between main pairs number `first` and `last`."""
    edges = [first + (last + 1 - first) * number // max(controls, 1) for number in range(controls + 1)]
    return [
        rng.randrange(low, max(high, low + 1)) + before for before, (low, high) in enumerate(pairwise(edges))
    ]


def _loose_layout(mains: int, shared: int, repeats: int, gap: int, rng: Random) -> Layout | None:
    """Controls spread evenly at random, or None if this draw leaves too small a gap for a repeat."""
    controls = _spread(shared + repeats, 1, max(mains - 1, 1), rng)
    late = [slot for slot in controls if slot > gap]
    if len(late) < repeats:
        return None
    originals = sorted(set(range(mains + len(controls))) - set(controls))
    repeat_of = {}
    for slot in sorted(rng.sample(late, repeats)):
        if not (early_enough := bisect_left(originals, slot - gap)):
            return None
        repeat_of[originals.pop(rng.randrange(early_enough))] = slot
    return sorted(set(controls) - set(repeat_of.values())), repeat_of


def _tight_layout(mains: int, shared: int, repeats: int, rng: Random) -> Layout:
    """The fallback with the largest gap: originals come first, and their repeats just before the end."""
    return _spread(shared, repeats, mains - 1, rng), {
        slot: slot + mains + shared - 1 for slot in range(repeats)
    }


def _separate_prompts(
    order: list[int], groups: list[list[int]], repeat_of: dict[int, int], prompts: Sequence[int], rng: Random
) -> None:
    """Swap pairs within their group of slots until no prompt comes twice in a row, or the tries run out."""
    peers = {slot: group for group in groups for slot in group}
    original_of = {repeat: original for original, repeat in repeat_of.items()}

    def clashes(*slots: int) -> int:
        places = {place for slot in slots for place in (slot, repeat_of.get(slot, slot))}
        joints = {joint for place in places for joint in (place, place + 1) if 0 < joint < len(order)}
        return sum(prompts[order[joint - 1]] == prompts[order[joint]] for joint in joints)

    def swap(one: int, other: int) -> None:
        for slot, pair in ((one, order[other]), (other, order[one])):
            order[slot] = order[repeat_of.get(slot, slot)] = pair

    # A prompt that fills most of a seat cannot be kept apart, however long we try.
    hopeless = 2 * max(Counter(prompts[pair] for pair in order).values()) > len(order) + 1
    for _ in range(1 if hopeless else SWAP_ROUNDS):
        joints = [joint for joint, (a, b) in enumerate(pairwise(order), 1) if prompts[a] == prompts[b]]
        if not joints:
            return
        for joint in joints:
            slot = joint - rng.randrange(2)
            slot = original_of.get(slot, slot)
            other = rng.choice(peers[slot])
            before = clashes(slot, other)
            swap(slot, other)
            if clashes(slot, other) > before:
                swap(slot, other)
