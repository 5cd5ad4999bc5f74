"""The rating and the target as a box, a masthead or a table of changes prints them."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from viska_pipeline.fund.signals import call_grammar as grammar
from viska_pipeline.fund.signals import money
from viska_pipeline.fund.signals.call_grammar import Claim
from viska_pipeline.fund.signals.front import Cell, Page
from viska_pipeline.fund.signals.ratings import name_rating
from viska_pipeline.fund.signals.views import read_move

_RATING_HINT = re.compile(r"rating|rec|opinion|view|call|stance|decision|verdict|action", re.I)
_TARGET_HINT = re.compile(r"target|objective|value|price|tgt|PT|TP|PO|FV", re.I)
_DATED = re.compile(r"\d{1,2}[/-]\w{1,3}[/-]\d{2,4}|\d{4}-\d\d-\d\d|Date")
_STARS = re.compile(
    r"(?<![★☆])(?P<full>★(?: ?★){0,4})(?! ?★)|(?<![A-Za-z])(?P<font>Q{2,5})(?![A-Za-z])"
    r"|(?i:rating)[ :|*]{1,6}(?P<count>[1-5])[ -](?i:stars?)\b"
)
_INLINE = re.compile(r"(?:Target Price|Price Target|TARGET PRICE|PRICE TARGET) $")
_NAMES_HEAD = re.compile(r"(?:company|stock|peer)s?(?: name)?|name", re.I)
_STRENGTH = re.compile(r"^(?:(?:high[- ])?conviction|speculative|trading|moderate) ", re.I)


def name_grade(text: str | None) -> str | None:
    """A rating's usual name, without a house's word for how strongly it is meant."""
    return name_rating(text) or name_rating(_STRENGTH.sub("", text or ""))


class _Value(NamedTuple):
    value: str
    move: int = 0
    prior: str | None = None


_Read = Callable[[str], _Value | None]


def _read_rating(text: str) -> _Value | None:
    found = grammar.RATING_VALUE.match(text)
    if not found or not (rating := name_grade(found["value"])):
        return None
    rest = text[found.end("value") :]
    is_scale = grammar.ANY_GRADE.match(rest.lstrip(" /,")) or re.match(r"-\w|:? ?[\d.]+%", rest)
    if is_scale or (
        re.match(r" (?!with|rating|and|from|at |on )[a-z]", rest) and not found["verb2"]
    ):
        return None
    move = read_move(found["verb"] or found["verb2"] or "")
    return _Value(rating, move, name_grade(found["was"] or found["was2"] or found["was3"]))


def _read_price(text: str) -> _Value | None:
    found = grammar.TARGET_VALUE.match(text)
    if not found or not money.read_amount(found["value"]):
        return None
    if not money.is_priced(found["value"]) and re.match(r" ?[A-Za-z]", text[found.end() :]):
        return None
    priors = filter(None, found.group("was", "was2", "was3", "was4"))
    return _Value(found["value"], 0, next(priors, None))


class Boxes:
    """`is_peer` says whether a cell names a company other than the note's subject."""

    def __init__(self, page: Page, is_peer: Callable[[Cell], bool], names: re.Pattern[str]) -> None:
        self.page = page
        self._is_peer = is_peer
        self._names = names
        self._graded = {
            cell: value
            for cell in page.cells
            if len(cell.text) < 60 and cell.text[-1:] != "%" and (value := _read_rating(cell.text))
        }

    def find_ratings(self, scale: Callable[[str], str | None]) -> Iterator[Claim]:
        """`scale` gives the usual name of a word that only this house uses."""

        def read(text: str) -> _Value | None:
            if text.title() in ("Long", "Short", "Top Pick"):
                return _Value(text.title())
            return _read_rating(text) or ((own := scale(text)) and _Value(own)) or None

        yield from self._find_labelled(_RATING_HINT, grammar.RATING_LABEL, read)
        for cell in self.page.cells:
            if cell.is_field and (value := self._read_alone(cell)):
                way = "heading" if cell.is_heading else "alone"
                yield self._claim(way, cell, cell, value, _read_rating)

    def find_targets(self) -> Iterator[Claim]:
        return self._find_labelled(_TARGET_HINT, grammar.TARGET_LABEL, _read_price)

    def find_stars(self, body: str) -> Iterator[Claim]:
        """Stars rate the shares only where a fair value stands beside them."""
        for found in _STARS.finditer(body, self.page.start, self.page.end):
            count = found["count"] or len((found["full"] or found["font"]).replace(" ", ""))
            if found["font"] is None or "Morningstar" in body:
                yield Claim("alone", f"{count}-star", found.span())

    def _is_listed(self, cell: Cell) -> bool:
        """Whether a cell is part of a scale, a history or a list of peers."""
        page = self.page
        row = page.rows[cell.row]
        if any(map(self._is_peer, row if cell.table >= 0 else [cell])):
            return True
        head = page.above(row[0])[-1:]
        is_peers = head and len(page.rows[head[0].row]) > 2 and _NAMES_HEAD.fullmatch(head[0].text)
        if is_peers and row[0].row == head[0].row + 1 and not self._names.search(row[0].text):
            return True
        if cell not in self._graded:
            return False
        column = [one for one in page.column(cell) if one in self._graded]
        if sum(one in self._graded for one in row) > 2 or len(column) > 2:
            return True
        run = {self._graded[cell].value}
        for side in (page.before(cell, 2), page.after(cell, 2)):
            run.update(self._graded[one].value for one in takewhile(self._graded.get, side))
        return len(run) > 2

    def _is_old_news(self, cell: Cell) -> bool:
        """`Since: 03/04/25`, and then the rating before that day."""
        since = any("since" in one.text.lower()[:14] for one in self.page.before(cell, 2))
        return since and bool(grammar.OLD.match(cell.text))

    def _read_alone(self, cell: Cell) -> _Value | None:
        """A rating with no label, beside nothing but the company's name and prices."""
        found = grammar.ANY_GRADE.search(cell.text)
        if not found or found[0].islower():
            return None
        rest = grammar.OLD.sub(" ", grammar.ANY_GRADE.sub(" ", self._names.sub(" ", cell.text)))
        if grammar.BESIDE_RATING.sub("", rest) not in ("", "to"):
            return None
        value = _read_rating(cell.text)
        if not value and not grammar.OLD.search(cell.text, 0, found.start()):
            value = _read_rating(cell.text[found.start() :])
        if not value or self._is_listed(cell):
            return None
        row = self.page.rows[cell.row]
        # These also describe results, so they rate the shares only on the target's own line.
        is_by_target = cell.table < 0 and any(
            re.match(r"Target Price|Price Target", one.text) for one in row
        )
        if value.value in ("Positive", "Negative", "In-line") and not is_by_target:
            return None
        if cell.table >= 0 and any(one in self._graded for one in row if one != cell):
            return None
        left = self.page.before(cell, 1)
        labels = [*self.page.above(cell)[:1], *(left if cell in self._graded else ())]
        is_history = len(row) > 2 and any(
            _DATED.match(one.text) for one in (row[0], *self.page.above(row[0])[-1:])
        )
        if is_history or any(self._disowns(one, cell) for one in labels):
            return None
        return value

    def _disowns(self, label: Cell, cell: Cell) -> bool:
        """Whether a label gives the value to somebody else, or to the past."""
        is_label = len(label.text) < 32 and not re.search(r": ?\S|\d{2}", label.text)
        if label.row != cell.row and label.table >= 0 and label.table != cell.table:
            return False
        is_other = grammar.FOREIGN.search(label.text) or grammar.OLD.search(label.text)
        is_masthead = re.search(r"update|report|review|note|results|research", label.text, re.I)
        return bool(is_label and is_other and not is_masthead)

    def _find_labelled(
        self, hint: re.Pattern[str], labels: re.Pattern[str], read: _Read
    ) -> Iterator[Claim]:
        for cell in self.page.cells:
            is_hinted = (cell.is_field or ":" in cell.text[:400]) and hint.search(cell.text, 0, 400)
            if not is_hinted or self._is_listed(cell) or self._is_old_news(cell):
                continue
            for label in labels.finditer(cell.text[:400]):
                rest = cell.text[label.end() :]
                is_whole = cell.is_field and not cell.text[: label.start()].strip("( ")
                has_colon = ":" in label[0] and not label[0].islower()
                is_inline = cell.is_field and _INLINE.search(label[0]) and _read_price(rest)
                if not (is_whole or has_colon or is_inline):
                    continue
                before = label["before"]
                if not is_whole or re.search(r"\d\.\d", before):
                    before = " ".join(before.split()[-1:])
                about = f"{before} {label['after']}"
                lead = cell.text[: label.start()]
                is_aside = not is_whole and lead.count("(") > lead.count(")")
                if is_aside or grammar.FOREIGN.search(about):
                    continue
                noun = (label.groupdict().get("noun") or "").lower()
                is_method = noun and grammar.METHOD_LABEL.search(f"{before} {noun}")
                way = "estimate" if is_method else "box"
                # It is the call only where the note has no other.
                way = "alone" if re.search(r"long.term", before, re.I) else way
                is_old = grammar.OLD.search(about)
                change = grammar.OLD_LABEL.fullmatch(rest)
                if rest and not (change or grammar.KEPT.fullmatch(rest)):
                    found = [(cell, read(rest))]
                else:
                    found = self._find_values(cell, read)
                    found += [(cell, read(change["value"] or ""))] if change and found else []
                for at, (place, value) in enumerate(found):
                    if value:
                        priced = _add_currency(value, f"{label[0]} {place.text}") if noun else value
                        is_bare = way == "box" and label[0].lower().strip(": ") == "target"
                        # `Target (previous): $45 ($50)` labels both figures.
                        is_both = value.prior and grammar.OLD.search(label["after"])
                        is_earlier = at or (is_old and not is_both)
                        how = "earlier" if is_earlier else "bare" if is_bare else way
                        yield self._claim(how, cell, place, priced, read)

    def _find_values(self, label: Cell, read: _Read) -> list[tuple[Cell, _Value | None]]:
        """A label's value, and then its earlier one if a table of changes gives both."""
        page = self.page
        right = page.right(label)
        beside = [one for one in right if read(one.text)]
        if beside and beside[0] in right[: 1 + _is_filler(right[0])]:
            cells = list(takewhile(beside.__contains__, right[right.index(beside[0]) :]))
            heads = [self._find_head(page.above(one)) for one in cells]
        elif page.below(label) and (right or len(page.rows[label.row]) > 1):
            cells = [one for one in page.below(label)[:3] if read(one.text)]
            heads = [self._find_head(page.rows[one.row][:1]) for one in cells]
            if not cells or cells[0].row > label.row + 1:
                return []
            if len(page.rows[label.row]) != len(page.rows[label.row + 1]) and not any(heads):
                cells = cells if len(page.rows[label.row]) > 2 else []
            head = " ".join(one.text for one in page.rows[label.row]).lower()
            if re.search(r"\bdates?\b", head) and (cells[1:] or not _TARGET_HINT.search(head)):
                return []
            if not any(heads) and len(page.rows[label.row]) <= 2:
                cells = cells[:1]
        else:
            cells = [] if right else page.after(label, 1)
            heads = [""]
            # `Target price`, and under it `Cut from 39 | JPY 34` or `Remains | JPY 34`.
            if cells and len(beside := page.right(cells[0])) == 1:
                was = grammar.OLD_LABEL.fullmatch(cells[0].text)
                if was and was["verb"] and was["value"]:
                    return [(beside[0], read(beside[0].text)), (cells[0], read(was["value"]))]
                cells = beside if grammar.KEPT.fullmatch(cells[0].text) else cells
            cells = [one for one in cells if len(one.text) < 60]
        if any(map(self._is_listed, cells)):
            return []
        if "old" in heads[: len(cells)]:
            old = cells[heads.index("old")]
            new = [one for one, head in zip(cells, heads, strict=False) if head == "new"]
            new = new or [one for one in cells if one != old]
            return [(one, read(one.text)) for one in (new[0], old)] if new else []
        values = {read(one.text) for one in cells}
        return [(cells[0], values.pop())] if len(values) == 1 else []

    def _find_head(self, cells: list[Cell]) -> str:
        for cell in cells:
            if len(cell.text) < 20 and not _read_price(cell.text):
                if grammar.OLD.match(cell.text):
                    return "old"
                if grammar.NEW.match(cell.text):
                    return "new"
        return ""

    def _claim(self, way: str, label: Cell, place: Cell, value: _Value, read: _Read) -> Claim:
        """A claim, with the earlier value that a `Previous` line just under it gives."""
        span = (label.start, place.end)
        claim = Claim(way, value.value, span, value.move, value.prior, span)
        for at, cell in enumerate(() if value.prior else self.page.after(place, 4)):
            if old := grammar.OLD_LABEL.fullmatch(cell.text):
                holder = cell if old["value"] else (self.page.after(cell, 1) or [cell])[0]
                if was := read(old["value"] or holder.text):
                    return claim._replace(prior=was.value, prior_span=(cell.start, holder.end))
            if re.search(r"price|eps|cmp|close|since", cell.text, re.I) or (
                at and not cell.is_field
            ):
                break
        return claim


def _is_filler(cell: Cell) -> bool:
    return not re.search(r"\w", re.sub(money.CURRENCY, "", cell.text))


def _add_currency(value: _Value, label: str) -> _Value:
    """`Target (HKD) | 800` is HKD 800."""
    currency = money.find_currency(label)
    if money.is_priced(value.value) or not currency:
        return value
    return value._replace(value=f"{currency}{' ' * currency.isalpha()}{value.value}")
