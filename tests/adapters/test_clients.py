"""The wrappers, with the real SDKs."""

import asyncio
import json

import pytest

import graphlore
from graphlore.adapters.clients import with_memory
from tests.adapters.helpers import ASKED, FACT, QUESTION, example, turns
from tests.adapters.model_server import ANSWER
from tests.remote.team_server import Server, files_holding

CHAT = {"model": "m", "messages": ASKED}
APIS = {
    "chat": ("OpenAI", lambda client: client.chat.completions, CHAT),
    "responses": ("OpenAI", lambda client: client.responses, {"model": "m", "input": QUESTION}),
    "messages": ("Anthropic", lambda client: client.messages, CHAT | {"max_tokens": 50}),
}


def sdk(name, **options):
    library = name.removeprefix("Async").lower()
    return getattr(__import__(library), name)(**options)


def read(api, way, arguments):
    if way == "create":
        return [api.create(**arguments)]
    opened = api.stream(**arguments) if way == "helper" else api.create(**arguments, stream=True)
    with opened as stream:
        return list(stream)


async def read_async(api, way, arguments):
    if way == "create":
        return [await api.create(**arguments)]
    if way == "helper":
        opened = api.stream(**arguments)
    else:
        opened = await api.create(**arguments, stream=True)
    async with opened as stream:
        return [event async for event in stream]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("way", ["create", "stream", "helper"])
@pytest.mark.parametrize("api", APIS)
def test_memory_goes_in_and_the_turn_is_kept(knowing, upstream, api, way, is_async):
    name, resource, arguments = APIS[api]
    upstream.compresses = is_async

    async def ask_async(wrap):
        async with wrap(sdk(f"Async{name}")) as client:
            return await read_async(resource(client), way, arguments)

    def ask(wrap):
        if is_async:
            return asyncio.run(ask_async(wrap))
        with wrap(sdk(name)) as client:
            return read(resource(client), way, arguments)

    plain = ask(lambda client: client)
    assert ask(lambda client: with_memory(client, knowing, record=True)) == plain
    assert [FACT in seen.content.decode() for seen in upstream.seen] == [False, True]
    assert turns(knowing) == [QUESTION, ANSWER]
    assert ASKED == [{"role": "user", "content": QUESTION}]


def test_nothing_is_recorded_unasked_and_nothing_irrelevant_is_added(knowing, upstream):
    original = sdk("OpenAI")
    client = with_memory(original, knowing).with_options(timeout=30)
    other = [{"role": "user", "content": "Write a haiku about rain."}]
    client.chat.completions.create(model="m", messages=other)
    original.chat.completions.create(**CHAT)
    client.chat.completions.with_raw_response.create(**CHAT).parse()
    assert [FACT in seen.content.decode() for seen in upstream.seen] == [False, False, True]
    assert upstream.seen[0].body["messages"] == other
    assert list(client.models.list()) == turns(knowing) == []


def test_a_turn_comes_back_only_once_it_is_out_of_view(knowing, upstream):
    chat = with_memory(sdk("OpenAI"), knowing, record=True, session="s").chat.completions
    told = {"role": "user", "content": "The staging database is called heron."}
    asked = {"role": "user", "content": "What is the staging database called?"}
    for messages in ([told], [told, asked], [asked]):
        chat.create(model="m", messages=messages)
    assert ["heron" in seen.body["messages"][-1]["content"] for seen in upstream.seen[1:]] == [
        False,
        True,
    ]
    assert turns(knowing) == [told["content"], ANSWER, asked["content"]]


def test_a_tool_loop_keeps_its_context_and_no_tool_output(knowing, upstream):
    result = {"type": "tool_result", "tool_use_id": "t", "content": "canary"}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "t", "name": "n", "input": {}}],
        },
        {"role": "user", "content": [result]},
    ]
    client = with_memory(sdk("Anthropic"), knowing, record=True)
    client.messages.create(model="m", max_tokens=9, system="Be brief.", messages=messages)
    sent = upstream.seen[0].body
    assert FACT in json.dumps(sent["messages"][0])
    assert (sent["system"], sent["messages"][1:]) == ("Be brief.", messages[1:])
    assert turns(knowing) == [QUESTION, ANSWER]


def test_each_side_survives_the_others_failure(knowing, upstream, caplog):
    chat = with_memory(sdk("OpenAI", max_retries=0), knowing, record=True).chat.completions
    upstream.say = lambda body: 429
    with pytest.raises(__import__("openai").RateLimitError):
        chat.create(**CHAT)
    assert turns(knowing) == []
    upstream.say = lambda body: ANSWER
    knowing.close()
    assert chat.create(**CHAT).choices[0].message.content == ANSWER
    assert "no memory was added" in caplog.text and "was not recorded" in caplog.text


@pytest.mark.slow
def test_on_a_team_server_turns_are_private(tmp_path, upstream):
    with Server(tmp_path) as server, server.open(server.key("ada")) as ada:
        ada.remember(FACT)
        with_memory(sdk("OpenAI"), ada, record=True).chat.completions.create(**CHAT)
        assert FACT in upstream.seen[0].content.decode()
        assert turns(ada) == [QUESTION, ANSWER]
        with server.open(server.key("bo")) as bo:
            assert turns(bo) == []
        assert not files_holding(tmp_path, "opensesame")


def test_an_object_that_is_not_a_client_is_refused(knowing):
    with pytest.raises(graphlore.InvalidInput, match="OpenAI or Anthropic"):
        with_memory("gpt", knowing)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["openai", "anthropic"])
def test_the_documented_example_runs(library, upstream):
    assert f"assistant: {ANSWER}" in example(f"{library}_client", "m")
    assert FACT in upstream.seen[0].content.decode()
