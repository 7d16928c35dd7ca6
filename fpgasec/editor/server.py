"""The protocol's requests, each handed to the module that answers it."""

import gc
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fpgasec.editor.completion import suggest, word_around
from fpgasec.editor.glossary import ICONS
from fpgasec.editor.highlighting import LEGEND, highlight
from fpgasec.editor.hover import hover_text
from fpgasec.editor.lenses import code_lenses
from fpgasec.editor.outline import outline
from fpgasec.editor.problems import quick_fixes
from fpgasec.editor.references import find_mentions, objection_to_renaming
from fpgasec.editor.session import Session, path_of
from fpgasec.errors import InputError
from fpgasec.processes import take_standard_streams
from fpgasec.syntax.formatter import format_text
from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.reading import SUFFIX
from fpgasec.syntax.source import Span

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A check makes many objects and few cycles, so collecting as often as Python does only slows it."""

server = Session()
_markdown = partial(types.MarkupContent, types.MarkupKind.Markdown)


def serve() -> bool:
    """Answer an editor until it leaves, and say whether it asked for a shutdown first."""
    grammar()
    # The protocol's many classes would otherwise be walked by each full collection during a check.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    server.start_io(*take_standard_streams())
    return server.is_shut_down


@server.feature(types.INITIALIZED)
def watch_files(_: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    watched = workspace.did_change_watched_files if workspace else None
    if watched and watched.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(f"**/*{SUFFIX}")])
        watching = types.Registration("models", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watching]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.take_buffer(params.text_document.uri)
    server.rescan()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    server.take_buffer(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.drop_buffer(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def disk_changed(_: types.DidSaveTextDocumentParams | types.DidChangeWatchedFilesParams) -> None:
    server.rescan()


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
    path, places = path_of(params.text_document.uri), server.places()
    return [*quick_fixes(server.project.models_of(path), places.uri(path), params.range, places)]


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["(", "@"]))
def completion(params: types.CompletionParams) -> types.CompletionList | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    if cursor is None:
        return None
    source = cursor.file.source
    word = server.places().range(Span(source, *word_around(source.text, cursor.offset)))
    items = [
        types.CompletionItem(
            label=text,
            kind=types.CompletionItemKind[ICONS[role]],
            detail=role,
            documentation=_markdown(meaning) if meaning else None,
            text_edit=types.TextEdit(word, text),
        )
        for text, role, meaning in suggest(cursor)
    ]
    return types.CompletionList(is_incomplete=False, items=items)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    if cursor and (token := cursor.token) and (text := hover_text(cursor, token)):
        return types.Hover(_markdown(text), server.places().range(token.span))
    return None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | list[types.Location] | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    if cursor is None or cursor.token is None:
        return None
    if imported := cursor.model.parsed.imported.get(cursor.token):
        start = types.Position(0, 0)
        return types.Location(server.places().uri(imported), types.Range(start, start))
    if matched := cursor.model.names.patterns.get(cursor.token):
        return [*map(server.places().location, (symbol.span for symbol in matched))]
    return server.places().location(symbol.span) if (symbol := cursor.symbol) else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location] | None:
    cursor, places = server.cursor(params.text_document.uri, params.position), server.places()
    if cursor is None or (symbol := cursor.symbol) is None:
        return None
    tokens, patterns, _ = find_mentions(server.project, symbol)
    found = [places.location(token.span) for token in (*tokens, *patterns)]
    unwanted = None if params.context.include_declaration else places.location(symbol.span)
    return [location for location in found if location != unwanted]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    return server.places().range(cursor.word.span) if cursor and cursor.word and cursor.symbol else None


@server.feature(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    server.rescan()
    cursor, places = server.cursor(params.text_document.uri, params.position), server.places()
    if cursor is None or (symbol := cursor.symbol) is None:
        return None
    tokens, _, models = find_mentions(server.project, symbol)
    if objection := objection_to_renaming(symbol, params.new_name, models):
        raise JsonRpcException(objection, types.LSPErrorCodes.RequestFailed.value)
    changes: dict[str, list[types.TextEdit]] = {}
    for location in (places.location(token.span) for token in tokens):
        changes.setdefault(location.uri, []).append(types.TextEdit(location.range, params.new_name))
    return types.WorkspaceEdit(changes=changes)


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
    cursor = server.cursor(params.text_document.uri)
    return outline(cursor.file, server.places()) if cursor else None


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, LEGEND)
def semantic_tokens(params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    cursor = server.cursor(params.text_document.uri)
    return highlight(cursor.model, cursor.file, server.places()) if cursor else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    try:
        text = server.project.read(path_of(params.text_document.uri))
        formatted = format_text(text)
    except InputError:
        return None
    return [] if formatted == text else [types.TextEdit(server.places().whole(text), formatted)]


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
    return await code_lenses(server, path_of(params.text_document.uri))


@server.feature(types.SHUTDOWN)
def shutdown(_: None) -> None:
    server.is_shut_down = True
    server.verdicts.stop()
