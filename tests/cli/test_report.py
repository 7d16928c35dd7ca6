import copy
import json
import random
import re
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace

from fpgasec import analyse, design_from_text, review, solve, sweep
from fpgasec.report.json import render_json
from fpgasec.resources import shipped
from tests.report.pages import UNCERTAIN

SCHEMA = Path(__file__).parents[2] / "docs" / "results.schema.json"
GATEWAY = shipped("models") / "gateway.fsml"


@pytest.fixture(scope="module")
def saved():
    return render_json(solve(GATEWAY, each_secret=True, alternatives=1))


def test_the_published_schema_is_current(fpgasec, saved):
    schema = json.loads(SCHEMA.read_bytes())
    assert json.loads(fpgasec("report", "--schema").out) == schema, f"fpgasec report --schema > {SCHEMA}"
    jsonschema.validate(json.loads(saved), schema)


def test_saved_results_render_as_the_run_did(fpgasec, saved, tmp_path):
    (tmp_path / "results.json").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    again = fpgasec("report", tmp_path / "results.json", "--markdown", tmp_path / "again.md")
    first = fpgasec(
        "solve", GATEWAY, "--each-secret", "--alternatives", 1, "--markdown", tmp_path / "first.md"
    )
    assert (again.status, again.out) == (0, first.out)
    assert (tmp_path / "again.md").read_bytes() == (tmp_path / "first.md").read_bytes()
    assert fpgasec("report", tmp_path / "results.json", "--json").out == saved


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:500], "truncated"),
        (lambda text: "[]", "Expected `object`"),
        (lambda text: '{"extra": ' + "[" * 100_000, "nested too deeply"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "$.format"),
        (lambda text: text.replace('"violated"', '"met"'), "does not follow from the costs"),
        (lambda text: text.replace('"lower_bound": 82.0', '"lower_bound": 8.0'), "does not fit"),
        (lambda text: text.replace('"cost": 60.0', '"cost": 6.0'), "not the sum of its steps"),
        (lambda text: re.sub(r'("links": \[\s*\[\s*)("\w+"),\s*"\w+"', r"\1\2, \2", text), "to itself"),
        (lambda text: text.replace('"taken": "Aes"', '"taken": "\\u001bX"'), "no secret '\\x1bX'"),
    ],
)
def test_damaged_results_are_refused(fpgasec, saved, tmp_path, damage, cause):
    (tmp_path / "results.json").write_text(damage(saved), encoding="utf-8")
    finished = fpgasec("report", tmp_path / "results.json")
    assert finished.status == 2
    assert "results.json" in finished.err
    assert cause in finished.err


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.fixture(scope="module")
def saved_runs():
    return render_json(analyse(GATEWAY, scenarios="Remote", episodes=50))


@pytest.fixture(scope="module")
def saved_review():
    result = review(design_from_text(UNCERTAIN), budget=20, alternatives=0, jobs=1)
    few_draws = sweep(design_from_text(UNCERTAIN), samples=3, jobs=1)
    return render_json(replace(result, sweep=few_draws, hardened_sweep=few_draws))


def test_a_review_follows_the_published_schema(saved_review):
    jsonschema.validate(
        json.loads(saved_review), json.loads(SCHEMA.read_bytes()) | {"$ref": "#/$defs/Review"}
    )


@pytest.mark.parametrize(
    ("count", "cause"), [(10**400, "failure.violated"), (4, "more failures than draws")], ids=["huge", "4"]
)
def test_a_review_with_an_impossible_count_is_refused(fpgasec, saved_review, tmp_path, count, cause):
    (tmp_path / "review.json").write_text(
        re.sub(r'"violated": \d+', f'"violated": {count}', saved_review), encoding="utf-8"
    )
    assert cause in fpgasec("report", tmp_path / "review.json").err


def test_the_results_of_a_study_are_named_as_such(fpgasec, tmp_path):
    fpgasec("sensitivity", GATEWAY, "--jobs", 1, "--save", tmp_path / "study.json")
    assert "not a study's" in fpgasec("report", tmp_path / "study.json").err


def test_a_diff_by_0_1_0_is_named_as_such(fpgasec, tmp_path):
    (tmp_path / "diff.json").write_text('{"format": 1, "scenarios": [{"name": "Remote", "change": "same"}]}')
    assert "or a diff's" in fpgasec("report", tmp_path / "diff.json").err


def test_save_writes_the_bytes_of_json_and_utf_16_is_named(fpgasec, tmp_path):
    file = tmp_path / "results.json"
    assert "Verdicts" in fpgasec("solve", GATEWAY, "--each-secret", "--save", file).out
    text = fpgasec("solve", GATEWAY, "--each-secret", "--json").out
    assert file.read_bytes() == text.encode()
    file.write_text(text, encoding="utf-16")
    assert re.search("UTF-16.*--save", fpgasec("report", file).err)


@pytest.mark.parametrize("fixture", ["saved", "saved_runs", "saved_review"])
def test_any_one_changed_value_gives_a_report_or_an_error(fpgasec, request, fixture, tmp_path):
    rng, results, statuses = random.Random(0), json.loads(request.getfixturevalue(fixture)), set()
    outputs = [word for form in ("csv", "markdown", "sarif") for word in (f"--{form}", tmp_path / form)]
    for _ in range(100):
        changed = copy.deepcopy(results)
        parent, key = rng.choice(list(places(changed)))
        alike = {
            str: ["", "\0", "Aes", "../" * 9],
            float: [0, 1e308, 5e-324],
            int: [0, 2**63 - 1],
            list: [[]],
        }
        parent[key] = rng.choice([*alike.get(type(parent[key]), []), None])
        (tmp_path / "results.json").write_text(json.dumps(changed))
        statuses.add(fpgasec("report", tmp_path / "results.json", *outputs).status)
    assert statuses == {0, 2}
