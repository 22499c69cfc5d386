import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.text.names.entities import Entity, candidates, entity_key, extract, named

quick = settings(derandomize=True, deadline=None, max_examples=200)
fragments = ["`", "./", "()", " ", "\n$ ", "a", "B", "_", ".py", "\\", ":1", "x://", "ab://", "@"]
texts = st.text() | st.lists(st.sampled_from([*fragments, "npm i ", "\0", "\ud83d"])).map("".join)


@pytest.mark.parametrize(
    ("text", "kind", "names"),
    [
        ("See src/auth/jwt.py:12, .env and Makefile.", "file", "src/auth/jwt.py|.env|Makefile"),
        (r"In C:\app\main.cs or /etc/hosts", "file", r"C:\app\main.cs|/etc/hosts"),
        ("修改src/a.py文件", "file", "src/a.py"),
        ("get_user, getUser and WeasyPrint", "symbol", "get_user|getUser|WeasyPrint"),
        ("std::vec, db.run(x) and `clap`", "symbol", "std::vec|db.run()|clap"),
        (
            "ValueError: ECONNREFUSED (E0382, TS2345)",
            "error",
            "ValueError|ECONNREFUSED|E0382|TS2345",
        ),
        ("Run `make test`, or\n$ tox -e py\n", "command", "make test|tox -e py"),
        ("Pass --force or --depth=1 -- then wait", "flag", "--force|--depth"),
        ("@scope/name, flask==2.1 and vite@5.0", "package", "@scope/name|flask|vite"),
        ("pip install -U httpx rich, or cargo add serde to it", "package", "httpx|rich|serde"),
        ("Fixes #123 and PROJ-123", "issue", "#123|PROJ-123"),
        ("(see https://example.org/a?b=1).", "url", "https://example.org/a?b=1"),
        ("JWT-based APIs in C++ and C#; jwt, JWT", "concept", "JWT|API|C++|C#"),
    ],
)
def test_entities_are_extracted_by_their_shape(text, kind, names):
    assert [(e.name, e.kind) for e in extract(text)] == [(n, kind) for n in names.split("|")]


@pytest.mark.parametrize(
    "prose",
    [
        "OK, I think and/or is fine, e.g. at 3 p.m. on 1/2/2024, i.e. 24/7 w/ 5 km/h.",
        "NEVER do that; it is NOT my #1 choice of file(s).",
        "PLEASE FETCH MILK AND EGGS TODAY",
        "UTF-8 and SHA-256",
        "npm install corrupts the lockfile, and pip install fails on Fridays",
        "It costs\n$ 5 a month",
    ],
)
def test_prose_names_nothing(prose):
    assert extract(prose) == []


def test_a_command_also_names_what_is_in_it():
    assert [e.kind for e in extract("`npm i --save-dev vite`")] == ["command", "package", "flag"]


@pytest.mark.parametrize(
    "text",
    [
        "postgres://me:hunter2@host/db",
        "postgres://me:hunter2/x@y@host/db",
        "https://hunter2@host/db",
        "https://host/db?api_key=hunter2",
        "`psql postgres://me:hunter2@host/db`",
    ],
)
def test_credentials_are_left_out(text):
    assert extract(text)[-1].name.endswith("://host/db")
    assert "hunter2" not in repr([*extract(text), named(text)])


def test_only_the_first_64_are_kept():
    found = extract(" ".join(f"name_{n}" for n in range(100)))
    assert [e.name for e in found] == [f"name_{n}" for n in range(64)]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("ＪＷＴ", "jwt"),
        (" Billing \n Module", "billing module"),
        (r".\src\App.py", "src/app.py"),
        ("`run()`", "run"),
        ("../a.py", "../a.py"),
        ("()", "()"),
        *[(name, name.lower()) for name in ["C", "C++", "C#"]],
    ],
)
def test_spellings_of_a_name_share_a_key(name, key):
    assert entity_key(name) == key


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("src/app.py", "file"),
        ("My Projects/Año 1/a.py", "file"),
        ("getUser", "symbol"),
        ("run()", "symbol"),
        ("KeyError", "error"),
        ("git push", "command"),
        ("@scope/name", "package"),
        ("#12", "issue"),
        ("https://example.org", "url"),
        ("billing module", "concept"),
        ("依赖", "concept"),
    ],
)
def test_named_guesses_the_kind(name, kind):
    assert named(name) == Entity(name, kind, entity_key(name))
    assert named(name, "person") == Entity(name, "person", entity_key(name))


def test_a_place_in_a_file_names_the_file():
    assert named("src/app.py:12:4") == named("src/app.py")
    assert named("localhost:8080").name == "localhost:8080"


@pytest.mark.parametrize(
    ("name", "why"), [(" ", "blank"), ("x" * 20_000, "256"), ("a\0", "control"), ("\ud83d", "half")]
)
def test_a_bad_name_is_refused(name, why):
    with pytest.raises(ValueError, match=why):
        named(name)


def test_candidates_are_what_a_question_might_name():
    keys = candidates("What did Caroline's team say about the billing module, or src/a.py:3?")
    assert keys[0] == "src/a.py"
    assert {"caroline", "billing", "billing module"} <= set(keys)
    assert not {"what", "the billing"} & set(keys)
    assert "the who" in candidates("The Who")
    assert len(candidates(" ".join(f"w{n}" for n in range(2000)))) == 200


@quick
@given(texts)
def test_what_is_extracted_can_be_stored_and_asked_for(text):
    found = extract(text)
    assert [e.key for e in found] == candidates(text)[: len(found)]
    for entity in found:
        assert 0 < len(entity.name) <= 256
        assert entity.name.encode()
        assert entity.key == entity_key(entity.name)


@quick
@given(texts)
def test_a_key_is_its_own_key(name):
    assert entity_key(entity_key(name)) == entity_key(name)
