"""Real Chromium, which also enforces the Content-Security-Policy."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from conftest import require

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE = 60_000  # milliseconds; it only ends a test that has failed

expect.set_options(timeout=PATIENCE)


@contextmanager
def launched():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(None if chromium else "chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def watched_page(browser, site, **options):
    """A page that is signed in, and the browser's complaints and requests to other hosts."""
    with browser.new_context(base_url=site.url, **options) as context:
        page, trouble = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda said: said.type == "error" and trouble.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(site.url) or trouble.append(sent.url))
        page.goto(site.authenticator.link)
        yield page, trouble
