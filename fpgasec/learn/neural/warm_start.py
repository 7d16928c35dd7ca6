"""One network for all designs, whose attack starts the annealer.

Kang and Mai (2023) train a network on a planner's own objective, over many worlds and with no solved
examples, and let its output start the optimiser. This one scores each action of a state, from features that
mean the same in any design. It is trained by the policy gradient of an attack's cost, over generated designs.
"""

import dataclasses
import hashlib
import io
import logging
import math
import random
import threading
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, assert_never

import networkx
import numpy as np
import torch

from fpgasec.errors import InputError
from fpgasec.files import write_whole
from fpgasec.learn.dynamics import Floats, Words
from fpgasec.learn.neural.model import Flags, Model, Singles, Views
from fpgasec.learn.neural.network import Descent, Network, network_bytes
from fpgasec.learn.neural.training import FULL_BUDGET_SIZE, ends_at_the_start, new_record
from fpgasec.learn.run import Advance, Job, Learned
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.layout import FIRST_SLOT_PLACE
from fpgasec.mdp.replay import Attack, ReplayError, replay
from fpgasec.mdp.table import Task
from fpgasec.model.actions import Kind
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import Learning, is_below
from fpgasec.resources import cache_folder
from fpgasec.results.runs import Stopped
from fpgasec.search.fabric.anneal.runs import Annealer
from fpgasec.search.fabric.hints import FabricIncumbent
from fpgasec.search.fabric.problem import reduced
from fpgasec.search.fabric.recogniser import recognise
from fpgasec.search.incumbent import CostUnit, finish

WALKERS = 16
MOVES = 2_000_000
TRAINING_MOVES = 500_000
RATE = 4e-3
DISCOUNT = 0.9
"""Of later regrets in an action's credit, which trades a little bias for much less noise."""
ENTROPY = 0.02
UNFINISHED = 10.0
"""The penalty for not finishing, in typical moves."""
IDLING = 0.2
"""A move is charged this for each idle one before it, or cheap moves would put off a dear one for ever."""
PATIENCE = 20
"""A walker gives up when it has been idle for so many moves, and two more for each slot."""
ANNEALING = 30_000_000
"""The annealer's steps. Small designs get less."""

_INPUTS = 57
_FLAGS = 5
"""Of a slot's features. The distances come after them."""
_FAR = 32.0
_FULL_ANNEALING_MODULES = 25
_training = threading.Lock()
_log = logging.getLogger("fpgasec")


class Features:
    """Describes actions by what they act on. Without `distances`, it gives the state's plain flags alone."""

    def __init__(self, model: Model, distances: bool = True) -> None:
        self.model, self.distances = model, distances
        kinds_of_flag = np.array([name.partition("(")[0] for name in model.feature_names])
        flags = ("loaded", "controlled", "tampered", "carrying", "taken")
        self.columns = [np.flatnonzero(kinds_of_flag == flag) for flag in flags]
        task, design, layout = model.task, model.task.mdp.design, model.task.mdp.layout
        modules, slots, actions = len(design.modules), len(design.slots), len(model.used)
        self.slot_of = np.eye(slots, dtype=np.float32)[list(layout.slot_of)]
        self.subjects = np.zeros((actions, modules), np.float32)
        self.ends = np.full((2, actions), -1)
        """The slots that a copy leaves and enters, or -1."""
        self.holds = np.zeros((len(layout.copy), modules), np.float32)
        self.exits = np.zeros(modules, np.float32)
        graph = networkx.empty_graph(slots, networkx.DiGraph)
        for row, index in enumerate(model.used):
            action, effect = design.actions[index], task.mdp.effects[index]
            match action.kind:
                case Kind.RECONFIGURE:
                    self.subjects[row, list(design.events[action.subject].modules)] = 1
                case Kind.TRANSFER:
                    self.ends[:, row] = np.array(effect.moves[0]) - FIRST_SLOT_PLACE
                    graph.add_edge(*self.ends[:, row].tolist())
                case Kind.EXTRACT | Kind.EAVESDROP | Kind.RECOVER:
                    self.subjects[row, action.subject] = self.holds[action.secret, action.subject] = 1
                    taken_to = max(effect.writes[0][1] - FIRST_SLOT_PLACE, -1)
                    self.ends[:, row] = layout.slot_of[action.subject], taken_to
                case Kind.LEAK:
                    self.subjects[row, action.subject] = self.exits[action.subject] = 1
                case Kind.TAMPER_BITSTREAM | Kind.TAMPER_MODULE:
                    self.subjects[row, action.subject] = 1
                case Kind.ACQUIRE:
                    pass
                case _:
                    assert_never(action.kind)
        self.places = self.subjects @ self.slot_of
        self.hops = np.minimum(networkx.floyd_warshall_numpy(graph), _FAR).astype(np.float32)
        goal = {fact for clause in task.goal.clauses for fact in clause}
        self.to_control = np.array([layout.is_controlled(m) in goal for m in range(modules)], np.float32)
        kinds = [[design.actions[action].kind is kind for kind in Kind] for action in model.used]
        sizes = np.log1p([model.costs_in_units, self.subjects.sum(axis=1)]).T
        self.constant = np.hstack([np.reshape(kinds, (actions, len(Kind))), sizes], dtype=np.float32)

    def of(self, views: Views, idle: Words) -> Singles:
        """A row for each action that is not masked, state by state. Each has been `idle` for some moves."""
        loaded, controlled, tampered, carrying, taken = (views.observation[:, each] for each in self.columns)
        wanted = np.minimum((1 - taken) @ self.holds, 1) + self.to_control * (1 - controlled)
        absent = 1 - loaded
        by_module = [wanted, wanted * absent, loaded, tampered, tampered * wanted, self.exits * absent]
        in_slots = np.array([controlled, wanted * loaded, wanted, self.exits * loaded]) @ self.slot_of
        held, ready, targets, open_exits = np.minimum(in_slots, 1)
        overall = np.vstack([np.max([ready, targets, carrying, open_exits], axis=2), np.log1p(idle)]).T
        exits = np.broadcast_to(self.exits @ self.slot_of, held.shape)
        onward = [self._nearest(marked, self.hops) for marked in (exits, ready, targets)]
        back = [self._nearest(marked, self.hops.T) for marked in (held, carrying)]
        by_slot = np.stack([held, carrying, ready, targets, open_exits, *onward, *back], axis=2)

        states, actions = np.nonzero(np.isfinite(views.regret))
        around = (self.places @ by_slot)[states, actions]
        around[:, _FLAGS:] /= np.maximum(self.places.sum(axis=1), 1)[actions, None]
        origin, step = (by_slot[states, ends] * (ends >= 0)[:, None] for ends in self.ends[:, actions])
        # A step is told by how it changes each distance, which means the same on a design of any size.
        step[:, _FLAGS:] = np.sign(step - origin)[:, _FLAGS:] * (self.ends[1, actions, None] >= 0)
        origin[:, _FLAGS:], around[:, _FLAGS:] = np.tanh([origin[:, _FLAGS:] / 3, around[:, _FLAGS:] / 3])
        regret = views.regret[states, actions]
        excess = regret - views.regret.min(axis=1)[states]
        progress = np.tanh(3 * (self.model.costs_in_units[actions] - regret))
        regrets = np.log1p([np.maximum(regret, 0), excess, 30 * excess])
        regrets = np.vstack([regrets, progress, progress * np.log1p(idle[states])]).T * self.distances
        modules = (self.subjects @ np.stack(by_module, axis=2))[states, actions]
        parts = [self.constant[actions], modules, around, origin, step, overall[states], regrets]
        return np.hstack(parts, dtype=np.float32)

    def _nearest(self, marked: Singles, hops: Singles) -> Singles:
        """For each state and slot, the hops to the nearest slot that is marked."""
        nearest: Singles = np.where(marked[:, None, :] > 0, hops, _FAR).min(axis=2) * self.distances
        return nearest


class Moves(NamedTuple):
    """One move of each of the `walkers` still going: what they saw, did and wasted, and the outcome."""

    walkers: Words
    inputs: Singles
    allowed: Flags
    actions: Words
    waste: Singles
    finished: Flags
    unfinished: Flags


def _scores(network: Network, inputs: Singles, allowed: Flags) -> torch.Tensor:
    return torch.full(allowed.shape, -1e9).masked_scatter(torch.from_numpy(allowed), network(inputs)[:, 0])


def play(network: Network, features: Features, noise: Floats, draws: np.random.Generator) -> Iterator[Moves]:
    """Play one episode for each `noise`, which is 0 for the greedy choice and 1 for the policy's own odds."""
    model = features.model
    states, walkers = model.starts(len(noise)), np.arange(len(noise))
    views, idle, behind = model.look(states), np.zeros_like(walkers), np.zeros(len(noise))
    tried: defaultdict[tuple[int, bytes], list[int]] = defaultdict(list)
    while len(walkers := walkers[going := ~views.ended]):
        states, idle, behind = states[going], idle[going], behind[going]
        views = Views._make(part[going] for part in views)
        # A walker that comes back to a state tries something else there, while there is anything.
        histories = [
            tried[int(walker), state.tobytes()] for walker, state in zip(walkers, states, strict=True)
        ]
        for regrets, history in zip(views.regret, histories, strict=True):
            if history and len(history) < np.isfinite(regrets).sum():
                regrets[history] = np.inf
        inputs, allowed = features.of(views, idle), np.isfinite(views.regret)
        with torch.no_grad():
            scores = _scores(network, inputs, allowed).numpy()
        actions = (scores + noise[walkers, None] * draws.gumbel(size=scores.shape)).argmax(axis=1)
        for history, action in zip(histories, actions, strict=True):
            history.append(action)
        regret = views.regret[np.arange(len(actions)), actions]
        progress = model.costs_in_units[actions] - regret
        # A walker is idle until the estimate is lower than it has ever been.
        is_ahead = progress - behind > 1e-4
        idle, behind = np.where(is_ahead, 0, idle + 1), np.where(is_ahead, 0, behind - progress)
        views = model.move(states, actions)
        finished = views.ended & (views.end_value == 0)
        views.ended[idle > PATIENCE + 2 * len(features.hops)] = True
        waste = regret + IDLING * idle
        yield Moves(walkers, inputs, allowed, actions, waste, finished, views.ended & ~finished)


def training_task(rng: random.Random) -> Task:
    """A tree of slots with a few more links, events that load one to three modules, and prices."""
    depths = [rng.randint(1, 3) for _ in range(rng.randint(3, 8))]
    slots = range(len(depths))
    names = [f"M{slot}_{index}" for slot in slots for index in range(depths[slot])]
    links = [f"S{rng.randrange(slot)} <-> S{slot}" for slot in slots[1:]]
    links += {"S{} -> S{}".format(*rng.sample(slots, 2)): None for _ in range(rng.randint(0, 2))}
    lines = [f"slot S{slot}" for slot in slots]
    lines += [f"{'io' if name == 'M0_0' else 'module'} {name} in S{name[1]}" for name in names]
    lines += [f"network Bus {{ {', '.join(links)} }}", "event Back { M0_0 }"]
    lines += [f"event evInit {{ {', '.join(f'M{slot}_0' for slot in slots)} }}"]
    waiting = [name for name in rng.sample(names, len(names)) if not name.endswith("_0")]
    while waiting:
        loads = {name[1]: name for name in waiting[: rng.randint(1, 3)]}.values()
        lines.append(f"event Load{len(waiting)} {{ {', '.join(loads)} }}")
        waiting = [name for name in waiting if name not in loads]
    rules = [f"cost {kind} = {rng.randint(1, 5)}" for kind in ("reconfigure", "extract", "transfer", "leak")]
    rules += [f"cost tamper_module({name}) = {rng.randint(2, 20) * rng.choice((1, 1, 4))}" for name in names]
    rules = [*rules, f"cost tamper_bitstream = {rng.randint(5, 80)}"] if rng.random() < 0.7 else []
    rules += [f"goal leak all {', '.join(rng.sample(names, 3))}"] if rng.random() < 0.3 else []
    design = design_from_text("\n".join([*lines, "scenario Training {", *rules, "}"]))
    return ground_scenario(ground(design), design.scenarios[0])


def train_network(moves: int, stop: threading.Event, distances: bool = True) -> Network:
    """Each round plays one new design several times, and makes the cheaper plays likelier."""
    rng, draws = random.Random(0), np.random.default_rng(0)
    network, made = Network(_INPUTS, 1, draws), 0
    descent = Descent(network.parameters())
    while made < moves and not stop.is_set():
        rounds = list(play(network, Features(Model(training_task(rng)), distances), np.ones(WALKERS), draws))
        to_come, penalty, gains = np.zeros(WALKERS), np.zeros(WALKERS), []
        for each in reversed(rounds):
            to_come[each.walkers] = each.waste + DISCOUNT * to_come[each.walkers]
            penalty[each.walkers] += UNFINISHED * each.unfinished
            costs = (to_come + penalty)[each.walkers]
            gains.append(costs.mean() - costs)
        gain = np.concatenate(gains[::-1])
        played = Moves._make(map(np.concatenate, zip(*rounds, strict=True)))
        log_policy = _scores(network, played.inputs, played.allowed).log_softmax(dim=1)
        chosen = log_policy.gather(1, torch.from_numpy(played.actions)[:, None])[:, 0]
        entropy = -(log_policy.exp() * log_policy).sum(dim=1)
        left, made = 1 - made / moves, made + len(gain)
        weights = torch.from_numpy(gain / (gain.std() + 0.1))
        descent.step(-(weights * chosen + ENTROPY * left * entropy).mean(), RATE * left)
    return network


def trained_network(stop: threading.Event, distances: bool = True) -> Network:
    """The network in the user's cache, which is trained if it is missing or damaged."""
    recipe = hashlib.sha256(Path(__file__).read_bytes() + f"{TRAINING_MOVES} {distances}".encode())
    path = cache_folder() / "networks" / f"warm-start-{recipe.hexdigest()[:32]}.npz"
    with _training:
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
            network = Network(_INPUTS, 1, np.random.default_rng(0))
            network.load_state_dict({name: torch.from_numpy(each) for name, each in np.load(file).items()})
            return network
        _log.warning("Training the warm-start network. This takes a minute or two, on a first run only.")
        network = train_network(TRAINING_MOVES, stop, distances)
        if not stop.is_set():
            np.savez(saved := io.BytesIO(), **network.state_dict())
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_whole(path, saved.getvalue())
            except (OSError, InputError):
                _log.warning(f"Cannot write to {path.parent}, so the next run will train again.")
        return network


def anneal(task: Task, start: Attack | None) -> Iterator[tuple[int, Attack | None]]:
    """Yield the annealer's steps and best attack, from this start or its own, if it can work on the task."""
    recognised = finish(recognise(task)).problem
    problem = recognised and reduced(recognised)
    if not problem or not all(problem.targets) or task.is_goal(task.start):
        return
    incumbent = FabricIncumbent(CostUnit(0.0))
    annealer, best = Annealer(problem, incumbent), start

    def working() -> Iterator[int]:
        if start:
            incumbent.offer(start.actions, start.cost)
        else:
            yield from annealer.first_attack()
        loads = (annealer.loads.get(action) for action in incumbent.actions or ())
        yield from annealer.improve([tuple(filter(None, loads))])

    for _ in working():
        if incumbent.actions is not None and (best is None or is_below(incumbent.cost, best.cost)):
            with suppress(ReplayError):  # The annealer passes over needs.
                best = replay(task, incumbent.actions, skip_needless=True)
        yield annealer.steps, best


def play_episodes(job: Job, stop: threading.Event, distances: bool = True) -> Learned:
    """The network's own run. Its first episode is greedy, and each further one is more random."""
    torch.set_num_threads(1)
    network, started = trained_network(stop, distances), time.perf_counter()
    record = new_record(dataclasses.replace(job, position=0), job.episodes or WALKERS)
    model, budget = record.model, MOVES * job.effort / max(1, record.model.size / FULL_BUDGET_SIZE)
    modules, greedy = len(job.task.mdp.design.modules), None
    size = network_bytes(_INPUTS, 1) + 8 * WALKERS * len(model.used) * (_INPUTS + modules)
    stopped: Stopped | None = "memory" if size > job.memory else ends_at_the_start(record)
    features = None if stopped else Features(model, distances)
    while features and not stopped:
        noise = np.linspace(bool(record.episodes), 1, min(WALKERS, record.episode_limit - record.episodes))
        trails: list[list[int]] = [[] for _ in noise]
        for moves in play(network, features, noise, record.random):
            for row, walker in enumerate(moves.walkers):
                trails[walker].append(moves.actions[row])
                if (finished := moves.finished[row]) or moves.unfinished[row]:
                    record.add(np.array(trails[walker]), finished)
                    greedy = greedy if noise[walker] or not finished else record.attack_along(trails[walker])
            record.moves += len(moves.walkers)
            if stop.is_set() or record.moves > budget:
                stopped = "interrupted" if stop.is_set() else "budget" if record.attack else "no_finish"
                break
        stopped = stopped or ("episodes" if record.episodes == record.episode_limit else None)
    greedy = greedy or (record.attack if stopped == "settled" else None)
    return Learned(
        stopped=stopped or "episodes",
        lengths=record.lengths(),
        seconds=time.perf_counter() - started,
        attack=record.attack,
        attack_episode=record.attack_episode,
        shortest=record.shortest,
        policy_outcome="finishes" if greedy else "untrained",
        policy_actions=list(greedy.actions) if greedy else [],
        states=0,
        table_bytes=size,
        settings=Learning(record.episode_limit, (0.0,), seed=job.task.scenario.learning.seed),
        method="The attack of a network that was trained on other designs.",
    )


def learn(job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None = None) -> Learned:
    """A scenario's first run is the network's own. The second is that, refined by the annealer."""
    own = play_episodes(job, stop)
    if job.position == 0:
        return own
    started, budget, attack, work = time.perf_counter(), ANNEALING * job.effort, own.attack, 0
    budget *= min(1, (len(job.task.mdp.design.modules) / _FULL_ANNEALING_MODULES) ** 2)
    for work, attack in anneal(job.task, own.attack):
        if work >= budget or stop.is_set():
            break
        if on_advance:
            on_advance(Advance(own.lengths.episodes, work / budget, attack.cost if attack else math.inf))
    method = "The network's attack, refined by the annealer."
    if not work:
        method = "The network's attack again, since the annealer cannot work on this scenario."
    elif not own.attack:
        method = "The annealer's attack from its own start, since the network found none."
    return dataclasses.replace(
        own,
        stopped="interrupted" if stop.is_set() else own.stopped,
        seconds=own.seconds + time.perf_counter() - started,
        attack=attack,
        attack_episode=own.attack_episode if attack is own.attack else own.lengths.episodes,
        method=method,
    )
