"""One-step ε-greedy Q-learning (Watkins, 1989), from a table of zeros, with ties broken at random:

    Q(s, a) += rate * (r + gamma * max Q(s', ·) - Q(s, a))

A step is bound by cache misses and mispredicted branches. So each node keeps its greatest Q and the link of
its greedy action, which are found again after an update without a branch. A run that is alone fetches the
node that is likely to come next a step ahead. Runs that are together take turns: each ends its turn by asking
for the memory that it needs next, which arrives while the others have theirs.
"""

from typing import Any, NamedTuple

import numpy as np

from fpgasec.jit.kernels import inlined, lean_kernel
from fpgasec.learn.dynamics import Dynamics, Floats, succeed
from fpgasec.learn.memory import (
    CELLS,
    GOAL,
    GREEDY_LINK,
    LEAST_NODE,
    LOW,
    RANDOM_STRIDE,
    VALUE,
    Memory,
    add_node,
    draw_at,
    explores,
    fetch_node,
    fetch_node_sparingly,
    fraction,
    has_room,
    hash_of,
    keep_if_cheapest,
    link_address,
    link_at,
    load_state,
    locate,
    log_episode,
    pick,
    probe,
    trail_cost,
)
from fpgasec.learn.vectors import greatest, items_of, moved_to, prefetch

# In place of the node in a walk's link: how far the search for a successor has come, or that there is none.
_UNKNOWN, _HASHED, _FETCHED, NO_ATTEMPT = range(4)

# An unsigned index spares the test for a negative one.
_at = np.uint64


class _Walk(NamedTuple):
    """What each step changes of a run's status. Its `choice` in `node` has led along `link`.

    So many ordinary steps are `left` before a limit may be memory. The run's other counts catch up then.
    """

    node: Any
    choice: Any
    link: Any
    random: Any
    moves: Any
    left: Any


@lean_kernel
def learn_alone(dynamics: Dynamics, memory: Memory) -> None:
    """Go on until the work reaches `pause_at`, the episodes end, or an array is full."""
    run, words = memory.status[0], memory.words
    while _attend(dynamics, memory, waits=True):
        walk = _load(run)
        fetch_node(words, walk.link & LOW)
        while _is_ordinary(memory, walk):
            prefetch(words, words[_at((walk.link & LOW) + GREEDY_LINK)] & LOW)
            walk = _attempt(dynamics, memory, _update(dynamics, memory, walk, 0.0)[0])
            fetch_node(words, walk.link & LOW)
        _store(run, walk)


@lean_kernel
def learn_together(runs: tuple[tuple[Dynamics, Memory], ...]) -> None:
    """Go round the ring of runs, by their `next_run`, until one of them would stop if it were alone."""
    ring, position = items_of(runs), 0
    while True:
        dynamics, memory = ring[position]
        run = memory.status[0]
        if _is_ordinary(memory, _load(run)):
            _store(run, _take_turn(dynamics, memory, _load(run)))
        # Read again, so that an ordinary turn loads only the few arrays that it needs.
        elif not _attend(ring[run.position][0], ring[run.position][1], waits=False):
            break
        fetch_node_sparingly(memory.words, run.link & LOW)
        position = run.next_run
    for _, memory in runs:
        _catch_up(memory.status[0])


@inlined
def _take_turn(dynamics: Dynamics, memory: Memory, walk: _Walk) -> _Walk:
    """Ordinary steps, while the next node is likely to be in the cache. Q settles only on beaten paths."""
    while True:
        walk, has_changed = _update(dynamics, memory, walk, 0.0)
        walk = _attempt(dynamics, memory, walk)
        if (has_changed and walk.link & LOW != walk.node) or not _is_ordinary(memory, walk):
            return walk


@inlined
def _load(run: Any) -> _Walk:
    return _Walk(run.node, run.choice, run.link, run.random, run.moves, run.left)


@inlined
def _store(run: Any, walk: _Walk) -> None:
    run.node, run.choice, run.link, run.random, run.moves, run.left = walk


@inlined
def _is_ordinary(memory: Memory, walk: _Walk) -> Any:
    """Whether the attempt led to a known node, and the episode goes on. The words below any node are 0."""
    return walk.left > 0 and memory.words[_at(walk.link & LOW)] & LOW != 0


@inlined
def _update(dynamics: Dynamics, memory: Memory, walk: _Walk, reward: float) -> tuple[_Walk, bool]:
    """Learn from the attempt that was made, and move to where it led. True if its Q has changed."""
    run, words, values = memory.status[0], memory.words, memory.values
    node, choice, link, random, moves, left = walk
    count, after = words[_at(node)] & LOW, link & LOW
    earned = reward - dynamics.actions[_at(link >> 32)].cost
    old = values[_at(node + CELLS + choice)]
    new = old + run.rate * (earned + run.gamma * values[_at(after + VALUE)] - old)
    if new != old:
        top, position, ties = greatest(values, node + CELLS, count, choice, new)
        values[_at(node + CELLS + choice)], values[_at(node + VALUE)] = new, top
        words[_at(node)] = (position if ties == 1 else count + ties) << 32 | count
        words[_at(node + GREEDY_LINK)] = link_at(run, words, node, count, position)
    memory.trail[_at(moves)] = link
    return _Walk(after, choice, link, random, moves + (after != node), left - 1), new != old


@inlined
def _attempt(dynamics: Dynamics, memory: Memory, walk: _Walk) -> _Walk:
    """Choose an action in the walk's node, and draw whether it succeeds."""
    run, words, node, random = memory.status[0], memory.words, walk.node, walk.random + RANDOM_STRIDE
    count, choice, link = words[_at(node)] & LOW, words[_at(node)] >> 32, words[_at(node + GREEDY_LINK)]
    draw = draw_at(random)
    if explores(draw, run.exploring_draws):
        choice = pick(draw, count)
        link = link_at(run, words, node, count, choice)
    elif choice >= count:
        choice = _tied(memory.values, node, pick(draw, choice - count))
        link = link_at(run, words, node, count, choice)
    success = dynamics.actions[_at(link >> 32)].success
    if success < 1:
        random += RANDOM_STRIDE
        if fraction(draw_at(random)) >= success:
            link = link & ~LOW | node
    return _Walk(node, choice, link, random, walk.moves, walk.left)


@inlined
def _tied(values: Floats, node: Any, skip: Any) -> Any:
    """The position of a greatest Q, after `skip` others."""
    position = -1
    while skip >= 0:
        position += 1
        skip -= values[_at(node + CELLS + position)] == values[_at(node + VALUE)]
    return position


@inlined
def _attend(dynamics: Dynamics, memory: Memory, waits: bool) -> bool:
    """A turn that is not ordinary, or False at a pause. Unless it `waits`, a new link takes several."""
    run, words = memory.status[0], memory.words
    _catch_up(run)
    if run.work >= run.pause_at:
        return False
    if run.link == NO_ATTEMPT:
        if not run.states:
            _node_of_state(dynamics, memory, hash_of(memory.state))
        run.work += 1 << run.step_shift
    elif run.link & LOW >= LEAST_NODE or _find_successor(dynamics, memory, waits):
        _store(
            run,
            _update(dynamics, memory, _load(run), run.reward if words[_at(run.link & LOW)] == GOAL else 0.0)[
                0
            ],
        )
        _catch_up(run)
    else:
        return True
    if not words[_at(run.node)] & LOW or run.length == run.max_steps:
        _end_episode(dynamics, memory)
    elif run.moves == run.most_moves:
        run.pause_at = 0
    if words[_at(run.node)] & LOW:
        _store(run, _attempt(dynamics, memory, _load(run)))
    room = min(run.max_steps - run.length, run.most_moves - run.moves) - 1
    run.left = run.granted = min(room, run.pause_at - run.work >> run.step_shift)
    return True


@inlined
def _catch_up(run: Any) -> None:
    steps, run.granted, run.left = run.granted - run.left, 0, 0
    run.length += steps
    run.work += steps << run.step_shift


@inlined
def _find_successor(dynamics: Dynamics, memory: Memory, waits: bool) -> bool:
    """True once the run's link is whole."""
    run, words, directory = memory.status[0], memory.words, memory.directory
    stage = run.link & LOW
    if stage == _UNKNOWN:
        load_state(memory, run.node, memory.state)
        succeed(dynamics, dynamics.actions[_at(run.link >> 32)], memory.state)
        run.hashed = hash_of(memory.state)
        prefetch(directory, run.hashed & len(directory) - 1)
    elif stage == _HASHED:
        fetch_node_sparingly(words, (directory[probe(directory, run.hashed, run.hashed)] & LOW) - 1)
    if stage != _FETCHED and not waits:
        run.link += 1
        return False
    after, head = _node_of_state(dynamics, memory, run.hashed), words[_at(run.node)]
    run.link = run.link & ~LOW | after
    moved_to(words, link_address(run, run.node, head & LOW, run.choice))[0] |= after
    if words[_at(run.node + GREEDY_LINK)] >> 32 == run.link >> 32:
        words[_at(run.node + GREEDY_LINK)] = run.link
    return True


@inlined
def _node_of_state(dynamics: Dynamics, memory: Memory, hashed: Any) -> Any:
    place, entry = locate(memory, hashed)
    if entry & LOW:
        return entry & LOW
    node = add_node(dynamics, memory, place, entry, 0.0)
    memory.status[0].pause_at *= has_room(memory.status[0], memory.directory)
    return node


@inlined
def _end_episode(dynamics: Dynamics, memory: Memory) -> None:
    run = memory.status[0]
    finished = memory.words[_at(run.node)] == GOAL
    notable = finished and (run.length < run.shortest or run.moves * run.cheapest_attempt < run.best_cost)
    cost = trail_cost(dynamics.actions, memory.trail, run.moves) if notable else np.inf
    log_episode(run, memory.lengths, run.length, finished, cost)
    keep_if_cheapest(run, memory, run.moves, cost)
    run.node, run.length, run.moves = run.start, 0, 0
    if run.episodes == run.episode_limit or run.logged == len(memory.lengths):
        run.pause_at = 0
