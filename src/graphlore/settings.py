"""Settings: keyword arguments, then GRAPHLORE_* variables, then config.toml in the home."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from graphlore.errors import InvalidInput
from graphlore.hooks.settings import DEFAULT_TIMEOUT, MAX_TIMEOUT, environment, parse_config
from graphlore.util.validation import Name, describe

DEFAULT_AGENT = "agent"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_PATHS = {"anchor_ca", "neo4j_ca", "server_ca", "vector_cache"}


def _split_on_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is nobody's home folder; write the whole path") from None


Listed = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_on_commas)]
Lesson = Literal["feedback", "outcomes", "repeats", "cues", "none"]
Place = Annotated[Path, AfterValidator(lambda path: _expanded(path).absolute())]


class Settings(BaseSettings):
    """`make docs` writes docs/settings.md from the line under each."""

    model_config = SettingsConfigDict(env_prefix="GRAPHLORE_", env_ignore_empty=True, frozen=True)

    home: Place = Field(default_factory=lambda: platformdirs.user_data_path("graphlore", False))
    """Holds the logs and their secret, so back it up. By default the user's data folder, such as
    `~/.local/share/graphlore`. Not settable in the file."""
    project: Name | None = None
    """By default, named after the git repository. docs/concepts.md#projects"""
    agent: Name = DEFAULT_AGENT
    """The name that writes are signed with."""
    embedder: str = DEFAULT_EMBEDDER
    """A name on Hugging Face, a folder, `endpoint:NAME`, or `none`. docs/models.md"""
    embedder_url: str | None = None
    """An embedding endpoint's base URL."""
    embedder_key: SecretStr = SecretStr("")
    """Its bearer token."""
    embedder_timeout: float = Field(30, gt=0, le=3600)
    """Seconds for a request to it."""
    llm: Name | None = None
    """A language model, which only the `llm` commands call. docs/llm.md"""
    llm_url: str | None = None
    """Its OpenAI-compatible endpoint."""
    llm_key: SecretStr = SecretStr("")
    """Its bearer token."""
    llm_timeout: float = Field(300, gt=0, le=3600)
    """Seconds for a request to it."""
    reranker: str = "none"
    """A cross-encoder for the best hits. docs/models.md#reranking"""
    vector_cache: Place | None = None
    """Where vectors are cached; by default `vectors` in the home."""

    neo4j_uri: str | None = None
    """Keep the graph in this Neo4j, and not in the embedded store. docs/neo4j.md"""
    neo4j_user: str = "neo4j"
    """It must be able to create indexes and constraints."""
    neo4j_password: SecretStr = SecretStr("")
    """That user's password."""
    neo4j_ca: Place | None = None
    """Use TLS, verified against this authority. docs/neo4j.md#tls"""
    neo4j_database: str | None = None
    """The database in that Neo4j, if not the user's home database."""
    neo4j_timeout: float = Field(1.7, ge=1, le=3600)
    """Seconds of silence after which Neo4j counts as frozen. docs/operations.md#faults"""
    neo4j_allow_plaintext: bool = False
    """Allow plain Bolt to another machine."""

    server: str | None = None
    """Use this team server, and not local memory. docs/teams.md#connecting"""
    token: SecretStr = SecretStr("")
    """Your key's token."""
    server_ca: Place | None = None
    """The certificate that signed the server's; by default, the system's authorities."""
    server_allow_plaintext: bool = False
    """Allow `http://` to another machine."""
    server_timeout: float = Field(5, gt=0, le=3600)
    """Seconds until a write is spooled. A read waits four times as long."""

    anchor_url: str | None = None
    """An RFC 3161 timestamp authority. docs/anchors.md"""
    anchor_ca: Place | None = None
    """Its root certificate."""
    skill_gate: bool = False
    """Check a skill before a shell command that names it. docs/skills.md#the-hook"""

    rate_limit: float = Field(1000, ge=0, allow_inf_nan=False)
    """Calls a second that `serve --http` allows each key; 0 for no limit."""
    calls_at_once: int = Field(4, ge=1)
    """Calls that each worker of `serve --http` runs at once. docs/operations.md#capacity"""
    max_wait: float = Field(1, ge=0, le=3600)
    """Seconds that a further call waits for its turn before it is refused; 0 for no limit."""
    open_projects: int = Field(100, ge=0)
    """The most projects that a process keeps open; 0 for no limit."""
    idle_seconds: float = Field(900, ge=0, allow_inf_nan=False)
    """Until a server closes a project that nobody uses; 0 for never."""
    allowed_hosts: Listed = ()
    """More host names for `serve --http`."""
    signals_off: Listed = ()
    """Ranking signals and steps to turn off. docs/ranking.md#switching-a-signal-off"""
    redact: bool = True
    """Mask secrets before they are written. docs/privacy.md#secrets"""
    follow_shared: bool = True
    """Take in the repository's shared memories before a read. docs/sharing.md"""
    shared_branch: Name | None = None
    """The branch whose shared memories count, or `HEAD`; by default the trunk."""
    ocr_languages: str = Field("eng", pattern=r"^\w[\w+/]*$")
    """Tesseract's languages, such as `eng+deu`. docs/importing.md#documents"""
    similar: bool = True
    """Look for similar memories in `remember`."""
    redate: bool = True
    """Correct the dates that a wrong clock gave. docs/operations.md#a-wrong-clock"""
    hooks: bool = True
    """With `false`, every hook does nothing. docs/hooks.md"""
    hook_timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=MAX_TIMEOUT)
    """Seconds until a hook gives up. After raising it, run `init` again."""
    borrow_server: bool = True
    """Let the agent's running server answer a command that only reads. docs/install.md"""
    follow_git: bool = True
    """Anchor memories to code, and flag them when it moves on. docs/git.md"""
    follow_history: bool = True
    """Once the history is imported, take in new commits. docs/importing.md#new-commits"""
    follow_docs: bool = True
    """With them, take in the documents that they changed. docs/importing.md#new-commits"""
    exact_answers: bool = True
    """Answer questions about code and its history from the graph. docs/questions.md"""
    reindex: bool = True
    """Index a file again after an agent or a commit changes it. docs/code.md#index"""
    outline_rereads: bool = False
    """Answer a repeated read with an outline. docs/code.md#repeated-reads"""
    episodes: bool = True
    """Sum up each task of a coding session as one memory. docs/episodes.md"""
    rules: bool = True
    """Keep the lasting instructions in prompts, and show them when they matter. docs/rules.md"""
    inject: bool = True
    """Let hooks tell the agent what is remembered. docs/hooks.md#a-session-with-no-injection"""
    hook_steps_off: Listed = ()
    """Steps of the hooks to turn off. docs/hooks.md#what-the-agent-is-told"""
    blob_days: float = Field(14, ge=0, allow_inf_nan=False)
    """How long tool output is kept; 0 keeps none. docs/hooks.md#long-output"""
    blob_megabytes: float = Field(200, ge=0, allow_inf_nan=False)
    """The room for it, in all projects together; the oldest goes first."""
    renew_leases: bool = True
    """With `false`, every lease lasts its `ttl`. docs/missions.md#leases"""
    messages: bool = True
    """With `false`, messages arrive only through `message list`."""
    escalation_seconds: float = Field(600, ge=0, le=10**9)
    """Until an escalation climbs to the next lead; 0 for never."""
    novelty: bool = True
    """Judge new memories, and show a repeat's twin alone. docs/learning.md#novelty"""
    fade: bool = True
    """Leave memories of low salience out of the brief and hooks. docs/learning.md#salience"""
    rank_by: Annotated[tuple[Lesson, ...], NoDecode, BeforeValidator(_split_on_commas)] = (
        "feedback",
        "cues",
    )
    """What moves a hit's score."""
    auto_cues: bool = False
    """Fill in the branch, mission and phase as cues. docs/learning.md#cues"""
    task_outcomes: bool = True
    """Let a task's end change salience."""
    close_questions: bool = True
    """Let a new memory close the open questions that it answers."""
    conflicts_to_inbox: bool = True
    """Propose to replace the notes that a new memory contradicts. docs/learning.md#consolidation"""
    overview: bool = True
    """Put the project's description and commands in the brief. docs/brief.md"""
    notices: bool = True
    """Tell agents of memories that were withdrawn. docs/learning.md#impact"""
    receipts: bool = True
    """Record who was shown what."""
    timings: bool = True
    """Leave timings in the home, for `status`. docs/operations.md#local-timings"""
    traces: bool = False
    """Make OpenTelemetry spans, for the application's provider. docs/tracing.md"""
    traces_url: str | None = Field(None, pattern=r"^https?://")
    """Send them to this collector."""
    log_level: Annotated[
        Literal["info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = "warning"
    """The least that a server logs. docs/operations.md#logs"""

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
        names = {str(problem["loc"][0]) for problem in error.errors()} - given.keys()
        advice = f"; correct or unset {', '.join(map(_variable, sorted(names)))}" if names else ""
        raise InvalidInput(f"bad setting: {describe(error)}{advice}") from None
    path = settings.home / "config.toml"
    try:
        if not path.is_file():
            return settings
        parsed = parse_config(path.read_bytes())
        in_file: dict[str, Any] = {name: value for name, value in parsed.items() if value != ""}
        if unknown := sorted(in_file.keys() - (Settings.model_fields.keys() - {"home"})):
            meant = _meant(unknown[0])
            guess = f" (did you mean {meant}?)" if meant else ""
            raise ValueError(f"{', '.join(unknown)}: not a setting that this file can hold{guess}")
        for name in _PATHS & in_file.keys():  # a server is started from any folder
            in_file[name] = settings.home / _expanded(Path(str(in_file[name])))
        outranking = {name: getattr(settings, name) for name in settings.model_fields_set}
        return Settings(**in_file | outranking)
    except ValidationError as error:
        raise InvalidInput(f"{path}: {describe(error)}; correct or remove that line") from None
    except ValueError as error:
        raise InvalidInput(f"{path}: {error}; correct or remove that line") from None
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error


def misspelt_variables() -> dict[str, str]:
    """Each variable that is nearly a setting, and so would be passed over, with that setting's."""
    meant = {name: _meant(name) for name in environment()}
    return {_variable(name): _variable(setting) for name, setting in meant.items() if setting}


def _meant(name: str) -> str | None:
    if name in Settings.model_fields:
        return None
    return next(iter(get_close_matches(name, Settings.model_fields, n=1, cutoff=0.8)), None)


def _variable(name: str) -> str:
    return f"GRAPHLORE_{name.upper()}"
