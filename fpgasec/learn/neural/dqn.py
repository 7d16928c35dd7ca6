"""A masked double DQN, with a target network and replay in a ring of fixed size.

Q(s, a) is minus the move's regret, which is known, plus the network's guess at the value of where it leads.
The guess is trained towards Q_target(s', a*), where the trained network picks a* among the unmasked actions.
"""

import copy
import threading
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from fpgasec.learn.dynamics import Words
from fpgasec.learn.neural.model import Model, Singles, Views
from fpgasec.learn.neural.network import TRAINING_COPIES, Descent, Network, network_bytes
from fpgasec.learn.neural.training import Agent, train
from fpgasec.learn.neural.walkers import Record, Walkers
from fpgasec.learn.run import Advance, Job, Learned

WALKERS = 32
BATCH = 128
REPLAY = 50_000
TARGET_EVERY = 25


def learn(job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None = None) -> Learned:
    return train(Dqn, job, stop, on_advance)


class Replay:
    """The latest moves, as many as fit in `memory`, but at least a batch."""

    def __init__(self, model: Model, memory: int) -> None:
        seen = (np.uint8, len(model.features))
        after = [
            ("observation", *seen),
            ("regret", "f4", len(model.used)),
            ("ended", "?"),
            ("end_value", "f4"),
        ]
        move = np.dtype([("before", *seen), ("action", "i8"), *after])
        self.moves = np.zeros(max(BATCH, min(REPLAY, memory // move.itemsize)), move)
        self._added = 0

    def add(self, before: Singles, actions: Words, after: Views) -> None:
        rows = (self._added + np.arange(len(actions))) % len(self.moves)
        for name, part in zip(("before", "action", *Views._fields), (before, actions, *after), strict=True):
            self.moves[name][rows] = part
        self._added += len(actions)

    def sample(self, random: np.random.Generator) -> tuple[Singles, Words, Views]:
        drawn = self.moves.take(random.integers(min(self._added, len(self.moves)), size=BATCH))
        after = Views(drawn["observation"].astype(np.float32), *(drawn[name] for name in Views._fields[1:]))
        return drawn["before"].astype(np.float32), drawn["action"].copy(), after


class Dqn(Agent):
    EPISODES = 5_000
    MOVES = 200_000
    RATE = 2e-3
    GAMMA = 1.0
    moves_a_round = WALKERS

    def __init__(self, job: Job, record: Record) -> None:
        model, self.random, self.epsilon = record.model, record.random, job.epsilon
        self.walkers = Walkers(record, WALKERS)
        shape = len(model.features), len(model.used) + 1
        self.online = Network(*shape, self.random)
        self.target = copy.deepcopy(self.online)
        self.descent = Descent(self.online.parameters())
        networks = (TRAINING_COPIES + 1) * network_bytes(*shape)
        self.replay = Replay(model, job.memory - networks)
        self.bytes = networks + self.replay.moves.nbytes
        self.method = f"A double DQN that replays its last {len(self.replay.moves):,} moves."
        # A long episode is seldom free of exploring moves, unless some walkers explore less.
        self._epsilons = np.linspace(0, self.epsilon, WALKERS)
        self._updates = 0

    def scores(self, views: Views) -> Singles:
        with torch.no_grad():
            onward: Singles = _onward(self.online, views.observation).numpy()
        return onward - views.regret

    def improve(self, share: float) -> None:
        views = self.walkers.views
        actions = self.scores(views).argmax(axis=1)
        exploring = self.random.random(WALKERS) < self._epsilons
        allowed = np.isfinite(views.regret[exploring])
        actions[exploring] = (allowed * (1 + self.random.random(allowed.shape))).argmax(axis=1)
        self.replay.add(views.observation, actions, self.walkers.step(actions)[0])

        before, actions, after = self.replay.sample(self.random)
        guess = _onward(self.online, before).gather(1, torch.from_numpy(actions)[:, None])[:, 0]
        loss = torch.nn.functional.smooth_l1_loss(guess, torch.from_numpy(self.GAMMA * self.value(after)))
        self.descent.step(loss, self.RATE * (1 - share))
        self._updates += 1
        if self._updates % TARGET_EVERY == 0:
            self.target.load_state_dict(self.online.state_dict())

    def value(self, views: Views) -> Singles:
        """The double estimate. It is at most 0, since no attack costs less than the optimistic estimate."""
        best = self.scores(views).argmax(axis=1)
        with torch.no_grad():
            judged = _onward(self.target, views.observation).numpy() - views.regret
        return np.where(views.ended, views.end_value, np.minimum(judged[np.arange(len(best)), best], 0))


def _onward(network: Network, observation: Singles) -> Tensor:
    """The last output is shared by all actions, so that those seldom taken keep up with the state's value."""
    outputs: Tensor = network(observation)
    return outputs[:, :-1] + outputs[:, -1:]
