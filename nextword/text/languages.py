"""The languages whose word lists have been checked on real text. docs/languages.md has the figures."""

# By BCP 47 tag. Each has its own name for itself, so that its speakers find it on a page in any language.
LANGUAGES = {
    "en": "English",
    "zh": "简体中文",
    "zh-Hant": "繁體中文",
    "de": "Deutsch",
    "el": "Ελληνικά",
    "es": "Español",
    "fr": "Français",
    "nl": "Nederlands",
    "pt": "Português",
    "ru": "Русский",
    "tr": "Türkçe",
}
SPACED_MARKS = {"fr": "?!:;»"}  # closing marks that have a space before them
OTHER_TAGS = {"zh-Hans": "zh"}


def without_script(language: str) -> str:
    """`zh` for `zh-Hant`."""
    return language.partition("-")[0]
