"""Time `fpgasec solve`, as a whole process, beside the peers' search, on each scenario of some designs.

    python -m benchmarks.everyday bus:100x2 card some/folder --seeds 2 --only '/One' --peer downward

A case is a model, a folder of models, a family, or a family with a size. The default is every family at its
usual sizes. A design with capabilities counts as a review, and any other as a shape. The targets:

    shapes    proved within 1 s up to 100 slots, 3 s up to 200, and 15 s above
    reviews   five in six proved within 10 s; all within 5% at the limit; an attack within 3 s
    peers     twice as soon where Fast Downward needs 1 s, and ten times where it needs 10 s
    secrets   every cell of the table proved

Where a peer runs out of time, its ratio is only a lower bound, and is not held against the target.
The exit status is 1 if a target is missed or a peer disagrees.
"""

import math
import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.everyday_designs import FAMILIES, sized_cases, write_family
from benchmarks.tools import TOOLS, Budget, Measurement, measure
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.model.load import load_design
from fpgasec.model.scenario import is_below

REVIEW_PROOF_SECONDS, FIRST_ATTACK_SECONDS, WIDEST_GAP = 10, 3, 1.05


class Row(NamedTuple):
    task: Task
    ours: Measurement
    has_early_attack: bool
    peers: dict[str, Measurement]

    @property
    def is_review(self) -> bool:
        return bool(self.task.mdp.design.capabilities)

    def proved_within(self, seconds: float) -> bool:
        return self.ours.is_proved and self.ours.seconds <= seconds

    def misses(self) -> Iterator[str]:
        answer, slots = self.ours.answer, len(self.task.mdp.design.slots)
        if not self.is_review:
            if not self.proved_within(seconds := 1 if slots <= 100 else 3 if slots <= 200 else 15):
                yield f"not proved within {seconds} s"
        elif not self.ours.is_proved and not answer.upper <= WIDEST_GAP * answer.lower:
            yield "gap above 5%"
        if self.is_review and not self.has_early_attack:
            yield f"no attack within {FIRST_ATTACK_SECONDS} s"
        if answer.open_secrets:
            yield f"{answer.open_secrets} secrets not proved"
        if (downward := self.peers.get("downward")) and downward.seconds >= 1:
            factor = 10 if downward.seconds >= 10 else 2
            if downward.is_proved and not self.proved_within(downward.seconds / factor):
                yield f"not {factor} times as soon"
        for name, peer in self.peers.items():
            slack = max(peer.answer.steps, answer.steps) * peer.answer.rounding
            if is_below(peer.answer.upper + slack, answer.lower) or is_below(
                answer.upper + slack, peer.answer.lower
            ):
                yield f"DISAGREES with {name}, which finds {peer.answer.upper:g}"

    def text(self, peer_limit: float) -> str:
        answer, seconds = self.ours.answer, self.ours.seconds
        cost = f"{answer.upper:.6g}" if self.ours.is_proved else f"{answer.lower:.5g}..{answer.upper:.5g}"
        parts = [f"{answer.status:12}{cost:>16}{seconds:7.2f} s{self.ours.megabytes:5.0f} MB"]
        for name, peer in self.peers.items():
            if peer.is_proved:
                ratio = f"{peer.seconds / seconds:6.2f}x" if self.ours.is_proved else "we lose"
                parts.append(f"{name} {peer.seconds:7.3f} s {ratio}")
            elif peer.answer.status == "out of time" and self.ours.is_proved:
                parts.append(f"{name} >{peer_limit:6g} s >{peer_limit / seconds:5.1f}x")
            else:
                parts.append(f"{name} {peer.answer.status:17}")
        return " | ".join(parts)


def models_of(cases: tuple[str, ...], seeds: range, scratch: Path) -> Iterator[Path]:
    for case in cases or FAMILIES:
        if (path := Path(case)).exists() and case not in FAMILIES:
            yield from sorted(path.glob("*.fsml")) if path.is_dir() else [path]
            continue
        try:
            sized = sized_cases(case)
        except ValueError as error:
            raise click.UsageError(f"{case} is no file or folder, and {error}") from None
        yield from (write_family(scratch, each, seed) for each in sized for seed in seeds)


def run_case(task: Task, budget: Budget, peer_budget: Budget, peers: tuple[str, ...], repeats: int) -> Row:
    stop = threading.Event()
    ours = measure("fpgasec", task, budget, stop)
    for _ in range(repeats - 1 if ours.is_proved else 0):
        again = measure("fpgasec", task, budget, stop)
        ours = again if again.is_proved and again.seconds < ours.seconds else ours
    early = ours
    if task.mdp.design.capabilities and ours.seconds > FIRST_ATTACK_SECONDS:
        early = measure("fpgasec", task, budget._replace(seconds=FIRST_ATTACK_SECONDS), stop)
    has_attack = early.answer.upper < math.inf or ours.answer.status == "unreachable"
    return Row(task, ours, has_attack, {peer: measure(peer, task, peer_budget, stop) for peer in peers})


@click.command(help=__doc__.replace("\n\n    ", "\n\n\b\n    "))
@click.argument("cases", nargs=-1)
@click.option("--only", default="", metavar="REGEX", help="Scenarios to run, such as 'card.*/(One|Three)'.")
@click.option("--most-scenarios", default=6, show_default=True, help="Of one design; 0 for all.")
@click.option("--seeds", type=click.IntRange(1), default=1, show_default=True, help="Designs of each size.")
@click.option("--first-seed", default=0, show_default=True)
@click.option("--peer", "peers", type=click.Choice(list(TOOLS)[1:]), multiple=True, help="[default: none]")
@click.option("--time-limit", default=60.0, show_default=True, help="Seconds for fpgasec's search.")
@click.option(
    "--peer-limit", default=30.0, show_default=True, help="Seconds for each configuration of a peer."
)
@click.option("--memory", default=4096, show_default=True, help="Megabytes for each process.")
@click.option(
    "--repeats", type=click.IntRange(1), default=2, show_default=True, help="The quickest run counts."
)
def main(
    cases: tuple[str, ...],
    only: str,
    most_scenarios: int,
    seeds: int,
    first_seed: int,
    peers: tuple[str, ...],
    time_limit: float,
    peer_limit: float,
    memory: int,
    repeats: int,
) -> None:
    count, missed, reviews = 0, 0, []
    with tempfile.TemporaryDirectory() as scratch:
        for path in list(models_of(cases, range(first_seed, first_seed + seeds), Path(scratch))):
            design = load_design(path)
            chosen = [each for each in design.scenarios if re.search(only, f"{path.stem}/{each.name}")]
            mdp = chosen and ground(design)
            for scenario in chosen[: most_scenarios or None]:
                budgets = Budget(time_limit, memory), Budget(peer_limit, memory)
                row = run_case(ground_scenario(mdp, scenario), *budgets, peers, repeats)
                misses = "; ".join(row.misses())
                verdict = f"MISSED: {misses}" if misses else "met"
                click.echo(f"{f'{path.stem}/{scenario.name}':26}{row.text(peer_limit)} | {verdict}")
                count, missed = count + 1, missed + bool(misses)
                reviews += [row.proved_within(REVIEW_PROOF_SECONDS)] if row.is_review else []
    if not count:
        raise click.UsageError("no scenario matches")
    click.echo(f"{count - missed} of {count} scenarios meet their targets")
    too_few = 6 * sum(reviews) < 5 * len(reviews)
    if reviews:
        proved = f"{sum(reviews)} of {len(reviews)} reviews are proved within {REVIEW_PROOF_SECONDS} s"
        click.echo(f"{proved}: {'MISSED' if too_few else 'met'}")
    raise SystemExit(1 if missed or too_few else 0)


if __name__ == "__main__":
    main()
