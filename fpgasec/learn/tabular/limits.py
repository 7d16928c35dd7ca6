"""Where runs and episodes stop. All are counts, so that a seed gives the same result on any machine.

Work is counted by the kernels, in units of a few machine instructions, so that a step on a large design
weighs more than one on a small design.
"""

import math

from fpgasec.learn.dynamics import pack_state
from fpgasec.learn.estimate.estimator import new_estimator
from fpgasec.learn.thrift import thrifty
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Learning

STRETCH = 30_000_000
"""The work between two looks at Ctrl-C and progress. It has no effect on results."""
DEFAULT_BUDGET = 4_000_000_000
"""The work of a run of the default number of episodes, or fewer. More episodes get more in proportion."""
PATIENCE = DEFAULT_BUDGET // 2
"""The work after which a run gives up if no episode has finished meanwhile."""
EVALUATION = DEFAULT_BUDGET // 8
"""The work allowed for following the final policy into states that only have an estimate."""
LOGGED_EPISODES = 1 << 16
LONGEST_EPISODE = 1 << 50

_TEXTBOOK_STEPS = 100_000
_ATTEMPTS_MARGIN = 100
_PLAUSIBLE_COST = 10


def budget(episodes: int, effort: float) -> int:
    return int(min(DEFAULT_BUDGET * max(1, episodes / Learning().episodes) * effort, 2.0**62))


def step_shift(actions: int) -> int:
    """The work of a textbook step, as a power of two."""
    return (16 + actions // 4).bit_length() - 1


def guided_choices(task: Task) -> int:
    """A guided episode is cut off after this many actions, however many attempts each of them takes."""
    return 3_000 + 60 * len(task.mdp.design.modules)


def textbook_max_steps(task: Task) -> int:
    """Enough to try each action often, even at the odds of the rarest."""
    attempts = _ATTEMPTS_MARGIN * len(task.success) / _rarest_needed(task)
    return int(min(_TEXTBOOK_STEPS + attempts, LONGEST_EPISODE))


def exploring_attempts(task: Task) -> int:
    """Without an estimate to lead it there, a guided run can get past a rare success only by exploring."""
    return int(min(1 / _rarest_needed(task), LONGEST_EPISODE))


def _rarest_needed(task: Task) -> float:
    """The lowest success among the actions that are cheap enough to be part of a good attack."""
    guards = thrifty(task)
    if all(task.success[action] == 1 for action in guards):
        return 1.0
    least = new_estimator(task)(pack_state(task, task.start))
    plausible = (
        action for action in guards if task.expected_cost(action) <= _PLAUSIBLE_COST * least < math.inf
    )
    return min((task.success[action] for action in plausible), default=1.0)
