"""The vendors that are paid to find out about a lead."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.enrichment import feature


class Tracerfy(Resource):
    """Skip tracing."""

    clients = (feature.tracerfy,)
    settings = ("tracerfy.",)


class Batchdata(Resource):
    """Skip tracing."""

    clients = (feature.batchdata,)
    settings = ("batchdata.",)
    probed = True


class OwnLookups(Resource):
    """The operator's own services."""

    clients = (feature.trace_service, feature.listing_service)
    settings = ("trace_service.", "listing_service.")


class Rentcast(Resource):
    """Listing checks and comparables."""

    clients = (feature.rentcast,)
    settings = ("rentcast.",)


class Twilio(Resource):
    """Line types."""

    clients = (feature.twilio,)
    settings = ("twilio.",)


class Captainverify(Resource):
    """Email verification."""

    clients = (feature.captainverify,)
    settings = ("captainverify.",)
