import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import pytest
from lark import Lark, UnexpectedInput

from fpgasec.resources import shipped
from fpgasec.syntax import grammar as module
from fpgasec.syntax import tree
from tests.syntax.texts import UNRESERVED, damaged, declarations, read, spaced

ROOT = Path(__file__).parents[2]
load_grammar = module.grammar.__wrapped__


@cache
def lark_alone():
    text = (shipped("grammars") / "fpgasecml.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", regex=True, keep_all_tokens=True)


def verdict(text):
    """Whether the text is accepted. Lark alone must say the same, and read the same words."""
    file, errors = read(text)
    try:
        leaves = list(lark_alone().parse(text).scan_values(bool))
    except UnexpectedInput:
        assert errors, text
        return False
    # A well-formed number can still be refused: as ambiguous, too large, or a division by zero.
    assert [e.message for e in errors if e.code != "number" or "not a number" in e.message] == [], text
    if not errors:
        assert [(t.type, t.text) for t in file.tokens] == [(leaf.type, leaf.value) for leaf in leaves], text
    return True


def test_the_grammar_alone_and_check_accept_the_same_texts():
    random, counts = Random(1), Counter()
    for _ in range(500):
        words = declarations(random)
        counts["generated", verdict(spaced(random, words))] += 1
        counts["damaged", verdict(damaged(random, words))] += 1
    assert counts["generated", True] > 400
    assert min(counts["damaged", True], counts["damaged", False]) > 50


@pytest.mark.parametrize(
    "text",
    [
        *("slotA", "io goal in S", "slot A, any", "scenario S { goalleak A }", "event E onlyby A { }"),
        *("slot A@B", "slot A*", "event E { M @ S }", "event E { M@S@T }", "amend module* stateless"),
        *("learning { seed = 5gamma = 1 }", "scenario S { goal leak any cut need loaded A for leak }"),
    ],
)
def test_both_refuse(text):
    assert not verdict(text)


def test_both_read_the_sample_models():
    paths = [path for folder in ("valid", "data") for path in ROOT.glob(f"tests/designs/{folder}/*.fsml")]
    assert len(paths) > 20
    assert all(verdict(path.read_text(encoding="utf-8")) for path in paths)


@pytest.mark.parametrize("word", UNRESERVED)
def test_an_unreserved_keyword_is_a_name_wherever_a_name_can_stand(word):
    text = """design X slot X, X tags X  module X, X in X, X configures X tags X  secret X in X
    network X { X -> X <-> X, X -> X mesh X, X } event X only by X each { X X } capability X
    amend slot X tags X
    need loaded X or leaked any X for X  learning { X = X X = X } mitigation X price 1 { cut X -> X via X }
    scenario X extends X { deny X(X, X -> X via X) deny X(X in X) deny X(in X) deny X(X) cost X*=2 apply X
    assume tampered X goal leak X goal leak all X goal leak any X deny X goal control all X, X
    goal reach X with any X }"""
    assert verdict(text.replace("X", word))
    assert [t.type for t in read(text.replace("X", word))[0].tokens] == [t.type for t in read(text)[0].tokens]


@pytest.mark.parametrize(
    ("rest", "names", "following"),
    [
        ("cut", ["cut"], []),
        ("need, cut", ["need", "cut"], []),
        ("need deny leak", ["need"], [tree.Rule]),
        ("cut; cut A -> B", ["cut"], [tree.Cut]),
        ("cut /* , */ cut -> need", [], [tree.Cut]),
        ("need loaded need for need", [], [tree.Need]),
    ],
)
def test_need_or_cut_straight_after_a_goals_quantifier(rest, names, following):
    text = f"scenario S {{ goal leak any {rest} }}"
    assert verdict(text)
    goal, *others = read(text)[0].declarations[0].body
    assert ([name.text for name in goal.names], [*map(type, others)]) == (names, following)


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Gives the grammar an empty cache, and lists each time that the parser is built."""
    built, build = [], module._build
    monkeypatch.setattr(module, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(module, "_build", lambda text: built.append(text) or build(text))
    return built


def test_a_damaged_cache_is_built_again(builds, tmp_path):
    first = load_grammar()
    assert (load_grammar().patterns, len(builds)) == (first.patterns, 1)
    (cached,) = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes().replace(b"mesh", b"mush"))
    assert (load_grammar().patterns, len(builds)) == (first.patterns, 2)
    assert (load_grammar().patterns, len(builds)) == (first.patterns, 2)


def test_the_cached_parser_reads_as_the_built_one_does(builds):
    built, cached = load_grammar(), load_grammar()
    text = (ROOT / "models/card.fsml").read_text(encoding="utf-8")
    words = [token.type for token in read(text)[0].tokens]
    trees = []
    for each in (built, cached):
        parser = each.lark.parse_interactive("", "start")
        trees.append([parser.feed_token(each.stand_ins[word]) for word in (*words, "$END")][-1])
    assert (len(builds), trees[0].data) == (1, "start")
    assert trees[0] == trees[1]


def test_an_unwritable_cache_only_costs_time(builds, tmp_path):
    (tmp_path / "cache").write_text("a file in the way", encoding="utf-8")
    assert load_grammar().patterns == load_grammar().patterns
    assert len(builds) == 2


@pytest.mark.parametrize(
    ("arguments", "heavy"), [(["check", ROOT / "models/gateway.fsml"], "{'lark'}"), (["--help"], "set()")]
)
def test_a_quick_command_imports_only_what_it_uses(arguments, heavy):
    script = (
        "import sys; from fpgasec.cli.main import run; run(sys.argv[1:]);"
        "print({'lark', 'numpy', 'scipy', 'networkx', 'rich', 'pygls'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines()[-1] == heavy
