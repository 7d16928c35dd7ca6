"""Each model in errors/ beside what `check` says of it. UPDATE_GOLDEN=1 writes the messages anew."""

import os
from pathlib import Path
from random import Random

import pytest

from fpgasec.editor.completion import suggest
from fpgasec.editor.cursor import Cursor
from fpgasec.editor.hover import hover_text
from fpgasec.model.load import check_file
from tests.syntax.texts import damaged, declarations, read

GOLDEN = Path(__file__).parent / "errors"
DESIGNS = Path(__file__).parents[1] / "designs" / "data"


@pytest.mark.parametrize("model", sorted(GOLDEN.glob("*.fsml")), ids=lambda path: path.stem)
def test_exact_messages(model, fpgasec, monkeypatch):
    monkeypatch.chdir(GOLDEN)
    done = fpgasec("check", model.name)
    if os.environ.get("UPDATE_GOLDEN"):
        model.with_suffix(".txt").write_text(done.err, encoding="utf-8")
    assert (done.status, done.err) == (2, model.with_suffix(".txt").read_text(encoding="utf-8"))


def test_repairs_that_share_a_message_have_a_limit():
    file, errors = read("slot " + "via, a, b, " * 2000)
    assert file is None
    assert "limit of 1,000 syntax errors" in errors[-1].message


def test_a_text_that_breaks_off_anywhere_is_finished_with_blanks():
    random = Random(4)
    # One text for each ending of two words, so that few states of the parser are tried twice.
    drawn = [declarations(random) for _ in range(60)]
    texts = {(*words[:end][-2:],): words[:end] for words in drawn for end in range(1, min(len(words), 12))}
    assert len(texts) > 200
    for words in texts.values():
        file, errors = read(" ".join(words))
        assert errors or all(token.text for token in file.tokens)


def test_a_damaged_model_gives_a_design_or_errors_and_the_editor_still_answers():
    random = Random(3)
    files = [read(path.read_text(encoding="utf-8"))[0] for path in sorted(DESIGNS.glob("*.fsml"))]
    for _ in range(150):
        text = damaged(random, [token.text for token in random.choice(files).tokens])
        model = check_file("fuzzed.fsml", lambda _, text=text: text)
        (file, *_) = model.parsed.files
        assert (model.design is None) == any(found.severity == "error" for found in model.diagnostics)
        assert not (model.design and file.damage)
        cursor = Cursor(model, file, random.randint(0, len(file.source.text)))
        assert all(suggestion.word for suggestion in suggest(cursor))
        assert cursor.token is None or isinstance(hover_text(cursor, cursor.token), str)
