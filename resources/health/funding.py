"""What vendors say of their own accounts."""

from resources.app import Resource
from viska_pipeline.wiring.health.funding import feature


class VendorBilling(Resource):
    """The balance and spend endpoints of the paid vendors."""

    clients = (feature.accounts,)
    settings = ("funding.",)
    probed = True
