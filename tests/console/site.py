"""The console on a real socket, in the test's own process, and a client that fills in its forms."""

import html
import re
import socket
import threading
from contextlib import closing, contextmanager

import httpx2
import uvicorn

from graphlore.catalog import CATALOG
from graphlore.console.app import build_console
from graphlore.console.sign_in import Authenticator
from graphlore.remote.keyring import Keyring
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings

MARKUP = """<img src=x onerror="window.ran=1"></textarea></title><script>window.ran=1</script>'"""


class Site:
    def __init__(self, url, authenticator, keyring):
        self.url, self.authenticator, self.keyring = url, authenticator, keyring

    def stranger(self):
        return Visitor(self.url)

    def by_link(self):
        visitor = self.stranger()
        assert visitor.get(self.authenticator.link).status_code == 200
        return visitor

    def by_key(self, user, right="write", projects=("test",)):
        visitor, token = self.stranger(), self.keyring.create(user, right, projects)[1]
        assert visitor.post("/sign-in", data={"key": token}).status_code == 200
        return visitor


class Visitor(httpx2.Client):
    def __init__(self, url, verify=False):
        options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
        super().__init__(base_url=url, verify=verify, **options)

    def read(self, path, **query):
        """What a person would read on the page."""
        response = self.get(path, params=query or None)
        assert response.status_code == 200, words(response)
        return words(response)

    def submit(self, path, page, **fields):
        """Send the form for `path`, which `page` must offer."""
        shown = self.get(page).text
        assert f'method="post" action="{path}"' in shown
        form = shown.partition(f'action="{path}"')[2].partition("</form>")[0]
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
        return self.post(path, data={name: html.unescape(v) for name, v in hidden} | fields)

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="([^"]+)"', self.get("/inbox").text)[1]


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


@contextmanager
def serving(folder, catalog=CATALOG, **settings):
    settings = load_settings(**settings)
    keyring = Keyring(settings.home)
    authenticator = Authenticator(keyring, needs_key=False, announce=lambda link: None)
    with (
        closing(Workspace(settings, catalog, serving=True, folder=folder)) as workspace,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(
            uvicorn.Config(build_console(workspace, authenticator), log_config=None)
        )
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Site(url, authenticator, keyring)
        finally:
            server.should_exit = True
            thread.join()
