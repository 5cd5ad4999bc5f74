"""The investor communities."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.community import feature


class CommunityFeeds(Resource):
    """The feeds from which comments are pulled."""

    clients = (feature.require_feeds,)
    settings = ("community.",)
    probed = True
