"""Each run's final greedy policy as CSV: a row for each state that it reaches from the start.

A failed attempt changes nothing, so the policy meets no other states. A run's last row has no action, and its
`outcome` says why.
"""

import csv
import io

from fpgasec.report.csv import inert
from fpgasec.results.attack import Situation, situations
from fpgasec.results.report import Report

_RUN_COLUMNS = ("scenario", "epsilon", "step")
_STATE_COLUMNS = ("loaded", "controlled", "tampered", "carried", "leaked")
_CHOICE_COLUMNS = ("action", "cost", "success", "outcome")


def render_policy(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*_RUN_COLUMNS, *_STATE_COLUMNS, *_CHOICE_COLUMNS, "acquired"])
    for scenario in report.scenarios:
        for run in scenario.runs:
            steps = run.policy.actions
            states = [scenario.start, *situations(report.structure, scenario.start, steps)]
            choices = [
                (inert(step.action), f"{step.cost:.15g}", f"{step.success:.15g}", "") for step in steps
            ]
            choices.append(("", "", "", run.policy.outcome))
            for position, (state, choice) in enumerate(zip(states, choices, strict=True), start=1):
                writer.writerow(
                    [
                        inert(scenario.name),
                        run.epsilon,
                        position,
                        *_state(state),
                        *choice,
                        inert("; ".join(sorted(state.acquired))),
                    ]
                )
    return text.getvalue()


def _state(state: Situation) -> list[str]:
    carried = [f"{secret} in {slot}" for secret, slot in sorted(state.carried.items())]
    parts = (state.loaded, state.controlled, sorted(state.tampered), carried, sorted(state.leaked))
    return [inert("; ".join(names)) for names in parts]
