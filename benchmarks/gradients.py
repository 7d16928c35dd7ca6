"""The actor-critic's two estimators against the exact policy gradient, on the gateway. Nothing is timed.

python -m benchmarks.gradients

Every state is listed, and the policy's value is differentiated through the linear system that defines it.
Rollouts start from the policy's discounted distribution of states, and the critic is exact, so that all error
is the estimator's own. The exact gradient is scaled to one visit of a state, as the estimates are.
"""

import dataclasses
import itertools

import numpy as np
import torch

import fpgasec
from fpgasec.learn.neural.actor_critic import ActorCritic, credited, prior, surrogate
from fpgasec.learn.neural.training import new_record
from fpgasec.learn.neural.walkers import Record, Walkers
from fpgasec.learn.run import Job
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.resources import shipped

POLICIES, ROUNDS, ESTIMATES = 5, 10, 10
BATCHES, ROLLOUTS, GRADIENTS = (8, 32, 128, 512), (1, 2, 4, 8), ("dpg", "maac")


def partly_trained(seed):
    design = fpgasec.load(shipped("models") / "gateway.fsml")
    scenario = design.scenarios[0]
    scenario = dataclasses.replace(scenario, learning=dataclasses.replace(scenario.learning, seed=seed))
    job = Job(ground_scenario(ground(design), scenario), 0, 1 << 30)
    agent = ActorCritic(job, new_record(job, ActorCritic.EPISODES))
    for _ in range(ROUNDS):
        agent.improve(0.0)
    return agent


def every_state(model):
    """The states, the start first, and each move as (from, action, to)."""
    states, numbers, moves = [model.start], {model.start.tobytes(): 0}, []
    for number, state in enumerate(states):
        actions = np.flatnonzero(np.isfinite(model.look(state[None].copy()).regret[0]))
        successors = np.tile(state, (len(actions), 1))
        model.move(successors, actions)
        for action, after in zip(actions, successors, strict=True):
            if numbers.setdefault(after.tobytes(), len(states)) == len(states):
                states.append(after)
            moves.append((number, action, numbers[after.tobytes()]))
    return np.array(states), np.array(moves).T


class Exact:
    """The gradient of an agent's policy. The agent's critic is replaced by the policy's true values."""

    def __init__(self, agent):
        self.agent, self.model = agent, agent.record.model
        self.states, (origins, actions, targets) = every_state(self.model)
        views, count = self.model.look(self.states), len(self.states)
        chances = agent.log_policy(views.observation, prior(views)).exp()[origins, actions].double()
        rewards = torch.from_numpy(agent.reward(views.regret[origins, actions], actions))
        origins, targets = torch.from_numpy(origins), torch.from_numpy(targets)
        earned = torch.from_numpy(views.end_value).double().index_add(0, origins, chances * rewards)
        system = torch.eye(count).double().index_put((origins, targets), -agent.GAMMA * chances, True)
        values = torch.linalg.solve(system, earned)
        visits = np.linalg.solve(system.detach().numpy().T, np.eye(count)[0]).clip(0) * ~views.ended
        self.distribution = visits / visits.sum()
        self.gradient = self._gradient_of(values[0]) / visits.sum()
        known = dict(zip(map(bytes, views.observation), values.tolist(), strict=True))
        agent.critic = lambda observation: torch.tensor([[known[bytes(row)]] for row in observation])

    def estimates(self, batch, steps):
        """One by each estimator, from the same rollouts."""
        agent = self.agent
        walkers = Walkers(Record(self.model, 0, agent.random), batch)
        walkers.states[:] = agent.random.choice(self.states, batch, p=self.distribution)
        walkers.views = self.model.look(walkers.states)
        rollouts = agent.roll_out(walkers, steps)
        log_policy = agent.log_policy(rollouts.observation, rollouts.prior)
        baseline = agent.critic(rollouts.observation)[:, 0]
        gains = (surrogate(log_policy, rollouts, baseline, credited(rollouts, name)) for name in GRADIENTS)
        return [self._gradient_of(gain) for gain in gains]

    def _gradient_of(self, output):
        parts = torch.autograd.grad(output, list(self.agent.actor.parameters()), retain_graph=True)
        return torch.cat([part.ravel() for part in parts]).numpy()


def judge(estimates, exact):
    """Mean cosine with the exact gradient, mean pairwise cosine, and mean norm over the exact one's."""
    norms = np.linalg.norm(estimates, axis=1)
    directions = estimates / norms[:, None]
    pairwise = (directions @ directions.T)[np.triu_indices(len(estimates), 1)]
    length = np.linalg.norm(exact)
    return (directions @ exact).mean() / length, pairwise.mean(), norms.mean() / length


def main():
    torch.set_num_threads(1)
    policies = [Exact(partly_trained(seed)) for seed in range(POLICIES)]
    print(f"{len(policies[0].states)} states, {POLICIES} policies, {ESTIMATES} estimates of each\n")
    print("| K | Batch | Cosine: DPG | MAAC | Pairwise: DPG | MAAC | Norm: DPG | MAAC |\n" + "|--:" * 8 + "|")
    for steps, batch in itertools.product(ROLLOUTS, BATCHES):
        figures = []
        for exact in policies:
            drawn = np.array([exact.estimates(batch, steps) for _ in range(ESTIMATES)])
            figures.append([judge(each, exact.gradient) for each in drawn.swapaxes(0, 1)])
        cells = " | ".join(f"{figure:.2f}" for figure in np.mean(figures, axis=0).T.ravel())
        print(f"| {steps} | {batch} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
