"""Where research comes from, and how it is converted and embedded."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from viska_pipeline.core.settings import Section


class ResearchSettings(Section):
    """Broker PDFs."""

    table = "research"
    folder: Path | None = Field(
        None, description="A local folder of PDFs to watch, such as a synced Dropbox."
    )
    export: bool = Field(
        True, description="Write NAME.okf.md beside each new PDF in a watched folder or Dropbox."
    )
    brokers: dict[str, list[str]] = Field(
        default_factory=dict,
        description='Brokers to recognise, with other spellings: {"Alder & Finch" = ["A&F"]}.',
    )


class DropboxSettings(Section):
    """A Dropbox folder of broker PDFs."""

    table = "dropbox"
    app_key: str | None = Field(None, description="The Dropbox app's key.")
    app_secret: SecretStr | None = Field(None, description="Its secret, which signs webhooks too.")
    refresh_token: SecretStr | None = Field(None, description="From an offline-access grant.")
    folder: str = Field("/Current", description="Watched, with everything below it.")
    api_url: str = Field("https://api.dropboxapi.com", description="Where listings are asked.")
    content_url: str = Field("https://content.dropboxapi.com", description="Where files are.")


class ImapSettings(Section):
    """The mailbox that receives research: broker mail and Substack posts. It is only ever read."""

    table = "imap"
    username: str | None = Field(None, description="The mail account.")
    password: SecretStr | None = Field(None, description="An app password.")
    host: str = Field("imap.fastmail.com", description="The IMAP server.")
    port: int = Field(993, ge=1, le=65535, description="Its port.")
    mailbox: str = Field("Substack", description="The folder of mail to read.")
    security: Literal["tls", "starttls", "none"] = Field(
        "tls", description="`none` is allowed only for a server on this machine."
    )
    ca_file: Path | None = Field(None, description="A certificate to trust, for a private server.")

    @model_validator(mode="after")
    def _keep_the_password_private(self) -> Self:
        if self.security == "none" and self.host not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("security = none would send the password in the clear")
        return self


class DoclingSettings(Section):
    """A Docling server, to convert PDFs in place of the built-in converter."""

    table = "docling"
    url: str | None = Field(None, description="The address of docling-serve.")
    api_key: SecretStr | None = Field(None, description="Its API key, if it asks for one.")


class EmbeddingSettings(Section):
    """Search by meaning: a local model, or an OpenAI-compatible endpoint that is sent the text."""

    table = "embeddings"
    folder: Path | None = Field(
        None, description="Holds model.onnx and tokenizer.json. It is used in place of `url`."
    )
    url: str | None = Field(None, description="Such as https://openrouter.ai/api/v1.")
    api_key: SecretStr | None = Field(None, description="Its API key, if it asks for one.")
    model: str = Field("openai/text-embedding-3-small", description="A change embeds all again.")
    usd_per_million_tokens: float = Field(
        0.02, ge=0, description="The model's price, for an endpoint that reports no cost."
    )
    daily_budget_usd: float = Field(2, ge=0, description="Embedding pauses at this daily spend.")

    @property
    def is_on(self) -> bool:
        return bool(self.folder or self.url)
