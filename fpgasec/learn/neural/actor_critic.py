"""An actor and a critic, trained with Adam on K-step rollouts of the known model.

The estimators are those of Lovatto, Bueno and de Barros (BRACIS 2021), with the score function in place of
their derivative through the action. Let G(t) be the discounted rewards from step t to the rollout's end, and
then the critic's value. With g(t) = ∇ log π(a(t) | s(t)) · (G(t) - V(s(t))):

    DPG(K)  = g(0)
    MAAC(K) = g(0) + γ g(1) + ... + γ^(K - 1) g(K - 1)

Each rollout begins where the last one ended, so the first states follow the policy's own distribution.
"""

import math
import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fpgasec.learn.dynamics import Words
from fpgasec.learn.neural.model import Flags, Singles, Views
from fpgasec.learn.neural.network import TRAINING_COPIES, Descent, Network, network_bytes
from fpgasec.learn.neural.training import Agent, train
from fpgasec.learn.neural.walkers import RECENT, Record, Walkers
from fpgasec.learn.run import Advance, Job, Learned

GRADIENT = "maac"
ROLLOUT = 4
WALKERS = 32
SETTLED_SPREAD = 0.01
"""A run ends once the standard deviation of the recent episodes' costs is below this share of the mean."""
ENTROPY = 0.25
PRIOR = 4.0
"""The untrained actor's odds fall with this power of the regret, so that dear actions are still tried."""
PROGRESS = 0.3
"""A move also earns this share of the fall in the estimate, which adds the same to every attack. Under a
discount, a cheap loop would otherwise be worth more than a dear step that cannot be avoided."""

_MASKED = -1e9


def learn(job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None = None) -> Learned:
    return train(ActorCritic, job, stop, on_advance)


class Rollouts(NamedTuple):
    """By step, then walker. A step is `within` its rollout unless an episode ended before it."""

    observation: Singles
    prior: Singles
    action: Words
    returns: Singles
    within: Flags


class ActorCritic(Agent):
    EPISODES = 10_000
    MOVES = 300_000
    RATE = 1e-3
    GAMMA = 0.96
    """Undiscounted, the critic's values feed on themselves and run away."""

    def __init__(self, job: Job, record: Record) -> None:
        model, self.record, self.random = record.model, record, record.random
        self.gradient, self.rollout = job.gradient or GRADIENT, job.rollout or ROLLOUT
        self.walkers, self.moves_a_round = Walkers(record, WALKERS), WALKERS * self.rollout
        inputs, actions = len(model.features), len(model.used)
        self.actor, self.critic = Network(inputs, actions, self.random), Network(inputs, 1, self.random)
        self.descent = Descent([*self.actor.parameters(), *self.critic.parameters()])
        networks = TRAINING_COPIES * (network_bytes(inputs, actions) + network_bytes(inputs, 1))
        self.bytes = networks + 4 * self.moves_a_round * (inputs + actions)
        self.method = f"An actor-critic with the {self.gradient.upper()}({self.rollout}) gradient."

    def scores(self, views: Views) -> Singles:
        with torch.no_grad():
            learned: Singles = self.actor(views.observation).numpy()
        return learned + prior(views)

    def value(self, views: Views) -> Singles:
        with torch.no_grad():
            learned = self.critic(views.observation).numpy()[:, 0]
        return np.where(views.ended, views.end_value, learned)

    def reward(self, regret: Singles, actions: Words) -> Singles:
        progress: Singles = self.record.model.costs_in_units[actions] - regret
        return PROGRESS * progress - regret

    def log_policy(self, observation: Singles, priors: Singles) -> Tensor:
        return torch.log_softmax(self.actor(observation) + torch.from_numpy(priors), dim=1)

    def roll_out(self, walkers: Walkers, steps: int) -> Rollouts:
        seen, priors, taken, rewards, over = [], [], [], [], []
        for step in range(steps):
            views = walkers.views
            scores = self.scores(views)
            actions = (scores + self.random.gumbel(size=scores.shape)).argmax(axis=1)
            reached, restarted = walkers.step(actions)
            reward = self.reward(views.regret[np.arange(len(actions)), actions], actions)
            if (last := restarted | (step == steps - 1)).any():
                reward += self.GAMMA * last * self.value(reached)
            seen.append(views.observation)
            priors.append(prior(views))
            taken.append(actions)
            rewards.append(reward)
            over.append(restarted)
        returns = np.array(rewards)
        for step in reversed(range(steps - 1)):
            returns[step] += self.GAMMA * ~over[step] * returns[step + 1]
        within = np.cumsum(over, axis=0) == over
        return Rollouts(np.concatenate(seen), np.concatenate(priors), np.concatenate(taken), returns, within)

    def improve(self, share: float) -> None:
        rollouts = self.roll_out(self.walkers, self.rollout)
        values = self.critic(rollouts.observation)[:, 0]
        log_policy = self.log_policy(rollouts.observation, rollouts.prior)
        credit = credited(rollouts, self.gradient)
        gain = surrogate(log_policy, rollouts, values.detach(), credit)
        entropy = -((log_policy.exp() * log_policy).sum(dim=1) * credit).sum()
        misfit = torch.nn.functional.smooth_l1_loss(values, torch.from_numpy(rollouts.returns.ravel()))
        self.descent.step(misfit - gain - ENTROPY * (1 - share) * entropy, self.RATE * (1 - share))

    def has_settled(self) -> bool:
        recent = self.record.recent
        if len(recent) < RECENT or math.inf in recent:
            return False
        costs = np.array(recent) / self.record.best_cost
        return bool(costs.std() < SETTLED_SPREAD * costs.mean())


def prior(views: Views) -> Singles:
    regret = np.minimum(views.regret, -_MASKED)
    excess = regret - regret.min(axis=1, keepdims=True)
    return np.where(np.isfinite(views.regret), -PRIOR * np.log1p(excess), _MASKED)


def credited(rollouts: Rollouts, gradient: str) -> Tensor:
    """The weight of each step in the mean over rollouts. This is all that sets the two estimators apart."""
    steps, count = rollouts.within.shape
    weights = rollouts.within * ActorCritic.GAMMA ** np.arange(steps)[:, None] / count
    if gradient == "dpg":
        weights[1:] = 0
    return torch.tensor(weights.ravel(), dtype=torch.float32)


def surrogate(log_policy: Tensor, rollouts: Rollouts, baseline: Tensor, credit: Tensor) -> Tensor:
    """What has the estimate of the policy gradient as its gradient."""
    chosen = log_policy.gather(1, torch.from_numpy(rollouts.action)[:, None])[:, 0]
    return (credit * chosen * (torch.from_numpy(rollouts.returns.ravel()) - baseline)).sum()
