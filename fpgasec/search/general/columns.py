"""The lists that the general search's kernels work on, and their heap of atoms."""

from typing import NamedTuple

UNKNOWN, IN_ZONE, BEFORE_ZONE, BEHIND_ZONE = range(4)
HEAP_SIZE, WORK, BEGUN = range(3)


class Rules(NamedTuple):
    """Each `first_` list says where each one's run begins in the list after it, and where the last ends."""

    conclusion: list[int]
    label: list[int]
    copy: list[int]
    first_premise: list[int]
    premises: list[int]
    first_user: list[int]
    users: list[int]
    first_maker: list[int]
    makers: list[int]
    first_labelled: list[int]
    labelled: list[int]


class Parts(NamedTuple):
    """A goal, each part of which needs one of its atoms. `width` is that of the part's widest cut so far."""

    width: list[int]
    first_option: list[int]
    options: list[int]


class Workspace(NamedTuple):
    # By label.
    cost: list[float]
    residual: list[float]
    cut: list[int]
    is_cut: list[int]
    # By rule.
    supporter: list[int]
    excess: list[float]
    missing: list[int]
    # By atom.
    depth: list[float]
    first_depth: list[float]
    distance: list[float]
    made_by: list[int]
    used_by: list[int]
    heap: list[int]
    heap_place: list[int]
    side: list[int]
    queue: list[int]
    counters: list[int]
    bound: list[float]


def new_workspace(costs: list[float], rules: int, atoms: int) -> Workspace:
    sizes = dict.fromkeys(Workspace._fields, atoms + 1) | {"counters": 3, "bound": 1}
    sizes |= dict.fromkeys(("cost", "residual", "cut", "is_cut"), len(costs))
    sizes |= dict.fromkeys(("supporter", "excess", "missing"), rules)
    return Workspace._make([0] * size for size in sizes.values())._replace(cost=costs.copy())


def lower(space: Workspace, keys: list[float], atom: int, key: float) -> None:
    """Give an atom a lower key, and move it up the heap, in which places count from 1."""
    heap, heap_place = space.heap, space.heap_place
    keys[atom], place = key, heap_place[atom]
    if not place:
        space.counters[HEAP_SIZE] = place = space.counters[HEAP_SIZE] + 1
    while place > 1 and keys[heap[place >> 1]] > key:
        heap[place] = above = heap[place >> 1]
        heap_place[above] = place
        place >>= 1
    heap[place], heap_place[atom] = atom, place


def pop(space: Workspace, keys: list[float]) -> int:
    heap, heap_place, size = space.heap, space.heap_place, space.counters[HEAP_SIZE] - 1
    first, last, place = heap[1], heap[size + 1], 1
    while 2 * place <= size:
        child = 2 * place + (2 * place < size and keys[heap[2 * place + 1]] < keys[heap[2 * place]])
        if keys[heap[child]] >= keys[last]:
            break
        heap[place], heap_place[heap[child]] = heap[child], place
        place = child
    heap[place], heap_place[last] = last, place
    heap_place[first], space.counters[HEAP_SIZE] = 0, size
    return first
