"""The names of ratings, and which side each takes."""

import re

# Each rating's usual spelling, and whether it is for the shares, against them or neither.
_SIDES = {
    1: "Strong Buy, Conviction Buy, Buy, Overweight, Outperform, Market Outperform, "
    "Sector Outperform, Accumulate, Add, Positive, Top Pick, Long, Bullish, Outperformer, "
    "Sector Outperformer, 5-star, 4-star",
    0: "Hold, Neutral, Equal-weight, Market Perform, Sector Perform, Peer Perform, Market Weight, "
    "Sector Weight, In-line, Market Performer, Sector Performer, Perform, 3-star",
    -1: "Strong Sell, Sell, Underweight, Underperform, Reduce, Sector Underperform, Negative, "
    "Short, Bearish, Lighten, Underperformer, Market Underperform, Fully Valued, 2-star, 1-star",
}
RATINGS = {name: side for side, names in _SIDES.items() for name in names.split(", ")}
SPELLINGS = {re.sub("[ -]", "", name.lower()): name for name in RATINGS}
SPELLINGS |= {"ow": "Overweight", "uw": "Underweight", "ew": "Equal-weight"}
SPELLINGS |= {"opf": "Outperform", "upf": "Underperform"}
STANCES = ("Long", "Short", "Bullish", "Bearish", "Top Pick")


def name_rating(text: str | None) -> str | None:
    return SPELLINGS.get(re.sub("[ \"'-]", "", (text or "").lower()))
