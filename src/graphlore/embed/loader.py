"""Loads a model once, in the background, and again some time after it has failed."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Generic, TypeVar

from graphlore.errors import ModelUnavailable
from graphlore.util.threads import in_background

T = TypeVar("T")

_RETRY_WAIT_SECONDS = 0.5


class ModelLoader(Generic[T]):
    def __init__(
        self, name: str, load: Callable[[], T], wait_seconds: float, retry_seconds: float = 60
    ) -> None:
        """A caller waits for the model until `wait_seconds` after its loading began."""
        self._name = name
        self._load = load
        self._wait_seconds = wait_seconds
        self._retry_seconds = retry_seconds
        self._lock = threading.Lock()
        self._model: Future[T] | None = None
        self._fault: str | None = None
        self._began = self._failed_at = 0.0

    def start(self) -> Future[T]:
        with self._lock:
            now = time.monotonic()
            if self._model is None or (
                self._model.done()
                and self._model.exception()
                and now > self._failed_at + self._retry_seconds
            ):
                self._model, self._began = in_background(self._attempt), now
            return self._model

    def is_ready(self, wait_seconds: float | None = None) -> bool:
        model = self._awaited(wait_seconds)
        return model.done() and not model.exception()

    def raise_if_failed(self) -> None:
        """For a model that is not ready: raise unless this is its first loading."""
        if self._fault:
            raise ModelUnavailable(self._fault)

    def model(self) -> T:
        model = self._awaited()
        if not model.done():
            raise ModelUnavailable(self._fault or f"the model {self._name} is still being loaded")
        if error := model.exception():
            raise ModelUnavailable(str(error)) from error
        return model.result()

    @contextmanager
    def using(self) -> Iterator[T]:
        """Yield the model. If it fails, it counts as unavailable for a while, so nobody waits on
        it."""
        model = self.model()
        try:
            yield model
        except (ModelUnavailable, RuntimeError) as error:  # the latter: a GPU out of memory
            failed: Future[T] = Future()
            failed.set_exception(fault := self._failure("failed", error))
            self._model = failed
            raise fault from error

    def _awaited(self, wait_seconds: float | None = None) -> Future[T]:
        model = self.start()
        if wait_seconds is None:
            wait_seconds = _RETRY_WAIT_SECONDS if self._fault else self._wait_seconds
        wait([model], max(0, self._began + wait_seconds - time.monotonic()))
        return model

    def _attempt(self) -> T:
        try:
            return self._load()
        except ModelUnavailable as error:
            raise self._failure("cannot be used", error) from error
        except Exception as error:  # several libraries, and some raise bare Exception
            raise self._failure("cannot be loaded or downloaded", error) from error

    def _failure(self, what: str, error: Exception) -> ModelUnavailable:
        reason = str(error).strip().partition("\n")[0][:300]
        self._fault = f"the model {self._name} {what} ({reason})"
        self._failed_at = time.monotonic()
        return ModelUnavailable(self._fault)
