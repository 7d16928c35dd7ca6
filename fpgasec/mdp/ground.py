"""What each action, condition and goal means. Everything else reads the table that is made here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import assert_never

from fpgasec.mdp.layout import LEAKED, NOWHERE, Layout, lay_out, place_of
from fpgasec.mdp.table import Clause, Effect, Guard, Mdp, Task
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.design import Design
from fpgasec.model.pricing import Prices, price, rules_in_force
from fpgasec.model.scenario import Cut, Goal, Need, Scenario, Term, conditions_in_force

_NEVER = Guard(((),))


def ground(design: Design, layout: Layout | None = None) -> Mdp:
    """Given the `layout` of a design with the same parts, the two tables have the same variables."""
    meanings = _Meanings(design, layout or lay_out(design))
    guards, effects = zip(*map(meanings.of, design.actions), strict=True)
    return Mdp(design, meanings.layout, guards, effects)


def ground_scenario(
    mdp: Mdp, scenario: Scenario, prices: Prices | None = None, mitigations: Collection[int] = ()
) -> Task:
    """The scenario with these further mitigations in place. `prices` stands in for what the rules give."""
    design, layout = mdp.design, mdp.layout
    prices = prices or price(design, rules_in_force(design, scenario, mitigations))
    assumed = [layout.tampered[module] for module in scenario.tampered]
    assumed += [layout.acquired[capability] for capability in scenario.acquired]
    restart = next(
        index
        for index, action in enumerate(design.actions)
        if action.kind is Kind.RECONFIGURE and action.subject == design.start_event
    )
    return Task(
        mdp=mdp,
        scenario=scenario,
        start=mdp.successor(sum(1 << flag.offset for flag in assumed), restart),
        goal=ground_goal(layout, scenario.goal),
        guards=guards_under(mdp, *conditions_in_force(design.mitigations, scenario, mitigations)),
        cost=tuple(prices.cost),
        success=tuple(0.0 if denied else p for p, denied in zip(prices.success, prices.denied, strict=True)),
    )


def with_goal(task: Task, goal: Goal) -> Task:
    return replace(task, scenario=replace(task.scenario, goal=goal), goal=ground_goal(task.mdp.layout, goal))


def ground_goal(layout: Layout, goal: Goal) -> Guard:
    def ways_to_meet(target: int) -> Clause:
        match goal.verb:
            case "leak":
                return (_fact(layout, Term("leaked", target)),)
            case "control":
                return (_fact(layout, Term("controlled", target)),)
            case "acquire":
                return (_fact(layout, Term("acquired", target)),)
            case "reach":
                return tuple(Fact(layout.copy[target], place_of(slot)) for slot in goal.slots)
        assert_never(goal.verb)

    clauses = tuple(map(ways_to_meet, goal.targets))
    return Guard(clauses if goal.quantifier == "all" else (tuple(f for clause in clauses for f in clause),))


def guards_under(mdp: Mdp, needs: Collection[Need], cuts: Collection[Cut]) -> tuple[Guard, ...]:
    """The table's guards, tightened by some `need` and `cut` lines."""
    if not needs and not cuts:
        return mdp.guards
    guards = list(mdp.guards)
    if gone := frozenset[tuple[int, int, int]]().union(*(cut.links for cut in cuts)):
        meanings, touched = _Meanings(mdp.design, mdp.layout, gone), {network for network, _, _ in gone}
        for index, action in enumerate(mdp.design.actions):
            if action.kind in (Kind.TRANSFER, Kind.TAMPER_MODULE) and action.via in touched:
                guards[index] = meanings.of(action)[0]
    for need in needs:
        clauses = ground_condition(mdp.layout, need.clauses)
        # Actions that shared a guard go on sharing one, which the search's operators rely on for speed.
        shared = {id(guards[index]): guards[index] for index in need.actions}
        tightened = {key: Guard(guard.clauses + clauses, guard.carrying) for key, guard in shared.items()}
        for index in need.actions:
            guards[index] = tightened[id(guards[index])]
    return tuple(guards)


def ground_condition(layout: Layout, clauses: Iterable[Iterable[Term]]) -> tuple[Clause, ...]:
    return tuple(tuple(_fact(layout, term) for term in clause) for clause in clauses)


def _fact(layout: Layout, term: Term) -> Fact:
    match term.state:
        case "loaded":
            return layout.is_loaded(term.subject)
        case "controlled":
            return layout.is_controlled(term.subject)
        case "leaked":
            return Fact(layout.copy[term.subject], LEAKED)
        case "acquired":
            return Fact(layout.acquired[term.subject], 1)
    assert_never(term.state)


class _Meanings:
    def __init__(self, design: Design, layout: Layout, cut: Collection[tuple[int, int, int]] = ()) -> None:
        self.design, self.layout, self.cut = design, layout, cut
        self.held = [layout.is_held(slot) for slot in range(len(design.slots))]
        senders: defaultdict[tuple[int, int], list[Fact]] = defaultdict(list)
        for index, network in enumerate(design.networks):
            for origin, slot in network.links:
                if (index, origin, slot) not in cut:
                    senders[index, slot].append(self.held[origin])
        self.held_senders = {key: tuple(facts) for key, facts in senders.items()}
        self.can_send = [
            Guard(
                ((held, *(layout.is_loaded(m) for m in modules if design.modules[m].relays)),), place_of(slot)
            )
            for slot, (held, modules) in enumerate(zip(self.held, layout.residents, strict=True))
        ]

    def of(self, action: Action) -> tuple[Guard, Effect]:
        layout, subject = self.layout, action.subject
        match action.kind:
            case Kind.TRANSFER:
                assert action.target is not None
                is_cut = (action.via, subject, action.target) in self.cut
                sent = Effect(moves=((place_of(subject), place_of(action.target)),))
                return _NEVER if is_cut else self.can_send[subject], sent
            case Kind.RECONFIGURE:
                return self.reconfigure(subject)
            case Kind.TAMPER_BITSTREAM:
                assert action.via is not None
                updater = () if action.via == STORAGE else ((layout.is_controlled(action.via),),)
                return _raise_flag(layout.tampered[subject], *updater)
            case Kind.TAMPER_MODULE:
                assert action.via is not None
                slot = layout.slot_of[subject]
                senders = () if action.via == OUTSIDE else (self.held_senders.get((action.via, slot), ()),)
                return _raise_flag(layout.held[slot], (layout.is_loaded(subject),), *senders)
            case Kind.EXTRACT:
                return self.take(action, place_of(layout.slot_of[subject]), layout.is_controlled(subject))
            case Kind.EAVESDROP:
                return self.listen(action, layout.is_loaded(subject))
            case Kind.RECOVER:
                return self.listen(action)
            case Kind.LEAK:
                io = layout.is_loaded if self.design.modules[subject].relays else layout.is_controlled
                place = place_of(layout.slot_of[subject])
                return Guard(((io(subject),),), place), Effect(moves=((place, LEAKED),))
            case Kind.ACQUIRE:
                return _raise_flag(layout.acquired[subject])
        assert_never(action.kind)

    def reconfigure(self, index: int) -> tuple[Guard, Effect]:
        event, layout = self.design.events[index], self.layout
        placed = [(module, layout.slot_of[module]) for module in event.modules]
        triggers = tuple(map(layout.is_controlled, event.only_by))
        return Guard((triggers,) if triggers else ()), Effect(
            writes=tuple((layout.loaded[slot], layout.position[module]) for module, slot in placed),
            mirrors=tuple((layout.tampered[module], layout.held[slot]) for module, slot in placed),
            moves=tuple((place_of(slot), NOWHERE) for _, slot in placed),
        )

    def listen(self, action: Action, *access: Fact) -> tuple[Guard, Effect]:
        assert action.target is not None
        if action.target == OUTSIDE:
            return self.take(action, LEAKED, *access)
        return self.take(action, place_of(action.target), *access, self.held[action.target])

    def take(self, action: Action, place: int, *access: Fact) -> tuple[Guard, Effect]:
        assert action.secret is not None
        copy = self.layout.copy[action.secret]
        elsewhere = (Fact(copy, there, equal=False) for there in sorted({LEAKED, place}))
        return Guard.of(*access, *elsewhere), Effect(writes=((copy, place),))


def _raise_flag(flag: Variable, *clauses: Clause) -> tuple[Guard, Effect]:
    return Guard(((Fact(flag, 0),), *clauses)), Effect(writes=((flag, 1),))
