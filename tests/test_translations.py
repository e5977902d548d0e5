import gettext
import re
from pathlib import Path

from scripts.translations import ROOT, SOURCE, marked, translated


def test_every_message_is_translated_with_its_placeholders_and_compiled():
    """If this fails, run `python scripts/translations.py`."""
    with SOURCE.with_suffix(".mo").open("rb") as stream:
        compiled = gettext.GNUTranslations(stream)
    chinese = translated()
    assert chinese.keys() == marked()
    for english, text in chinese.items():
        assert text and compiled.gettext(english) == text, english
        assert sorted(re.findall(r"%(?:\(\w+\)s)?", english)) == sorted(re.findall(r"%(?:\(\w+\)s)?", text)), english


def test_no_template_has_words_that_are_not_marked():
    allowed = {"Next", "word", "Nextword", "English", "API", "OpenAPI", "Chrome", "Chromium", "Edge", "Firefox"}
    for path in Path(ROOT, "templates").rglob("*.html"):
        bare = re.sub(r"\{\{ formula.*?\) \}\}|\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", "", path.read_text(), flags=re.S)
        shown = re.sub(r"<[^>]*>", " ", bare) + " ".join(
            re.findall(r'(?:aria-label|placeholder|title|alt)="([^"]*)"', bare)
        )
        assert set(re.findall(r"[A-Za-z]{2,}", shown)) <= allowed, path
