from viska_pipeline.realestate.contacts import holds, people
from viska_pipeline.realestate.contacts.identity import Identity


def test_a_hold_is_released_or_becomes_an_opt_out(app, tx, rows):
    contact = people.identify(tx, Identity(phone="+15125550142"), app.now())
    assert holds.hold(tx, contact, "a text", app.now())
    assert not holds.hold(tx, contact, "another text", app.now())
    assert [each["contact"] for each in holds.list_held(tx)] == [contact.phone]
    assert holds.release(tx, contact)
    assert not holds.release(tx, contact)
    holds.hold(tx, contact, "a text", app.now())
    holds.confirm(tx, contact, "the operator", app.now())
    assert people.standing_of(tx, contact, app.now()).marks == {"opt_out", "has_phone"}
