"""Settings: keyword arguments, then GRAPHLORE_* variables, then config.toml in the home."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from graphlore.errors import InvalidInput
from graphlore.hook.settings import DEFAULT_TIMEOUT, MAX_TIMEOUT
from graphlore.validation import Name, describe

DEFAULT_AGENT = "agent"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_PATHS = {"anchor_ca", "neo4j_ca", "server_ca", "vector_cache"}


def _split_on_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


Listed = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_on_commas)]
Lesson = Literal["feedback", "outcomes", "repeats", "cues", "none"]
Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GRAPHLORE_", env_ignore_empty=True, frozen=True)

    home: Place = Field(default_factory=lambda: platformdirs.user_data_path("graphlore", False))
    project: Name | None = None
    agent: Name = DEFAULT_AGENT
    embedder: str = DEFAULT_EMBEDDER
    embedder_url: str | None = None
    embedder_key: SecretStr = SecretStr("")
    embedder_timeout: float = Field(30, gt=0, le=3600)
    llm: Name | None = None
    llm_url: str | None = None
    llm_key: SecretStr = SecretStr("")
    llm_timeout: float = Field(300, gt=0, le=3600)
    reranker: str = "none"
    vector_cache: Place | None = None

    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    neo4j_ca: Place | None = None
    neo4j_database: str = "neo4j"
    neo4j_allow_plaintext: bool = False

    server: str | None = None
    token: SecretStr = SecretStr("")
    server_ca: Place | None = None
    server_allow_plaintext: bool = False
    server_timeout: float = Field(5, gt=0, le=3600)

    anchor_url: str | None = None
    anchor_ca: Place | None = None
    skill_gate: bool = False

    rate_limit: float = Field(1000, ge=0, allow_inf_nan=False)  # calls a second for each key
    allowed_hosts: Listed = ()
    signals_off: Listed = ()
    redact: bool = True
    follow_shared: bool = True
    shared_branch: Name | None = None
    ocr_languages: str = Field("eng", pattern=r"^\w[\w+/]*$")
    similar: bool = True
    hooks: bool = True
    hook_timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=MAX_TIMEOUT)
    follow_git: bool = True
    reindex: bool = True
    outline_rereads: bool = False
    hook_steps_off: Listed = ()
    blob_days: float = Field(14, ge=0, allow_inf_nan=False)
    blob_megabytes: float = Field(200, ge=0, allow_inf_nan=False)
    renew_leases: bool = True
    messages: bool = True
    escalation_seconds: float = Field(600, ge=0, le=10**9)
    novelty: bool = True
    fade: bool = True
    rank_by: Annotated[tuple[Lesson, ...], NoDecode, BeforeValidator(_split_on_commas)] = ("cues",)
    auto_cues: bool = False
    task_outcomes: bool = True
    close_questions: bool = True
    notices: bool = True
    receipts: bool = True
    timings: bool = True
    traces: bool = False
    traces_url: str | None = Field(None, pattern=r"^https?://")
    log_level: Annotated[
        Literal["info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = "warning"

    @property
    def timings_home(self) -> Path | None:
        """A call that goes to a team server is counted there."""
        return self.home if self.timings and not self.server else None

    @property
    def vector_folder(self) -> Path:
        return self.vector_cache or self.home / "vectors"


def load_settings(**overrides: Any) -> Settings:
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        settings = Settings(**given)
    except ValidationError as error:
        raise InvalidInput(f"bad setting: {describe(error)}") from None
    path = settings.home / "config.toml"
    if not path.is_file():
        return settings
    try:
        in_file = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        in_file = {name.lower(): value for name, value in in_file.items() if value != ""}
        if unknown := sorted(in_file.keys() - (Settings.model_fields.keys() - {"home"})):
            raise ValueError(f"{', '.join(unknown)}: not a setting that this file can hold")
        for name in _PATHS & in_file.keys():  # a server is started from any folder
            in_file[name] = settings.home / Path(str(in_file[name])).expanduser()
        outranking = {name: getattr(settings, name) for name in settings.model_fields_set}
        return Settings(**in_file | outranking)
    except ValidationError as error:
        raise InvalidInput(f"{path}: {describe(error)}") from None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path}: {error}") from None
