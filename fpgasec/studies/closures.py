"""For a model without mitigations: the single things whose closing would raise the cheapest attack most."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, assert_never

from fpgasec.mdp.replay import replay
from fpgasec.model.actions import OUTSIDE, Action, Kind
from fpgasec.model.design import Design
from fpgasec.model.scenario import is_below
from fpgasec.results.report import Bounds
from fpgasec.results.studies import Closure, ClosureKind
from fpgasec.studies.queries import Answer, Query, Routine, ask, ground_variant, replays, together
from fpgasec.studies.searcher import Searcher
from fpgasec.studies.subproblem import Chosen, Subproblem


class _Candidate(NamedTuple):
    """A `deny` of the selector or, with a `link`, a `cut` of that (network, from, to)."""

    kind: ClosureKind
    selector: str
    link: tuple[int, int, int] | None = None


def rank_closures(scenarios: Sequence[Subproblem], searcher: Searcher) -> Routine[list[Closure]]:
    """Best for the weakest scenario first, then for the next. Those that change nothing are left out."""
    design, bases = scenarios[0].mdp.design, {each: each.known(Chosen()) for each in scenarios}
    denied: dict[_Candidate, list[int]] = {}
    for index, action in enumerate(design.actions):
        for candidate in _denials(design, action):
            denied.setdefault(candidate, []).append(index)
    # Closing what no cheapest attack uses leaves that attack as it is.
    used = {action for base in bases.values() for action in base.actions or ()}
    candidates = [*dict.fromkeys(cut for each, base in bases.items() for cut in _cuts(each, base))]
    candidates += [candidate for candidate, actions in denied.items() if not used.isdisjoint(actions)]
    searcher.announce("closures", len(candidates))

    def close(candidate: _Candidate) -> Routine[list[Answer]]:
        answers = yield from together(
            _without(each, denied.get(candidate, []), candidate.link, len(candidates)) for each in scenarios
        )
        searcher.advance()
        return answers

    results = yield from together(map(close, candidates))
    helpful = [
        pair for pair in zip(candidates, results, strict=True) if any(map(_may_help, bases.values(), pair[1]))
    ]
    helpful.sort(key=lambda pair: _merit(pair[1]), reverse=True)
    names: set[str] = set()
    return [
        Closure(
            kind=kind,
            selector=selector,
            block=_block("cut" if link else "deny", selector, names),
            costs={
                each.scenario.name: Bounds.between(answer.lower_bound, answer.cost)
                for each, answer in zip(scenarios, answers, strict=True)
            },
        )
        for (kind, selector, link), answers in helpful
    ]


def _denials(design: Design, action: Action) -> list[_Candidate]:
    """What could be closed to deny this action. A placed module is closed in all its slots at once."""
    match action.kind:
        case Kind.TRANSFER:
            return [_Candidate("transfer", action.name)]
        case Kind.TAMPER_MODULE:
            return [_Candidate("route", re.sub(r"@\S+", "", action.name))]
        case Kind.TAMPER_BITSTREAM:
            return [_Candidate("bitstream", f"{action.kind}({design.modules[action.subject].placed_name})")]
        case Kind.EAVESDROP:
            return _listening(design, action, "side-channel link", "side channel")
        case Kind.RECOVER:
            return _listening(design, action, "residue link", "residue")
        case Kind.RECONFIGURE | Kind.EXTRACT | Kind.LEAK | Kind.ACQUIRE:
            return []
        case _:
            assert_never(action.kind)


def _listening(design: Design, action: Action, one_link: ClosureKind, whole: ClosureKind) -> list[_Candidate]:
    assert action.via is not None and action.target is not None
    channel = (design.residues if action.kind is Kind.RECOVER else design.side_channels)[action.via]
    link = f"{design.place_name(design.modules[action.subject].slot)} -> {design.place_name(action.target)}"
    candidates = [_Candidate(one_link, f"{action.kind}({link} via {channel.name})")]
    return candidates + [_Candidate(whole, f"{action.kind}(via {channel.name})")] * (len(channel.links) > 1)


def _cuts(scenario: Subproblem, base: Answer) -> Iterator[_Candidate]:
    """The links over which the cheapest attack sends copies or takes control."""
    if base.actions is None:
        return
    design, layout = scenario.mdp.design, scenario.mdp.layout
    task = ground_variant(scenario.mdp, scenario.variant(()))
    attack = replay(task, base.actions)
    for index, state in zip(attack.actions, attack.states, strict=False):
        action, links = design.actions[index], []
        if action.via is None or action.via == OUTSIDE:
            continue
        if action.kind is Kind.TRANSFER and action.target is not None:
            links = [(action.subject, action.target)]
        elif action.kind is Kind.TAMPER_MODULE:
            slot, network = design.modules[action.subject].slot, design.networks[action.via]
            # The guard has only the neighbours that the scenario has not cut off.
            held = {fact for clause in task.guards[index].clauses for fact in clause if fact.holds(state)}
            links = [(a, b) for a, b in network.links if b == slot and layout.is_held(a) in held]
        # With a second held neighbour, no single cut stops the step.
        for a, b in links if len(links) == 1 else ():
            text = f"{design.slots[a].name} -> {design.slots[b].name} via {design.networks[action.via].name}"
            yield _Candidate("link", text, (action.via, a, b))


def _without(
    scenario: Subproblem, denied: list[int], link: tuple[int, int, int] | None, candidates: int
) -> Routine[Answer]:
    """The cheapest attack with these actions denied and this link cut."""
    base, variant = scenario.known(Chosen()), scenario.variant(())._replace(cut=link)
    task = ground_variant(scenario.mdp, variant)
    if base.actions is None or (set(base.actions).isdisjoint(denied) and replays(task, base.actions)):
        return base
    costs = scenario.costs(Chosen())
    costs[denied] = math.inf
    # Where the scenario itself used up its time, all its closures share that much again.
    answer = yield from ask(Query(variant, costs, share=1.0 if base.proved else 1 / candidates))
    return answer._replace(lower_bound=max(answer.lower_bound, base.lower_bound))


def _may_help(base: Answer, after: Answer) -> bool:
    """Beside an unproved attack, a dearer one from a shorter search is no sign of anything."""
    return is_below(base.cost, after.cost if base.proved else after.lower_bound)


def _merit(answers: Iterable[Answer]) -> tuple[list[float], list[float]]:
    """What is certain counts first. Rounding lets equal sums tie."""
    pairs = [(each.cost if each.proved else each.lower_bound, each.cost) for each in answers]
    floors, costs = (sorted(float(f"{cost:.11g}") for cost in column) for column in zip(*pairs, strict=True))
    return floors, costs


def _block(verb: str, selector: str, taken: set[str]) -> str:
    """A mitigation to paste, under a name that is not yet taken."""
    words = [word for word in re.split(r"[ ()@]+", selector) if word not in ("", "->", "via")]
    name = "_".join(["No", *words])
    while name in taken:
        name += "_"
    taken.add(name)
    return f"mitigation {name} price 1 {{ {verb} {selector} }}"
