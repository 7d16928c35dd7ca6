from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text, load_design


def tasks(design):
    mdp = ground(design)
    return {scenario.name: ground_scenario(mdp, scenario) for scenario in design.scenarios}


def task_of(text):
    return next(iter(tasks(design_from_text(text)).values()))


def known_task(path, scenario):
    return tasks(load_design(path))[scenario]
