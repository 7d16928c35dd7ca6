import json
import re
from pathlib import Path

from fpgasec.editor.glossary import BUILT_IN_NAMES, KEYWORDS
from fpgasec.model.actions import Kind
from fpgasec.model.distributions import PARAMETERS
from fpgasec.model.load import design_from_text
from fpgasec.model.settings import SETTINGS
from fpgasec.resources import shipped
from fpgasec.syntax.grammar import grammar

EXTENSION = Path(__file__).parents[2] / "editors" / "vscode"
GRAMMAR_WORDS = {word for word in grammar().literals if word.isalpha()}
OTHER_WORDS = {
    *Kind,
    *PARAMETERS,
    *SETTINGS,
    *(word for setting in SETTINGS.values() for word in setting.words),
}


def test_the_highlighter_has_the_grammars_keywords():
    keywords, others = set(), set()
    for pattern in json.loads(
        (shipped("grammars") / "fpgasecml.tmLanguage.json").read_text(encoding="utf-8")
    )["patterns"]:
        for choices in re.findall(r"\(([a-z_|]+)\)", pattern.get("match", "")):
            (others if pattern.get("name", "").startswith("support") else keywords).update(choices.split("|"))
    assert (keywords, others) == (GRAMMAR_WORDS, OTHER_WORDS)


def test_every_word_has_a_meaning_to_show():
    assert (KEYWORDS.keys(), BUILT_IN_NAMES.keys()) == (GRAMMAR_WORDS, OTHER_WORDS)


def test_the_snippets_together_are_a_sound_model():
    def filled(body):
        text = "\n".join(body)
        defaults = dict(re.findall(r"\$\{(\d):([^}]*)\}", text))
        return re.sub(r"\$\{(\d):[^}]*\}|\$(\d)", lambda found: defaults[found[1] or found[2]], text)

    snippets = json.loads((EXTENSION / "snippets.json").read_text(encoding="utf-8")).values()
    texts = {snippet["prefix"]: filled(snippet["body"]) for snippet in snippets}
    texts["cut"] = f"scenario Walled {{ {texts['cut']} }}"
    texts["design"] = texts["design"].replace("evInit { ", "evInit { Tenant, ")
    assert design_from_text("\n".join(texts.values())).name == "Board"
