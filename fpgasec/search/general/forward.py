"""Dijkstra's algorithm on the table itself. On a small design there can be far fewer states than subgoals."""

import heapq
import math

from fpgasec.mdp.table import Task
from fpgasec.search.incumbent import Attempt, Incumbent, Working

BYTES_A_STATE = 400
MOST_BITS = 64


def search_forwards(task: Task, incumbent: Incumbent, attempt: Attempt, memory: int) -> Working[None]:
    if task.mdp.layout.bits > MOST_BITS:
        return
    available = [action for action, success in enumerate(task.success) if success]
    queue, reached = [(0.0, task.start)], {task.start: (0.0, task.start, -1)}
    while queue and BYTES_A_STATE * len(reached) < memory:
        cost, state = heapq.heappop(queue)
        if cost > reached[state][0]:
            continue
        incumbent.prove(cost * (1 - 1e-12))
        if task.is_goal(state):
            actions = []
            while state != task.start:
                _, state, action = reached[state]
                actions.append(action)
            attempt(actions[::-1])
            return
        for action in available:
            if task.applies(action, state):
                after, further = task.mdp.successor(state, action), cost + task.expected_cost(action)
                if further < reached.get(after, (math.inf,))[0]:
                    reached[after] = further, state, action
                    heapq.heappush(queue, (further, after))
        yield 3 * len(available)
    if not queue:
        incumbent.prove(math.inf)
