"""A scenario as a Gymnasium environment, single or batched.

Actions: one for each of the design's, in the order of `action_names`. One step is one attempt.
Observations: the whole state as zeros and ones, in the order of `observation_names`.
Start: `evInit` is loaded, and only what the scenario assumes is tampered with.
Rewards: minus the attempt's cost, plus the scenario's `reward` at the goal. A masked action just fails.
Episode end: terminated at the goal; truncated after `max_steps` attempts, or where no action applies.
"""

import operator
import os
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import NDArray

from fpgasec.errors import InputError
from fpgasec.extras import from_rl_extra
from fpgasec.learn.dynamics import Words
from fpgasec.learn.limits import textbook_max_steps
from fpgasec.learn.observation import features
from fpgasec.learn.stepping import AT_GOAL, GOING, RESTART, STAY, Stepper
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.layout import WORD_BITS
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.results.describe import describe_state

with from_rl_extra("fpgasec.gym"):
    from gymnasium import Env, spaces
    from gymnasium.error import ResetNeeded
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space

Source = Design | str | os.PathLike[str]
Bits = NDArray[np.int8]
Flags = NDArray[np.bool_]
Info = dict[str, Any]

_METADATA = {"render_modes": ["ansi"], "render_fps": 4}


@overload
def make(
    path: Source, scenario: str | None = None, *, max_steps: int | None = None, render_mode: str | None = None
) -> "AttackEnv": ...
@overload
def make(
    path: Source,
    scenario: str | None = None,
    *,
    num_envs: int,
    max_steps: int | None = None,
    render_mode: str | None = None,
) -> "AttackVectorEnv": ...
def make(
    path: Source,
    scenario: str | None = None,
    *,
    num_envs: int | None = None,
    max_steps: int | None = None,
    render_mode: str | None = None,
) -> "AttackEnv | AttackVectorEnv":
    """The environment of a scenario, which need not be named if it is the only one.

    With `num_envs`, that many are stepped at once. `max_steps` stands in for the model's setting.
    """
    for name, count in (("num_envs", num_envs), ("max_steps", max_steps)):
        if count is not None and count < 1:
            raise InputError(f"error: {name} must be 1 or more, not {count}")
    if render_mode not in (None, "ansi"):
        raise InputError(f"error: the only render mode is 'ansi', not {render_mode!r}")
    design = as_design(path)
    chosen, *others = select_scenarios(design, () if scenario is None else scenario)
    if others:
        raise InputError(f"error: {design.name} has several scenarios; name one, such as '{chosen.name}'")
    task = ground_scenario(ground(design), chosen)
    max_steps = max_steps or chosen.learning.max_steps or textbook_max_steps(task)
    if num_envs is None:
        return AttackEnv(task, max_steps, render_mode)
    return AttackVectorEnv(task, num_envs, max_steps, render_mode)


class _Attacks:
    """What the two forms share."""

    def __init__(self, task: Task, count: int, max_steps: int, render_mode: str | None) -> None:
        self.task, self.max_steps, self.render_mode = task, max_steps, render_mode
        self.action_names = tuple(action.name for action in task.mdp.design.actions)
        self.observation_names = tuple(features(task, thrifty=False))
        self._stepper = Stepper(task, count)

    def _spaces(self) -> tuple[spaces.MultiBinary, "spaces.Discrete[np.int64]"]:
        return spaces.MultiBinary(len(self.observation_names)), spaces.Discrete(len(self.action_names))

    def _bad_action(self) -> InputError:
        return InputError(f"error: an action must be a whole number from 0 to {len(self.action_names) - 1}")

    def _text(self, row: int) -> str:
        words = self._stepper.states[row].view(np.uint64).tolist()
        state = describe_state(self.task, sum(word << WORD_BITS * at for at, word in enumerate(words)))
        parts = {
            "loaded": state.loaded,
            "controlled": state.controlled,
            "tampered": state.tampered,
            "carried": tuple(f"{secret} in {slot}" for secret, slot in state.carried.items()),
            "leaked": state.leaked,
        }
        return "".join(f"{label:<12}{', '.join(names) or '-'}\n" for label, names in parts.items())


class AttackEnv(_Attacks, Env[Bits, Any]):
    metadata: ClassVar[Info] = _METADATA  # type: ignore[misc]

    def __init__(self, task: Task, max_steps: int, render_mode: str | None = None) -> None:
        super().__init__(task, 1, max_steps, render_mode)
        self.observation_space, self.action_space = self._spaces()
        self._steps: int | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        super().reset(seed=seed)
        self._stepper.move_first(RESTART)
        self._steps = 0
        return self._stepper.observations[0].copy(), {}

    def step(self, action: Any) -> tuple[Bits, float, bool, bool, Info]:
        if self._steps is None:
            raise ResetNeeded("call reset() before step()")
        index, task, stepper = operator.index(action), self.task, self._stepper
        if not 0 <= index < len(task.cost):
            raise self._bad_action()
        self._steps += 1
        reward, chance = -task.cost[index], task.success[index]
        succeeded = stepper.masks.item(index) and (chance == 1 or self.np_random.random() < chance)
        standing = stepper.move_first(index) if succeeded else stepper.standings.item(0)
        terminated = standing == AT_GOAL
        if terminated and succeeded:
            reward += task.scenario.reward
        truncated = not terminated and (standing != GOING or self._steps >= self.max_steps)
        return self._stepper.observations[0].copy(), reward, terminated, truncated, {"succeeded": succeeded}

    def action_masks(self) -> Flags:
        """Which actions apply now, and are not denied."""
        mask: Flags = self._stepper.masks[0].copy()
        return mask

    def render(self) -> Any:
        return self._text(0) if self.render_mode else None


class AttackVectorEnv(_Attacks, VectorEnv):
    """The step after an episode's end ignores its action and starts the next, as is usual in Gymnasium."""

    metadata: ClassVar[Info] = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, task: Task, num_envs: int, max_steps: int, render_mode: str | None = None) -> None:
        super().__init__(task, num_envs, max_steps, render_mode)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._costs, self._chances = np.array(task.cost), np.array(task.success)
        self._rows = np.arange(num_envs)
        self._over = np.zeros(num_envs, np.bool_)
        self._steps: Words | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        super().reset(seed=seed)
        self._stepper.restart()
        self._steps, self._over = np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs, np.bool_)
        return self._stepper.observations.copy(), {}

    def step(self, actions: Any) -> tuple[Bits, NDArray[np.float64], Flags, Flags, Info]:
        if self._steps is None:
            raise ResetNeeded("call reset() before step()")
        actions, stepper, going = self._checked(np.asarray(actions)), self._stepper, ~self._over
        lucky = self.np_random.random(self.num_envs) < self._chances[actions]
        succeeded = going & lucky & stepper.masks[self._rows, actions]
        stepper.move(np.where(succeeded, actions, np.where(going, STAY, RESTART)))
        self._steps = (self._steps + 1) * going
        terminated = going & (stepper.standings == AT_GOAL)
        truncated = going & ~terminated & ((stepper.standings != GOING) | (self._steps >= self.max_steps))
        rewards = self.task.scenario.reward * (terminated & succeeded) - going * self._costs[actions]
        self._over = terminated | truncated
        info = {"succeeded": succeeded, "_succeeded": going}
        return stepper.observations.copy(), rewards, terminated, truncated, info

    def action_masks(self) -> Flags:
        """A row for each environment."""
        return self._stepper.masks.copy()

    def render(self) -> Any:
        return tuple(map(self._text, range(self.num_envs))) if self.render_mode else None

    def _checked(self, actions: NDArray[Any]) -> Words:
        if actions.shape != (self.num_envs,):
            raise InputError(f"error: give {self.num_envs} actions, not an array of shape {actions.shape}")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= len(self._costs):
            raise self._bad_action()
        return actions.astype(np.int64)
