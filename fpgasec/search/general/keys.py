"""Tells apart the sends before and after a key is leaked, which the relaxation would pay for only once.

A *key* is a secret that guards or several parts of the goal ask for, and that stays leaked once it is. So its
sends come before its leak. One that cannot be derived without that leak comes after, and is a second use.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from fpgasec.search.general.relaxation import TRUE, Relaxation


def split_sends(relaxation: Relaxation, numbers: list[int], paid: Collection[int]) -> list[int]:
    """The rules, with a label of its own for the early use of each send that may also be used late.

    The old label then stands for late uses alone. A paid one is left whole, as its use may be either.
    """
    rules = relaxation.rules
    for key, leaked in relaxation.keys.items():
        own = {rules[number].label for number in numbers if rules[number].layer == key}.difference(paid)
        if not own:
            continue
        sends = [
            number for number in numbers if rules[number].label in own and rules[number].layer is not None
        ]
        early = _derived_without(relaxation, numbers, leaked)
        late = {number for number in sends if not early.issuperset(rules[number].premises)}
        twice = {rules[number].label for number in late if rules[number].layer != key}
        moved = {number for number in sends if rules[number].label in twice}
        numbers = [number for number in numbers if number not in moved or rules[number].layer != key]
        numbers += (relaxation.early_twin(number, key) for number in sorted(moved - late))
    return numbers


def _derived_without(relaxation: Relaxation, numbers: Sequence[int], barred: int) -> set[int]:
    rules, users = relaxation.rules, defaultdict[int, list[int]](list)
    for number in numbers:
        for atom in rules[number].premises if rules[number].conclusion != barred else ():
            users[atom].append(number)
    derived, waiting = {TRUE}, [TRUE]
    while waiting:
        for rule in map(rules.__getitem__, users[waiting.pop()]):
            if rule.conclusion not in derived and derived.issuperset(rule.premises):
                derived.add(rule.conclusion)
                waiting.append(rule.conclusion)
    return derived
