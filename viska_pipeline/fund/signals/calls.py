"""A note's one call, from everything that its front page says of its subject.

Boxes, headings and sentences each make claims. A value is taken when it clearly outweighs its
rivals, and otherwise there is none.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial

from viska_pipeline.fund.research.broker import find_dates
from viska_pipeline.fund.signals import call_grammar as grammar
from viska_pipeline.fund.signals import money
from viska_pipeline.fund.signals.call_boxes import Boxes
from viska_pipeline.fund.signals.call_grammar import Claim
from viska_pipeline.fund.signals.call_phrases import find_phrases
from viska_pipeline.fund.signals.call_subject import Subject
from viska_pipeline.fund.signals.disclosures import find_earlier_target, learn_rating
from viska_pipeline.fund.signals.front import Cell, Page, find_pages
from viska_pipeline.fund.signals.mentions import Mention
from viska_pipeline.fund.signals.model import Call, Quoted
from viska_pipeline.fund.signals.prose import QUOTE_CHARS, Prose
from viska_pipeline.fund.signals.ratings import STANCES
from viska_pipeline.fund.signals.subjects import Body
from viska_pipeline.fund.signals.views import Statement, judge_rating, judge_target, read_move

RULE = "the note's call"
# A bare "target" may be anybody's aim. An estimate is a fair value, and an aside one in a sentence.
_WEIGHTS = {"box": 5, "sentence": 3, "heading": 3, "bare": 3, "alone": 2, "estimate": 2, "aside": 1}
_CLEAR_LEAD = 1.5
# A cover, or a cover and a contents page, may come before the page that gives the call.
_PAGES_TRIED = 3
# An earlier target further than this from the new one is some other figure.
_WIDEST_MOVE = 4
_REVISED = re.compile(r"\b(?:revised|new|rolled.forward) (?:target|price target|TP|PT)\b", re.I)
_NOT_ITS_DATE = re.compile(r"pric|clos|as (?:of|at)|since|establish|end", re.I)


def keep_named(prose: Prose, mentions: list[Mention], said: list[Statement]) -> list[Statement]:
    """In a note on a company that the book does not know, a view must name its instrument."""
    named = {(prose.index(one.start), symbol) for one in mentions for symbol in one.symbols}
    return [one for one in said if (prose.index(one.at), one.symbol) in named]


def _choose(claims: Sequence[Claim], key: Callable[[str], Hashable]) -> Claim | None:
    """The value with clearly the most behind it, with the change that its claims agree on."""
    groups = defaultdict(list)
    for claim in claims:
        if claim.way != "earlier":
            groups[key(claim.value)].append(claim)
    replaced = {key(one.prior) for one in claims if one.prior and key(one.prior) != key(one.value)}

    def weigh(group: list[Claim]) -> float:
        repeats = len({one.span for one in group}) - 1
        weight = sum(_WEIGHTS[way] for way in {one.way for one in group}) + min(repeats, 2) / 2
        return weight / 2 if key(group[0].value) in replaced else weight

    ranked = sorted(groups.values(), key=weigh, reverse=True)
    if not ranked or (ranked[1:] and weigh(ranked[0]) < _CLEAR_LEAD * weigh(ranked[1])):
        return None
    group = ranked[0]
    best = max(group, key=lambda one: (money.is_priced(one.value), _WEIGHTS[one.way]))
    priors = [(one.prior, one.prior_span) for one in group if one.prior]
    priors = priors or [(one.value, one.span) for one in claims if one.way == "earlier"]
    prior, span = priors[0] if len({key(value) for value, _ in priors}) == 1 else (None, None)
    moves = {one.move for one in group} - {0}
    move = moves.pop() if len(moves) == 1 else 0
    if prior and key(prior) == key(best.value):
        return best._replace(move=0, prior=None)
    return best._replace(move=move, prior=prior, prior_span=span)


def _choose_target(claims: Sequence[Claim]) -> Claim | None:
    """A share with two listings has a target for each: the first box's currency is the call's."""
    ordered = sorted(claims, key=lambda one: (one.way != "box", one.span))
    currency = next(filter(None, (money.name_currency(one.value) for one in ordered)), None)
    alike = [one for one in claims if money.name_currency(one.value) in (currency, None)]
    target = _choose(alike, money.read_amount)
    if target and target.prior:
        ratio = money.read_amount(target.prior) / (money.read_amount(target.value) or 1)
        is_alike = money.name_currency(target.prior) in (currency or "USD", None)
        if not (is_alike and 1 / _WIDEST_MOVE < ratio < _WIDEST_MOVE):
            return target._replace(prior=None)
    return target


def _recall_prior(prose: Prose, target: Claim, claims: Sequence[Claim]) -> Claim:
    """When the page says only that the target is new, the note's own history has the old one."""
    is_new = any(_REVISED.search(prose.flat, *one.span) for one in claims)
    if (target.move or is_new) and (found := find_earlier_target(prose.body, target.value)):
        span = found.offset, found.offset + len(found.quote)
        return target._replace(prior=found.value, prior_span=span)
    return target


def _gather(
    body: Body, page: Page, symbol: str, mentions: list[Mention], said: list[Statement]
) -> tuple[list[Claim], list[Claim]]:
    """The claims of the rating, and those of the target."""
    prose = body.prose
    here = [one for one in mentions if page.start <= one.start < page.end]
    peers = [one.start for one in here if symbol not in one.symbols]
    own = {prose.flat[one.start : one.end] for one in here if symbol in one.symbols} | {symbol}
    names = re.compile("|".join(map(re.escape, sorted(own, key=len, reverse=True))))

    def is_peer(cell: Cell) -> bool:
        return cell.is_field and any(cell.start <= at < cell.end for at in peers)

    boxes = Boxes(page, is_peer, names)
    ratings = list(boxes.find_ratings(cache(partial(learn_rating, prose.body))))
    targets = list(boxes.find_targets())
    for is_target, claim in find_phrases(body, page, symbol):
        (targets if is_target else ratings).append(claim)
    for one in said:
        value = one.rating or one.target
        is_label = one.rule in ("rating field", "target", "target first")
        if value and value not in STANCES and not is_label and page.start <= one.at < page.end:
            offset, quote = prose.quote(one.at)
            if value in ("Positive", "Negative") and not (value in quote or value.upper() in quote):
                continue  # "Our positive stance" is no rival to the rating in the box.
            span = (offset, offset + len(quote))
            move = read_move(one.kind.removeprefix("target_"))
            claim = Claim("sentence", value, span, move, one.prior, span)
            (ratings if one.rating else targets).append(claim)
    if not ratings and any(one.way in ("estimate", "aside") for one in targets):
        ratings = list(boxes.find_stars(prose.body))
    return ratings, targets


def _quote(prose: Prose, value: str | None, span: tuple[int, int] | None) -> Quoted | None:
    if not value or not span:
        return None
    start, end = span
    if end - start > QUOTE_CHARS:
        at = prose.flat.lower().find(value.split()[-1].lower(), start, end)
        return Quoted(value, *prose.quote(max(at, start)))
    return Quoted(value, start, prose.body[start:end])


def _find_horizon(prose: Prose, page: Page, claims: Sequence[Claim]) -> Quoted | None:
    for claim in sorted(claims, key=lambda one: one.way != "box"):
        text = prose.flat[slice(*claim.span)]
        for label in grammar.TARGET_LABEL.finditer(text) if claim.way != "earlier" else ():
            if found := grammar.HORIZON.search(label[0]):
                return _quote(prose, found[0], claim.span)
    for cell in page.cells:
        if cell.is_field and grammar.HORIZON_LABEL.fullmatch(cell.text):
            for value in (*page.right(cell)[:1], *page.below(cell)[:1]):
                if grammar.HORIZON.fullmatch(value.text):
                    return _quote(prose, value.text, (cell.start, value.end))
    return None


def _find_date(prose: Prose, page: Page) -> Quoted | None:
    """The first date on a line of its own, which is no price's and in no table of history."""
    for cell in page.cells:
        row = page.rows[cell.row]
        is_apart = len(cell.text) <= 60 and len(row) <= 2 and "20" in cell.text
        if is_apart and not any(_NOT_ITS_DATE.search(one.text) for one in row):
            for day in find_dates(cell.text):
                return _quote(prose, day.isoformat(), (cell.start, cell.end))
    return None


def _state(
    symbol: str, claim: Claim | None, quoted: Quoted | None, is_target: bool
) -> Iterator[Statement]:
    if claim and quoted:
        judge = judge_target if is_target else judge_rating
        # A verb that its own figures contradict says nothing, and the figures stand.
        kind = judge(claim.move, claim.value, claim.prior) or judge(0, claim.value, claim.prior)
        rating, target = (None, claim.value) if is_target else (claim.value, None)
        said = rating, target, claim.prior
        yield Statement(quoted.offset, symbol, kind or "rating", RULE, *said, quote=quoted.quote)


def read_call(
    prose: Prose, page: Page, subject: Subject, mentions: list[Mention], statements: list[Statement]
) -> tuple[Call | None, list[Statement]]:
    """The call, and all of the note's statements with none left that contradicts it.

    `page` is the front page, and `statements` what the sentence rules found in the body.
    """
    symbol = subject.quoted.value
    said = [one for one in statements if one.symbol == symbol and not one.reported]
    body = Body(prose, mentions, (symbol,))
    ratings, targets = _gather(body, page, symbol, mentions, said)
    front = page
    for span in find_pages(prose.body, _PAGES_TRIED)[1:]:
        if not (ratings or targets) and len(front.cells) < 40:
            page = Page(prose, *span)
            ratings, targets = _gather(body, page, symbol, mentions, said)
    if not (ratings or targets):
        call = Call(subject.quoted, dated=_find_date(prose, front))
        return call if subject.shown else None, statements
    rating, target = _choose(ratings, str), _choose_target(targets)
    if all(one.way in ("bare", "aside") for one in targets):
        if rating and rating.value in ("Add", "Reduce") and rating.way in ("alone", "heading"):
            rating = rating if target and money.is_priced(target.value) else None
        target = rating and target
    if target and not target.prior:
        target = _recall_prior(prose, target, targets)
    call = Call(
        subject.quoted,
        rating and _quote(prose, rating.value, rating.span),
        rating and _quote(prose, rating.prior, rating.prior_span),
        target and _quote(prose, target.value, target.span),
        target and _quote(prose, target.prior, target.prior_span),
        target and _find_horizon(prose, page, targets),
        _find_date(prose, front),
        target and money.name_currency(target.value),
    )

    def adds(one: Statement) -> bool:
        """A stance, or a move with no figure, stands where the call is silent."""
        is_silent = not (targets if one.kind.startswith("target") else ratings)
        return is_silent and (one.at < page.end or not (one.rating or one.target))

    others = [one for one in statements if one not in said or adds(one)]
    stated = [
        *_state(symbol, rating, call.rating, False),
        *_state(symbol, target, call.target, True),
    ]
    return call, stated + others
