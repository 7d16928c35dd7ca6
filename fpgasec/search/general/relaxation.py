"""The delete relaxation of the operators: whatever is once true stays true.

It is a set of rules, each of which derives an atom from some premises. Whatever an attack achieves can be
derived, at no more cost, so what cannot be derived is out of reach. What holds at the start is the atom TRUE.
The rules of one operator share a *label*, which is paid for once. Three things keep it small and tight:

- Copies are followed in *layers*. A layer's atom says that one of its secrets is in a place, so secrets that
  serve a goal equally can share a layer. Secrets in no layer are left out.
- Operators that fan out to the same places pass a hub, so a mesh has as many rules as slots.
- Where every change of a slot's module wipes the slot, a copy that was taken there is sent only by the module
  that it was taken with, and each module's sends have a label of their own.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from copy import copy as shallow_copy
from typing import Any, NamedTuple

from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, place_of
from fpgasec.mdp.variables import Fact
from fpgasec.search.general.conditions import Condition, Literal, Part, members
from fpgasec.search.general.operators import Operator, Operators
from fpgasec.search.incumbent import Working

TRUE = 0
FREE = 0
"""The label of rules that only define an atom."""
NO_PLACE = -1
_ANY_VALUE = -1


class Rule(NamedTuple):
    premises: tuple[int, ...]
    conclusion: int
    label: int = FREE
    copy: int = TRUE
    """In a rule that moves a copy, the premise that says where it was."""
    place: int = NO_PLACE
    """Where it puts the copy, unless that is a hub."""
    layer: int | None = None
    """Whose copy it moves, if it is a send."""


class Relaxation:
    def __init__(self, operators: Operators, layer_of: Mapping[int, int]) -> None:
        self.operators, self.vocabulary, self.layer_of = operators.all, operators.vocabulary, layer_of
        self.task = operators.task
        self.rules: list[Rule] = []
        self.labels: list[Operator | None] = [None]
        self.arrivals: dict[int, set[int]] = {layer: set() for layer in sorted(set(layer_of.values()))}
        """By layer, the atoms of a copy that has left the module that it was taken with."""
        self.takes: defaultdict[int, list[int]] = defaultdict(list)
        """By copy, the labels of the operators that assign it."""
        self.assigners: defaultdict[int, list[Operator]] = defaultdict(list)
        self.literal_of: dict[int, Literal] = {}
        self.place_of: dict[int, int] = {}
        """What the atoms of variables say, and those of copies."""
        self._wants_nowhere = operators.wants_nowhere
        self._atoms: dict[Hashable, int] = {TRUE: TRUE}
        self._start: defaultdict[int, int] = defaultdict(int)
        self._assigned: defaultdict[int, int] = defaultdict(int)
        self._modules: dict[int, list[int]] = {}
        """By the place of each slot that is wiped with every change, the slot's values for each module."""
        self._taken_with: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        """By layer and place, each module that a copy can be taken with, and the atom for that."""
        self._twins: dict[tuple[int, int], int] = {}
        self._twin_labels: dict[tuple[int, int], int] = {}
        self.keys = {copy: self._at(copy, LEAKED) for copy in sorted(operators.keys)}
        """By key, the atom for its leak."""

    def build(self) -> Working[None]:
        for copy, layer in self.layer_of.items():
            self._start[layer] |= self.vocabulary.start[copy]
        self._survey()
        # First, since a guard on a copy must find every atom that a take can conclude.
        conclusions = [list(self._conclusions(operator)) for operator in self.operators]
        for operator, assigned in zip(self.operators, conclusions, strict=True):
            count, label = len(self.rules), self._new_label(operator) if assigned else FREE
            for copy in self.layer_of.keys() & operator.assigns.keys():
                self.takes[copy].append(label)
            for when, conclusion in assigned:
                self._add_rule(self._premises(operator.guard, when), conclusion, label)
            if operator.fan or self._wants_nowhere or any(to != NOWHERE for to in operator.moves.values()):
                self._add_moves(operator, label)
            yield 5 + 8 * (len(self.rules) - count) + len(operator.fan) // 10

    def repriced(self, operators: Operators) -> "Relaxation":
        """A copy that can grow apart from this, for operators of the same `structure`."""
        twin, new = shallow_copy(self), dict(zip(self.operators, operators.all, strict=True))
        twin.operators, twin.vocabulary, twin.task = operators.all, operators.vocabulary, operators.task
        twin.labels = [each and new[each] for each in self.labels]
        twin.assigners = defaultdict(
            list, {key: [new[each] for each in self.assigners[key]] for key in self.assigners}
        )
        twin.place_of = self.place_of.copy()
        twin.arrivals = {layer: atoms.copy() for layer, atoms in self.arrivals.items()}
        twin.rules, twin._atoms, twin._twins, twin._twin_labels = (
            self.rules.copy(),
            self._atoms.copy(),
            {},
            {},
        )
        return twin

    def atoms_of(self, options: Iterable[Literal]) -> list[int]:
        """Atoms of which one is derived whenever one of the literals holds or is made to."""
        found: dict[int, None] = {}
        for variable, values in options:
            if (layer := self.layer_of.get(variable)) is None:
                atoms = [
                    self._atom((variable, value)) for value in members(values & self._assigned[variable])
                ]
                start = self.vocabulary.start[variable]
            else:
                atoms = [self._at(layer, place) for place in members(values)]
                atoms += (
                    atom for place in members(values) for atom in self._taken_with[layer, place].values()
                )
                start = self._start[layer]
            found.update(dict.fromkeys([TRUE, *atoms] if values & start else atoms))
        return list(found)

    def early_twin(self, number: int, key: int) -> int:
        """The same rule, with a label that stands for the uses of its send until the key is leaked."""
        if (number, key) not in self._twins:
            rule = self.rules[number]
            if (rule.label, key) not in self._twin_labels:
                self._twin_labels[rule.label, key] = self._new_label(self.labels[rule.label])
            self._twins[number, key] = len(self.rules)
            self.rules.append(rule._replace(label=self._twin_labels[rule.label, key]))
        return self._twins[number, key]

    def _survey(self) -> None:
        vocabulary = self.vocabulary
        for slot, loaded in enumerate(vocabulary.layout.loaded):
            facts = (Fact(loaded, position) for position in range(len(loaded.values)))
            self._modules[place_of(slot)] = [vocabulary.literal(fact)[1] for fact in facts]
        for operator in self.operators:
            allowed = dict(operator.guard.literals)
            for variable, cases in operator.assigns.items():
                results, place = sum(result for result, _ in cases), place_of(variable)
                self._assigned[variable] |= results
                self.assigners[variable].append(operator)
                if place in self._modules and operator.moves.get(place) != NOWHERE:
                    values = results | allowed.get(variable, vocabulary.domains[variable])
                    if all(values & ~module for module in self._modules[place]):
                        del self._modules[place]

    def _atom(self, key: Hashable) -> int:
        return self._atoms.setdefault(key, len(self._atoms))

    def _at(self, layer: int, place: int) -> int:
        self.arrivals[layer].add(atom := self._atom(("at", layer, place)))
        self.place_of[atom] = place
        return atom

    def _either(self, key: Hashable, atoms: list[int]) -> int:
        """One atom for any of these."""
        if len(atoms) == 1:
            return atoms[0]
        if key not in self._atoms:
            self.rules += [Rule((atom,), self._atom(key)) for atom in atoms]
        return self._atom(key)

    def _premises(self, guard: Condition, further: Literal | None) -> list[int]:
        vocabulary, literals = self.vocabulary, dict(guard.literals)
        if further:
            literals[further[0]] = literals.get(further[0], _ANY_VALUE) & further[1]
        premises = []
        parts: list[Part] = [*literals.items(), *guard.disjunctions]
        for each in parts:
            if isinstance(each, int) or vocabulary.domains[each[0]] & ~each[1]:
                known = self._atoms.get(key := ("either", each))
                premises.append(known or self._either(key, self.atoms_of(vocabulary.options_of(each))))
                if not isinstance(each, int) and each[0] not in self.layer_of:
                    self.literal_of.setdefault(premises[-1], each)
        return premises

    def _add_rule(self, premises: list[int], *fields: Any) -> None:
        self.rules.append(Rule(tuple(sorted(set(premises) - {TRUE})) or (TRUE,), *fields))

    def _new_label(self, operator: Operator | None) -> int:
        self.labels.append(operator)
        return len(self.labels) - 1

    def _conclusions(self, operator: Operator) -> Iterator[tuple[Literal | None, int]]:
        """The atom for each value that the operator may assign, and when it does."""
        for variable, cases in operator.assigns.items():
            if variable in self.layer_of or variable not in self.vocabulary.copies:
                for result, when in cases:
                    yield when, self._conclusion(operator, variable, result.bit_length() - 1)

    def _conclusion(self, operator: Operator, variable: int, value: int) -> int:
        if (layer := self.layer_of.get(variable)) is None:
            self.literal_of[atom := self._atom((variable, value))] = variable, 1 << value
            return atom
        if (slot := value - FIRST_SLOT_PLACE) not in operator.assigns:
            allowed = dict(operator.guard.literals).get(slot, _ANY_VALUE)
            for module in self._modules.get(value, ()):
                if not allowed & self.vocabulary.domains[slot] & ~module:
                    atom = self._taken_with[layer, value][module] = self._atom(("with", layer, value, module))
                    self.place_of[atom] = value
                    return atom
        return self._at(layer, value)

    def _add_moves(self, operator: Operator, label: int) -> None:
        for origin, destination in operator.moves.items():
            places = list(operator.fan or (destination,))
            for module, premises in self._senders(operator, origin):
                label = self._new_label(operator) if operator.fan or not label else label
                for layer in self.arrivals:
                    copy, sent = self._sent_by(layer, origin, module), layer if operator.fan else None
                    if len(places) > 2:
                        self._add_rule(
                            [*premises, copy],
                            self._hub(layer, [origin, *places]),
                            label,
                            copy,
                            NO_PLACE,
                            sent,
                        )
                        continue
                    for place in places:
                        self._add_rule([*premises, copy], self._at(layer, place), label, copy, place, sent)

    def _senders(self, operator: Operator, origin: int) -> Iterator[tuple[int, list[int]]]:
        """Each module that can be loaded in the origin when the operator applies, and the premises then."""
        if origin not in self._modules:
            yield _ANY_VALUE, self._premises(operator.guard, None)
            return
        slot = origin - FIRST_SLOT_PLACE
        allowed = dict(operator.guard.literals).get(slot, _ANY_VALUE)
        for module in self._modules[origin]:
            if module & allowed:
                yield module, self._premises(operator.guard, (slot, module))

    def _sent_by(self, layer: int, place: int, module: int) -> int:
        atoms = [TRUE] * (self._start[layer] >> place & 1) + [self._at(layer, place)]
        if own := self._taken_with[layer, place].get(module):
            atoms.append(own)
        return self._either(("sent by", layer, place, module), atoms)

    def _hub(self, layer: int, places: list[int]) -> int:
        """An atom that leads to each place. They include the sender's own, so a mesh shares one hub."""
        if (key := ("hub", layer, frozenset(places))) not in self._atoms:
            hub = self._atom(key)
            self.rules += [Rule((hub,), self._at(layer, place), FREE, hub, place) for place in sorted(key[2])]
        return self._atoms[key]
