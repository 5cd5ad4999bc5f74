"""Where alerts go."""

from resources.app import Resource
from viska_pipeline.bootstrap.platform import alerts


class Telegram(Resource):
    """The operator's chat. The worker does the sending."""

    clients = (alerts.telegram,)
    settings = ("telegram.",)
    probed = True


class Slack(Resource):
    """The alert channel. The worker does the sending."""

    clients = (alerts.slack,)
    settings = ("slack.",)
    probed = True
