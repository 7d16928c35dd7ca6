import pytest

from fpgasec.resources import shipped
from tests.cli.command_lines import command_lines

MODELS = sorted(shipped("models").glob("*.fsml"))


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_every_command_gives_every_output_form(model, fpgasec, tmp_path):
    for words in command_lines(model, tmp_path, seconds=0.05):
        finished = fpgasec(*words)
        assert finished.status in (0, 1, 3), (words, finished.err)
        assert finished.out or words[0] == "fmt", words
        assert all(word.exists() for word in words if hasattr(word, "exists")), words
