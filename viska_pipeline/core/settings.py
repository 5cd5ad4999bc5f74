"""Settings: `viska.toml` in the home, overridden by `VISKA_*` variables."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import hide

FILE_NAME = "viska.toml"
BUSINESSES = ("platform", "realestate", "fund", "health")


class Section(BaseSettings):
    """One table of `viska.toml`. Key `k` of table `t` is also the variable `VISKA_T_K`."""

    # Every command imports all the sections, and builds only those that it reads.
    model_config = SettingsConfigDict(
        extra="forbid", frozen=True, env_ignore_empty=True, defer_build=True
    )
    table: ClassVar[str] = ""

    @classmethod
    def prefix(cls) -> str:
        return f"VISKA_{cls.table.upper()}_" if cls.table else "VISKA_"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


class Platform(Section):
    """What runs, and where it listens."""

    realestate: bool = Field(True, description="Run the real-estate business.")
    fund: bool = Field(True, description="Run the fund.")
    webhook_token: SecretStr | None = Field(
        None, description="For outside senders: delivers data, looks up ZIPs and buy boxes."
    )
    operator_token: SecretStr | None = Field(
        None, description="For the console, and routes that read personal data, approve or spend."
    )
    database_url: SecretStr | None = Field(
        None, description="An external Postgres. Unset, Viska runs its own inside the home."
    )
    dagster_database_url: SecretStr | None = Field(
        None, description="A database for Dagster's history. Unset, NAME_dagster is created."
    )
    gateway_host: str = Field("127.0.0.1", description="The gateway's address.")
    gateway_port: int = Field(8700, ge=1, le=65535, description="The gateway's port.")
    gateway_hourly_requests: int = Field(
        2_000_000, ge=1, description="The requests that one route takes in an hour."
    )
    console_port: int = Field(8701, ge=1, le=65535, description="The console's loopback port.")
    dagster_port: int = Field(8702, ge=1, le=65535, description="Dagster's loopback port.")
    cache_dir: Path | None = Field(
        None, description="For files that can be rebuilt. Unset, it is cache/ in the home."
    )


class Cluster(Section):
    """Running on more than one machine. Needs the `cluster` extra and an external Postgres."""

    table = "cluster"
    files_url: str | None = Field(None, description="A shared file store, as s3://bucket/folder.")
    files_endpoint: str | None = Field(None, description="Its server, if that is not Amazon's.")
    files_key: SecretStr | None = Field(None, description="Its access key id.")
    files_secret: SecretStr | None = Field(None, description="Its secret access key.")
    broker_url: SecretStr | None = Field(None, description="Redis, for Celery workers.")
    lanes: int = Field(4, ge=1, le=64, description="The steps that share one backlog.")
    redeliver_seconds: int = Field(
        3600, ge=5, description="When the step of a lost worker is given to another."
    )


S = TypeVar("S", bound=Section)


def reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def default_home() -> Path:
    return Path(os.environ.get("VISKA_HOME") or user_data_path("viska")).expanduser().absolute()


class Settings:
    """The settings of one home. A section is validated when it is first asked for."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.file = home / FILE_NAME
        try:
            text = self.file.read_text("utf-8-sig") if self.file.exists() else ""
            self.document: Mapping[str, Any] = tomllib.loads(text)
        except (OSError, ValueError) as fault:
            raise Refused(f"cannot read {self.file}: {fault}") from None
        self._sections: dict[type[Section], Any] = {}
        self.platform = self.section(Platform)

    def section(self, kind: type[S]) -> S:
        if kind not in self._sections:
            self._sections[kind] = self._load(kind)
        section: S = self._sections[kind]
        return section

    def _load(self, kind: type[S]) -> S:
        top = {key: value for key, value in self.document.items() if not isinstance(value, dict)}
        values = self.document.get(kind.table, {}) if kind.table else top
        try:
            section = kind(_env_prefix=kind.prefix(), **values)
        except ValidationError as fault:
            # Pydantic's own text repeats the value, which may be a secret.
            problems = "; ".join(
                f"{'.'.join(map(str, (kind.table, *error['loc']))).lstrip('.')}: {error['msg']}"
                for error in fault.errors()
            )
            raise Refused(f"bad setting in {self.file} or the environment: {problems}") from None
        except ValueError as fault:
            raise Refused(f"bad {kind.prefix()}* variable; lists are JSON: {fault}") from None
        for _, value in section:
            if isinstance(value, SecretStr):
                hide(value.get_secret_value())
        return section

    @property
    def cache(self) -> Path:
        return self.platform.cache_dir or self.home / "cache"

    @property
    def businesses(self) -> tuple[str, ...]:
        """The packages of features that are switched on."""
        chosen = {"realestate": self.platform.realestate, "fund": self.platform.fund}
        return tuple(name for name in BUSINESSES if chosen.get(name, True))
