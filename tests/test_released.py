"""What each release wrote still opens, whole. The folders in `released` are never rewritten."""

import importlib.util
import json
import pkgutil
import shutil
from pathlib import Path

import pytest

from fpgasec import analyse
from fpgasec.resources import shipped
from fpgasec.run import stages
from fpgasec.search.outcome import Outcome


@pytest.fixture(
    params=sorted((Path(__file__).parent / "released").glob("[0-9]*")), ids=lambda path: path.name
)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return json.loads(Path("analysed.json").read_text())["scenarios"]


def holds_all_of(new, old):
    """Fields may have been added."""
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old))
    return new == old


def test_saved_results(stored, fpgasec):
    assert holds_all_of(json.loads(fpgasec("report", "analysed.json", "--json").out)["scenarios"], stored)


def test_a_compiled_module(stored, fpgasec):
    module = Path("box_mdp.py.txt").rename("box_mdp.py")
    assert json.loads(fpgasec("solve", module, "--json").out)["scenarios"][0]["cost"] == stored[0]["cost"]


def test_resume_folders(stored, fpgasec):
    resumed = fpgasec("analyse", "box.fsml", "--resume", "analyse-resume", "--json")
    assert holds_all_of(json.loads(resumed.out)["scenarios"], stored)
    sweep = ("sweep", "box.fsml", "--samples", 5, "--json")
    assert fpgasec(*sweep, "--resume", "sweep-resume") == fpgasec(*sweep)


def test_every_python_name_in_the_docs_of_0_1_0(monkeypatch):
    monkeypatch.chdir(shipped("models").parent)

    def named(name):
        return pkgutil.resolve_name(f"fpgasec.{name}")

    design = named("model.load.design_from_text")(Path("models/gateway.fsml").read_text("utf-8"))
    report = named("solve")(named("load")("models/gateway.fsml", on_warning=print), each_secret=True)
    remote = report.scenarios[0]
    assert (report.exit_status, remote.proved, remote.margin, remote.secrets[0].cost) == (1, True, 2, 82)
    after = list(named("results.attack.situations")(report.structure, remote.start, remote.actions))
    assert after[-1].leaked == ("Aes",)
    for form in ("json", "csv", "markdown", "sarif", "html"):
        assert "Insider" in named(f"report.{form}.render_{form}")(report)
    assert named("results.saved.read_report")(Path("tests/released/0.1.0/analysed.json")).design == "box"
    assert named("studies.diff.diff")(design, design).exit_status == 0
    assert named("studies.diff.compare")(report, report).exit_status == 0
    for study, result in {"harden": "Hardening", "sensitivity": "Sensitivity", "sweep": "Sweep"}.items():
        assert isinstance(named(study)(design), named(f"results.studies.{result}"))
    with pytest.raises(named("InputError")) as refusal:
        named("model.load.design_from_text")("slot")
    assert refusal.value.diagnostics and callable(named("analyse"))
    assert importlib.util.find_spec("fpgasec.gym") and importlib.util.find_spec("fpgasec.search.kernels")


def test_the_attack_in_a_resume_folder_is_kept_and_its_bound_is_not(stored, monkeypatch):
    monkeypatch.setattr(stages, "find_cheapest", lambda *_: Outcome(None, 0.0))
    monkeypatch.setattr(stages.Stages, "price_secrets", lambda *_: None)
    shown = []
    analyse("box.fsml", resume="analyse-resume", on_solved=shown.append)
    assert [(each.cost, each.lower_bound) for each in shown[0].scenarios] == [(stored[0]["cost"], 0)]
