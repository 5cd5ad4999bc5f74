"""What a column can be read as, grouped and labelled for a person to choose from."""

from collections.abc import Iterable

from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads.contact_columns import recognise

_CONTACTS = "Phones and email"
_GROUPS = {
    "Property address": "address address_2 unit city state zip city_state_zip county parcel_id "
    "legal_description",
    "Owner": "owner_name owner_first_name owner_last_name company co_owner_name "
    "co_owner_first_name co_owner_last_name owner_deceased owner_occupied absentee contact_role",
    _CONTACTS: "",
    "Do not contact": "dnc callable litigator opt_out do_not_mail do_not_email",
    "Mailing address": "mailing_address mailing_address_2 mailing_address_3 mailing_city "
    "mailing_state mailing_zip",
    "Distress and listing": "lists preforeclosure auction_date vacant inherited listed "
    "listing_status listing_date",
    "House": "property_type beds baths sqft lot_sqft lot_acres year_built",
    "Money": "value_cents assessed_cents equity_cents equity_percent equity loan_balance_cents "
    "lien_cents asking_price_cents last_sale_date last_sale_cents",
    "Taxes": "tax_delinquent tax_delinquent_since tax_due_cents tax_due_for_year tax_year",
    "Street in parts": "street_number street_number_suffix pre_direction street_name "
    "street_suffix post_direction",
}
_LABELS = {
    "extra": "Keep, but do not read",
    "address": "Property address",
    "address_2": "Property address, line 2",
    "zip": "ZIP",
    "city_state_zip": "City, state and ZIP together",
    "owner_name": "Owner's whole name",
    "co_owner_name": "Co-owner's whole name",
    "co_owner_first_name": "Co-owner first name",
    "co_owner_last_name": "Co-owner last name",
    "absentee": "Absentee owner",
    "contact_role": "Contact's relation to the owner",
    "dnc": "Do not call, for every phone",
    "callable": "OK to call, for every phone",
    "opt_out": "Opted out of all contact",
    "mailing_address_2": "Mailing address, line 2",
    "mailing_address_3": "Mailing address, line 3",
    "mailing_zip": "Mailing ZIP",
    "lists": "List name",
    "preforeclosure": "In foreclosure",
    "listed": "Listed for sale",
    "listing_status": "MLS status",
    "beds": "Bedrooms",
    "baths": "Bathrooms",
    "sqft": "Living area in square feet",
    "lot_sqft": "Lot in square feet",
    "lot_acres": "Lot in acres",
    "value_cents": "Estimated value",
    "assessed_cents": "Assessed value",
    "equity_cents": "Equity in dollars",
    "equity_percent": "Equity in percent",
    "equity": "Equity in dollars or percent",
    "lien_cents": "Lien amount",
    "last_sale_cents": "Last sale price",
    "tax_delinquent_since": "First year delinquent",
    "tax_due_cents": "Tax due in all",
    "tax_due_for_year": "Tax due for one year",
    "street_number": "House number",
    "street_number_suffix": "House number's letter or half",
    "pre_direction": "Direction before the street",
    "post_direction": "Direction after the street",
}
_PHONE_PARTS = ("", " type", " dnc", " wrong", " status", " scrub date", " consent")
_PART_WORDS = {"dnc": "do not call", "wrong": "wrong number", "callable": "OK to call"}


def label_meaning(meaning: str) -> str:
    words = meaning.removesuffix("_cents").replace("_", " ").split()
    plain = " ".join(_PART_WORDS.get(word, word) for word in words)
    return _LABELS.get(meaning) or plain[:1].upper() + plain[1:]


def group_meanings(present: Iterable[str]) -> dict[str, dict[str, str]]:
    """Labels by meaning, by group. The contact columns that are `present` join the usual ones."""
    groups = {group: meanings.split() for group, meanings in _GROUPS.items()}
    grouped = {meaning for meanings in groups.values() for meaning in meanings}
    own = [each for each in present if each not in grouped and recognise(header_key(each))]
    phones = [f"phone {slot}{part}" for slot in (1, 2, 3) for part in _PHONE_PARTS]
    groups[_CONTACTS] = sorted({*phones, *own, "email", "relative phone 1"})
    return {group: {each: label_meaning(each) for each in all_} for group, all_ in groups.items()}
