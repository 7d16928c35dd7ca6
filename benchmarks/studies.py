"""The speed of the studies, each figure beside its target. Run it on a quiet machine.

`--everyday` measures only the three models in `designs`. `--long` adds a sweep of all 16 secrets.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import fpgasec
from benchmarks.generate import generate
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text
from fpgasec.model.pricing import price, rules_in_force
from fpgasec.resources import shipped
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from fpgasec.studies.inputs import sample

DRAWS = 1000
SOLVED_FROM_NOTHING = 10
EVERYDAY = Path(__file__).parent / "designs"
VAGUE = "cost transfer ~ uniform(1, 4)  cost reconfigure ~ uniform(1, 6)  success tamper_module ~ beta(6, 3)"


def uncertain(unit: float) -> str:
    return f"""
      cost tamper_bitstream ~ loguniform({5 * unit}, {60 * unit})
      cost reconfigure ~ triangular({unit}, {3 * unit}, {6 * unit})
      cost transfer ~ uniform({unit}, {4 * unit})
      success tamper_module ~ beta(6, 3)
    """


def with_mitigations(text: str, rng: random.Random) -> str:
    """30 of all four kinds, and requirements halfway between what none and all of them give."""
    design = design_from_text(text)
    modules, slots = [each.name for each in design.modules], [each.name for each in design.slots]
    rules = [
        *(f"cost tamper_module({name}) *= {rng.choice((1.5, 2, 4))}" for name in rng.sample(modules, 10)),
        *(f"cost extract({name}) += {rng.randint(2, 25)}" for name in rng.sample(modules, 8)),
        *(f"success transfer({name}) *= {rng.choice((0.25, 0.5))}" for name in rng.sample(slots, 4)),
        *(f"deny tamper_bitstream({name})" for name in rng.sample(modules, 4)),
        *("cost any *= 1.1", "cost reconfigure += 4", "success leak *= 0.5", "cost tamper_bitstream *= 2"),
    ]
    text += "".join(
        f"mitigation M{n} price {rng.randint(5, 40)} {{ {rule} }}\n" for n, rule in enumerate(rules)
    )
    everything = ", ".join(f"M{n}" for n in range(len(rules)))
    for name, goal in (("Mixed", "goal leak all"), ("Secrets", "")):
        trial = design_from_text(f"{text}scenario Trial extends {name} {{ apply {everything} }}")
        least, most = (
            each.floor
            for each in fpgasec.solve(trial, scenarios=[name, "Trial"], verdict_only=True).scenarios
        )
        minimum = math.floor((least + most) / 2)
        text += f"scenario Safe{name} extends {name} {{ {goal} require cost >= {minimum} }}\n"
    return text


def run(command: str, text: str, *options: str) -> tuple[dict[str, Any], float]:
    """Its JSON, and the seconds that the whole process took."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.fsml"
        model.write_text(text, encoding="utf-8")
        started = time.perf_counter()
        words = [sys.executable, "-m", "fpgasec", command, str(model), "--json", *options]
        printed = subprocess.run(words, capture_output=True, check=False).stdout
        return json.loads(printed), time.perf_counter() - started


def sweep(text: str, *options: str) -> tuple[dict[str, Any], float]:
    found, seconds = run("sweep", text, "--samples", str(DRAWS), *options)
    if not all(each["proved"] for each in found["scenarios"]):
        raise SystemExit("a sweep was not proved")
    return found, seconds


def seconds_from_nothing(text: str, swept: list[float]) -> float:
    """For all draws of the last scenario, going by the first few, which must cost what the sweep says."""
    design = design_from_text(text)
    scenario, mdp = design.scenarios[-1], ground(design)
    plan, times = sample(design, [scenario], SOLVED_FROM_NOTHING + 1, 0), []
    for index in range(plan.size):
        drawn = {rule: values[index] for rule, values in plan.values.items()}
        task = ground_scenario(mdp, scenario, price(design, rules_in_force(design, scenario), drawn))
        started = time.perf_counter()
        outcome = find_cheapest(task, Limits())
        times.append(time.perf_counter() - started)
        if not math.isclose(outcome.cost, swept[index], rel_tol=1e-8):
            raise SystemExit(f"draw {index} costs {outcome.cost}, but the sweep says {swept[index]}")
    return sum(times[1:]) / SOLVED_FROM_NOTHING * DRAWS


def show(what: str, figure: str, found: dict[str, Any], target: str) -> None:
    print(f"{what:<48}{figure:>26}{found['searches']:>6} searches   target: {target}", flush=True)


def is_proved(found: Any) -> bool:
    """Whether nothing in a study's JSON is marked as open."""
    if isinstance(found, list):
        return all(map(is_proved, found))
    if not isinstance(found, dict):
        return True
    is_open = found.get("status") in ("bounded", "unknown", "undecided")
    flags = (value is not False for name, value in found.items() if name.endswith("proved"))
    return not is_open and all(flags) and all(map(is_proved, found.values()))


def everyday() -> None:
    """A design with nothing uncertain is also swept with three `~` rules added to its first scenario."""
    for path in sorted(EVERYDAY.glob("*.fsml")):
        text = path.read_text(encoding="utf-8")
        cases = [("harden", "", text), ("sensitivity", "", text), ("sweep", "", text)]
        if "~" not in text:
            cases.append(("sweep", ", made uncertain", text.replace("  goal ", f"  {VAGUE}\n  goal ", 1)))
        for command, note, model in cases:
            found, seconds = run(command, model, *["--samples", "200"] * (command == "sweep"))
            figure = f"{seconds:.1f} s, {'proved' if is_proved(found) else 'NOT PROVED'}"
            show(f"{command} {path.stem}{note}", figure, found, "proved, under 30 s")


def main() -> None:
    everyday()
    if "--everyday" in sys.argv:
        return
    paper = (shipped("models") / "paper.fsml").read_text(encoding="utf-8")
    found, seconds = sweep(
        paper.replace("cost any = 1000", "cost any = 1000" + uncertain(300)), "--jobs", "2"
    )
    show("Sweep the paper's four scenarios, 1,000 draws", f"{seconds:.1f} s", found, "under 20 s")

    for shape in ("grid", "ring"):
        text = with_mitigations(generate(shape, 4, 4), random.Random(shape))
        found, seconds = run("harden", text, "--scenario", "SafeMixed", "--scenario", "SafeSecrets")
        figure = f"{seconds:.1f} s, {found['status']}"
        show(f"Harden a {shape} of 16 modules, 30 mitigations", figure, found, "optimal, under 60 s")

    four = uncertain(1)
    eight = four + "".join(f"cost tamper_module(M{slot}_1) ~ uniform(4, 12)\n" for slot in range(4))
    cases = [("Secrets", four), ("Secrets", eight), *[("Mixed", four)] * ("--long" in sys.argv)]
    for parent, rules in cases:
        text = f"{generate('grid', 4, 4)}scenario Uncertain extends {parent} {{ {rules} }}"
        found, seconds = sweep(text, "--scenario", "Uncertain", "--jobs", "1")
        plain = seconds_from_nothing(text, [draw["cost"] for draw in found["scenarios"][0]["draws"]])
        figure = f"{seconds:.1f} s, {plain / seconds:.1f} times as fast"
        show(f"Sweep 16 modules, {parent}, {rules.count('~')} inputs, one core", figure, found, "10 times")


if __name__ == "__main__":
    main()
