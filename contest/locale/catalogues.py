"""Finding the marked text, and updating and checking the catalogues. It needs no gettext program.

``make translations`` runs this module.
"""

import io
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import write_po
from django.utils.translation import templatize

from contest.locale import FOLDER, paths, read

_ROOT = FOLDER.parent.parent
_KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
    "say": None,
    "say_n": (1, 2),
}
_COMMENT = "Translators:"
_PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%\(\w+\)s|\{\w+\}")
_MARKUP = re.compile(r'<[^<>]*>|&\w+;|[<>"]')
_COUNT = {"%(n)s", "{n}"}


def write(catalogue: Catalog, path: Path) -> None:
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, no_location=True, ignore_obsolete=True)


def marked_text() -> Catalog:
    """Every message in the source, file by file."""
    found = Catalog()
    for path, source in _sources():
        file = io.BytesIO(source.encode())
        for line, text, comments, context in extract("python", file, _KEYWORDS, [_COMMENT]):
            notes = [comment.removeprefix(_COMMENT).strip() for comment in comments]
            # A catalogue would merge them, and one place would get the other's translation.
            if (same := found.get(text, context)) and same.id != text:
                raise ValueError(f"{path}:{line}: {text!r} clashes with {same.id!r}.")
            found.add(text, locations=[(path, line)], auto_comments=notes, context=context)
    return found


def _sources() -> Iterator[tuple[str, str]]:
    """Templates are turned into Python, as Django's makemessages does."""
    for package in ("engine", "blotto", "contest"):
        for path in sorted((_ROOT / package).rglob("*")):
            name = path.relative_to(_ROOT).as_posix()
            if path.suffix == ".py":
                source = path.read_text("utf-8")
                if "gettext" in source or "engine.messages" in source:
                    yield name, source
            elif "/templates/" in name and path.is_file():
                code = templatize(path.read_text("utf-8"), origin=name)
                yield name, "\n".join(line.strip() for line in code.splitlines())


def updated(old: Catalog, marked: Catalog) -> Catalog:
    """With exactly the marked messages. A reworded one starts untranslated."""
    for message in list(old):
        before = message.id and marked.get(message.id, message.context)
        if message.id and not (before and before.id == message.id):
            old.delete(message.id, message.context)
    marked.creation_date = old.creation_date  # Or every update would change every file.
    old.update(marked, no_fuzzy_matching=True, keep_user_comments=True)
    return old


def faults(message: Message) -> Iterator[str]:
    """What is wrong with a translation. Templates trust it as HTML, so its markup must match."""
    sources = [message.id] if isinstance(message.id, str) else list(message.id)
    forms = [message.string] if isinstance(message.string, str) else list(message.string or [""])
    if message.fuzzy or not all(forms):
        yield "fuzzy" if message.fuzzy else "missing"
        return
    allowed = {found for source in sources for found in _PLACEHOLDER.findall(source)}
    for index, form in enumerate(forms):
        # A singular may spell its count out, or leave out whatever the English singular does.
        is_singular = index == 0 and len(forms) > 1
        source = sources[0 if is_singular else -1]
        needed = set(_PLACEHOLDER.findall(source)) - (_COUNT if is_singular else set())
        if not needed <= set(_PLACEHOLDER.findall(form)) <= allowed:
            yield f"the placeholders must be {sorted(allowed)}"
        if _markup(form) != _markup(source):
            yield 'the HTML tags, entities and straight " marks must be as in the English'
        rest, english = (_PLACEHOLDER.sub("", text).replace("%%", "") for text in (form, source))
        if "%" in rest and "%" not in english:
            yield "a per cent sign must be written %%"
        if {"{", "}"} & set(rest) - set(english):
            yield "a brace is not part of a placeholder"


def _markup(text: str) -> list[str]:
    """Elements may change places, but each must open before it closes."""
    found = _MARKUP.findall(text)
    depths = accumulate(-1 if tag[:2] == "</" else tag[0] == "<" for tag in found)
    return sorted(found) if min(depths, default=0) >= 0 else ["out of order"]


if __name__ == "__main__":
    marked = marked_text()
    for each in paths():
        write(catalogue := updated(read(each), marked), each)
        unfinished = sum(any(faults(message)) for message in catalogue if message.id)
        print(f"{each.relative_to(_ROOT)}: {unfinished} of {len(catalogue)} to translate or mend")
