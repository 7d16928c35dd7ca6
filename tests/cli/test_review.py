import json
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import fpgasec as package
from fpgasec.errors import InputError
from fpgasec.studies import review as reviewing
from tests.report.pages import UNCERTAIN


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("unit.fsml").write_text(UNCERTAIN, encoding="utf-8")


def test_the_summary_answers_a_boards_questions(fpgasec):
    finished = fpgasec("review", "--jobs", 1)
    summary = " ".join(finished.out.partition("\nSummary\n")[2].split())
    assert (finished.status, finished.err) == (1, "")
    assert "1 of 2 requirements fails" in summary
    assert (
        "Insider (SR-7): an attack costs 62 person-days at the medians, which is 8 short of the 70" in summary
    )
    assert "Buy Filter, for 15" in summary
    assert "The guess that matters most is cost eavesdrop ~ uniform(30, 70)" in summary
    # Remote costs 22 more than the eavesdropping, which is below 48 in 45% of draws.
    assert package.review("unit.fsml", jobs=1).sweep.scenarios[0].failure.chance == pytest.approx(
        0.45, abs=0.05
    )


def test_a_purchase_that_holds_only_at_the_medians_is_swept_too(fpgasec):
    Path("unit.fsml").write_text(
        "slot S  io A in S  event evInit { A }  mitigation Lock price 1 { cost tamper_module += 22 }"
        "scenario Vague { deny tamper_bitstream  cost tamper_module ~ uniform(20, 40)"
        "  goal control A  require cost >= 50 }"
        "scenario Known extends Vague { cost tamper_module = 30 }",
        encoding="utf-8",
    )
    summary = " ".join(fpgasec("review", "--jobs", 1, "--save", "r.json").out.split())
    (after,) = package.read_report("r.json").hardened_sweep.scenarios
    assert (after.name, after.failure.chance) == ("Vague", pytest.approx(0.4, abs=0.05))
    assert "And once it is bought? Of 1,000 draws of the uncertain numbers, Vague fails in" in summary
    assert "No uncertain number bears on the verdict of Known." in summary


def test_it_agrees_with_the_single_commands_and_renders_again(fpgasec):
    first = fpgasec("review", "--budget", 20, "--save", "r.json", "--html", "a.html", "--markdown", "a.md")
    again = fpgasec("report", "r.json", "--html", "b.html", "--markdown", "b.md")
    assert (again.status, again.out) == (0, first.out)
    assert all(Path(f"a.{form}").read_bytes() == Path(f"b.{form}").read_bytes() for form in ("html", "md"))
    saved = json.loads(Path("r.json").read_bytes())
    assert saved["provenance"]["command"] == "fpgasec review unit.fsml --budget 20"
    for part, command in (
        (saved, ["solve", "--alternatives", 2]),
        (saved["hardening"], ["harden", "--budget", 20]),
        (saved["sensitivity"], ["sensitivity"]),
        (saved["sweep"], ["sweep"]),
    ):
        assert part["scenarios"] == json.loads(fpgasec(*command, "--json").out)["scenarios"]


def test_the_register_has_every_priced_rule_and_every_unpriced_action():
    register = package.review("unit.fsml", scenarios="Remote", jobs=1).register
    assert [(each.line.because, each.scenarios, each.mitigation) for each in register.rules] == [
        ("Quoted by a lab", ("Remote",), None),
        *[(None, ("Remote",), None)] * 3,
        (None, (), "Filter"),
        (None, (), "Guard"),
    ]
    (unpriced,) = register.unpriced
    assert {action.partition("(")[0] for action in unpriced.actions} == {
        "reconfigure",
        "extract",
        "transfer",
        "leak",
    }


def test_the_exit_status_is_that_of_solve_although_some_draws_fail(fpgasec):
    finished = fpgasec("review", "--scenario", "Remote")
    assert finished.status == 0
    assert "The requirement holds at the medians" in finished.out


def test_without_uncertain_numbers_there_is_no_sweep(fpgasec):
    Path("unit.fsml").write_text("slot S  io A in S  event evInit { A }", encoding="utf-8")
    assert json.loads(fpgasec("review", "--json").out)["sweep"] is None
    assert "Nothing was checked" in fpgasec("review").out.partition("\nSummary\n")[2]


def test_a_study_is_stopped_at_its_share_of_the_time_and_the_others_still_run(fpgasec, monkeypatch):
    real, clock = reviewing.harden, [0.0]

    def harden(design, stop, **settings):
        clock[0] += 21
        assert stop.wait(30)
        return real(design, stop=stop, **settings)

    monkeypatch.setattr(reviewing, "harden", harden)
    monkeypatch.setattr(reviewing, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    finished = fpgasec("review", "--save", "r.json")
    saved = json.loads(Path("r.json").read_bytes())
    assert (finished.status, list(saved["shortfalls"]), saved["sweep"]["samples"]) == (1, ["harden"], 1000)
    assert "its share of the time ran out" in finished.out
    assert "Interrupted" not in finished.out


def test_a_study_that_refuses_leaves_the_others_standing(fpgasec, monkeypatch):
    def sweep(*_, **__):
        raise InputError("error: there are too many prices")

    monkeypatch.setattr(reviewing, "sweep", sweep)
    finished = fpgasec("review")
    assert finished.status == 1
    assert "not complete, since there are too many prices" in finished.out
    assert "Buy Filter" in finished.out


def test_an_interrupted_review_shows_what_there_is():
    stop = threading.Event()
    stop.set()
    result = package.review("unit.fsml", stop=stop)
    assert (result.exit_status, result.hardening, result.sensitivity) == (130, None, None)
    assert "Interrupted" in package.render_markdown(result)


@pytest.mark.parametrize("options", [("--budget", "-1"), ("--time-limit", "-1"), ("--html", "unit.fsml")])
def test_bad_options_are_refused(fpgasec, options):
    finished = fpgasec("review", *options)
    assert (finished.status, finished.out) == (2, "")
