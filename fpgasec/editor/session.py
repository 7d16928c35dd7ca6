"""One editor's connection: its buffers, and what it has been told of them."""

import asyncio
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from fpgasec.editor.cursor import Cursor
from fpgasec.editor.places import Places
from fpgasec.editor.problems import problems_by_uri
from fpgasec.editor.project import Buffer, Project, identity
from fpgasec.editor.verdicts import Verdicts
from fpgasec.model.design import Design
from fpgasec.version import VERSION

_GATHER_SECONDS = 0.003
"""Long enough for edits that queued up during one check to arrive before the next."""


def path_of(uri: str) -> Path:
    """A buffer that was never saved gets a path in a folder that does not exist."""
    return Path(to_fs_path(uri) or f"/unsaved buffer/{quote(uri, safe='')}")


class Session(LanguageServer):
    def __init__(self) -> None:
        super().__init__("fpgasec", VERSION, types.TextDocumentSyncKind.Full)
        self.project = Project()
        self.verdicts = Verdicts(self._refresh_lenses)
        self.is_shut_down = False
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._edited: set[str] = set()
        self._next_check: asyncio.TimerHandle | None = None

    @property
    def can_refresh_lenses(self) -> bool:
        workspace = self.client_capabilities.workspace
        return bool(workspace and workspace.code_lens and workspace.code_lens.refresh_support)

    def places(self) -> Places:
        return Places(self.project, self.workspace.position_codec)

    def cursor(self, uri: str, position: types.Position | None = None) -> Cursor | None:
        """None if the file cannot be read, or passes a limit."""
        path = path_of(uri)
        model = self.project.models_of(path)[0]
        if (file := model.parsed.by_identity.get(identity(path))) is None:
            return None
        return Cursor(model, file, self.places().offset(file.source, position) if position else 0)

    def take_buffer(self, uri: str) -> None:
        document, path = self.workspace.get_text_document(uri), path_of(uri)
        self.project.buffers[identity(path)] = Buffer(uri, path, document.source, document.version)
        self._edited.add(uri)
        self.check_soon()

    def drop_buffer(self, uri: str) -> None:
        self.project.buffers.pop(identity(path_of(uri)), None)
        self.rescan()

    def rescan(self) -> None:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        self.project.scan(path_of(uri) for uri in uris if uri)
        self.check_soon()

    def check_soon(self) -> None:
        if self._next_check:
            self._next_check.cancel()
        self._next_check = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._check)

    def _check(self) -> None:
        self.verdicts.keep_only(self._is_current)
        problems = problems_by_uri(self.project.open_models(), self.places())
        versions = {buffer.uri: buffer.version for buffer in self.project.buffers.values()}
        for uri in sorted(problems.keys() | self._published.keys() | self._edited):
            if uri in self._edited or problems.get(uri) != self._published.get(uri):
                news = types.PublishDiagnosticsParams(uri, problems.get(uri, []), versions.get(uri))
                self.text_document_publish_diagnostics(news)
        self._published, self._edited = problems, set()

    def _is_current(self, design: Design) -> bool:
        is_open = any(identity(source.path) in self.project.buffers for source in design.sources)
        return is_open and self.project.is_current(design)

    def _refresh_lenses(self) -> None:
        if self.can_refresh_lenses:
            self.workspace_code_lens_refresh(None)
