"""The Q values of a run, in one array of 64-bit words, and the directory that finds a state's.

Each state met has a node there, named by its offset:

    the state's words, head, greedy link, value, a Q for each action that applies, a link for each

The offset is that of the head. A link is `action << 32 | node`, where the node is the action's successor:
hashed once, and then remembered. It takes the run's `link_bytes`. The head is `choice << 32 | count`. The
textbook learner keeps the greatest Q in `value`, and in `choice` its position or, where several tie, `count`
plus their number. For the guided learner `value` stays as it began, `choice` marks the last episode that left
the node, the greedy link marks a loop, and links are whole words.
"""

from typing import Any

import numpy as np

from fpgasec.jit.intrinsics import count_ones, moved_to, prefetch, trailing_zeros
from fpgasec.jit.kernels import helper, inlined, lean_kernel
from fpgasec.learn.dynamics import Words, copy_words, is_goal
from fpgasec.learn.tabular.applicable import turn_to
from fpgasec.learn.tabular.draws import RANDOM_STRIDE, draw_at
from fpgasec.learn.tabular.workspace import Workspace
from fpgasec.mdp.layout import WORD_BITS

LOW = 0xFFFF_FFFF
GREEDY_LINK, VALUE, CELLS = 1, 2, 3
WORD_BYTES = 8
LINE = 8
LEAST_NODE = LINE
"""Lower numbers in a link stand for a successor that is not known yet."""
GOAL = 1 << 32
"""The head of a goal's node. That of a dead end is 0."""
DEAD_END = -1e200
"""The value of a dead end: below any attack, but finite, so that updates never make a NaN."""


@inlined
def link_address(run: Any, node: Any, count: Any, position: Any) -> Any:
    """The word there has the link in its `link_mask`. It need not be aligned."""
    return run.words_at + (node + CELLS + count) * WORD_BYTES + position * run.link_bytes


@inlined
def link_at(run: Any, words: Words, node: Any, count: Any, position: Any) -> Any:
    return moved_to(words, link_address(run, node, count, position))[0] & run.link_mask


@inlined
def load_state(space: Workspace, node: Any, state: Words) -> None:
    copy_words(space.words, node - len(state), state, 0, len(state))


@inlined
def hash_of(state: Words) -> Any:
    bits = np.uint64(0)
    for word in state:
        bits = draw_at(bits + RANDOM_STRIDE ^ np.uint64(word))
    return np.int64(bits * RANDOM_STRIDE >> np.uint64(33))


@inlined
def fetch_node(words: Words, node: Any) -> None:
    """Ask for as much as a node of a small design takes, wherever in a line it begins."""
    prefetch(words, node)
    prefetch(words, node + LINE)
    prefetch(words, node + 2 * LINE)
    prefetch(words, node + 3 * LINE - 2)


@inlined
def probe(directory: Words, hashed: Any, place: Any) -> Any:
    """The first place from here on that is free, or has an entry with this hash."""
    place &= len(directory) - 1
    while directory[np.uint64(place)] and directory[np.uint64(place)] >> 32 != hashed:
        place = place + 1 & len(directory) - 1
    return place


@inlined
def locate(space: Workspace, hashed: Any) -> tuple[Any, Any]:
    """The scratch state's place in the directory, and its entry there: `hash << 32 | node`, or no node."""
    words, directory, state = space.words, space.directory, space.state
    place = probe(directory, hashed, hashed)
    while directory[place]:
        node = directory[place] & LOW
        fetch_node(words, node)
        differences = 0
        for word in range(len(state)):
            differences |= words[np.uint64(node - len(state) + word)] ^ state[word]
        if not differences:
            return place, directory[place]
        place = probe(directory, hashed, place + 1)
    return place, hashed << 32


@helper
def add_node(space: Workspace, place: Any, entry: Any, value: float) -> Any:
    """Give the scratch state a node, with every Q at `value`, where `locate` found none."""
    run, words, values, state = space.status[0], space.words, space.values, space.state
    node, count = run.words_used + len(state), 0
    copy_words(state, 0, words, node - len(state), len(state))
    reached = is_goal(space.dynamics, state)
    if not reached and value > DEAD_END:
        run.work += 4 * turn_to(state, space.dynamics, space.applicable)
        for actions in space.applicable.actions:
            count += count_ones(actions)
        address, width = link_address(run, node, count, 0), run.link_bytes
        for word, actions in enumerate(space.applicable.actions):
            while actions:
                moved_to(words, address)[0] = word * WORD_BITS + trailing_zeros(actions) << 32
                actions, address = actions & actions - 1, address + width
    words[node] = GOAL if reached else 2 * count << 32 | count
    words[node + GREEDY_LINK] = link_at(run, words, node, count, 0) if count else 0
    values[node + VALUE] = value if count or reached else DEAD_END
    for cell in range(node + CELLS, node + CELLS + count):
        values[np.uint64(cell)] = value
    space.directory[place] = entry | node
    run.words_used = node + CELLS + count + (count * run.link_bytes + WORD_BYTES - 1) // WORD_BYTES
    for ahead in range(run.words_used, 2 * run.words_used - node, LINE):
        prefetch(words, ahead)  # The next node is likely to be as large.
    run.states += 1
    run.work += 4 * count + 200
    return node


@inlined
def has_room(run: Any, directory: Words) -> Any:
    return (run.words_used < run.word_limit) & (2 * run.states < len(directory))


@lean_kernel
def rehash(old: Words, new: Words) -> None:
    for entry in old:
        if entry:
            place = probe(new, entry >> 32, entry >> 32)
            while new[place]:
                place = probe(new, entry >> 32, place + 1)
            new[place] = entry
