import ast
import json
import os
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings

from benchmarks.generate import generate
from fpgasec.errors import InputError
from fpgasec.mdp import compiled
from fpgasec.mdp.compiled import Code, load_compiled
from fpgasec.mdp.generate import generate_module
from fpgasec.model.load import design_from_text, load_design
from tests.families import DATA_FAMILIES, family_designs
from tests.oracle import LEAKED, NOWHERE, Oracle, State
from tests.random_designs import LARGE, designs

VALID = Path(__file__).parents[1] / "designs" / "valid"
GATEWAY = (VALID / "gateway.fsml").read_text("utf-8")


def run_module(text):
    namespace = {"__name__": "generated"}
    exec(text, namespace)
    return namespace


def compiled_file(folder, text=GATEWAY):
    path = folder / "design_mdp.py"
    path.write_text(generate_module(design_from_text(text)), encoding="utf-8")
    return path


def by_name(oracle, fields):
    loaded = frozenset(fields[f"loaded({slot})"] for slot in oracle.blueprint.slots)
    places = {"nowhere": NOWHERE, "leaked": LEAKED} | {f"in {slot}": slot for slot in oracle.blueprint.slots}
    return State(
        loaded,
        frozenset(name for name in loaded if fields[f"held({oracle.modules[name].slot})"]),
        frozenset(name for name in oracle.modules if fields[f"tampered({name})"]),
        tuple(places[fields[f"copy({secret})"]] for secret in oracle.secrets),
        frozenset(name for name in oracle.blueprint.capabilities if fields[f"acquired({name})"]),
    )


@settings(max_examples=30)
@given(designs(LARGE) | family_designs(*DATA_FAMILIES))
def test_the_module_is_the_decision_process_that_the_oracle_describes(blueprint):
    module, rng = run_module(generate_module(design_from_text(blueprint.text))), random.Random(0)
    for name, scenario in module["SCENARIOS"].items():
        oracle, state = Oracle(blueprint, name), scenario.start
        assert by_name(oracle, module["describe"](state)) == oracle.start
        for _ in range(40):
            named = by_name(oracle, module["describe"](state))
            assert scenario.is_terminal(state) == oracle.reached(named)
            successors = {} if oracle.reached(named) else oracle.successors(named)
            assert sorted(scenario.actions(state)) == sorted(successors)
            if not successors:
                break
            [action] = rng.choices(list(successors), [0.2 if "reconf" in each else 1 for each in successors])
            success, *failure = scenario.transitions(state, action)
            cost, chance, won = (
                oracle.cost[action],
                oracle.success[action],
                oracle.reached(successors[action]),
            )
            assert by_name(oracle, module["describe"](success.state)) == successors[action]
            assert success == pytest.approx((chance, success.state, 200 * won - cost, won))
            assert failure == ([pytest.approx((1 - chance, state, -cost, False))] if chance < 1 else [])
            state = success.state


def test_a_need_that_contradicts_its_action_is_never_met():
    text = """
    slot S  io A, B in S  event evInit { A }  event Swap { B }
    scenario Never { need loaded B for tamper_module(A)  need loaded A for tamper_module(A) }
    """
    module = run_module(generate_module(design_from_text(text)))
    never = module["SCENARIOS"]["Never"]
    for state in (never.start, module["ACTIONS"]["reconfigure(Swap)"].successor(never.start)):
        assert "tamper_module(A via outside)" not in never.actions(state)


def test_an_action_that_does_not_apply_is_an_error():
    remote = run_module(generate_module(design_from_text(GATEWAY)))["SCENARIOS"]["Remote"]
    for action in ("extract(Aes)", "tamper_bitstream(Aes via storage)", "fly"):
        with pytest.raises(ValueError, match=r"does not apply|no action"):
            remote.transitions(remote.start, action)


def test_256_modules_compile_and_run_the_documented_usage_with_the_standard_library_alone(tmp_path):
    path = compiled_file(tmp_path, generate("shell", 65, 4).split("scenario Mixed")[0])
    usage = ast.get_docstring(ast.parse(path.read_text("utf-8"))).split("## Usage")[1].split("##")[0]
    script = f"from design_mdp import *\n{textwrap.dedent(usage).replace('1000', '20')}"
    done = subprocess.run([sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "'copy(M64_3)'" in done.stdout, done.stderr


def test_size_is_linear_in_the_actions():
    def bytes_an_action(count):
        senders = range(count)
        text = "\n".join(
            [
                "slot Hub",
                *(f"slot S{i} module A{i} in S{i} module H{i} in Hub event E{i} {{ H{i} }}" for i in senders),
                f"network N {{ {' '.join(f'S{i} -> Hub' for i in senders)} }}",
                f"event evInit {{ H0 {' '.join(f'A{i}' for i in senders)} }}",
            ]
        )
        design = design_from_text(text)
        return len(generate_module(design)) / len(design.actions)

    assert bytes_an_action(120) < bytes_an_action(30)


def test_the_bytes_depend_on_neither_folder_nor_line_ends(tmp_path):
    texts = set()
    for folder, start, line_end in (("a", "", "\n"), ("b/c", "\ufeff", "\r\n")):
        for name in ("imports.fsml", "parts/fabric.fsml", "parts/modules.fsml"):
            copy = tmp_path / folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(start + (VALID / name).read_text("utf-8"), encoding="utf-8", newline=line_end)
        texts.add(generate_module(load_design(tmp_path / folder / "imports.fsml")))
    assert len(texts) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_model_that_only_the_disk_can_put_together_is_refused(tmp_path):
    (tmp_path / "slots.fsml").write_text("slot S")
    (tmp_path / "alias.fsml").symlink_to("slots.fsml")
    (tmp_path / "top.fsml").write_text('import "slots.fsml" import "alias.fsml" io A in S event evInit { A }')
    with pytest.raises(InputError, match="two paths"):
        generate_module(load_design(tmp_path / "top.fsml"))


def test_titles_and_names_stay_data():
    title = "\"\"\" ''' {{ 7*7 }} \\N \\ coding: utf-7 \u202e"
    spelt = title.replace("\\", "\\\\").replace('"', '\\"')
    module = run_module(
        generate_module(
            design_from_text(
                f'design def "{spelt}" slot None io class in None module ﬁ, fi in None '
                f'event evInit {{ class }} event a {{ ﬁ }} event b {{ fi }} scenario lambda "{spelt}" {{}}'
            )
        )
    )
    assert module["TITLE"] == module["SCENARIOS"]["lambda"].title == title
    assert {"extract(class)", "extract(ﬁ)", "extract(fi)"} <= module["ACTIONS"].keys()


@pytest.mark.parametrize("file", ["gateway.fsml", "imports.fsml", "unicode_names.fsml", "../data/amend.fsml"])
def test_a_module_gives_the_results_of_its_model(file, fpgasec, tmp_path):
    assert fpgasec("compile", VALID / file, "-o", tmp_path / "m.py").status == 0
    from_model, from_module = (fpgasec("solve", path, "--json") for path in (VALID / file, tmp_path / "m.py"))
    assert from_module.status == from_model.status
    assert json.loads(from_module.out) == json.loads(from_model.out)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Price(60.0, 1.0)", "Price(600.0, 1.0)"),
        ("cost eavesdrop = 60", "cost eavesdrop = 600"),
        ('"held(Shell)": True', '"held(Shell)": False'),
        ("self.reward - cost", "self.reward + cost"),
        ("FORMAT = ", "del SCENARIOS['Insider']\nFORMAT = "),
    ],
)
def test_an_edited_module_is_refused(old, new, tmp_path):
    path = compiled_file(tmp_path)
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=r"design_mdp\.py.*edited"):
        load_compiled(path)


def test_a_module_that_was_only_laid_out_again_still_opens(tmp_path):
    path = compiled_file(tmp_path)
    text = ast.unparse(ast.parse(path.read_text("utf-8"))).replace("## Usage", "## How to use it")
    path.write_text(f"\ufeff# Copyright\n{text}", encoding="utf-8", newline="\r\n")
    assert load_compiled(path).name == "Gateway"


def test_the_tables_stay_out_of_the_syntax_tree():
    text = generate_module(design_from_text(GATEWAY))
    tree = Code(text).tree
    assert "needs={" in text.partition("ACTIONS = ")[2]
    assert "needs={" not in ast.unparse(tree).partition("ACTIONS = ")[2].partition("SCENARIOS = ")[0]
    assert "Price(60.0, 1.0)" in text
    assert "Price(60.0, 1.0)" not in ast.unparse(tree)


def sealed(path, text):
    path.write_text(f'{text}\nFINGERPRINT = "{Code(text).fingerprint()}"\n', "utf-8")
    return path


def test_a_module_is_never_run_and_needs_none_of_todays_tables(tmp_path):
    trace = tmp_path / "ran"
    text = f"open({str(trace)!r}, 'w')\nFORMAT = 1\nSOURCES = {{'g.fsml': {GATEWAY.split(chr(10))!r}}}"
    assert load_compiled(sealed(tmp_path / "m.py", text)).name == "Gateway"
    assert not trace.exists()


def test_the_fingerprint_is_the_same_in_every_release_and_python():
    assert (
        Code("class A(B):\n  def f(self, x=1.5): return {'é': [x, None]}").fingerprint()
        == "eeeb267cf6a67739ade3cfd74a673eda5683df817291fbf300cf1dc6a7fea4bc"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FORMAT = 2\nSOURCES = {}", "newer"),
        ("FORMAT = 1\nSOURCES = {}", "not a module"),
        ("FORMAT = 1\nSOURCES = {'a.fsml': [1]}", "not a module"),
        ("FORMAT = 1\nSOURCES = dict()", "not a module"),
        ("FORMAT = 1\nSOURCES = {'a.fsml': ['slot']}", "a.fsml:1"),
    ],
)
def test_a_module_with_unusable_contents_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_compiled(sealed(tmp_path / "m.py", text))


@pytest.mark.parametrize(
    "content", [b"", b"print(1)", b"def (", b"\xff\x00", b"x = " + b"-" * 50_000 + b"1"], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "m.py").write_bytes(content)
    with pytest.raises(InputError, match="not a module"):
        load_compiled(tmp_path / "m.py")


def test_what_cannot_be_read_or_is_too_large_is_refused(tmp_path, monkeypatch):
    for path in (tmp_path, tmp_path / "missing.py"):
        with pytest.raises(InputError, match="cannot read"):
            load_compiled(path)
    path = compiled_file(tmp_path)
    monkeypatch.setattr(compiled, "LARGEST_MODULE", 100)
    with pytest.raises(InputError, match="cannot read"):
        load_compiled(path)


def damaged(content, rng):
    lines = content.split(b"\n")
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(lines)) if rng.random() < 0.8 else rng.choice([0, -1, -2])
        cut = rng.randint(0, len(lines[at]))
        insert = rng.choice([b'"', b"(", b"),", b"}", b"\\", b"\0", b"\xff", b"#", b"\n", b"\f", b"9" * 5000])
        whole = [b"", rng.choice(lines), b"FORMAT = None", b"SOURCES = {[]: 1}", b"# coding: hex", b"x.y = 1"]
        lines[at] = rng.choice([lines[at][:cut] + insert + lines[at][cut:], rng.choice(whole)])
    return b"\n".join(lines)


def opens_as_the_same_code(path, content, rng):
    path.write_bytes(damaged(content, rng))
    try:
        load_compiled(path)
    except InputError:
        return False
    whole = Code(ast.unparse(ast.parse(path.read_bytes())))
    assert whole.fingerprint() == Code(content.decode()).fingerprint()
    return True


def test_a_damaged_module_is_refused_unless_its_code_is_the_same(tmp_path):
    path = compiled_file(tmp_path)
    content = path.read_bytes()
    assert {opens_as_the_same_code(path, content, random.Random(seed)) for seed in range(60)} == {False, True}
