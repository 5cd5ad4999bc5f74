"""Where research comes from, and the services that read it."""

from resources.app import Handle


class Dropbox(Handle):
    """The watched folder of broker PDFs. See `[dropbox]` in viska.toml."""

    adapters = ("dropbox",)
    probed = True


class Mailbox(Handle):
    """The IMAP mailbox that newsletters come to. See `[imap]` in viska.toml."""

    adapters = ("imap",)
    probed = True


class Docling(Handle):
    """An optional server that converts PDFs. See `[docling]` in viska.toml."""

    adapters = ("docling",)


class Embeddings(Handle):
    """The model behind search by meaning. See `[embeddings]` in viska.toml."""

    adapters = ("embeddings", "local_embeddings")
