import dataclasses
from pathlib import Path

from fpgasec.learn.run import Job
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import Learning
from fpgasec.run.learning import perform

ROOT = Path(__file__).parents[2]
PAPER = (ROOT / "models/paper.fsml").read_text()
GATEWAY = (ROOT / "models/gateway.fsml").read_text()
TEXTBOOK = {"learning_rate": 0.25, "initial_q": "zero"}
BOTH_LEARNERS = [TEXTBOOK, {}]
MEMORY = 1 << 28

ONE_BOX = "slot S\nio Box in S\nevent evInit { Box }\n"


def ladder(name):
    return (ROOT / f"benchmarks/ladder/{name}.fsml").read_text()


def task_of(text, scenario=None, **settings):
    """The model's own learning settings give way to the defaults, and those to `settings`."""
    design = design_from_text(text)
    chosen = next(each for each in design.scenarios if scenario in (None, each.name))
    return ground_scenario(ground(design), dataclasses.replace(chosen, learning=Learning(**settings)))


def run_of(text, scenario=None, memory=MEMORY, effort=1.0, **settings):
    return perform(Job(task_of(text, scenario, **settings), 0, memory, effort))
