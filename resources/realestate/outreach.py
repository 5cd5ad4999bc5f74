"""The CRM."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.outreach import feature


class Highlevel(Resource):
    """GoHighLevel: contacts, conversations and calls."""

    clients = (feature.highlevel,)
    settings = ("highlevel.",)
    probed = True
