"""The broker."""

from resources.app import Resource
from viska_pipeline.wiring.fund.book import feature


class IbkrFlex(Resource):
    """Interactive Brokers' Flex Web Service, which gives statements."""

    clients = (feature.broker,)
    settings = ("flex.",)
