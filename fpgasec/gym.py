"""A scenario as a Gymnasium environment, single or batched.

Actions: one for each of the design's, in the order of `action_names`. One step is one attempt.
Observations: the whole state as zeros and ones, in the order of `observation_names`.
Start: `evInit` is loaded, and only what the scenario assumes is tampered with.
Rewards: minus the attempt's cost, plus the scenario's `reward` at the goal. A masked action just fails.
Episode end: terminated at the goal; truncated after `max_steps` attempts, or where no action applies.
"""

import operator
import os
from collections.abc import Sequence
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import NDArray

from fpgasec.errors import InputError
from fpgasec.extras import from_rl_extra
from fpgasec.learn.dynamics import Words
from fpgasec.learn.observation import features
from fpgasec.learn.stepping import AT_GOAL, GOING, RESTART, STAY, move_all, move_one, new_batch
from fpgasec.learn.tabular.limits import textbook_max_steps
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.layout import WORD_BITS
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.results.describe import describe_state

with from_rl_extra("fpgasec.gym"):
    from gymnasium import Env, spaces
    from gymnasium.error import ResetNeeded
    from gymnasium.utils import seeding
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space

Source = Design | str | os.PathLike[str]
Bits = NDArray[np.int8]
Flags = NDArray[np.bool_]
Info = dict[str, Any]

_METADATA = {"render_modes": ["ansi"], "render_fps": 4}
_DRAWN_AHEAD = 64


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
        self.observation_names = tuple(features(task, with_places=True))
        self._batch = new_batch(task, count)

    def _spaces(self) -> tuple[spaces.MultiBinary, "spaces.Discrete[np.int64]"]:
        return spaces.MultiBinary(len(self.observation_names)), spaces.Discrete(len(self.action_names))

    def _bad_action(self) -> InputError:
        return InputError(f"error: an action must be a whole number from 0 to {len(self.action_names) - 1}")

    def _text(self, row: int) -> str:
        words = self._batch.states[row].view(np.uint64).tolist()
        packed = sum(word << WORD_BITS * at for at, word in enumerate(words))
        state = describe_state(self.task, packed)
        parts = {
            "loaded": state.loaded,
            "controlled": state.controlled,
            "tampered": state.tampered,
            "carried": tuple(f"{secret} in {slot}" for secret, slot in state.carried.items()),
            "leaked": state.leaked,
        }
        parts |= {"acquired": state.acquired} if self.task.mdp.layout.acquired else {}
        return "".join(f"{label:<12}{', '.join(names) or '-'}\n" for label, names in parts.items())


class AttackEnv(_Attacks, Env[Bits, Any]):
    metadata: ClassVar[Info] = _METADATA  # type: ignore[misc]

    def __init__(self, task: Task, max_steps: int, render_mode: str | None = None) -> None:
        super().__init__(task, 1, max_steps, render_mode)
        self.observation_space, self.action_space = self._spaces()
        self._steps: int | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bits, Info]:
        super().reset(seed=seed)
        move_one(self._batch, 0, RESTART)
        self._steps = 0
        return self._batch.observations[0].copy(), {}

    def step(self, action: Any) -> tuple[Bits, float, bool, bool, Info]:
        if self._steps is None:
            raise ResetNeeded("call reset() before step()")
        index, task, batch = operator.index(action), self.task, self._batch
        if not 0 <= index < len(task.cost):
            raise self._bad_action()
        self._steps += 1
        reward, chance = -task.cost[index], task.success[index]
        succeeded = batch.masks.item(index) and (chance == 1 or self.np_random.random() < chance)
        outlook = move_one(batch, 0, index) if succeeded else batch.outlooks.item(0)
        terminated = outlook == AT_GOAL
        if terminated and succeeded:
            reward += task.scenario.reward
        truncated = not terminated and (outlook != GOING or self._steps >= self.max_steps)
        return self._batch.observations[0].copy(), reward, terminated, truncated, {"succeeded": succeeded}

    def action_masks(self) -> Flags:
        """Which actions apply now, and are not denied."""
        mask: Flags = self._batch.masks[0].copy()
        return mask

    def render(self) -> Any:
        return self._text(0) if self.render_mode else None


class _Draws:
    """For each environment of a batch, the random numbers that a single one with its seed would get."""

    def __init__(self, count: int) -> None:
        self._generators: dict[int, np.random.Generator] = {}
        self._ahead, self._left = np.empty((count, _DRAWN_AHEAD)), np.zeros(count, np.int64)

    def seed(self, row: int, seed: int | None) -> None:
        self._generators[row], self._left[row] = seeding.np_random(seed)[0], 0

    def take(self, rows: Words) -> NDArray[np.float64]:
        for row in rows[self._left[rows] == 0].tolist():
            if row not in self._generators:
                self.seed(row, None)
            self._ahead[row], self._left[row] = self._generators[row].random(_DRAWN_AHEAD)[::-1], _DRAWN_AHEAD
        self._left[rows] -= 1
        return self._ahead[rows, self._left[rows]]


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
        self._rows, self._draws = np.arange(num_envs), _Draws(num_envs)
        self._over = np.zeros(num_envs, np.bool_)
        self._steps: Words | None = None

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Bits, Info]:
        """Reset all, or those in `options["reset_mask"]`. A single seed N stands for N, N + 1 and so on."""
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"error: reset_mask must be an array of {self.num_envs} booleans")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None:
            if len(seed) != self.num_envs:
                raise InputError(f"error: give one seed or a list of {self.num_envs}, not of {len(seed)}")
            for row, each in enumerate(seed):
                if chosen[row] and each is not None:
                    self._draws.seed(row, operator.index(each))
        move_all(self._batch, np.where(chosen, RESTART, STAY))
        self._steps, self._over = (
            np.where(chosen, 0, 0 if self._steps is None else self._steps),
            self._over & ~chosen,
        )
        return self._batch.observations.copy(), {}

    def step(self, actions: Any) -> tuple[Bits, NDArray[np.float64], Flags, Flags, Info]:
        if self._steps is None:
            raise ResetNeeded("call reset() before step()")
        actions, batch, going = self._checked(np.asarray(actions)), self._batch, ~self._over
        succeeded, chances = going & batch.masks[self._rows, actions], self._chances[actions]
        if len(uncertain := np.flatnonzero(succeeded & (chances < 1))):
            succeeded[uncertain] = self._draws.take(uncertain) < chances[uncertain]
        move_all(batch, np.where(succeeded, actions, np.where(going, STAY, RESTART)))
        self._steps = (self._steps + 1) * going
        terminated = going & (batch.outlooks == AT_GOAL)
        truncated = going & ~terminated & ((batch.outlooks != GOING) | (self._steps >= self.max_steps))
        rewards = self.task.scenario.reward * (terminated & succeeded) - going * self._costs[actions]
        self._over = terminated | truncated
        info = {"succeeded": succeeded, "_succeeded": going}
        return batch.observations.copy(), rewards, terminated, truncated, info

    def action_masks(self) -> Flags:
        """A row for each environment."""
        return self._batch.masks.copy()

    def render(self) -> Any:
        return tuple(map(self._text, range(self.num_envs))) if self.render_mode else None

    def _checked(self, actions: NDArray[Any]) -> Words:
        if actions.shape != (self.num_envs,):
            raise InputError(f"error: give {self.num_envs} actions, not an array of shape {actions.shape}")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= len(self._costs):
            raise self._bad_action()
        return actions.astype(np.int64)
