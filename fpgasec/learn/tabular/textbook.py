"""One-step ε-greedy Q-learning (Watkins, 1989), from a table of zeros, with ties broken at random.

A step is bound by cache misses and mispredicted branches. So each node keeps its greatest Q and the link of
its greedy action, which are found again after an update without a branch. A run that is alone fetches the
node that is likely to come next a step ahead. Runs that are together take turns, so that the memory which one
needs next arrives while the others work.
"""

from typing import Any, NamedTuple

import numpy as np

from fpgasec.jit.intrinsics import greatest, moved_to, prefetch
from fpgasec.jit.kernels import inlined, lean_kernel
from fpgasec.jit.structs import struct_at
from fpgasec.learn.dynamics import Floats, Words, succeed
from fpgasec.learn.tabular.draws import RANDOM_STRIDE, draw_at, explores, fraction, pick
from fpgasec.learn.tabular.nodes import (
    CELLS,
    GOAL,
    GREEDY_LINK,
    LEAST_NODE,
    LOW,
    VALUE,
    add_node,
    fetch_node,
    has_room,
    hash_of,
    link_address,
    link_at,
    load_state,
    locate,
    probe,
)
from fpgasec.learn.tabular.workspace import Workspace, keep_if_cheapest, log_episode, trail_cost

# In place of the node in a walk's link: how far the search for a successor has come, or that there is none.
_UNKNOWN, _HASHED, _FETCHED, NO_ATTEMPT = range(4)

# An unsigned index spares the test for a negative one.
_at = np.uint64


@inlined
def q_learning_update(q: float, reward: float, best_next_q: float, rate: float, gamma: float) -> float:
    """The new Q(s, a). All else in this module chooses the action, or finds and stores these numbers."""
    return q + rate * (reward + gamma * best_next_q - q)


class _Walk(NamedTuple):
    """What each step changes of a run's status. Its `choice` in `node` has led along `link`.

    So many ordinary steps are `left` before a limit may be reached. The run's other counts catch up then.
    """

    node: Any
    choice: Any
    link: Any
    random: Any
    moves: Any
    left: Any


@lean_kernel
def learn_alone(space: Workspace) -> None:
    """Go on until the work reaches `pause_at`, the episodes end, or an array is full."""
    run, words = space.status[0], space.words
    while _attend(space, waits=True):
        walk = _load(run)
        fetch_node(words, walk.link & LOW)
        while _is_ordinary(space, walk):
            prefetch(words, words[_at((walk.link & LOW) + GREEDY_LINK)] & LOW)
            walk = _attempt(space, _update(space, walk, 0.0)[0])
            fetch_node(words, walk.link & LOW)
        _store(run, walk)


@lean_kernel
def learn_together(first: Workspace, addresses: Words) -> None:
    """Go round the runs at these addresses until one of them would stop if it were alone."""
    going = True
    while going:
        for address in addresses:
            space = struct_at(first, address)
            run = space.status[0]
            is_ordinary = _is_ordinary(space, _load(run))
            if is_ordinary:
                _store(run, _take_turn(space, _load(run)))
            if not is_ordinary or run.link & LOW == _UNKNOWN:
                going &= _attend(space, waits=False)
            fetch_node(space.words, run.link & LOW)
    for address in addresses:
        _catch_up(struct_at(first, address).status[0])


@inlined
def _take_turn(space: Workspace, walk: _Walk) -> _Walk:
    """Ordinary steps, while the next node is likely to be in the cache. Q settles only on beaten paths."""
    while True:
        walk, has_changed = _update(space, walk, 0.0)
        walk = _attempt(space, walk)
        if (has_changed and walk.link & LOW != walk.node) or not _is_ordinary(space, walk):
            return walk


@inlined
def _load(run: Any) -> _Walk:
    return _Walk(run.node, run.choice, run.link, run.random, run.moves, run.left)


@inlined
def _store(run: Any, walk: _Walk) -> None:
    run.node, run.choice, run.link, run.random, run.moves, run.left = walk


@inlined
def _is_ordinary(space: Workspace, walk: _Walk) -> Any:
    """Whether the attempt led to a known node, and the episode goes on. The words below any node are 0."""
    return walk.left > 0 and space.words[_at(walk.link & LOW)] & LOW != 0


@inlined
def _update(space: Workspace, walk: _Walk, reward: float) -> tuple[_Walk, bool]:
    """Learn from the attempt that was made, and move to where it led. True if its Q has changed."""
    run, words, values = space.status[0], space.words, space.values
    node, choice, link, random, moves, left = walk
    count, after = words[_at(node)] & LOW, link & LOW
    earned = reward - space.dynamics.actions[_at(link >> 32)].cost
    old = values[_at(node + CELLS + choice)]
    new = q_learning_update(old, earned, values[_at(after + VALUE)], run.rate, run.gamma)
    if new != old:
        top, position, ties = greatest(values, node + CELLS, count, choice, new)
        values[_at(node + CELLS + choice)], values[_at(node + VALUE)] = new, top
        words[_at(node)] = (position if ties == 1 else count + ties) << 32 | count
        words[_at(node + GREEDY_LINK)] = link_at(run, words, node, count, position)
    space.trail[_at(moves)] = link
    return _Walk(after, choice, link, random, moves + (after != node), left - 1), new != old


@inlined
def _attempt(space: Workspace, walk: _Walk) -> _Walk:
    """Choose an action in the walk's node, and draw whether it succeeds."""
    run, words, node, random = space.status[0], space.words, walk.node, walk.random + RANDOM_STRIDE
    count, choice, link = words[_at(node)] & LOW, words[_at(node)] >> 32, words[_at(node + GREEDY_LINK)]
    draw = draw_at(random)
    if explores(draw, run.exploring_draws):
        choice = pick(draw, count)
        link = link_at(run, words, node, count, choice)
    elif choice >= count:
        choice = _tied(space.values, node, pick(draw, choice - count))
        link = link_at(run, words, node, count, choice)
    success = space.dynamics.actions[_at(link >> 32)].success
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
def _attend(space: Workspace, waits: bool) -> bool:
    """A turn that is not ordinary, or False at a pause. Unless it `waits`, a new link takes several."""
    run, words = space.status[0], space.words
    _catch_up(run)
    if run.work >= run.pause_at:
        return False
    if run.link == NO_ATTEMPT:
        if not run.states:
            _node_of_state(space, hash_of(space.state))
        run.work += 1 << run.step_shift
    elif run.link & LOW >= LEAST_NODE or _find_successor(space, waits):
        reward = run.reward if words[_at(run.link & LOW)] == GOAL else 0.0
        _store(run, _update(space, _load(run), reward)[0])
        _catch_up(run)
    else:
        return True
    if not words[_at(run.node)] & LOW or run.length == run.max_steps:
        _end_episode(space)
    elif run.moves == run.most_moves:
        run.pause_at = 0
    if words[_at(run.node)] & LOW:
        _store(run, _attempt(space, _load(run)))
    room = min(run.max_steps - run.length, run.most_moves - run.moves) - 1
    run.left = run.granted = min(room, run.pause_at - run.work >> run.step_shift)
    return True


@inlined
def _catch_up(run: Any) -> None:
    steps, run.granted, run.left = run.granted - run.left, 0, 0
    run.length += steps
    run.work += steps << run.step_shift


@inlined
def _find_successor(space: Workspace, waits: bool) -> bool:
    """True once the run's link is whole."""
    run, words, directory = space.status[0], space.words, space.directory
    stage = run.link & LOW
    if stage == _UNKNOWN:
        load_state(space, run.node, space.state)
        succeed(space.dynamics, space.dynamics.actions[_at(run.link >> 32)], space.state)
        run.hashed = hash_of(space.state)
        prefetch(directory, run.hashed & len(directory) - 1)
    elif stage == _HASHED:
        likely = directory[probe(directory, run.hashed, run.hashed)] & LOW
        fetch_node(words, likely - 1)
        waits |= not likely  # A new state has no node to wait for.
    if stage != _FETCHED and not waits:
        run.link += 1
        return False
    after, head = _node_of_state(space, run.hashed), words[_at(run.node)]
    run.link = run.link & ~LOW | after
    moved_to(words, link_address(run, run.node, head & LOW, run.choice))[0] |= after
    if words[_at(run.node + GREEDY_LINK)] >> 32 == run.link >> 32:
        words[_at(run.node + GREEDY_LINK)] = run.link
    return True


@inlined
def _node_of_state(space: Workspace, hashed: Any) -> Any:
    place, entry = locate(space, hashed)
    if entry & LOW:
        return entry & LOW
    node = add_node(space, place, entry, 0.0)
    space.status[0].pause_at *= has_room(space.status[0], space.directory)
    return node


@inlined
def _end_episode(space: Workspace) -> None:
    run = space.status[0]
    finished = space.words[_at(run.node)] == GOAL
    notable = finished and (run.length < run.shortest or run.moves * run.cheapest_attempt < run.best_cost)
    cost = trail_cost(space.dynamics.actions, space.trail, run.moves) if notable else np.inf
    log_episode(run, space.lengths, run.length, finished, cost)
    keep_if_cheapest(run, space, run.moves, cost)
    run.node, run.length, run.moves = run.start, 0, 0
    if run.episodes == run.episode_limit or run.logged == len(space.lengths):
        run.pause_at = 0
