"""Steps a second of the Gymnasium environments, with the mask read at every step. It takes some seconds.

python -m benchmarks.gym_speed

The actions are drawn beforehand, at random among those that apply, and then played again with the same seed.
"""

import time

import numpy as np

from fpgasec import gym
from fpgasec.resources import shipped

CASES = (("gateway", "Remote"), ("paper", "Baseline"))
SINGLE_STEPS = 100_000
BATCH, BATCHED_STEPS = 1024, 500


def play(env, count, choose):
    single = isinstance(env, gym.AttackEnv)
    env.reset(seed=0)
    for step in range(count):
        _, _, terminated, truncated, _ = env.step(choose(step, env.action_masks()))
        if single and (terminated or truncated):
            env.reset()


def speed(env, count, batch):
    random, actions = np.random.default_rng(0), []

    def draw(_, mask):
        actions.append((mask * random.random(mask.shape)).argmax(axis=-1))
        return actions[-1]

    play(env, count, draw)
    started = time.perf_counter()
    play(env, count, lambda step, _: actions[step])
    return count * batch / (time.perf_counter() - started)


if __name__ == "__main__":
    for name, scenario in CASES:
        model = shipped("models") / f"{name}.fsml"
        single = speed(gym.make(model, scenario), SINGLE_STEPS, 1)
        print(f"{name:<9}single        {single:>12,.0f} steps a second; target 200,000")
        batched = speed(gym.make(model, scenario, num_envs=BATCH), BATCHED_STEPS, BATCH)
        print(f"{name:<9}batch of {BATCH} {batched:>12,.0f} steps a second; target 2,000,000")
