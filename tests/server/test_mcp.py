"""The MCP door: a real client on a real server, over both transports and both protocol eras."""

import asyncio
import json
import os
import signal
import sys
from contextlib import ExitStack

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.processes import GRAPHLORE, http_server, stdio_server, texts

NOISY_LIBRARY = """
import os, sys, threading, time
from graphlore.cli import main

def chatter():
    while "fastmcp" not in sys.modules:
        time.sleep(0.001)
    for _ in range(1000):
        os.write(1, b"noise ")
        print("noise", end=" ", flush=True)
        time.sleep(0.01)

threading.Thread(target=chatter, daemon=True).start()
main()
"""


@pytest.mark.parametrize(("mode", "era"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_client_can_use_every_tool(transport, mode, era):
    async def converse(target):
        async with Client(target, mode=mode) as client:

            async def call(tool, /, fails=False, **arguments):
                result = await client.call_tool(tool, arguments, raise_on_error=False)
                (block,) = result.content
                assert result.structured_content is None
                assert result.is_error == fails, block.text
                return block.text

            assert client.protocol_version == era
            assert (await client.list_tools())[0].name == "recall"
            written = json.loads(await call("remember", text="Jobs use Celery.", format="json"))
            id = written["id"]
            assert id in await call("recall", query="Celery jobs")
            assert id in await call("brief")
            assert written["cite"] in await call("show", id=id)
            assert "Linked" in await call("link", source=id, relation="concerns", target="worker")
            assert "genuine" in await call("more", tool="verify", arguments={"cite": id})
            assert (await call("recall", fails=True, query="q", as_of="banana")).startswith("as_of")
            assert await call("remember", fails=True) == "text: is required"
            assert await call("brief", fails=True, colour="red") == "colour: no such name"
            assert "nosuchid" in await call("retract", fails=True, id="nosuchid")
            assert id in await call("retract", id=id, why="We moved on.")
            assert id in await call("forget", id=id)
            assert "forgotten" in await call("show", fails=True, id=id)

    with ExitStack() as stack:
        if transport == "http":
            target = stack.enter_context(http_server()).url + "/mcp"
        else:
            arguments = [*GRAPHLORE[1:], "serve"]
            target = StdioTransport(sys.executable, arguments, dict(os.environ), keep_alive=False)
        asyncio.run(converse(target))


def test_the_default_listing_is_short():
    with stdio_server() as wire:
        tools = wire.ask("tools/list")["result"]["tools"]
    sent = json.dumps(tools, separators=(",", ":"))
    bpe = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))

    assert len(tools) <= 8
    assert (tools[0]["name"], tools[-1]["name"]) == ("recall", "more")
    assert not any("outputSchema" in tool for tool in tools)
    assert len(bpe.encode(sent).ids) <= 1500
    for tool in tools:
        del tool["annotations"]  # they are for the client, which does not show them to the model
    assert len(json.dumps(tools, separators=(",", ":"))) / 3 <= 1500  # for a worse tokeniser


def test_only_forget_erases_and_more_does_not_reach_it():
    with stdio_server() as wire:
        hints = {t["name"]: t["annotations"] for t in wire.ask("tools/list")["result"]["tools"]}
        asked = {"tool": "forget", "arguments": {"entity": "Wombat"}}
        refusal = wire.ask("tools/call", name="more", arguments=asked)["result"]
        asked = {"tool": "share", "arguments": {"kind": "decision", "remove": True}}
        removal = wire.ask("tools/call", name="more", arguments=asked)["result"]
        asked = {"tool": "verify", "arguments": {"repair": "true"}}
        repair = wire.ask("tools/call", name="more", arguments=asked)["result"]
    assert repair["isError"] and "`graphlore verify --repair`" in repair["content"][0]["text"]
    assert removal["isError"] and "the user must agree" in removal["content"][0]["text"]
    assert refusal["isError"] and "call the tool `forget`" in refusal["content"][0]["text"]
    assert hints.pop("forget")["destructiveHint"]
    for hint in hints.values():
        assert hint.get("readOnlyHint") or not (hint["destructiveHint"] or hint["openWorldHint"])


def test_more_describes_and_calls_what_only_the_full_listing_has():
    with stdio_server("--tools", "full") as wire:

        def more(**arguments):
            result = wire.ask("tools/call", name="more", arguments=arguments)["result"]
            return result["content"][0]["text"], result.get("isError", False)

        listed = {tool["name"] for tool in wire.ask("tools/list")["result"]["tools"]}
        overview, missions = more()[0].splitlines(), more(help="missions")[0].splitlines()
        assert overview[0] == "## Look something up"
        assert overview[-1].startswith("mission_*, ")
        lines = [line for line in overview[:-1] + missions if not line.startswith("## ")]
        described = {line.partition(":")[0] for line in lines}
        assert {"status", "verify", "task_claim"} <= described < listed
        assert len(listed - described) < 8
        assert json.loads(more(tool="status", arguments='{"format": "json"}')[0])["memories"] == 0
        assert more(tool="status", arguments=[1]) == ("arguments: should be an object", True)
        for local in ("import", "cypher", "rebuild"):
            assert local not in listed
            text, failed = more(tool=local)
            assert failed and text.startswith("tool:")


def test_stray_output_never_reaches_the_client():
    with stdio_server(command=[sys.executable, "-c", NOISY_LIBRARY]) as wire:
        for number in range(20):
            assert wire.call("remember", text=f"Note {number}")["id"]
        wire.server.stdin.close()
        assert wire.server.stdout.read() == b""


def test_a_list_may_arrive_in_any_encoding_and_text_stays_text():
    with stdio_server() as wire:
        for about in (["a"], '["a"]', "a"):
            id = wire.call("remember", text='["a", {"b": 1}]', about=about, meta='{"n": 1}')["id"]
            shown = wire.call("show", id=id)
            assert (shown["about"], shown["meta"]) == (["a"], {"n": 1})
            assert shown["text"] == '["a", {"b": 1}]'


def test_text_survives_the_locale_of_a_server():
    with stdio_server(PYTHONIOENCODING="cp1252", LC_ALL="C", PYTHONUTF8="0") as wire:
        wire.call("remember", text="Đường → ★")
        assert texts(wire.call("recall", query="Đường")) == ["Đường → ★"]


def test_odd_messages_get_an_answer_and_the_server_goes_on():
    with stdio_server() as wire:
        for arguments in ({"text": "half \ud83d"}, {"text": "x" * 2**21}, {"text": {"a": 1}}):
            reply = wire.ask("tools/call", name="remember", arguments=arguments)
            assert "error" in reply or reply["result"]["isError"]
        assert wire.call("status")["memories"] == 0


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_stops_a_server_whose_client_is_still_there(stop):
    with stdio_server() as wire:
        wire.call("remember", text="Kept.")
        wire.server.send_signal(stop)
        assert wire.server.wait(60) == 0
