"""Open the one-time link in the user's browser, without showing it to other users."""

import html
import logging
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

_FILE_SECONDS = 60

logger = logging.getLogger(__name__)


class Browser:
    """On Linux every user can read a command line, so there the link goes in a private file."""

    def __init__(self) -> None:
        self._file: Path | None = None

    def open(self, link: str) -> None:
        try:
            address = self._leading_to(link) if sys.platform == "linux" else link
        except OSError as error:
            logger.warning("No browser was started (%s); open the link yourself", error)
            return
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def close(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)

    def _leading_to(self, link: str) -> str:
        # A browser in a snap can read neither the temporary folder nor a hidden one.
        with tempfile.NamedTemporaryFile(
            "w", prefix="graphlore-console-", suffix=".html", dir=Path.home(), delete=False
        ) as file:
            self._file = Path(file.name)
            file.write(f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">')
        expiry = threading.Timer(_FILE_SECONDS, self.close)
        expiry.daemon = True
        expiry.start()
        return self._file.as_uri()
