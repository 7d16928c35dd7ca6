"""How soon `check` and `--help` answer, and how soon the language server's diagnostics follow an edit.

Then the processor time of each request at 256 and 2,560 modules, which should grow as the actions do.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.generate import TWISTS, generate
from fpgasec.model.load import design_from_text

ROOT = Path(__file__).parents[1]
LADDER = ROOT / "benchmarks" / "ladder"
FPGASEC = (sys.executable, "-m", "fpgasec")
START_UP_TARGET = 0.4
EDIT_TARGETS = {"16x4": 0.05, "64x4": 0.3}
TYPED = "scenario Typed { cost extract(M1_1) = 5  goal leak M1_9 }"
GROWTH_SLOTS = (64, 640)
LAST_SCENARIO = "scenario Last { cost tamper_bitstream(M1_1) = 5 }"
REPEATS = 3
SLACK = 1.5
"""How much faster than the actions a figure may grow, to allow for caches and noise."""
SHORTEST_SECONDS = 0.02
"""Processor time is counted in ticks, so less than this says nothing of growth."""


def show(what: str, seconds: list[float], target: float) -> bool:
    median = statistics.median(seconds)
    figures = f"median {median * 1000:4.0f} ms, worst {max(seconds) * 1000:4.0f} ms"
    print(f"{what:32} {figures}, target {target * 1000:.0f} ms: {'met' if median <= target else 'MISSED'}")
    return median <= target


def command_seconds(*arguments: str) -> list[float]:
    seconds = []
    for _ in range(11):
        started = time.perf_counter()
        subprocess.run([*FPGASEC, *arguments], check=True, capture_output=True)
        seconds.append(time.perf_counter() - started)
    # The first run fills the caches.
    return seconds[1:]


class Editor(LanguageClient):
    def __init__(self, path: Path) -> None:
        super().__init__("benchmark", "1")
        self.uri, self.edits, self.published = path.as_uri(), 0, asyncio.Event()
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda _: self.published.set())

    async def edit(self, text: str) -> None:
        """Replace the text, and wait for its diagnostics."""
        self.published.clear()
        self.edits += 1
        document = types.VersionedTextDocumentIdentifier(uri=self.uri, version=self.edits)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await self.published.wait()


@asynccontextmanager
async def opened(path: Path, text: str) -> AsyncIterator[Editor]:
    editor = Editor(path)
    await editor.start_io(*FPGASEC, "lsp")
    await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    editor.initialized(types.InitializedParams())
    item = types.TextDocumentItem(editor.uri, "fpgasecml", 0, text)
    editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await editor.published.wait()
    yield editor
    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()


async def edit_seconds(path: Path) -> list[float]:
    """Type a scenario at the end of the model, a character at a time."""
    text, seconds = path.read_text(encoding="utf-8"), []
    async with opened(path, text) as editor:
        for length in range(1, len(TYPED) + 1):
            started = time.perf_counter()
            await editor.edit(text + TYPED[:length])
            seconds.append(time.perf_counter() - started)
    return seconds


def requests(uri: str, position: types.Position) -> dict[str, object]:
    document = types.TextDocumentIdentifier(uri)
    here, nothing = types.Range(position, position), types.CodeActionContext([])
    return {
        "completion": types.CompletionParams(document, position),
        "hover": types.HoverParams(document, position),
        "definition": types.DefinitionParams(document, position),
        "references": types.ReferenceParams(types.ReferenceContext(True), document, position),
        "rename": types.RenameParams(document, position, "Renamed"),
        "documentSymbol": types.DocumentSymbolParams(document),
        "semanticTokens/full": types.SemanticTokensParams(document),
        "formatting": types.DocumentFormattingParams(document, types.FormattingOptions(2, True)),
        "codeAction": types.CodeActionParams(document, here, nothing),
    }


async def server_figures(text: str, folder: Path) -> tuple[dict[str, float], int]:
    """The server's processor seconds for each request, and the most memory that it held after one."""
    seconds, memory = {}, 0
    position = types.Position(text.count("\n"), LAST_SCENARIO.index("M1_1") + 1)
    async with opened(folder / "large.fsml", text) as editor:
        (server,) = psutil.Process().children()
        for name, params in {"diagnostics": None, **requests(editor.uri, position)}.items():
            started = sum(server.cpu_times()[:2])
            for repeat in range(1, REPEATS + 1):
                if params is None:
                    await editor.edit(text + " " * repeat)
                else:
                    await editor.protocol.send_request_async(f"textDocument/{name}", params)
            seconds[name] = (sum(server.cpu_times()[:2]) - started) / REPEATS
            memory = max(memory, server.memory_info().rss)
    return seconds, memory


def show_growth() -> bool:
    # With updaters, the larger design would pass the limit on actions.
    twists = [twist for twist in TWISTS if twist != "updaters"]
    texts = [generate("grid", slots, 4, twists=twists) + LAST_SCENARIO for slots in GROWTH_SLOTS]
    few, many = (len(design_from_text(text).actions) for text in texts)
    with tempfile.TemporaryDirectory() as folder:
        (small, little), (large, much) = (asyncio.run(server_figures(text, Path(folder))) for text in texts)
    rows = {name: (small[name] * 1000, large[name] * 1000, "ms") for name in small}
    target, met = SLACK * many / few, []
    print(f"\nThe server at 256 and 2,560 modules, with {few:,} and {many:,} actions")
    for name, (before, after, unit) in (rows | {"memory": (little / 1e6, much / 1e6, "MB")}).items():
        most = target * max(before, SHORTEST_SECONDS * 1000)
        met.append(after <= most)
        verdict = "met" if met[-1] else "MISSED"
        print(f"{name:32} {before:5.0f} and {after:5.0f} {unit}, target {most:.0f} {unit}: {verdict}")
    return all(met)


def main() -> int:
    # An installed package has its bytecode, so a checkout must be allowed to keep it too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    met = [show("--help", command_seconds("--help"), START_UP_TARGET)]
    for path in (ROOT / "models" / "paper.fsml", LADDER / "grid64x4.fsml"):
        met.append(show(f"check {path.name}", command_seconds("check", str(path)), START_UP_TARGET))
    for size, target in EDIT_TARGETS.items():
        for path in sorted(LADDER.glob(f"*{size}.fsml")):
            met.append(show(f"diagnostics in {path.name}", asyncio.run(edit_seconds(path)), target))
    met.append(show_growth())
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
