"""How good the neural learners' attacks are. Each part takes under three minutes of one core.

python -m benchmarks.neural quality       five seeds on the gateway and the paper's Baseline
python -m benchmarks.neural ppo           an unmodified MaskablePPO on the gateway's environment
python -m benchmarks.neural grid9x3       beside the table at equal time and memory; or ring9x3, shell9x3
python -m benchmarks.neural dpg           the other gradient estimator on shell9x3 and grid9x3
"""

import dataclasses
import itertools
import math
import sys
import threading
import time
from pathlib import Path

import torch

import fpgasec
from fpgasec.learn.run import Job
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.resources import shipped
from fpgasec.run.learning import perform

LADDER = Path(__file__).parent / "ladder"
MEMORY = 256 << 20
SEEDS = range(5)
LADDER_EFFORT = 0.4
PPO_STEPS, PPO_STRETCH = 81_920, 10_240
VARIANTS = {
    "dqn": {"learner": "dqn"},
    "maac": {"learner": "actor-critic", "gradient": "maac"},
    "dpg": {"learner": "actor-critic", "gradient": "dpg"},
}


def task_of(model, name, **learning):
    design = fpgasec.load(model)
    scenario = next(each for each in design.scenarios if each.name == name)
    scenario = dataclasses.replace(scenario, learning=dataclasses.replace(scenario.learning, **learning))
    return ground_scenario(ground(design), scenario)


def timed(job, seconds=math.inf):
    """The run and its processor time. It is stopped once that reaches `seconds`."""
    stop, started = threading.Event(), time.process_time()
    run = perform(job, stop, lambda _: time.process_time() - started >= seconds and stop.set())
    return run, time.process_time() - started


def quality():
    print("Gaps by seed; targets: 0% on the gateway and 10% on the Baseline, for 4 of 5 seeds, in 120 s")
    for name, scenario in (("gateway", "Remote"), ("paper", "Baseline")):
        model = shipped("models") / f"{name}.fsml"
        optimum = fpgasec.solve(model, scenarios=scenario).scenarios[0].cost

        def gaps(costs, optimum=optimum):
            return " ".join("  none" if cost is None else f"{cost / optimum - 1:6.1%}" for cost in costs)

        tasks = [task_of(model, scenario, seed=seed) for seed in SEEDS]
        untrained = perform(Job(tasks[0], 0, memory=1, learner="dqn"))  # Stops before it learns anything.
        print(f"{scenario:<9}greedy on the estimate alone {gaps([untrained.policy.cost])}")
        for label, options in VARIANTS.items():
            runs, seconds = zip(*(timed(Job(task, 0, MEMORY, **options)) for task in tasks), strict=True)
            best, greedy = gaps(run.cost for run in runs), gaps(run.policy.cost for run in runs)
            print(f"{scenario:<9}{label:<5}best {best}   greedy {greedy}   {max(seconds):.0f} s", flush=True)


def ppo():
    from sb3_contrib import MaskablePPO

    gateway = shipped("models") / "gateway.fsml"
    agent = MaskablePPO("MlpPolicy", fpgasec.gym.make(gateway, "Remote"), seed=0)
    print("The expected cost of the greedy policy; target: 82")
    cost = math.inf
    while cost != 82 and agent.num_timesteps < PPO_STEPS:
        agent.learn(PPO_STRETCH, reset_num_timesteps=False)
        cost = greedy_cost(agent, fpgasec.gym.make(gateway, "Remote", max_steps=1000))
        print(f"{agent.num_timesteps:>9,} steps {cost:>6g}", flush=True)


def greedy_cost(agent, env):
    observation, cost, terminated, truncated = env.reset(seed=0)[0], 0.0, False, False
    while not (terminated or truncated):
        action, _ = agent.predict(observation, action_masks=env.action_masks(), deterministic=True)
        observation, _, terminated, truncated, info = env.step(action)
        cost += env.task.expected_cost(int(action)) * info["succeeded"]
    return cost if terminated else math.inf


def ladder(name):
    """The table gets as much processor time as the slower network took, and all get the same memory cap."""
    model = LADDER / f"{name}.fsml"
    for learner in ("table", "dqn"):
        perform(Job(task_of(model, "Uniform", episodes=1), 0, MEMORY, 0.001, learner))  # Loads the kernels.
    for solved in fpgasec.solve(model, time_limit=3, jobs=1).scenarios:
        task = task_of(model, solved.name, episodes=10**9)
        runs = {each: timed(Job(task, 0, MEMORY, LADDER_EFFORT, each)) for each in ("dqn", "actor-critic")}
        runs["table"] = timed(Job(task, 0, MEMORY), max(seconds for _, seconds in runs.values()))
        print(f"{name} {solved.name}: the solver has {solved.cost:g}, and a bound of {solved.lower_bound:g}")
        for learner, (run, seconds) in runs.items():
            used = f"{run.episodes:>7,} episodes {run.table_bytes / 2**20:>5.1f} MB {seconds:>5.1f} s"
            print(f"  {learner:<13}{run.cost or math.inf:>6g} {used}   stopped: {run.stopped}", flush=True)


def dpg():
    for name, scenario in itertools.product(("shell9x3", "grid9x3"), ("Uniform", "Mixed", "Secrets")):
        task = task_of(LADDER / f"{name}.fsml", scenario)
        run = perform(Job(task, 0, MEMORY, LADDER_EFFORT, **VARIANTS["dpg"]))
        print(f"{name} {scenario}: {run.cost or math.inf:g}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for part in sys.argv[1:] or ["quality"]:
        {"quality": quality, "ppo": ppo, "dpg": dpg}.get(part, lambda part=part: ladder(part))()
