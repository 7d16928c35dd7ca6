"""The text of a calibrated model: the original, then two scenarios that extend the one that was tested."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fpgasec.errors import InputError
from fpgasec.evidence.calibration import Calibration, Estimate
from fpgasec.model.catalogue import exact_selector
from fpgasec.model.design import Design
from fpgasec.model.generated import check_unsaved, import_path, string_literal
from fpgasec.model.load import check_file
from fpgasec.results.wording import counted, printable
from fpgasec.syntax.diagnostics import ModelError, harmless


class CalibratedModel(NamedTuple):
    text: str
    means: str
    uncertain: str
    """The names of the two scenarios."""


def calibrated_model(design: Design, calibration: Calibration, records: Path, out: Path) -> CalibratedModel:
    """The model as it must read at `out`, already checked there."""
    parent = calibration.scenario
    taken = {scenario.name for scenario in design.scenarios}
    means, uncertain = next(
        names
        for suffix in itertools.chain([""], itertools.count(2))
        if taken.isdisjoint(names := (f"{parent.name}Calibrated{suffix}", f"{parent.name}Uncertain{suffix}"))
    )
    lines = [
        _moved(design, out.parent).rstrip(),
        "",
        *([] if parent.span else [f"scenario {parent.name} {{}}", ""]),
        f"// Written by `fpgasec calibrate` from {harmless(records.name)}.",
    ]
    if any(estimate.assumed.factor < 1 for estimate in calibration.estimates):
        lines.append("// The values leave out the mitigations in place, which still act on them.")
    lines.append(f'scenario {means} extends {parent.name} "Posterior means" {{')
    lines += [*_body(design, calibration, _mean), "}", ""]
    lines.append(f'scenario {uncertain} extends {parent.name} "Posteriors, for sweeps" {{')
    lines += [*_body(design, calibration, _drawn), "}", ""]
    text = "\n".join(lines)
    checked = check_unsaved(out, text)
    if checked.design is None:
        heading = printable(f"error: {out} is not written, as it would not be a valid model:")
        raise InputError(f"{heading}\n{ModelError(checked.diagnostics)}")
    return CalibratedModel(text, means, uncertain)


def _moved(design: Design, folder: Path) -> str:
    """The top file, with imports that lead to the same files from another folder."""
    top = design.sources[0]
    if len(design.sources) == 1:
        return top.text
    imported = check_file(top.path).parsed.imported
    if any(path.samefile(top.path) for path in imported.values()):
        # The original comes in through its own imports, so a copy would declare everything twice.
        return f"import {string_literal(import_path(top.path, folder))}"
    text = top.text
    if not folder.samefile(top.path.parent):
        own = [token for token in imported if token.span.source.path == top.path]
        for token in sorted(own, key=lambda token: -token.start):
            path = string_literal(import_path(imported[token], folder))
            text = text[: token.start] + path + text[token.end :]
    return text


def _body(design: Design, calibration: Calibration, value: Callable[[Estimate], str]) -> Iterator[str]:
    for estimate in calibration.estimates:
        action = exact_selector(design, design.actions[estimate.action])
        successes, attempts = estimate.counts
        reason = f"{successes:,} of {counted(attempts, 'attempt')}" if attempts else "Untried; pooled"
        if estimate.assumed.denial:
            yield f'  allow {action} because "It was seen to succeed"'
        yield f'  success {action} {value(estimate)} because "{reason}"'


def _mean(estimate: Estimate) -> str:
    return f"= {_spelled(estimate.unmitigated)}"


def _drawn(estimate: Estimate) -> str:
    if (distribution := estimate.distribution) is None:
        return _mean(estimate)
    return f"~ {distribution.family}({', '.join(map(_spelled, distribution.parameters))})"


def _spelled(value: float) -> str:
    text = np.format_float_positional(value, precision=5, fractional=False, trim="-")
    # The language refuses 1.125, which looks like thousands.
    return f"{text}0" if re.fullmatch(r"[1-9]\d*\.\d{3}", text) else text
