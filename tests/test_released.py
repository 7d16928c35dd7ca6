"""What each release wrote still opens, whole. The folders in `released` are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest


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
    assert fpgasec("sweep", "box.fsml", "--samples", 5, "--resume", "sweep-resume").status == 0
