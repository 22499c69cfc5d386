"""The event that records what a language model has been asked."""

from graphlore.features.llm.subjects import Task
from graphlore.runtime.event_model import EventModel


class Examined(EventModel):
    """A model has examined a subject. The body names the model."""

    TYPE = "llm.examined"
    task: Task
    subject: str  # from `Subject.digest`
    sources: tuple[str, ...]
    findings: list[str]  # the proposals that came of it
