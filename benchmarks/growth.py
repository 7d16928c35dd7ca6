"""How time and memory grow: each command at the usual size and at ten times that, as whole processes.

    python -m benchmarks.growth [--only keys] [--commands REGEX] [--keep FOLDER]

By default it takes a rented card and a chip with keys, which use placement, shared secrets, capabilities and
needs, and a Vivado hand-off. It ends with the worst gap, and exits with 1 if a target is missed.

Neither ratio should pass that of the actions, which is the target. Actions are counted once in each
scenario, and for `import` they are those of the draft. Reports are rendered from saved results
in which a random walk, of two steps for each module, stands for the attack: what a search finds in its time
would differ from run to run. Time is the processor's, so other work on the machine disturbs it little.
"""

import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace

import fpgasec
from benchmarks.everyday_designs import generate_family
from benchmarks.generate import TWISTS, generate
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.results.attack import cost_of
from fpgasec.results.describe import describe_path
from fpgasec.results.report import Report, SecretResult
from fpgasec.results.spread import spread_of

FPGASEC = [sys.executable, "-m", "fpgasec"]
VERDICTS = (0, 1, 3)
MODEL, RESULTS, RECORDS, HANDOFF = "design.fsml", "results.json", "records.csv", "top.hwh"
USUAL_FAMILIES = ("card", "keys", "import")
MODEL_COMMANDS = {
    "check": ["check", MODEL],
    "fmt": ["fmt", MODEL],
    "compile": ["compile", MODEL, "-o", "design_mdp.py"],
    "open the module": ["export", "design_mdp.py", "--to", "dot", "-o", "module.dot"],
    **{f"export {form}": ["export", MODEL, "--to", form, "-o", form] for form in ("prism", "pddl", "dot")},
    "show": ["show", MODEL],
    "calibrate": ["calibrate", MODEL, RECORDS, "--scenario", "Tested", "-o", "calibrated.fsml"],
    "report": ["report", RESULTS],
    "report --json": ["report", RESULTS, "--json"],
    **{
        f"report --{form}": ["report", RESULTS, f"--{form}", form]
        for form in ("html", "markdown", "csv", "sarif", "plots")
    },
}
# The scenario has one uncertain number and, in the usual families, a goal of one secret.
BRIEFLY = [MODEL, "--scenario", "Tested", "--time-limit", "5", "--jobs", "1"]
MODEL_COMMANDS |= {
    **{command: [command, *BRIEFLY] for command in ("solve", "harden", "sensitivity", "review")},
    "analyse": ["analyse", *BRIEFLY, "--episodes", "10", "--effort", "0.01"],
    "sweep": ["sweep", *BRIEFLY, "--samples", "5"],
    "diff": ["diff", MODEL, *BRIEFLY],
}
IMPORT_COMMANDS = {
    "import": ["import", HANDOFF, "-o", MODEL, "--force"],
    "init --from": ["init", "--from", MODEL],
}
# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
METER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def grid(modules: int) -> str:
    """Without updaters, whose actions grow as the square of the modules and would pass the limit."""
    return with_scenarios(generate("grid", modules // 4, 4, twists=set(TWISTS) - {"updaters"}), 2)


def with_scenarios(model: str, count: int) -> str:
    """Its structure with scenarios that price most actions and have no chance of meeting their `require`."""
    rules = "cost transfer = 3\n  success tamper_module = 50%\n  goal leak all\n  require unreachable"
    return model.partition("\nscenario ")[0] + "".join(
        f"\nscenario Case{n} {{\n  cost tamper_module = {n + 2}\n  {rules}\n}}\n" for n in range(count)
    )


def handoff(clusters: int) -> str:
    """A chain of clusters, each a master, an interconnect, a partition and four peripherals with pins."""

    def block(name: str, ip: str, buses: dict[str, str], attributes: str = "", pins: int = 20) -> str:
        interfaces = "".join(
            f'<BUSINTERFACE NAME="{mode}_{bus}" TYPE="{mode}" BUSNAME="{bus}" '
            'VLNV="xilinx.com:interface:aximm:1.0"/>'
            for bus, mode in buses.items()
        )
        ports = "".join(f'<PORT NAME="pin{n}" DIR="O" SIGNAME="{name}_{n}"/>' for n in range(pins))
        return (
            f'<MODULE INSTANCE="{name}" MODTYPE="{ip}" {attributes}><PORTS>{ports}</PORTS>'
            f"<BUSINTERFACES>{interfaces}</BUSINTERFACES></MODULE>"
        )

    def blocks(n: int) -> Iterator[str]:
        ends = [f"bus{n}_{end}" for end in range(5)]
        yield block(f"cpu{n}", "microblaze" if n else "axi_hwicap", {f"up{n}": "MASTER", f"next{n}": "SLAVE"})
        masters = dict.fromkeys([*ends, f"next{n + 1}"], "MASTER")
        yield block(f"axi{n}", "smartconnect", {f"up{n}": "SLAVE"} | masters)
        yield block(f"pr{n}", "", {ends[0]: "SLAVE"}, 'BDTYPE="RBD" BD="first"')
        yield from (block(f"gpio_{end}", "axi_gpio", {end: "SLAVE"}) for end in ends[1:])

    ports = "".join(f'<PORT NAME="led{n}" DIR="O" SIGNAME="gpio_bus{n}_1_0"/>' for n in range(clusters))
    modules = "\n".join(text for n in range(clusters) for text in blocks(n))
    return (
        f'<EDKSYSTEM><SYSTEMINFO NAME="top"/><EXTERNALPORTS>{ports}</EXTERNALPORTS>'
        f"<MODULES>{modules}</MODULES></EDKSYSTEM>"
    )


class Family(NamedTuple):
    write: Callable[[int], str]
    sizes: tuple[int, int]
    unit: str


FAMILIES = {
    "grid": Family(grid, (256, 2560), "modules"),
    "mesh": Family(
        lambda slots: with_scenarios(generate("mesh", slots, 2), 2), (40, 132), "slots, all linked"
    ),
    "scenarios": Family(lambda count: with_scenarios(generate("grid", 6, 3), count), (6, 60), "scenarios"),
    "card": Family(lambda cores: generate_family(f"card:8x{cores}"), (12, 120), "cores that fit 8 regions"),
    "keys": Family(
        lambda blocks: generate_family(f"keys:{blocks}"), (30, 300), "blocks, with a chain of keys"
    ),
    "redblack": Family(lambda count: generate_family(f"redblack:{count}"), (8, 80), "channels"),
    "import": Family(lambda blocks: handoff(blocks // 7), (210, 2100), "blocks"),
}


def walk(task: Task, length: int) -> list[int]:
    rng, mdp = random.Random(0), task.mdp
    actions: list[int] = []
    state = task.start
    while len(actions) < length:
        if task.applies(action := rng.randrange(len(task.guards)), state):
            actions.append(action)
            state = mdp.successor(state, action)
    return actions


def results(design: Design) -> Report:
    report, mdp = fpgasec.solve(design, time_limit=0.01, verdict_only=True), ground(design)
    scenarios = []
    for scenario, result in zip(design.scenarios, report.scenarios, strict=True):
        task = ground_scenario(mdp, scenario)
        steps = describe_path(task, walk(task, 2 * len(design.modules)))
        bounds = {"status": "bounded", "cost": cost_of(steps), "lower_bound": 1.0}
        some = tuple(step.action for step in steps[:8])
        secrets = tuple(
            SecretResult(secret=name, actions=some, **bounds) for name in report.structure.secrets
        )
        found = {"actions": steps, "spread": spread_of(steps), "secrets": secrets}
        verdict = scenario.requirement.verdict(cost_of(steps), 1.0)
        scenarios.append(replace(result, requirement=verdict, **bounds, **found))
    return replace(report, scenarios=tuple(scenarios))


def prepare(name: str, size: int, folder: Path) -> int:
    """Write the inputs, and count the actions."""
    folder.mkdir(parents=True, exist_ok=True)
    text = FAMILIES[name].write(size)
    if name == "import":
        (folder / HANDOFF).write_text(text)
        (folder / "threats.fsml").unlink(missing_ok=True)
        measure(IMPORT_COMMANDS["import"], folder)
        return len(fpgasec.load(folder / MODEL).actions)
    first = re.findall(r"^scenario (\w+)", text, re.MULTILINE)[0]
    (folder / MODEL).write_text(f"{text}scenario Tested extends {first} {{ cost extract ~ uniform(1, 9) }}\n")
    design = fpgasec.load(folder / MODEL)
    (folder / RESULTS).write_text(fpgasec.render_json(results(design)), encoding="utf-8")
    tested = (action.name for action in design.actions[::10] if action.name.startswith("tamper_module"))
    (folder / RECORDS).write_text("action,successes,attempts\n" + "".join(f"{each},1,3\n" for each in tested))
    return len(design.actions) * len(design.scenarios)


def measure(arguments: list[str], folder: Path) -> tuple[float, float] | None:
    """Seconds and megabytes, or nothing if the command refuses."""
    command = [sys.executable, "-S", "-c", METER, *FPGASEC, *arguments]
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=single, check=False)
    if finished.returncode not in VERDICTS:
        click.echo(finished.stderr.strip(), err=True)
        return None
    seconds, megabytes = map(float, finished.stdout.split())
    return seconds, megabytes


def compare(name: str, root: Path, wanted: str) -> Iterator[tuple[float, str]]:
    """Print a family's table, and yield each command's growth as a share of its target."""
    _, sizes, unit = FAMILIES[name]
    folders = [root / f"{name}{size}" for size in sizes]
    few, many = (prepare(name, size, folder) for size, folder in zip(sizes, folders, strict=True))
    click.echo(f"\n{name}: {sizes[0]:,} and {sizes[1]:,} {unit}; {few:,} and {many:,} actions")
    for label, arguments in (IMPORT_COMMANDS if name == "import" else MODEL_COMMANDS).items():
        if not re.search(wanted, label):
            continue
        small, large = (measure(arguments, folder) for folder in folders)
        if not small or not large:
            click.echo(f"  {label:18} refused")
            yield math.inf, f"{label} on {name}"
            continue
        time, memory = large[0] / small[0], large[1] / small[1]
        click.echo(
            f"  {label:18}{small[0]:5.2f} to {large[0]:5.2f} s, {time:4.1f}x   "
            f"{small[1]:4.0f} to {large[1]:4.0f} MB, {memory:4.1f}x   "
            f"target {many / few:4.1f}x   {'met' if max(time, memory) <= many / few else 'MISSED'}"
        )
        yield max(time, memory) / (many / few), f"{label} on {name}"


@click.command(help=__doc__.replace("\n\n    ", "\n\n\b\n"))
@click.option("--only", "names", type=click.Choice(list(FAMILIES)), multiple=True, default=USUAL_FAMILIES)
@click.option("--commands", "wanted", default="", metavar="REGEX", help="Such as 'export|compile'.")
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep inputs and outputs here."
)
def main(names: tuple[str, ...], wanted: str, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        share, worst = max(gap for name in names for gap in compare(name, keep or Path(scratch), wanted))
    click.echo(
        f"\nThe worst gap is {worst}, at {share:.0%} of its target. {sum(os.times()[:4]):.0f} s in all."
    )
    sys.exit(share > 1)


if __name__ == "__main__":
    main()
