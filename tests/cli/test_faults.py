"""The real process, when its surroundings fail."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fpgasec.cli.authoring import check_command
from fpgasec.cli.main import expand_wildcards
from fpgasec.resources import shipped

GATEWAY = shipped("models") / "gateway.fsml"
COMMAND = [sys.executable, "-m", "fpgasec"]


def status_unread(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    try:
        return subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=writer).returncode
    finally:
        os.close(writer)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("solve", GATEWAY), 1),
        (("solve", GATEWAY, "--json"), 1),
        (("solve", GATEWAY, "--scenario", "Remote"), 0),
        (("solve", "missing.fsml"), 2),
        (("solve", "--no-such-option"), 2),
    ],
)
def test_a_closed_pipe_does_not_change_the_status(arguments, status):
    assert status_unread(*arguments) == status


def test_a_closed_pipe_loses_no_file(tmp_path):
    assert status_unread("check", GATEWAY, "--sarif", tmp_path / "out.sarif") == 0
    assert (tmp_path / "out.sarif").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_standard_output_on_a_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        finished = subprocess.run([*COMMAND, "check", GATEWAY], stdout=full, stderr=subprocess.PIPE)
    assert finished.returncode == 2
    assert finished.stderr == b"error: cannot write to standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("fault", "status"), [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt(), 130)]
)
@pytest.mark.parametrize(
    "arguments",
    [
        ("fmt", "earlier.fsml"),
        ("init", "new"),
        ("check", GATEWAY, "--sarif", "earlier.py"),
        ("compile", GATEWAY, "-o", "earlier.py"),
        ("export", GATEWAY, "--to", "prism", "-o", "earlier.py"),
        ("solve", GATEWAY, "--csv", "earlier.py"),
    ],
)
def test_a_failed_write_leaves_the_folder_as_it_was(fpgasec, tmp_path, monkeypatch, arguments, fault, status):
    def fail(_):
        raise fault

    earlier = {"earlier.fsml": "slot   A", "earlier.py": "kept"}
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    assert fpgasec("check", GATEWAY).status == 0
    monkeypatch.setattr(os, "fsync", fail)
    assert fpgasec(*arguments).status == status
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier


def test_a_file_that_fails_loses_no_other_output(fpgasec, tmp_path, monkeypatch):
    faults = [OSError(errno.ENOSPC, "No space left on device")]

    def fail_once(_):
        if faults:
            raise faults.pop()

    monkeypatch.chdir(tmp_path)
    assert fpgasec("check", GATEWAY).status == 0
    monkeypatch.setattr(os, "fsync", fail_once)
    finished = fpgasec("solve", GATEWAY, "--save", "out.json", "--csv", "out.csv")
    assert (finished.status, finished.err) == (2, "error: cannot write out.json: No space left on device\n")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"] and "Insider" in finished.out


def test_a_file_name_cannot_drive_the_terminal(fpgasec, tmp_path):
    finished = fpgasec("solve", GATEWAY, "--csv", tmp_path / "\x1b]0;title\x07\nok" / "out.csv")
    assert finished.err.count("\n") == 1
    assert (finished.status, "\x1b" in finished.err, "\\x1b" in finished.err) == (2, False, True)


@pytest.mark.parametrize(
    "command", ["solve --csv", "harden --html", "analyse --policy", "check --sarif", "export --to dot -o"]
)
def test_a_forgotten_output_name_overwrites_no_model(command, fpgasec, tmp_path):
    text = "slot S\nio Box in S\nevent evInit { Box }\n"
    models = [tmp_path / "a.fsml", tmp_path / "b.fsml"]
    for model in models:
        model.write_text(text)
    refused = fpgasec(*command.split(), *models)
    assert (refused.status, models[0].read_text()) == (2, text)
    assert ".fsml is for models" in refused.err


def test_a_pipe_gets_utf_8_with_lf_line_ends(fpgasec):
    for arguments in (("solve", GATEWAY), ("solve", GATEWAY, "--json"), ("check", GATEWAY)):
        piped = subprocess.run([*COMMAND, *arguments], capture_output=True).stdout
        assert piped == fpgasec(*arguments).out.encode() and b"\r" not in piped


def test_wildcards_are_expanded_in_arguments_only(tmp_path, monkeypatch, fpgasec):
    monkeypatch.chdir(tmp_path)
    for name in ("b.fsml", "a[1].fsml", "a1.fsml"):
        shutil.copy(GATEWAY, name)
    words = ["--sarif", "*.fsml", "?.fsml", "a[1]*", "none*", "a*.fsml"]
    expanded = ["--sarif", "*.fsml", "b.fsml", "a[1].fsml", "none*", "a1.fsml", "a[1].fsml"]
    assert expand_wildcards(check_command, words) == expanded
    assert fpgasec("check", "*.fsml").out.count(": ok") == (3 if os.name == "nt" else 0)
