"""The language model."""

from resources.app import Resource
from viska_pipeline.bootstrap.platform import llm


class LanguageModel(Resource):
    """Drafts messages, and reads posts, calls and scans."""

    clients = (llm.chat_model,)
    settings = ("llm.",)
    probed = True
