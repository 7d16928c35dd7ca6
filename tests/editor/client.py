"""An editor for the tests: a real client, talking to `fpgasec lsp` in another process."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager

import pytest_lsp
from lsprotocol import types

CURSOR = "‸"


class Editor:
    def __init__(self, client, encoding):
        self.client = client
        self.encoding = encoding
        self.open_paths = set()
        self.version = 0
        self.exit_status = None
        self.refreshed = asyncio.Event()

    async def show(self, path, text):
        """Open or change a buffer, and wait for its diagnostics. Gives the place that `CURSOR` marks."""
        uri, before = path.as_uri(), text.partition(CURSOR)[0]
        text = text.replace(CURSOR, "")
        self.version += 1
        if path in self.open_paths:
            document = types.VersionedTextDocumentIdentifier(uri=uri, version=self.version)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(uri, "fpgasecml", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.open_paths.add(path)
        await self.settle(lambda: self.client.versions.get(uri) == self.version)
        position = types.Position(before.count("\n"), self.units(before.rpartition("\n")[2]))
        return {"text_document": types.TextDocumentIdentifier(uri), "position": position}

    def close(self, path):
        document = types.TextDocumentIdentifier(path.as_uri())
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))
        self.open_paths.remove(path)

    def close_all(self):
        for path in list(self.open_paths):
            self.close(path)

    async def settle(self, is_done):
        async with asyncio.timeout(60):
            while not is_done():
                self.client.published.clear()
                await self.client.published.wait()

    def problems(self, path):
        return list(self.client.diagnostics.get(path.as_uri(), ()))

    async def lenses(self, path):
        asked = types.CodeLensParams(types.TextDocumentIdentifier(path.as_uri()))
        return [
            (lens.range.start.line, lens.command.title)
            for lens in await self.client.text_document_code_lens_async(asked)
        ]

    async def final_lenses(self, path):
        async with asyncio.timeout(90):
            while True:
                self.refreshed.clear()
                lenses = await self.lenses(path)
                if not any("working" in title for _, title in lenses):
                    return lenses
                if self.client.capabilities.workspace.code_lens:
                    await self.refreshed.wait()

    def units(self, text):
        return len(text.encode(self.encoding)) // len("a".encode(self.encoding))

    def offset(self, text, position):
        lines = re.findall(r"[^\n]*\n?", text)
        line = lines[position.line].encode(self.encoding)[
            : position.character * len("a".encode(self.encoding))
        ]
        return len("".join(lines[: position.line]) + line.decode(self.encoding))

    def covered(self, text, stretch):
        return text[self.offset(text, stretch.start) : self.offset(text, stretch.end)]

    def edited(self, text, edits):
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            text = (
                text[: self.offset(text, edit.range.start)]
                + edit.new_text
                + text[self.offset(text, edit.range.end) :]
            )
        return text


@asynccontextmanager
async def running_editor(name, folder, *, shuts_down=True):
    client = pytest_lsp.LanguageClient()
    client.versions, client.published = {}, asyncio.Event()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def take_diagnostics(params):
        client.diagnostics[params.uri], client.versions[params.uri] = params.diagnostics, params.version
        client.published.set()

    client.registrations = []
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(
        lambda params: client.registrations.extend(params.registrations)
    )
    client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: client.messages.append(params.message))
    client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: editor.refreshed.set())
    await client.start_io(sys.executable, "-m", "fpgasec", "lsp")
    capabilities = pytest_lsp.client_capabilities(name)
    answer = await client.initialize_session(types.InitializeParams(capabilities, root_uri=folder.as_uri()))
    encoding = answer.capabilities.position_encoding
    editor = Editor(
        client, "utf-8" if encoding == "utf-8" else f"{types.PositionEncodingKind(encoding).value}-le"
    )
    try:
        yield editor
    finally:
        try:
            async with asyncio.timeout(60):
                if shuts_down:
                    await client.shutdown_async(None)
                client.exit(None)
                editor.exit_status = await client._server.wait()
        except TimeoutError:
            client._server.kill()
            raise
        await client.stop()
    assert editor.exit_status == (0 if shuts_down else 1)
    # pygls reports a handler's exception as a message.
    assert client.messages == []
