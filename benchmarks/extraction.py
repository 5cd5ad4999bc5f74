"""How well the rules read skewed, noisy scans of invented filings, with no vision model.

Each form in `filing_forms.toml` is filled in at random. A blank that a form uses is a fact that it
holds; an address that it lacks must not be found. The forms and their labels are model-written.
The rules have been corrected against them, so this shows what noise costs, and catches
regressions. It does not show how the rules do on wording that they have not met.
"""

import io
import random
import tempfile
import tomllib
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter
from rapidfuzz import fuzz

from benchmarks.harness import Figure
from viska_pipeline.adapters.documents.worker import read_file
from viska_pipeline.demo.filing_samples import next_sale_day, typeset
from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.legal import is_same_lot, is_same_plat, parse_legal
from viska_pipeline.realestate.filings.reading.documents import extract
from viska_pipeline.realestate.filings.records import number_key
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry
from viska_pipeline.realestate.leads.addresses import parse_address

TODAY = date(2026, 9, 30)
_FIRST = ("Alma", "Terrence", "Yolanda", "Quentin", "Ingrid", "Rafael", "Mei", "Desmond")
_LAST = ("Villarreal", "Nguyen", "McAllister", "O'Rourke", "Brandt", "Kowalski", "De La Rosa")
_PLATS = ("Sendero Springs", "The Villages of Hidden Lake", "Plum Creek", "Tahitian Village")
_STREETS = ("Cardinal Flower Drive", "W. Pflum St.", "Rolling Oak Cove", "County Road 118")
_TOWNS = {"Travis": "Austin, TX 78745", "Hays": "Kyle, Texas 78640", "Bell": "Killeen, TX 76542"}


def draw_facts(draw):
    county = draw.choice(list(_TOWNS))
    filed = TODAY - timedelta(days=draw.randrange(1, 60))
    lead = f"{draw.choice(_FIRST)} {draw.choice(('', 'R. '))}{draw.choice(_LAST)}"
    lot = f"Lot {draw.randrange(1, 60)}, Block {draw.choice('ABEHK27')}"
    legal = f"{lot}, {draw.choice(_PLATS)}, Section {draw.choice(('One', '3', 'Four', '12'))}"
    return {
        "county": county,
        "lead": lead,
        "legal": legal,
        "address": f"{draw.randrange(100, 20000)} {draw.choice(_STREETS)}, {_TOWNS[county]}",
        "number": f"2026{draw.randrange(10**6):06}",
        "cited": f"2019{draw.randrange(10**6):06}",
        "filed": filed,
        "sale": next_sale_day(filed),
        "amount": draw.randrange(100_000, 40_000_000) / 100,
    }


def scan(text, draw):
    """A fax-like TIFF: up to 4° of skew, blur and speckle, at 160 to 200 dots to the inch."""
    pages = []
    for page in pypdfium2.PdfDocument(typeset(text)):
        picture = page.render(scale=draw.uniform(2.2, 2.8)).to_pil().convert("L")
        picture = picture.rotate(
            draw.uniform(-4, 4), Image.Resampling.BILINEAR, True, fillcolor=255
        )
        picture = picture.filter(ImageFilter.GaussianBlur(draw.uniform(0.4, 1)))
        grain = Image.frombytes("L", picture.size, draw.randbytes(picture.width * picture.height))
        picture = Image.blend(picture, grain, 0.25).point(lambda shade: 255 * (shade > 150))
        for _ in range(400):
            picture.putpixel(tuple(map(draw.randrange, picture.size)), 0)
        pages.append(picture.convert("1"))
    content = io.BytesIO()
    pages[0].save(content, "TIFF", save_all=True, append_images=pages[1:], compression="group4")
    return content.getvalue()


def list_scans():
    forms = tomllib.loads((Path(__file__).parent / "filing_forms.toml").read_text())
    with tempfile.TemporaryDirectory() as folder:
        for number, form in enumerate(forms["form"]):
            draw = random.Random(number)
            facts = draw_facts(draw)
            capitals = {key.upper(): str(fact).upper() for key, fact in facts.items()}
            path = Path(folder, "scan.tif")
            path.write_bytes(scan(form["text"].format(**facts, **capitals), draw))
            yield form, facts, read_file(path).pages


def _is_lead(found, truth):
    return names.is_namesake(*(names.read_owner(name, "ocr") for name in (found, truth)))


def _is_legal(found, truth):
    one, other = parse_legal(found), parse_legal(truth)
    return bool(one) and is_same_lot(one, other) and is_same_plat(one, other)


def _is_address(found, truth):
    one, other = parse_address(found), parse_address(truth)
    return one.key == other.key and one.zip in (None, other.zip)


_MARKS = ("right", "missed", "misread", "wrong")
_FIELDS = {
    "lead": ("owner_name", _is_lead),
    "legal": ("legal_description", _is_legal),
    "address": ("stated_address", _is_address),
    "number": ("instrument_number", lambda found, truth: number_key(found) == truth),
    "county": ("county", str.__eq__),
    "filed": ("filed_date", date.__eq__),
    "sale": ("auction_date", date.__eq__),
    "amount": ("amount_cents", lambda found, truth: found == round(truth * 100)),
}


def grade(form, facts, filing):
    """For each field that is printed or was found: one of `_MARKS`. Only a name can be misread."""
    kind = (form.get("type"), form.get("release"))
    yield "type", "right" if (filing.doc_type, filing.release) == kind else "wrong"
    for blank, (column, is_right) in _FIELDS.items() if form.get("type") else ():
        found, printed = getattr(filing, column), f"{{{blank}" in form["text"].lower()
        if found and blank == "lead" and not _is_lead(found, facts[blank]):
            near = fuzz.partial_ratio(found.upper(), facts[blank].upper()) >= 80
            yield blank, "misread" if near else "wrong"
        elif found:
            yield blank, "right" if printed and is_right(found, facts[blank]) else "wrong"
        elif printed:
            yield blank, "missed"


def measure():
    types = Registry(FilingsSettings()).types
    marks = Counter()
    for form, facts, pages in list_scans():
        marks.update(grade(form, facts, extract(pages, types, Hint(), TODAY)))
    for field in ("type", *_FIELDS):
        counts = (f"{marks[field, mark]} {mark}" for mark in _MARKS if marks[field, mark])
        yield Figure(f"Noisy scans of invented forms: {field}", ", ".join(counts))
