"""The language model."""

from resources.app import Handle


class LanguageModel(Handle):
    """Drafts messages, and reads posts, calls and scans. See `[llm]` in viska.toml."""

    adapters = ("openrouter", "model_catalogue")
    probed = True
