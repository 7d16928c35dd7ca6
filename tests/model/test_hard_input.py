"""Limits, files as people save them, and damaged text."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpgasec.editor.completion import suggest
from fpgasec.editor.cursor import Cursor
from fpgasec.editor.hover import hover_text
from fpgasec.model.load import ModelError, check_file, design_from_sources, design_from_text, load_design
from fpgasec.syntax.diagnostics import render
from fpgasec.syntax.grammar import grammar
from tests.known import DESIGNS
from tests.model.oversized import EXPANDING, MESHED, names

MODELS = Path(__file__).parents[2] / "models"
GATEWAY = (MODELS / "gateway.fsml").read_text(encoding="utf-8")
SAMPLES = [
    re.findall(r'"[^"]*"|\w+|\n|[^\w\s]+', re.sub("//.*", "", path.read_text(encoding="utf-8")))
    for path in (MODELS / "gateway.fsml", MODELS / "cloud.fsml", *sorted(DESIGNS.glob("data/c*.fsml")))
]
NOISE = [
    *sorted(grammar().literals),
    '"',
    "/*",
    "//",
    "1e999",
    "1,5",
    "0",
    "-1",
    "Aes",
    "Bus",
    "Aes@R0",
    "A*",
    "→",
    "\n",
    "\0",
]


PAST_A_LIMIT = {
    "2,000 slots": f"slot {names('S', 5000)} network N {{ mesh {names('S', 5000)} }}",
    "250,000 links": f"slot {names('S', 1000)} network N {{ mesh {names('S', 1000)} }}",
    "10,000 modules": f"slot S module {names('M', 10_001)} in S",
    "250,000 actions": f"slot S module {names('M', 600)} in S configures S",
    "1,000 scenarios": "".join(f"scenario S{n + 1} extends S{n} {{ }}" for n in range(1100)),
    "100 levels of `extends`": "".join(f"scenario S{n} extends S{n + 1} {{ }}" for n in range(200)),
    "10,000,000 actions and modules": f"slot S module {names('M', 5000)} in S tags {names('t', 5000)}",
    "100 characters": f"scenario S {{ reward = {'9' * 100_000} }}",
    "255 characters": f"slot {'S' * 256}",
    "2,000,000 bytes": " " * 2_000_001,
    "400,000 words": "{" * 400_002,
    "more than 200 errors": "$" * 1000,
    "1_000_000_000": "learning { episodes = 1e10 }",
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_limit_is_named(limit):
    with pytest.raises(ModelError, match=limit):
        design_from_text(PAST_A_LIMIT[limit])


@pytest.mark.parametrize("case", EXPANDING)
def test_expansion_counts_toward_the_limits(case):
    limit, text = EXPANDING[case]
    with pytest.raises(ModelError, match=limit):
        design_from_text(text)


def test_rules_for_single_links_of_a_wide_bus_stay_within_the_limits():
    rules = "".join(f"cost transfer(S0 -> S{n} via N) = {n}\n" for n in range(1, 300))
    design = design_from_text(f"{MESHED}scenario C {{ {rules} }}")
    selected = [[design.actions[a].name for a in rule.actions] for rule in design.scenarios[0].rules]
    assert selected == [[f"transfer(S0 -> S{n} via N)"] for n in range(1, 300)]


def test_imports_nested_too_deeply():
    with pytest.raises(ModelError, match="64 levels of `import`"):
        design_from_sources({f"{n}.fsml": f'import "{n + 1}.fsml"' for n in range(10_000)})


@pytest.mark.parametrize(
    "saved",
    [
        GATEWAY.replace("\n", "\r\n"),
        GATEWAY.replace("\n", "\r"),
        "\ufeff" + GATEWAY,
        GATEWAY.replace(" ", "\t"),
        GATEWAY.replace(" ", "\xa0"),
        GATEWAY.rstrip(),
    ],
    ids=["crlf", "cr", "mark", "tabs", "non-breaking spaces", "no last line end"],
)
def test_the_way_a_file_is_saved_changes_nothing(saved, tmp_path):
    def rules(design):
        return [(r.text, r.value, r.actions, r.span.line, r.span.column) for r in design.scenarios[-1].rules]

    (tmp_path / "saved.fsml").write_bytes(saved.encode())
    assert rules(load_design(tmp_path / "saved.fsml")) == rules(design_from_text(GATEWAY))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text(GATEWAY, encoding="utf-16"), "UTF-16"),
        (lambda path: path.write_text("\nslot Größe", encoding="cp1252"), "line 2 is not UTF-8"),
        (lambda path: path.write_bytes(bytes(range(256))), "binary"),
        (lambda path: path.write_bytes(b" " * 2_000_001), "limit"),
        (Path.mkdir, "folder"),
        *([(os.mkfifo, "not a regular file")] if os.name == "posix" else []),
        (lambda path: None, "no such file"),
    ],
)
def test_a_file_that_is_no_model_names_the_cause(make, cause, tmp_path):
    make(tmp_path / "model.fsml")
    (error,) = check_file(tmp_path / "model.fsml").diagnostics
    assert cause in error.message


def damaged(random):
    words = list(random.choice(SAMPLES))
    for _ in range(random.choice([1, 1, 2, 8])):
        at = random.randrange(len(words))
        words[at : at + random.choice([0, 1, 1, 4])] = random.choices(
            random.choice([NOISE, words]), k=random.randrange(3)
        )
    return " ".join(words[: random.choice([None, None, random.randrange(len(words))])])


def check_everything(text, offset):
    model = check_file("fuzzed.fsml", lambda _: text)
    assert (model.design is None) == any("error:" in render(found) for found in model.diagnostics)
    if model.design:
        assert not model.parsed.files[0].damage
        assert all(slot.name for slot in model.design.slots)
    for file in model.parsed.files[:1]:
        cursor = Cursor(model, file, offset % (len(file.source.text) + 1))
        assert all(suggestion.word for suggestion in suggest(cursor))
        assert cursor.token is None or isinstance(hover_text(cursor, cursor.token), str)


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_a_damaged_model_gives_a_design_or_diagnostics(random):
    check_everything(damaged(random), random.randrange(10_000))


@given(st.lists(st.sampled_from(NOISE) | st.text(max_size=3), max_size=30), st.integers(0, 200))
def test_any_words_give_diagnostics(words, offset):
    check_everything(" ".join(words), offset)
