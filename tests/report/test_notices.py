"""What qualifies a verdict is said in every form of the report."""

import json
from html import unescape

import pytest
from msgspec.structs import replace

import fpgasec
from fpgasec.report.terminal import print_document
from fpgasec.report.verdicts import weak_secrets_sentence
from fpgasec.results.report import SecretResult

BOX = "slot S  io A in S  event evInit { A }  "
ROW = "slot P, Q, R, S  io A in P  io B in Q  io C in R  io D in S  event evInit { A, B, C, D }  "


def solved(text):
    return fpgasec.solve(fpgasec.design_from_text(text), each_secret=True, jobs=1)


@pytest.fixture
def forms(capsys):
    def render(report):
        print_document(report)
        texts = {"terminal": capsys.readouterr().out, "html": unescape(fpgasec.render_html(report))}
        return texts | {
            form: getattr(fpgasec, f"render_{form}")(report) for form in ("markdown", "csv", "sarif")
        }

    return render


def saying(forms, words):
    return {form for form, text in forms.items() if words in text}


def test_a_model_without_a_requirement_says_that_nothing_was_checked(forms):
    report = solved(BOX)
    assert len(saying(forms(report), "Nothing was checked")) == 5
    assert json.loads(fpgasec.render_json(report))["requirements_checked"] == 0
    gated = solved(BOX + "scenario Open { }  scenario Gated { goal leak A  require cost >= 1 }")
    assert (saying(forms(gated), "Nothing was checked"), gated.requirements_checked) == (set(), 1)


@pytest.mark.parametrize(
    ("rules", "bears"),
    [
        ("cost leak ~ uniform(1, 9)", True),
        ("success extract ~ uniform(0.1, 0.9)  success extract *= 0.5", True),
        ("cost tamper_bitstream ~ uniform(0.1, 900)", True),  # Not in the attack, but a draw can bring it in.
        ("cost any ~ uniform(1, 9)  cost leak = 2", True),
        ("cost leak ~ uniform(1, 9)  cost leak = 2", False),
        ("cost tamper_bitstream ~ uniform(1, 9)  deny tamper_bitstream", False),
        ("cost leak ~ uniform(1, 9)  deny extract", False),  # Unreachable at any price.
        ("cost leak = 5", False),
    ],
)
def test_a_met_verdict_says_when_it_holds_only_at_the_medians(forms, rules, bears):
    report = solved(BOX + f"scenario Only {{ {rules}  goal leak A  require cost >= 2 }}")
    assert (report.scenarios[0].requirement, report.scenarios[0].at_medians) == ("met", bears)
    assert len(saying(forms(report), "at the medians")) == 5 * bears


def test_a_failure_that_no_draw_can_mend_is_not_put_down_to_the_medians():
    rules = "cost tamper_bitstream ~ uniform(50, 900)  goal leak A  require cost >= 9"
    text = fpgasec.render_markdown(solved(BOX + f"scenario Only {{ {rules} }}"))
    assert "requirement fails:**\n\n- Only: an attack costs 3, which is 6 short" in text


def test_the_goals_own_weak_secrets_come_first_and_open_ones_are_counted(forms):
    rules = "cost extract(C) = 20  cost extract(D) = 100"
    report = solved(ROW + f"scenario Both {{ {rules}  goal leak all C, D  require cost >= 50 }}")
    scenario = report.scenarios[0]
    assert weak_secrets_sentence(scenario).endswith(
        "but C (22), A (3) and B (3) can each be leaked alone for less."
    )
    cells = [SecretResult.between(1, float("inf"), secret=name, actions=()) for name in "BC"]
    unfinished = replace(
        scenario, secrets=(scenario.secrets[0], *cells, scenario.secrets[3]), weak_secrets=("A",)
    )
    words = "2 of 4 secrets are not settled, and may leak alone for less: C and B."
    assert len(saying(forms(replace(report, scenarios=(unfinished,))), words)) == 5
    assert words in weak_secrets_sentence(replace(unfinished, weak_secrets=()))


def test_a_step_table_adds_up_and_marks_its_medians():
    rules = "deny tamper_bitstream  cost tamper_module ~ uniform(50, 150)  success tamper_module = 50%"
    text = fpgasec.render_markdown(solved(BOX + f'unit "days"  scenario Only {{ {rules}  goal control A }}'))
    assert "| Expected cost (days) |" in text
    assert "| 100<br>median | 50% | 200 |" in text
    assert "| In all |  |  | **200** |" in text
    assert "costs 200 days at the medians" in text


def test_steps_get_the_digits_that_their_total_needs():
    rules = "deny tamper_bitstream  cost tamper_module = 97.9999  goal leak A  require cost >= 100"
    text = fpgasec.render_markdown(solved(BOX + f"scenario Only {{ {rules} }}"))
    assert "| 97.9999 | 100% | 97.9999 |" in text
    assert "| In all |  |  | **99.9999** |" in text


def test_scenarios_that_inherit_one_requirement_are_separate_alerts():
    scenarios = "scenario One { goal leak A  require cost >= 9 }  scenario Two extends One { }"

    def fingerprints(text):
        results = json.loads(fpgasec.render_sarif(solved(text)))["runs"][0]["results"]
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in results]

    assert len(set(fingerprints(BOX + scenarios))) == 2
    assert fingerprints(BOX + "\n\n" + scenarios.replace("9", "10")) == fingerprints(BOX + scenarios)


def test_a_report_on_a_draft_carries_the_importers_doubts(forms):
    head = "// Drafted by `fpgasec import`\n// Could not tell: whether JTAG is locked\n"
    head += "// To settle it: deny leak\n"
    said = forms(solved(head + BOX))
    assert (
        saying(said, "whether JTAG is locked")
        == saying(said, "deny leak")
        == {"terminal", "html", "markdown"}
    )
