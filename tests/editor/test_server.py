import asyncio
from pathlib import Path

import psutil
import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fpgasec.editor.highlighting import LEGEND
from fpgasec.editor.server import server
from tests.editor.client import CURSOR, running_editor

pytestmark = pytest.mark.asyncio(loop_scope="module")

LADDER = Path(__file__).parents[2] / "benchmarks" / "ladder"
HARDWARE = """slot Edge, Core
io Eth in Edge stateless
module Key, Spare in Core tags keys
network Bus { Edge <-> Core }
event evInit { Eth, Key }
event Swap { Spare }
"""
CARD = """slot Edge
slot R0, R1 tags regions
io Eth in Edge stateless
module Aes in regions tags cores
secret Frames in Aes
network Bus { Edge <-> regions }
residue Ddr { R0 -> R1 }
event evInit { Eth, Aes }
event Rent each { cores }
capability Lab
need acquired Lab for tamper_bitstream
amend module Et* relays
amend network B* tags buses
"""
SCENARIO = "scenario Remote { cost extract(keys) = 10  goal leak Key  require cost >= 20 }\n"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_editor(tmp_path_factory):
    async with running_editor("visual-studio-code", tmp_path_factory.getbasetemp()) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(shared_editor):
    yield shared_editor
    shared_editor.close_all()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a dé sign.fsml"


async def coloured(editor, document, text):
    data = (
        await editor.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(document))
    ).data
    words, line, column = [], 0, 0
    for down, right, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right + (0 if down else column)
        stretch = types.Range(types.Position(line, column), types.Position(line, column + length))
        words.append((editor.covered(text, stretch), LEGEND.token_types[kind]))
    return words


async def check_a_quick_fix(editor, path):
    text = (
        "\ufeff/* 😀 é \f */ module Other in Coer\r\n" + HARDWARE.replace("\n", "\r\n") + "event E { Other }"
    )
    place = await editor.show(path, text)
    (problem,) = editor.problems(path)
    assert editor.covered(text, problem.range) == "Coer"
    asked = types.CodeActionParams(place["text_document"], problem.range, types.CodeActionContext([problem]))
    (action,) = await editor.client.text_document_code_action_async(asked)
    mended = editor.edited(text, action.edit.changes[path.as_uri()])
    assert mended == text.replace("Coer", "Core")
    place = await editor.show(path, mended.replace("in Core", f"in {CURSOR}Core", 1))
    assert [problem.code for problem in editor.problems(path)] == ["unused-tag"]
    found = await editor.client.text_document_definition_async(types.DefinitionParams(**place))
    assert (found.range.start.line, editor.covered(mended, found.range)) == (1, "Core")


async def test_a_quick_fix_lands_right_after_astral_text_and_with_crlf(editor, path):
    await check_a_quick_fix(editor, path)


async def test_an_ambiguous_number_offers_both_readings(editor, path):
    place = await editor.show(path, HARDWARE + f"scenario S {{ cost extract(keys) = 2.5{CURSOR}00 }}")
    here = types.Range(place["position"], place["position"])
    asked = types.CodeActionParams(place["text_document"], here, types.CodeActionContext([]))
    actions = await editor.client.text_document_code_action_async(asked)
    assert [(a.title, a.is_preferred) for a in actions] == [
        ("Change to 2_500", False),
        ("Change to 2.5000", False),
    ]


async def test_diagnostics_cross_imports_and_unsaved_buffers(editor, path):
    part = path.parent / "parts" / "slots.fsml"
    part.parent.mkdir()
    part.write_text("slot Edge, Core", encoding="utf-8")
    path.write_text(
        'import "parts/slots.fsml"' + HARDWARE.removeprefix("slot Edge, Core") + SCENARIO, encoding="utf-8"
    )
    await editor.show(part, "slot Edge, Core")
    assert editor.problems(part) == []
    await editor.show(part, "slot Edge, Kernel")
    await editor.settle(lambda: editor.problems(path))
    assert [problem.message for problem in editor.problems(path)] == ["unknown slot `Core`"]
    editor.close(part)
    await editor.settle(lambda: not editor.problems(path))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("module New in ‸", "Edge Core"),
        ("module New in Co‸\nscenario S { }", "Edge Core"),
        ("module ‸", ""),
        ("module New in Core tags ‸", "keys"),
        ("event E { Key, ‸ }", "Eth Edge"),
        ("event E only by ‸", "Eth Key Spare keys Edge Core"),
        ("network N { Edge -> ‸", "Edge Core"),
        ("sidechannel C { Edge -> ‸ }", "Edge Core outside"),
        ("scenario A { } scenario B extends ‸", "A"),
        ("scenario S { deny ‸", "reconfigure tamper_bitstream tamper_module extract transfer leak any"),
        ("scenario S { deny leak(‸) }", "Eth Edge"),
        ("scenario S { cost extract(Key, ‸", "Spare Core keys in"),
        ("scenario S { deny tamper_module(Key via ‸) }", "Bus"),
        ("scenario S { deny tamper_module(‸ via outside) }", "Eth Edge via"),
        ("scenario S { deny transfer(Edge -> ‸) }", "Core"),
        ("scenario S { cost leak ~ ‸ }", "uniform loguniform triangular beta lognormal"),
        ("scenario S { cost ( = \n goal leak ‸ }", "Key Spare keys Core all any"),
        ("scenario S { require ‸ }", "cost unreachable"),
        ("scenario S { require cost >= 1‸ }", ""),
        ("mitigation M price 1 { } scenario S { apply ‸ }", "M"),
        ("mitigation M price 1 { ‸ }", "cost success deny need cut"),
        ("learning { initial_q = ‸ }", "zero heuristic"),
        ("// in ‸", ""),
        ('scenario S "in ‸', ""),
    ],
)
async def test_completion_knows_the_place(editor, path, typed, offered):
    place = await editor.show(path, HARDWARE + typed)
    answer = await editor.client.text_document_completion_async(types.CompletionParams(**place))
    assert sorted(item.label for item in answer.items) == sorted(offered.split())


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("scenario S { de‸ny leak }", "Takes these actions from the attacker"),
        ("scenario S { goal leak Spare‸ ", "In the slot `Core`. Loaded by `Swap`."),
        ("scenario S { cost ext‸ract = 6  success extract(Key) = 50% }", "| `extract(Key)` | 6 | 50% | 12 |"),
        ("scenario S { cost le‸ak = \n apply M } mitigation M price 1 { deny any }", "| 100% | denied |"),
        ("mitigation M price 1 { deny any(via B‸us) }", "Matches 5 actions"),
        ("scenario S‸ { goal leak Key }", "Goal: leak `Key`."),
        ("learning { gam‸ma = 1 }", "discount"),
    ],
)
async def test_hover(editor, path, typed, said):
    place = await editor.show(path, HARDWARE + typed)
    assert said in (await editor.client.text_document_hover_async(types.HoverParams(**place))).contents.value


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("slot R2 tags ‸", "regions"),
        ("module New in Edge, ‸", "Edge R0 R1 regions"),
        ("secret K in Ae‸", "Eth Aes Aes@R0 Aes@R1 cores Edge R0 R1 regions"),
        ("residue More { R0 -> ‸", "Edge R0 R1 regions outside"),
        ("event E { Aes@R0, ‸ }", "Eth Edge Aes@R1 R1"),
        ("event E each { Aes@R0, Eth, ‸ }", "Aes Aes@R1 cores Edge R0 R1 regions"),
        ("amend ‸", "module slot network"),
        ("amend module x*, ‸", "Eth Aes"),
        ("amend network Bus tags ‸", "buses"),
        ("amend module Eth configures ‸", "Edge R0 R1 regions"),
        ("need ‸", "loaded controlled leaked acquired"),
        ("need loaded Eth ‸", "or for"),
        ("need loaded Eth or acquired ‸", "Lab all any"),
        ("need loaded Eth for acquire(‸)", "Lab"),
        ("scenario S { cut Edge -> ‸ }", "Edge R0 R1 regions"),
        ("scenario S { goal leak any\n cut Edge -> R0 via ‸ }", "Bus buses"),
        ("scenario S { assume ‸ }", "tampered acquired"),
        (
            "scenario S { goal acquire any ‸",
            "Lab cost success deny allow need cut assume apply goal reward require learning",
        ),
        ("scenario S { goal reach Edge with ‸ }", "Frames Aes Aes@R0 Aes@R1 cores R0 R1 regions any"),
        ("scenario S { deny recover(Frames in ‸) }", "Aes Aes@R0 cores R0 regions"),
        ("scenario S { deny recover(in ‸) }", "Aes Aes@R0 cores R0 regions"),
        ("scenario S { deny recover(via ‸) }", "Ddr"),
    ],
)
async def test_completion_with_placement_and_conditions(editor, path, typed, offered):
    place = await editor.show(path, CARD + typed)
    answer = await editor.client.text_document_completion_async(types.CompletionParams(**place))
    assert sorted(item.label for item in answer.items) == sorted(offered.split())


async def test_completion_replaces_a_whole_instance(editor, path):
    typed = CARD + "scenario S { goal control Aes@‸ }"
    answer = await editor.client.text_document_completion_async(
        types.CompletionParams(**await editor.show(path, typed))
    )
    (edit,) = (item.text_edit for item in answer.items if item.label == "Aes@R1")
    assert editor.edited(typed.replace(CURSOR, ""), [edit]) == typed.replace(CURSOR, "R1")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("secret K in A‸es", "An instance in each of `R0` and `R1`. Loaded by `evInit` and `Rent`."),
        ("secret K in A‸es@R1", "**instance** `Aes@R1`\n\nIn the slot `R1`."),
        ("secret K in Aes@R‸1", "Holds `Aes@R1`. Tagged `regions`."),
        ("secret K in E‸th", "Holds the secret `K`. Connected to the outside. Relays what it is sent."),
        ("secret K in reg‸ions", "Stands for `R0` and `R1`."),
        ("amend slot R‸* tags t", "Matches `R0` and `R1`."),
        ("need leaked Fra‸mes for leak", "Held by `Aes@R0` and `Aes@R1`."),
        (
            "need acquired L‸ab for leak",
            "`need acquired Lab for tamper_bitstream` and `need acquired Lab for leak`",
        ),
        ("ne‸ed loaded Eth for recover(Frames)", "- `recover(Frames in Aes@R0 -> R1 via Ddr)`"),
        ("scenario S { deny any(via D‸dr) }", "Links `R0 -> R1`."),
        ("scenario S { deny any(Re‸nt) }", "Loads any one of `Aes@R0` and `Aes@R1`."),
        ("scenario S { c‸ut Edge -> regions }", "Removes `Edge -> R0 via Bus` and `Edge -> R1 via Bus`."),
        ("scenario S { co‸st any = 2  cut Edge -> R0 }", "for tamper_bitstream` and `cut Edge -> R0`."),
        ("scenario S‸ { goal reach Edge with Frames }", "Goal: reach `Edge` with `Frames`."),
        ("mitigation M‸ price 1 { cut Edge -> R0 }", "Price 1: `cut Edge -> R0`."),
    ],
)
async def test_hover_with_placement_and_conditions(editor, path, typed, said):
    place = await editor.show(path, CARD + typed)
    assert said in (await editor.client.text_document_hover_async(types.HoverParams(**place))).contents.value


async def test_definitions_and_references_of_instances_and_patterns(editor, path):
    async def covered(typed, request):
        found = await request(await editor.show(path, CARD + typed))
        text = CARD + typed.replace(CURSOR, "")
        locations = [found] if isinstance(found, types.Location) else found
        return [(each.range.start.line, editor.covered(text, each.range)) for each in locations]

    def definition(place):
        return editor.client.text_document_definition_async(types.DefinitionParams(**place))

    def references(place):
        asked = types.ReferenceParams(**place, context=types.ReferenceContext(include_declaration=False))
        return editor.client.text_document_references_async(asked)

    assert await covered("secret K in Aes‸@R1", definition) == [(3, "Aes")]
    assert await covered("secret K in Aes@‸R1", definition) == [(1, "R1")]
    assert await covered("amend slot ‸R* tags t", definition) == [(1, "R0"), (1, "R1")]
    assert await covered("secret K in ‸Eth", references) == [(7, "Eth"), (13, "Eth"), (11, "Et*")]


async def renamed(editor, path, text, old, new):
    place = await editor.show(path, text.replace(old, CURSOR + old, 1))
    answer = await editor.client.text_document_rename_async(types.RenameParams(**place, new_name=new))
    return editor.edited(text, answer.changes[path.as_uri()])


@pytest.mark.parametrize(
    "old", ["Aes", "R1", "regions", "cores", "Frames", "Ddr", "Rent", "Lab", "buses", "Eth"]
)
async def test_rename_follows_a_name_into_every_construct(editor, path, old):
    text = (
        CARD
        + """amend module Aes, Eth configures R1
    scenario S {
      need loaded Aes@R1 or leaked Frames for reconfigure(Rent -> Aes@R0)
      cut Edge -> R1 via buses
      cost ) Aes@R1
      deny recover(Frames in Aes@R0 -> regions via Ddr)
      assume acquired Lab
      goal reach R1 with any Frames, cores
    }"""
    )
    assert await renamed(editor, path, text, old, f"{old}2") == text.replace(old, f"{old}2")


@pytest.mark.parametrize(
    ("more", "old", "new", "cause"),
    [
        ("", "Eth", "Port", r"`Et\*` at .*:12:14 would no longer match this module"),
        ("", "Aes", "Etna", r"`Et\*` at .* would now match this module"),
        ("", "Bus", "Axi", "no longer match this network"),
        ("amend slot *0 tags t", "Edge", "E0", "now match this slot"),
        ("amend ) R* tags t", "R1", "Last", "no longer match this slot"),
        ("", "Frames", "cut", "read as a keyword"),
        ("", "Frames", "Aes@R0", "not a name"),
    ],
)
async def test_no_rename_that_changes_the_meaning(editor, path, more, old, new, cause):
    with pytest.raises(JsonRpcException, match=cause):
        await renamed(editor, path, CARD + more, old, new)


async def test_a_pattern_in_an_importer_stops_a_rename_in_the_draft(editor, path):
    path.write_text(HARDWARE, encoding="utf-8")
    path.with_name("top.fsml").write_text(
        f'import "{path.name}" amend module Sp* stateless', encoding="utf-8"
    )
    with pytest.raises(JsonRpcException, match=r"top\.fsml.* would now match"):
        await renamed(editor, path, HARDWARE, "Key", "Special")


async def test_outline_and_highlighting_of_placement_and_conditions(editor, path):
    text = CARD + 'unit "days" amend slot R* tags t secret K in Aes@R0'
    document = (await editor.show(path, text))["text_document"]
    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
    assert {
        ("Frames", "secret"),
        ("Ddr", "residue"),
        ("Lab", "capability"),
        ("need acquired Lab for tamper_bitstream", "need"),
        ("amend module Et*", "amend"),
        ('"days"', "unit"),
    } <= {(symbol.name, symbol.detail) for symbol in symbols}
    assert (await coloured(editor, document, text))[-10:] == [
        *[
            ("amend", "keyword"),
            ("slot", "keyword"),
            ("R*", "regexp"),
            ("tags", "keyword"),
            ("t", "enumMember"),
        ],
        *[("secret", "keyword"), ("K", "variable"), ("in", "keyword"), ("Aes", "class"), ("R0", "namespace")],
    ]


async def test_rename_reaches_every_model_that_shares_the_name(editor, path):
    base, sibling, stranger = (path.with_name(f"{name}.fsml") for name in ("base", "sibling", "stranger"))
    texts = {
        base: HARDWARE,
        sibling: 'import "base.fsml" scenario Key { deny extract(Key) } // Key',
        stranger: HARDWARE,
        path: 'import "base.fsml" scenario S { goal leak Key  cost ) Key',
    }
    for file in (base, sibling, stranger):
        file.write_text(texts[file], encoding="utf-8")
    place = await editor.show(path, texts[path].replace("Key", f"K{CURSOR}ey", 1))

    def rename(name):
        return editor.client.text_document_rename_async(types.RenameParams(**place, new_name=name))

    changes = (await rename("Klíč")).changes
    assert {file: editor.edited(text, changes.get(file.as_uri(), [])) for file, text in texts.items()} == {
        base: HARDWARE.replace("Key", "Klíč"),
        sibling: texts[sibling].replace("(Key)", "(Klíč)"),
        stranger: HARDWARE,
        path: texts[path].replace("Key", "Klíč"),
    }
    asked = types.ReferenceParams(**place, context=types.ReferenceContext(include_declaration=False))
    assert len(await editor.client.text_document_references_async(asked)) == 4
    for name, cause in (("Bus", "already the name"), ("goal", "reserved"), ("two words", "not a name")):
        with pytest.raises(JsonRpcException, match=cause):
            await rename(name)


@pytest.mark.parametrize(
    "rest",
    ["/* never closed", 'import "legacy.fsml"', "$" * 300],
    ids=["open comment", "failed import", "limit"],
)
async def test_no_rename_while_a_use_could_be_hidden(editor, path, rest):
    tagged = "module Third in Core tags keys  event Load { Third }"
    path.with_name("legacy.fsml").write_text(f"{tagged} // Größe", encoding="cp1252")
    path.with_name("top.fsml").write_text(f'import "{path.name}" {rest} {tagged}', encoding="utf-8")
    path.write_text(HARDWARE, encoding="utf-8")
    place = await editor.show(path, HARDWARE.replace("keys", f"k{CURSOR}eys"))
    with pytest.raises(JsonRpcException, match=r"not all of .*top\.fsml can be read"):
        await editor.client.text_document_rename_async(types.RenameParams(**place, new_name="secrets"))


async def test_outline_and_highlighting_of_a_half_typed_file(editor, path):
    text = "/* 😀\n*/ slot Núcleo module in\nscenario S { cost extract(Núcleo) = 5"
    document = (await editor.show(path, text))["text_document"]
    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
    assert [(symbol.name, symbol.detail) for symbol in symbols] == [
        ("Núcleo", "slot"),
        ("in", "module"),
        ("S", "scenario"),
    ]

    words = await coloured(editor, document, text)
    assert words[:4] == [
        ("/* 😀", "comment"),
        ("*/", "comment"),
        ("slot", "keyword"),
        ("Núcleo", "namespace"),
    ]
    assert words[-4:] == [
        ("extract", "function"),
        ("Núcleo", "namespace"),
        ("=", "operator"),
        ("5", "number"),
    ]


async def test_formatting(editor, path):
    async def edits(text):
        document = (await editor.show(path, text))["text_document"]
        asked = types.DocumentFormattingParams(document, types.FormattingOptions(8, False))
        return await editor.client.text_document_formatting_async(asked)

    text = "slot  A\r\nslot B;// 😀"
    assert editor.edited(text, await edits(text)) == "slot A\r\nslot B  // 😀\r\n"
    assert await edits("slot  A,") is None
    gone = types.TextDocumentIdentifier(path.with_name("gone.fsml").as_uri())
    asked = types.DocumentFormattingParams(gone, types.FormattingOptions(8, False))
    assert await editor.client.text_document_formatting_async(asked) is None


async def test_a_lens_is_never_stale(editor, path):
    base = path.with_name("base.fsml")
    base.write_text(HARDWARE, encoding="utf-8")
    await editor.show(path, 'import "base.fsml"\n' + SCENARIO)
    assert await editor.final_lenses(path) == [(1, "cheapest attack 14 · require cost >= 20: violated")]

    base.write_text(HARDWARE.replace("<->", "->"), encoding="utf-8")
    assert await editor.lenses(path) == [(1, "working out the cheapest attack…")]
    assert await editor.final_lenses(path) == [(1, "goal unreachable · require cost >= 20: met")]

    await editor.show(base, HARDWARE + "slot")
    assert await editor.lenses(path) == []


async def test_an_edit_ends_the_search(editor, path):
    text = (LADDER / "grid64x4.fsml").read_text(encoding="utf-8")
    await editor.show(path, text)
    await editor.lenses(path)
    server = psutil.Process(editor.client._server.pid)
    async with asyncio.timeout(60):
        while not (searchers := server.children()):
            await asyncio.sleep(0.05)
    await editor.show(path, text + "slot")
    assert psutil.wait_procs(searchers, timeout=5)[1] == []


async def test_a_client_that_counts_bytes_and_cannot_refresh_lenses(tmp_path, path):
    async with running_editor("neovim@v0.11.0", tmp_path) as editor:
        assert editor.encoding == "utf-8"
        await check_a_quick_fix(editor, path)
        await editor.show(path, HARDWARE)
        assert await editor.final_lenses(path) == [(4, "cheapest attack 9")]


async def test_every_notification_that_the_server_handles(tmp_path, path):
    base, tidy = path.with_name("base.fsml"), HARDWARE.replace(" tags keys", "")
    document = types.TextDocumentIdentifier(path.as_uri())
    base.write_text(tidy, encoding="utf-8")
    async with running_editor("visual-studio-code", tmp_path) as editor:
        await editor.show(path, "")
        assert [r.method for r in editor.client.registrations] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]
        await editor.show(path, 'import "base.fsml" scenario S { goal leak Key }')
        assert editor.problems(path) == []

        base.write_text(tidy.replace("Key", "Other"), encoding="utf-8")
        editor.client.text_document_did_save(types.DidSaveTextDocumentParams(document))
        await editor.settle(lambda: editor.problems(path))

        base.write_text(tidy, encoding="utf-8")
        change = types.FileEvent(base.as_uri(), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
        await editor.settle(lambda: not editor.problems(path))

        await editor.show(path, "slot")
        editor.close(path)
        await editor.settle(lambda: not editor.problems(path))
    sent = {
        types.INITIALIZED,
        types.TEXT_DOCUMENT_DID_OPEN,
        types.TEXT_DOCUMENT_DID_CHANGE,
        types.TEXT_DOCUMENT_DID_SAVE,
        types.TEXT_DOCUMENT_DID_CLOSE,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    }
    assert {name for name in server.protocol.fm.features if types.METHOD_TO_TYPES[name][1] is None} == sent


async def test_a_model_that_needs_scipy_is_checked_while_the_server_waits_for_input(editor, path):
    """On Windows, importing NumPy blocks for as long as another thread waits on standard input."""
    await editor.show(path, HARDWARE + 'unit "days" scenario S { success extract(keys) ~ beta(2, 2) }')
    assert await editor.final_lenses(path) == [(6, "cheapest attack 11 days")]


async def test_leaving_without_a_shutdown_gives_1(tmp_path):
    async with running_editor("visual-studio-code", tmp_path, shuts_down=False) as editor:
        pass
    assert editor.exit_status == 1
