"""What the wording of a header says about its column."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from engine.rules import Rules

_CASTLE = (
    "castle|tower|battlefield|battle field|battleground|field|front|fort|fortress|district|"
    "burg|schloss|turm|feld|chateau|castillo|castello|castelo|torre|kasteel"
)
_NUMBERED = re.compile(rf"\b(?:{_CASTLE})s? (?:(?:no|nr|n|num|number) )?(\d+)\b")
_ORDINAL = re.compile(rf"\b(\d+) (?:st |nd |rd |th )(?:{_CASTLE})\b")
_LETTERED = re.compile(rf"(?:{_CASTLE}) ([a-z])")
_SPELLINGS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth",
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv"
_NUMBER_WORDS = {
    word: f"{number}{suffix}"
    for words, suffix in zip((*_SPELLINGS, _ROMAN), ("", " th", ""), strict=True)
    for number, word in enumerate(words.split(), start=1)
}
# Names that a program gave to columns count positions or questions; a list or a date is data.
_NO_CASTLE = re.compile(r"(unnamed|column|col|spalte|q|question) \d+|\d+( \d+)+")

_PERSON = "player|entrant|participant|student|author|team|spieler|teilnehmer|joueur|jugador"
_NAME = "name|nom|nombre|nome|naam|namn|navn"
# The first pattern that a header matches gives its role, and earlier patterns outrank later ones.
_ROLE_PATTERNS = tuple(
    (role, re.compile(pattern))
    for role, pattern in (
        ("email", r"^(your )?(e ?mail|courriel|correo)( \w+)?$"),
        ("rationale", r"^(rationale|why|reason|reasoning|explanation|begrundung)$"),
        ("rationale", r"\b(rationale|why|reasons?|reasoning|expla\w+|justif\w+)\b"),
        ("rationale", r"\b(warum|begrundung|pourquoi|por que|waarom)\b"),
        ("name", r"\b(display ?name|nick ?name|public name|alias|pseudonym|pseudo|anzeigename)\b"),
        ("name", rf"^(your |full |dein |ihr |votre )?({_NAME})$"),
        ("name part", r"^(your )?((first|given|last|family) ?name|surname|(vor|nach)name|prenom)$"),
        ("name", rf"^({_PERSON})( ?name)?$"),
        ("name", rf"\b({_NAME})\b"),
        ("email", r"\be ?mail\b"),
        ("name", r"^(user ?name|user|handle|who|who are you|entry|bot|person|benutzername)$"),
        ("timestamp", r"\b(time ?stamp|submitted|completion time|zeitstempel|horodateur)\b"),
        ("timestamp", r"^(date|time|date ?time|when|created( at)?|datum|marca temporal)$"),
        ("plan", r"^(your )?(allocations?|plan|deployment|distribution|castles|soldiers|troops)$"),
        ("rationale", r"\b(comments?|notes?|strategy|thoughts|description|kommentar|remarks?)\b"),
        ("ignore", r"\b(rank|total|sum|wins?|ties?|draws?|loss(es)?|score|average|avg|mean|id)\b"),
        ("ignore", r"^(row|index|no|nr|place|position|points|w|t|l|summe|platz|unnamed 0)$"),
    )
)


def words_of(header: str) -> str:
    """A header in lower case, without accents or punctuation, its numbers standing alone."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:500])
    letters = unicodedata.normalize("NFKD", spaced.casefold())
    bare = "".join(c for c in letters if not unicodedata.combining(c))
    return " ".join(re.findall(r"[0-9]+|[^\W\d_]+", re.sub(r"(?<=\d)[.,]0+\b", "", bare)))


def role_of(header: str) -> tuple[int, str] | None:
    """A header's rank among the wordings, lowest first, and its role; None if it is unknown."""
    words = words_of(header)
    for rank, (role, pattern) in enumerate(_ROLE_PATTERNS):
        if pattern.search(words):
            return rank, role
    return None


def castle_numbers(headers: Sequence[str], rules: Rules) -> dict[int, int]:
    """The castle that each column is numbered or named for. The caller checks that they fit."""
    words = [words_of(header) for header in headers]
    if named := _by_name(words, rules):
        return named
    letters = {i: ord(m[1]) - 96 for i, w in enumerate(words) if (m := _LETTERED.fullmatch(w))}
    if 1 in letters.values():
        return letters
    words = [" ".join(_NUMBER_WORDS.get(word, word) for word in w.split()) for w in words]
    numbers = {
        index: int(match[1])
        for index, text in enumerate(words)
        if (match := _ORDINAL.search(text) or _NUMBERED.search(text))
    }
    if len(numbers) > rules.castle_count:
        # “Why so many at castle 10?” is no castle, when castle 10 has a column already.
        taken = list(numbers.values())
        numbers = {
            index: number
            for index, number in numbers.items()
            if taken.count(number) == 1 or role_of(headers[index]) is None
        }
    if len(set(numbers.values())) < 2:
        numbers = _largest_family(words)
    return _counted_from_one(numbers, rules)


def in_numbered_order(headers: Sequence[str], columns: list[int]) -> list[int]:
    """Columns by the numbers in their headers, such as Q2 to Q11, or else as they stand."""
    numbers = [re.findall(r"\d+", words_of(headers[index])) for index in columns if headers]
    if not numbers or any(len(found) != 1 for found in numbers):
        return columns
    ordered = sorted(zip((int(found[0]) for found in numbers), columns, strict=True))
    consecutive = [n - ordered[0][0] for n, _ in ordered] == list(range(len(columns)))
    return [index for _, index in ordered] if consecutive else columns


def names_a_castle(text: str) -> bool:
    return bool(_NUMBERED.fullmatch(words_of(text)))


def _by_name(words: list[str], rules: Rules) -> dict[int, int]:
    labels = [rules.castle_label(castle) for castle in range(rules.castle_count)]
    for names in (labels, rules.to_dict().get("castle_names", ())):
        wanted = {words_of(name): number for number, name in enumerate(names, start=1)}
        found = {index: wanted[text] for index, text in enumerate(words) if text in wanted}
        others = (text for index, text in enumerate(words) if index not in found)
        if len(set(found.values())) == rules.castle_count and not any(
            map(_NUMBERED.fullmatch, others)
        ):
            return found
    return {}


def _largest_family(words: list[str]) -> dict[int, int]:
    """Headers that differ only in a number: c1, c2 and so on, in any language."""
    families: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for index, text in enumerate(words):
        if (numbers := re.findall(r"\d+", text)) and not _NO_CASTLE.fullmatch(text):
            wording = re.sub(r"\d+( (st|nd|rd|th)\b)?", "#", text)
            families[re.sub(r"s\b", "", wording)][index] = list(map(int, numbers))
    family = max(families.values(), key=len, default={})
    # Of several numbers, take the one that tells the columns apart and counts lowest.
    choices = zip(*family.values(), strict=False)
    best = max(choices, key=lambda numbers: (len(set(numbers)), -max(numbers)), default=())
    return dict(zip(family, best, strict=True)) if len(set(best)) > 1 else {}


def _counted_from_one(numbers: dict[int, int], rules: Rules) -> dict[int, int]:
    found = sorted(numbers.values())
    if found == list(range(len(found))):
        return {index: number + 1 for index, number in numbers.items()}
    by_value = len(set(found)) == len(found) and found == sorted(rules.castles)
    if by_value and found[-1] != len(found):
        return {index: rules.castles.index(value) + 1 for index, value in numbers.items()}
    return numbers
