"""Bring the Chinese catalogue in line with the source, and compile it. Names the messages still to translate."""

import sys
import warnings
from datetime import UTC, datetime
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "webapp/translations/zh/LC_MESSAGES/messages.po"
METHODS = [("nextword/**.py", "python"), ("webapp/**.py", "python"), ("templates/**.html", "jinja2")]
KEYWORDS = {"_": None, "gettext": None, "message": None, "Problem": (2,)}


def marked() -> set[str]:
    """Every message that the code or a template marks."""
    with warnings.catch_warnings(action="ignore"):
        found = extract.extract_from_dir(
            ROOT,
            METHODS,
            {"templates/**.html": {"silent": "false"}},
            KEYWORDS,
            directory_filter=lambda folder: (
                Path(folder).relative_to(ROOT).parts[0] in ("nextword", "webapp", "templates")
            ),
        )
        return {str(message) for _, _, message, _, _ in found}


def translated() -> dict[str, str]:
    with SOURCE.open("rb") as stream:
        return {str(entry.id): str(entry.string) for entry in pofile.read_po(stream) if entry.id}


if __name__ == "__main__":
    known = translated()
    # With a fixed date, the same messages compile to the same bytes.
    catalogue = Catalog("zh", fuzzy=False, creation_date=datetime.fromtimestamp(0, UTC))
    for text in sorted(marked()):
        catalogue.add(text, known.get(text, ""))
    with SOURCE.open("wb") as source, SOURCE.with_suffix(".mo").open("wb") as compiled:
        source.write(
            b'# Simplified Chinese, model-made.\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
        )
        pofile.write_po(source, catalogue, width=120, omit_header=True)
        mofile.write_mo(compiled, catalogue)
    sys.exit("\n".join(f"To translate: {entry.id}" for entry in catalogue if not entry.string) or None)
