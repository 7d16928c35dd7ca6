"""What the searches found out about one scenario, and the result that it makes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Task
from fpgasec.model.scenario import Requirement, is_below
from fpgasec.results import explain
from fpgasec.results.describe import describe_path, describe_state
from fpgasec.results.report import Alternative, Blocker, ScenarioResult, SecretResult
from fpgasec.results.spread import spread_of
from fpgasec.search.alternatives import Ranking
from fpgasec.search.each_secret import best_of
from fpgasec.search.outcome import Outcome


@dataclass(slots=True)
class Findings:
    task: Task
    outcome: Outcome = field(default_factory=lambda: Outcome(None, 0.0))
    secrets: dict[int, Outcome] = field(default_factory=dict)
    ranking: Ranking = field(default_factory=Ranking)
    blockers: tuple[Blocker, ...] = ()

    def take_secrets(self, secrets: dict[int, Outcome]) -> None:
        """The table can settle what the search left open, and the verdict must never contradict it."""
        self.secrets, goal = secrets, self.task.scenario.goal
        if self.outcome.proved or goal.verb != "leak":
            return
        cells = [secrets[target] for target in goal.targets]
        if goal.quantifier == "all" and len(cells) > 1:
            implied = Outcome(None, max(cell.lower_bound for cell in cells))
        else:
            weakest = min(cells, key=lambda cell: cell.cost).attack
            attack = replay(self.task, weakest.actions) if weakest else None
            implied = Outcome(attack, min(cell.lower_bound for cell in cells))
        self.outcome = best_of(self.outcome, implied)

    def take_ranking(self, ranking: Ranking) -> None:
        self.ranking = ranking
        if ranking.attacks:
            self.outcome = best_of(self.outcome, Outcome(ranking.attacks[0], 0.0))

    def result(self) -> ScenarioResult:
        task, scenario, design = self.task, self.task.scenario, self.task.mdp.design
        outcome, requirement = self.outcome, scenario.requirement
        steps = describe_path(task, outcome.attack.actions) if outcome.attack else ()
        return ScenarioResult.between(
            outcome.lower_bound,
            outcome.cost,
            name=scenario.name,
            title=scenario.title,
            goal=explain.describe_goal(design, scenario.goal),
            requirement=requirement.verdict(outcome.cost, outcome.lower_bound) if requirement else None,
            require=explain.describe_require(requirement) if requirement else None,
            start=describe_state(task, task.start),
            actions=steps,
            spread=spread_of(steps) if outcome.attack else None,
            alternatives=tuple(self._alternatives()),
            no_more_alternatives=self.ranking.complete,
            blockers=self.blockers,
            secrets=tuple(
                SecretResult.between(
                    cell.lower_bound,
                    cell.cost,
                    secret=design.secrets[secret].name,
                    actions=tuple(design.actions[a].name for a in cell.attack.actions) if cell.attack else (),
                )
                for secret, cell in self.secrets.items()
            ),
            weak_secrets=self._weak_secrets(outcome, requirement) if requirement else (),
            assumptions=explain.describe_assumptions(task),
            at_medians=outcome.status != "unreachable" and explain.rests_on_medians(task),
            statements=explain.describe_statements(design, scenario),
        )

    def _alternatives(self) -> Iterator[Alternative]:
        for place, attack in enumerate(self.ranking.attacks[1:], start=1):
            steps, proved = describe_path(self.task, attack.actions), place < self.ranking.proved
            yield Alternative(cost=attack.cost, actions=steps, spread=spread_of(steps), proved=proved)

    def _weak_secrets(self, outcome: Outcome, requirement: Requirement) -> tuple[str, ...]:
        goal, minimum = self.task.scenario.goal, requirement.minimum_cost
        if goal.quantifier != "all" or len(goal.targets) == 1 or outcome.verdict(minimum) != "met":
            return ()
        own = set(goal.targets if goal.verb == "leak" else ())
        weak = sorted(
            (secret not in own, cell.cost, secret)
            for secret, cell in self.secrets.items()
            if is_below(cell.cost, minimum)
        )
        return tuple(self.task.mdp.design.secrets[secret].name for *_, secret in weak)
