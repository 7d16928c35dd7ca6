"""Each faulty model in errors/ lies beside its exact messages. UPDATE_GOLDEN=1 rewrites those."""

import json
import os
from itertools import permutations
from pathlib import Path

import pytest

from fpgasec.model.load import ModelError, check_file, design_from_text
from fpgasec.syntax.log import nearest

GOLDEN = Path(__file__).parent / "errors"
INVALID = Path(__file__).parents[1] / "designs" / "invalid"
EXPECTED = json.loads((INVALID / "expected.json").read_text())

SOUND = """slot Edge, Core
io Eth in Edge stateless
module Key in Core
network Bus { Edge <-> Core }
event evInit { Eth, Key }
"""


@pytest.mark.parametrize("model", sorted(GOLDEN.glob("*.fsml")), ids=lambda path: path.stem)
def test_exact_messages(model, fpgasec, monkeypatch):
    monkeypatch.chdir(GOLDEN)
    done = fpgasec("check", model.name)
    if os.environ.get("UPDATE_GOLDEN"):
        model.with_suffix(".txt").write_text(done.err, encoding="utf-8")
    assert done.err == model.with_suffix(".txt").read_text(encoding="utf-8")
    assert done.status == (0 if model.stem.endswith("warnings") else 2)


@pytest.mark.parametrize("name", sorted(path.name for path in INVALID.glob("*.fsml")))
def test_one_mistake_gets_one_message(name):
    model = check_file(INVALID / name)
    design, (error,) = model.design, model.diagnostics
    assert design is None
    assert EXPECTED[name]["line"] in (None, error.span.line)
    assert EXPECTED[name]["mentions"] in error.message


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("cost extract(Kye) = 2", "cost extract(Key) = 2"),
        ("cost extract = 1,000", "cost extract = 1_000"),
        ("cost extract = 200.000", "cost extract = 200_000"),
        ("success extract = 5", "success extract = 5%"),
        ("Deny extract", "deny extract"),
        ("cost extract 5", "cost extract = 5"),
        ("deny transfer(Edge → Core)", "deny transfer(Edge -> Core)"),
    ],
)
def test_the_first_fix_mends_the_mistake(wrong, right):
    with pytest.raises(ModelError) as caught:
        design_from_text(f"{SOUND}scenario S {{\n{wrong}\n}}")
    (error,) = caught.value.diagnostics
    assert (
        wrong[: error.span.column - 1] + error.replacements[0] + wrong[error.span.end_column - 1 :] == right
    )


@pytest.mark.parametrize(
    ("bodies", "blamed"),
    [
        ("scenario Child extends A { deny leak } scenario A { cost extract = 1e50 }", "A"),
        ("scenario A { cost extract = 1e-30 } scenario B extends A { success extract = 1e-80 }", "B"),
        ("scenario A { cost extract = 1e-30 } scenario B { success leak = 1/2  cost leak = 2 }", "B"),
    ],
    ids=["inherited", "half inherited", "never priced"],
)
def test_a_price_is_out_of_range_in_the_scenario_that_makes_it_so(bodies, blamed):
    with pytest.raises(ModelError, match=f"in `{blamed}` with every mitigation in place") as caught:
        design_from_text(f"{SOUND}{bodies} mitigation M price 1 {{ cost extract *= 1e120 }}")
    assert all("in `Child`" not in error.message for error in caught.value.diagnostics)


@pytest.mark.parametrize("slip", ["m1234", "M1234x"])
def test_the_nearest_name_is_found_among_many_with_the_same_letters(slip):
    known = ["M" + "".join(digits) for digits in permutations("4321")]
    assert nearest(slip, known) == "M1234"


def test_check_takes_the_one_model_in_the_folder(tmp_path, fpgasec, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fpgasec("init", "board")
    assert fpgasec("check").out.startswith("board.fsml: ok")


@pytest.mark.skipif(os.name != "posix", reason="Windows allows no such file name")
def test_quoted_source_cannot_steer_a_terminal(tmp_path, fpgasec):
    model = tmp_path / "evil\x1b[2J.fsml"
    model.write_text(SOUND + 'import "\x1b[31m\u202e.fsml" // \x07\x9b', encoding="utf-8")
    done = fpgasec("check", model)
    assert "cannot import" in done.err
    assert all(char.isprintable() for char in done.err.replace("\n", ""))


def test_the_mark_stays_under_the_span_in_a_long_line_with_wide_characters():
    with pytest.raises(ModelError) as caught:
        design_from_text(SOUND + "/*" + "x" * 5000 + "核心*/\tmodule M in Nowhere event E { M }")
    _, line, mark = str(caught.value).splitlines()
    assert len(line) < 150
    assert mark.index("^") == line.index("Nowhere") + 2


def test_check_reports_a_shared_import_once_and_writes_sarif(tmp_path, fpgasec):
    (tmp_path / "base.fsml").write_text(SOUND + "scenario S { deny extract(Kye) }")
    for name in "ab":
        (tmp_path / f"{name}.fsml").write_text('import "base.fsml"')
    done = fpgasec("check", tmp_path / "a.fsml", tmp_path / "b.fsml", "--sarif", tmp_path / "out.sarif")
    assert (done.status, done.out, done.err.count("error:")) == (2, "", 1)
    (result,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 6


def test_sarif_never_replaces_an_import(tmp_path, fpgasec):
    (tmp_path / "base.fsml").write_text(SOUND)
    (tmp_path / "top.fsml").write_text('import "base.fsml"')
    assert fpgasec("check", tmp_path / "top.fsml", "--sarif", tmp_path / "base.fsml").status == 2
    assert (tmp_path / "base.fsml").read_text() == SOUND
