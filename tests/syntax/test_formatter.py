import re
from pathlib import Path
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct, structs

from fpgasec.syntax.formatter import format_text
from fpgasec.syntax.tokens import Token
from tests.syntax.texts import declarations, read, spaced

ROOT = Path(__file__).parents[2]
AWKWARD = f"""slot mesh, in network N {{ mesh A, mesh, mesh B, C  mesh -> in, mesh D, E F <-> G, }}
event E only by a, b {{ {" ".join(f"LongModuleName{n}" for n in range(12))} }} event F {{ }}
scenario S {{ learning {{ epsilon = [0, 1,]; seed = 1 }};
deny any(A, -> B, via C,) because "{"x" * 90}" }};
scenario T {{ goal leak any cut; cut A -> B
goal control all need; need loaded in for extract(in, in in,) }}"""
SAMPLES = [AWKWARD] * 10 + [
    path.read_text(encoding="utf-8")
    for folder in ("valid", "data")
    for path in sorted(ROOT.glob(f"tests/designs/{folder}/*.fsml"))
]
GAPS = [" "] * 20 + [
    "\n",
    "\t ",
    "\n\n\n",
    " // a\n",
    "\n# b \n\n",
    "/* c */",
    "\n/* d\n\n e */\n",
    " // f\u2028",
]


def parsed(text):
    file, errors = read(text)
    assert not errors, text
    return file


def shape(node):
    if isinstance(node, Token):
        return node.type, node.text
    if isinstance(node, Struct):
        return type(node), shape(structs.astuple(node))
    return tuple(map(shape, node)) if isinstance(node, tuple) else node


def respaced(text, gap):
    return "".join(gap() + token.text for token in parsed(text).tokens) + gap()


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_formatting_is_idempotent_and_keeps_meaning_and_comments(sample, random):
    text = respaced(sample, lambda: random.choice(GAPS))
    formatted = format_text(text)
    before, after = parsed(text), parsed(formatted)
    assert shape(after.declarations) == shape(before.declarations)
    assert [comment.text for comment in after.comments] == [
        comment.text.rstrip() for comment in before.comments
    ]
    assert format_text(formatted) == formatted
    assert not re.search(r" \n|\n\n\n", formatted)


@settings(max_examples=30)
@given(st.sampled_from(SAMPLES))
def test_line_breaks_do_not_change_the_layout(sample):
    assert format_text(respaced(sample, lambda: " ")) == format_text(respaced(sample, lambda: "\n"))


def test_the_layout():
    untidy = """

slot A,B;   // regions
event evInit{X Y,}


network N{mesh A,B B->C}
scenario S"T"{

cost extract( X, )*=1e3 # dear

    // why
success any~beta(2,5)}scenario U{deny leak}"""
    assert format_text(untidy) == (
        "slot A, B  // regions\n"
        "event evInit { X, Y }\n"
        "\n"
        "network N {\n  mesh A, B\n  B -> C\n}\n"
        'scenario S "T" {\n  cost extract(X) *= 1e3  # dear\n\n  // why\n  success any ~ beta(2, 5)\n}\n'
        "scenario U { deny leak }\n"
    )


def test_the_layout_of_placement_amendments_and_conditions():
    untidy = (
        'unit"days"slot A,B tags t secret K,L in M@A,N residue R{t->t}event E each{M N}'
        "amend module a*,*b relays "
        f"need loaded {'M' * 45} or leaked {'K' * 45} for acquire(C) "
        "scenario S{cut A->B via N;goal reach A,B with any K,L;"
        'deny extract(K,in M@A,)require unreachable because"x"}'
    )
    assert format_text(untidy).splitlines() == [
        'unit "days"',
        "slot A, B tags t",
        "secret K, L in M@A, N",
        "residue R { t -> t }",
        "event E each { M, N }",
        "amend module a*, *b relays",
        f"need loaded {'M' * 45} or leaked {'K' * 45}",
        "    for acquire(C)",
        "scenario S {",
        "  cut A -> B via N",
        "  goal reach A, B with any K, L",
        "  deny extract(K in M@A)",
        '  require unreachable because "x"',
        "}",
    ]


def test_formatting_keeps_the_meaning_of_generated_texts():
    random = Random(2)
    texts = [text for _ in range(300) if not read(text := spaced(random, declarations(random)))[1]]
    assert len(texts) > 200
    for text in texts:
        formatted = format_text(text)
        assert shape(parsed(formatted).declarations) == shape(parsed(text).declarations)
        assert format_text(formatted) == formatted


def test_line_ends_and_the_byte_order_mark_stay():
    assert format_text("\ufeffslot  A\r\nslot B") == "\ufeffslot A\r\nslot B\r\n"


def test_the_command(tmp_path, fpgasec):
    (tmp_path / "parts").mkdir()
    (tmp_path / ".hidden").mkdir()
    untidy, hidden, broken = tmp_path / "parts/a.fsml", tmp_path / ".hidden/b.fsml", tmp_path / "broken.fsml"
    untidy.write_text("slot  A", encoding="utf-8")
    hidden.write_text("slot  A", encoding="utf-8")
    assert fpgasec("fmt", "--check", tmp_path).status == 1
    assert untidy.read_text(encoding="utf-8") == "slot  A"

    broken.write_text("slot  A,", encoding="utf-8")
    done = fpgasec("fmt", tmp_path)
    assert (done.status, done.out) == (2, f"reformatted {untidy}\n")
    assert f"{broken}:1:8: error" in done.err
    assert [path.read_text(encoding="utf-8") for path in (untidy, hidden, broken)] == [
        "slot A\n",
        "slot  A",
        "slot  A,",
    ]
    assert fpgasec("fmt", "--check", untidy).status == 0
    assert "no such file" in fpgasec("fmt", tmp_path / "gone.fsml").err


def test_the_shipped_models_are_in_the_layout(fpgasec):
    finished = fpgasec("fmt", "--check", ROOT / "models", ROOT / "fpgasec" / "cli" / "starter.fsml")
    assert (finished.status, finished.out) == (0, "")
