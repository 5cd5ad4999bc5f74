"""Whether a piece of text is about the person, and what is left of it without them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from viska_pipeline.core.monitoring.redact import MARK
from viska_pipeline.realestate.leads.street_words import DIRECTIONS, PLAIN_SUFFIXES, SUFFIXES

GONE = object()
"""What `scrub_json` gives for a value that is wholly the person's."""

# A JSON escape such as \n ends in a letter, and is a gap all the same.
_START = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))"
_END = r"(?![a-z0-9])"
_GAP = r"(?:[ \t]|%20)+"
_UNIT = r"(?![ ,.]*(?:#|(?:apt|unit|ste|suite)\b))"
_NOTHING = "(?!)"
_SHORT = SUFFIXES | DIRECTIONS
_STREETS = "|".join(word for word, short in SUFFIXES.items() if short in PLAIN_SUFFIXES)
# Streets and surveys are named after people.
_NO_PLACE = rf"(?! (?:{_STREETS}|survey|addition|subdivision)\b)"
_ENDING = re.compile(r"(?i)(?:[js]r|ii+|iv|llc|inc|l\.?p)\.?")
_ANY_PHONE = re.compile(r"(?<!\d)(?:\+1\d{10}|\(?\d{3}[-.) ]+\d{3}[-. ]\d{4})(?!\d)")


def _spell(word: str) -> str:
    """A letter outside ASCII may be bare, escaped, or in another encoding."""
    other = r"(?:[a-z]|[^\x00-\x7f]{1,3}|\\u[0-9a-f]{4})"
    letters = (re.escape(c) if c.isalnum() and c.isascii() else None for c in word)
    return "".join(
        letter or (other if c.isalpha() else r"\W?")
        for c, letter in zip(word, letters, strict=True)
    )


def spell_handle(handle: str) -> str:
    """A pattern for a phone number however it is punctuated, or for an email, link or id."""
    if not re.fullmatch(r"\+\d+", handle):
        bare = re.escape(handle.removeprefix("https://")).replace("@", "(?:@|%40)")
        return (
            rf"(?<![\w+-])(?<!\w\.){bare}(?![\w-]|\.\w)" if "@" in handle else rf"{bare}(?!\.?\w)"
        )
    between, digits = r"[\s().\-–/]{0,3}", handle[1:]
    if digits.startswith("1"):
        parts = between.join((digits[1:4], digits[4:7], digits[7:]))
        return rf"(?<!\d)(?:\+?1{between})?\(?{parts}(?!\d)"
    return rf"(?<!\d)\+?{between.join(digits)}(?!\d)"


def spell_name(name: str) -> str:
    """A pattern for a name with either end first, and with or without what lies between."""
    words = name.replace(",", " ").split()
    if len(words) < 2:
        return _NOTHING
    first, *middle, last = map(_spell, words)
    initials = [_spell(word[0]) for word in words[1:-1]] or ["[a-z]"]
    between = "|".join([*middle, *(rf"{initial}\.?" for initial in initials)])
    # In `Bob Smith,Kyle` the second cell is a town, so a name in two cells has to start the first.
    apart, cells = r"(?:[ _-]{1,4}|, )", r"""[ \t,;|"]{1,4}"""

    def join(start: str, rest: str) -> str:
        return f"(?:{start}{apart}|(?<![a-z.] ){start}{cells}){rest}"

    forward = join(first, f"(?:(?:{between}){_GAP}){{0,3}}{last}")
    return f"{_START}(?:{forward}|{join(last, first)}){_END}{_NO_PLACE}"


def spell_address(line: str) -> str:
    """`Bend` is `Bnd` too, and `N` is `North`."""

    def spell(word: str) -> str:
        short = _SHORT.get(word.upper().rstrip("."))
        same = [each for each in _SHORT if short and _SHORT[each] == short]
        return rf"(?:{'|'.join(same)})(?:\.(?= ))?" if same else _spell(word)

    return _START + _GAP.join(map(spell, line.rstrip(".").split())) + _END + _UNIT


def _any(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(sorted(patterns, key=len, reverse=True)) or _NOTHING, re.I)


@dataclass(frozen=True)
class Terms:
    """What the person is known by."""

    handles: Collection[str] = ()
    """Phones, emails, profile links and CRM ids. Each is theirs alone."""
    names: Collection[str] = ()
    addresses: Collection[str] = ()
    shared: Collection[str] = ()
    """The names and addresses that others have too. One of them alone proves nothing."""
    quotes: Collection[str] = ()
    """Stretches of what they said."""
    other_houses: Collection[str] = ()
    """The addresses of other people's leads that list one of the handles."""
    other_owners: Collection[str] = ()
    """Who else has a deed to one of their houses."""

    @cached_property
    def needles(self) -> list[str]:
        """Lower-case text, one of which is in anything that `is_theirs`. It is quick to find."""
        found = [h[-4:] if h.startswith("+") else _longest_word(h) for h in self.handles]
        for name in self.names:
            surnames = [word for word in name.split() if not _ENDING.fullmatch(word)]
            found += map(_longest_word, surnames[-1:])
        for line in self.addresses:
            fixed = [word for word in line.split() if word.upper().rstrip(".") not in _SHORT]
            found.append(_longest_word(" ".join(fixed)))
        return sorted({*found, *map(_longest_word, self.quotes)})

    @property
    def likes(self) -> list[str]:
        """The needles, for SQL's `LIKE`."""
        return [f"%{needle}%" for needle in self.needles]

    @cached_property
    def _proof(self) -> re.Pattern[str]:
        return _any(
            [
                *map(spell_handle, self.handles),
                *(spell_name(name) for name in self.names if name not in self.shared),
                *(spell_address(line) for line in self.addresses if line not in self.shared),
                *map(re.escape, self.quotes),
            ]
        )

    @cached_property
    def _name(self) -> re.Pattern[str]:
        return _any(map(spell_name, self.names))

    @cached_property
    def _address(self) -> re.Pattern[str]:
        return _any(map(spell_address, self.addresses))

    @cached_property
    def _detail(self) -> re.Pattern[str]:
        return _any([*map(spell_handle, self.handles), *map(re.escape, self.quotes)])

    @cached_property
    def _other(self) -> re.Pattern[str]:
        return _any([*map(spell_address, self.other_houses), *map(spell_name, self.other_owners)])

    def _only_mentions(self, record: str) -> bool:
        """Whether a record that holds their details is somebody else's all the same."""
        if self._other.search(record):
            return True
        only_named = not (self._detail.search(record) or self._address.search(record))
        return only_named and _ANY_PHONE.search(record) is not None

    def might_be_in(self, text: str) -> bool:
        lower = text.lower()
        return any(needle in lower for needle in self.needles)

    def is_theirs(self, record: str) -> bool:
        return self.might_be_in(record) and bool(
            self._proof.search(record)
            or (self._name.search(record) and self._address.search(record))
        )

    def is_named(self, name: str) -> bool:
        return self._name.search(name) is not None

    def is_name(self, name: str) -> bool:
        return self._name.fullmatch(name.strip()) is not None

    def redact(self, text: str) -> str:
        """For text inside somebody else's record: only the person's own details go."""
        return self._name.sub(MARK, self._proof.sub(MARK, text))

    def scrub_record(self, record: str) -> str | None:
        """None when the whole record is theirs."""
        if not self.is_theirs(record):
            return record
        return self.redact(record) if self._only_mentions(record) else None

    def scrub_lines(self, text: str) -> str:
        lines = map(self.scrub_record, text.split("\n"))
        return "\n".join(MARK if line is None else line for line in lines)

    def scrub_document(self, content: bytes) -> bytes | None:
        """None when the bytes are not JSON, and empty when they hold nothing else."""
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            return None
        left = self.scrub_json(self._scrub_batch(document))
        return b"" if left is GONE else content if left == document else json.dumps(left).encode()

    def _scrub_batch(self, document: Any) -> Any:
        """In `{"addresses": [...]}` each string is a record."""
        if not isinstance(document, dict):
            return document
        lists = {k: v for k, v in document.items() if isinstance(v, list) and not _holds_records(v)}
        rest = {key: item for key, item in document.items() if key not in lists}
        if self.is_theirs(" ".join(_list_own_text(rest))):
            return document
        return document | {
            key: [item for item in items if not self.is_theirs(str(item))]
            for key, items in lists.items()
        }

    def scrub_json(self, value: Any) -> Any:
        """Each member of a list of objects is a record, and so is what remains around them."""
        own = " ".join(_list_own_text(value))
        if not self.is_theirs(own):
            return self._scrub_members(value)
        return self.redact_json(value) if self._only_mentions(own) else GONE

    def _scrub_members(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._scrub_members(item) for key, item in value.items()}
        if _holds_records(value):
            return [kept for kept in map(self.scrub_json, value) if kept is not GONE]
        return value

    def redact_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.redact(key): self.redact_json(item) for key, item in value.items()}
        if isinstance(value, list):
            cells = list(map(self.redact_json, value))
            # A row may hold a name across two cells.
            for at, pair in enumerate(pairwise(value)):
                if all(isinstance(c, str) for c in pair) and self._name.fullmatch(" ".join(pair)):
                    cells[at : at + 2] = MARK, MARK
            return cells
        if isinstance(value, str | int) and (left := self.redact(str(value))) != str(value):
            return left
        return value


def _longest_word(text: str) -> str:
    return max(re.findall("[a-z0-9]+", text.lower()), key=len, default="")


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _list_own_text(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list) and not _holds_records(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _list_own_text(item)
    elif isinstance(value, str | int | float):
        yield str(value)


def choose_quotes(texts: Iterable[str]) -> set[str]:
    """The opening of each text that is long enough to be known by."""
    openings = (text.strip().partition("\n")[0][:60].strip() for text in texts)
    return {opening for opening in openings if len(opening) >= 40}
