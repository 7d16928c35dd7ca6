"""Which actions apply in a state, worked out from the last state that was asked about.

Only a guard that reads a changed bit is tested again. An action changes few bits, so on a large design the
work follows the actions that apply, and not all that there are.
"""

import numpy as np

from fpgasec.jit.intrinsics import trailing_zeros
from fpgasec.jit.kernels import helper
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import Dynamics, Words, applies
from fpgasec.mdp.layout import WORD_BITS


class Applicable(Struct):
    """`actions` has a bit for each action that applies in `state`, but for those with a bit in `stale`.

    The guards that read a bit of the state are those from its `first_reader` to the next bit's. They are
    given a word at a time, as `reader_bits` of the word `reader_words`.
    """

    state: Words
    actions: Words
    stale: Words
    first_reader: Words
    reader_words: Words
    reader_bits: Words


def new_applicable(dynamics: Dynamics, state_words: int) -> Applicable:
    count = len(dynamics.actions) - 1
    words = count // WORD_BITS + 1
    tests = dynamics.tests[: dynamics.actions["tests"][count]]
    mask_bits = np.unpackbits(tests["mask"].astype("<u8").view(np.uint8), bitorder="little")
    rows, shifts = np.divmod(np.flatnonzero(mask_bits), WORD_BITS)
    readers = np.searchsorted(dynamics.actions["tests_end"], rows, side="right")
    read = tests["word"][rows].astype(np.int64) * WORD_BITS + shifts
    groups, group_of = np.unique(read * words + readers // WORD_BITS, return_inverse=True)
    reader_bits = np.zeros(len(groups), np.int64)
    np.bitwise_or.at(reader_bits, group_of, 1 << readers % WORD_BITS)
    return Applicable(
        state=np.zeros(state_words, np.int64),
        actions=np.zeros(words, np.int64),
        stale=np.frombuffer(((1 << count) - 1).to_bytes(8 * words, "little"), "<i8").astype(np.int64),
        first_reader=np.searchsorted(groups, np.arange(state_words * WORD_BITS + 1) * words),
        reader_words=groups % words,
        reader_bits=reader_bits,
    )


@helper
def turn_to(state: Words, dynamics: Dynamics, applicable: Applicable) -> int:
    """Bring `applicable.actions` up to date for this state. Returns the number of guards tested."""
    for word in range(len(state)):
        changed, applicable.state[word] = state[word] ^ applicable.state[word], state[word]
        while changed:
            bit = np.uint64(word * WORD_BITS + trailing_zeros(changed))
            changed &= changed - 1
            for group in range(applicable.first_reader[bit], applicable.first_reader[bit + np.uint64(1)]):
                applicable.stale[applicable.reader_words[group]] |= applicable.reader_bits[group]
    tested = 0
    for word in range(len(applicable.stale)):
        stale, applicable.stale[word] = applicable.stale[word], 0
        actions = applicable.actions[word] & ~stale
        while stale:
            shift = trailing_zeros(stale)
            stale &= stale - 1
            action = dynamics.actions[np.uint64(word * WORD_BITS + shift)]
            actions |= np.int64(applies(action, dynamics.tests, state)) << shift
            tested += 1
        applicable.actions[word] = actions
    return tested
