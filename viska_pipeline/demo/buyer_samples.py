"""Invented threads and deeds. Equal arguments give equal samples."""

import csv
import io
import random
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any

_REGULARS = ("Brushy Bend Homes LLC", "Cedar Post Holdings LLC", "Limestone Rentals LP")
_STREETS = ("Sample Trl", "Example Cv", "Specimen Ln", "Mockup Dr", "Draft Bnd")
_XLEADS_HEADERS = {
    "buyer": "LastName",
    "address": "PropertyAddress",
    "zip": "PropertyPostalCode",
    "sale_date": "LastSalesDate",
    "price": "LastSalesPrice",
    "beds": "Beds",
    "baths": "Baths",
    "sqft": "SquareFootage",
    "year_built": "YearBuilt",
    "lot_sqft": "LotSizeSqFt",
}


def say(author: str, text: str) -> dict[str, str]:
    profile = f"https://www.facebook.com/sample.{author.lower().replace(' ', '.')}"
    return {"author": author, "profile_url": profile, "text": text}


def make_thread(number: int, text: str, comments: Mapping[str, str]) -> dict[str, Any]:
    return {
        "capture_type": "post",
        "url": f"https://www.facebook.com/groups/sample-deals/posts/{number}/",
        "post": say("Wes Seller", text),
        "comments": [say(author, words) for author, words in comments.items()],
    }


def make_deeds(code: str, count: int, today: date, days: int = 365) -> list[dict[str, Any]]:
    """Mostly three- and four-bed houses, sold within `days`. Six in ten prices are undisclosed."""
    dice = random.Random(f"{code}:{count}")
    return [
        {
            "buyer": dice.choice(_REGULARS) if n % 8 == 0 else f"Sample Buyer {code}-{n}",
            "address": f"{100 + n} {dice.choice(_STREETS)}",
            "zip": code,
            "sale_date": (today - timedelta(days=dice.randrange(1, days))).isoformat(),
            "price": round(dice.gauss(290, 45)) * 1000 if dice.random() < 0.4 else 0,
            "beds": dice.choices((2, 3, 4, 5), (7, 55, 33, 5))[0],
            "baths": dice.choices((1, 2, 2.5, 3), (5, 58, 30, 7))[0],
            "sqft": round(dice.gauss(1700, 280)),
            "year_built": round(dice.gauss(1997, 9)),
            "lot_sqft": round(dice.gauss(7300, 1100)),
        }
        for n in range(count)
    ]


def split_pull(deeds: list[dict[str, Any]], batch_id: str | None) -> list[dict[str, Any]]:
    """The bodies that a sender posts to `/zip-buyers`, 60 rows at a time."""
    parts = [deeds[start : start + 60] for start in range(0, len(deeds), 60)]
    return [
        {"zip": deeds[0]["zip"], "rows": rows}
        | ({"batch_id": batch_id, "chunk": number, "chunks": len(parts)} if batch_id else {})
        for number, rows in enumerate(parts, 1)
    ]


def write_xleads(deeds: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*_XLEADS_HEADERS, "cash"])
    writer.writerow(_XLEADS_HEADERS | {"cash": "CashBuyer"})
    writer.writerows({**deed, "cash": 1} for deed in deeds)
    return text.getvalue().encode()
