"""Where research comes from, and the services that read it."""

from resources.app import Resource
from viska_pipeline.wiring.fund.research import feature


class Dropbox(Resource):
    """The watched folder of broker PDFs."""

    clients = (feature.dropbox,)
    settings = ("dropbox.",)
    probed = True


class Mailbox(Resource):
    """The IMAP mailbox that newsletters come to."""

    clients = (feature.mailbox,)
    settings = ("imap.",)
    probed = True


class Docling(Resource):
    """An optional server that converts PDFs."""

    clients = (feature.converter,)
    settings = ("docling.",)


class Embeddings(Resource):
    """The model behind search by meaning."""

    clients = (feature.embedder,)
    settings = ("embeddings.",)
