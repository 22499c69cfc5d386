"""Finds the value that follows a secret's name, in the syntax of any file, language or sentence.

Every pattern here sees only a short window of the text, so the time is linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphlore.features.privacy.detection import names, syntax, values
from graphlore.features.privacy.detection.names import NO, POSSIBLY, PROBABLY, SURELY
from graphlore.features.privacy.detection.values import JUDGED_CHARS
from graphlore.features.privacy.detection.view import Span

_NAME_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_LONGEST_NAME = 80
_CONTEXT_CHARS = 120
_ALREADY_MASKED = ("[REDACTED]", '"[REDACTED]')


class _Name(NamedTuple):
    text: str
    sureness: int
    before: str  # what precedes it on its line

    @property
    def is_variable(self) -> bool:
        """Whether it names an environment variable, whose bare value is data and not code."""
        return self.text.isupper() and "." not in self.text and self.text not in ("PWD", "PASS")

    @property
    def is_flag(self) -> bool:
        return self.text.startswith("-")

    @property
    def opens_line(self) -> bool:
        return not self.before.strip(" \t-*+>\"'\x01#0123456789→:")


def secrets_in(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for stem in re.finditer(rf"(?:{names.STEMS})[a-z0-9_.-]*", lowered):
        end = stem.end()
        if stem.start() < done or len(stem[0]) > _LONGEST_NAME:
            continue
        name = _name_ending_at(text, stem.start(), end)
        link = name.sureness and re.compile(syntax.LINK).match(text, end, end + JUDGED_CHARS)
        if link and not name.text.endswith(".") and (span := _value(text, name, link)):
            done = span[1]
            yield span


def _name_ending_at(text: str, stem: int, end: int) -> _Name:
    left = text[max(0, stem - _CONTEXT_CHARS) : stem]
    before = left.rstrip(_NAME_CHARS)
    name = left[len(before) :] + text[stem:end]
    before = before[max(before.rfind("\n"), before.rfind("\r")) + 1 :]
    level = names.sureness(name)
    if name.isalpha() and before.endswith(" ") and (word := before[:-1].rpartition(" ")[2]):
        word = word.lstrip("*_`\"'(")  # as in "API key" and "unexpected token"
        if word.isalpha() and word.lower() != "use" and not name.isupper():
            level = names.sureness(f"{word.lower()} {name}")
    is_field = name.lower() == "pwd" and before.endswith(";")  # of a connection string
    if is_field or (level == PROBABLY and name.startswith("-")):
        level = SURELY
    return _Name(name, level, before)


def _value(text: str, name: _Name, link: re.Match[str]) -> Span | None:
    start = link.end()
    if text.startswith(_ALREADY_MASKED, start) or not (level := _sureness(name, link)):
        return None
    if link.lastgroup == "element":
        return _found(text, start, r"([^<>]*?)\s*(?:</|\]\]>)", level)
    if link.lastgroup in ("colon", "pair") and (block := _found(text, start, syntax.BLOCK, level)):
        return block
    is_a_key = link.lastgroup == "colon" and name.opens_line
    if is_a_key and (below := _found(text, start, syntax.BELOW, min(level, PROBABLY))):
        return below
    if quoted := re.compile(syntax.QUOTED).match(text, start, start + JUDGED_CHARS):
        return _quoted(text, name, link, quoted, level)
    return _bare(text, name, link, level)


def _sureness(name: _Name, link: re.Match[str]) -> int:
    """The name's sureness, lowered where the syntax may not be an assignment."""
    before, said = name.before, link[0]
    if before.endswith(("/", "::")) and link.lastgroup not in ("pair", "equals"):  # a path's end
        return min(name.sureness, POSSIBLY) if link.lastgroup == "space" and said == " " else NO
    match link.lastgroup:
        case "element":
            return (
                name.sureness if re.search(rf"<(?:\w+:)?$|(?:name|key)={syntax.Q}$", before) else NO
            )
        case "default" if said == ":-":
            return name.sureness if before.endswith("${") else NO
        case "colon" if before.endswith("${"):  # Spring's default, or a shell's `:?message`
            return NO if link.string.startswith(("?", "+"), link.end()) else name.sureness
        case "colon" if said == " :":  # Pass :meth:`peek`
            return NO
        case "colon" if before.endswith("(") and said.startswith(")"):  # `fix(token): …`
            return NO
        case "argument" if said.startswith("("):  # `setPassword("…")`
            is_setter = re.search(r"(?i)(?:^|\.)(?:set|with)|\.password$|^password$", name.text)
            return name.sureness if is_setter else min(name.sureness, POSSIBLY)
        case "argument":  # `getenv("PASSWORD", "…")`, but not a list of names
            is_call = re.search(syntax.CALL, before) or said.endswith("=")
            return name.sureness if is_call or name.is_flag else min(name.sureness, POSSIBLY)
        case "cell":
            return name.sureness if "|" in before else NO
        case "space" if said.endswith("- "):  # the next item of a list
            return name.sureness if name.is_flag else NO
        case "prose" | "space" if name.text.lower() == "pass":  # the verb
            return NO
        case "colon" if name.text == "PASS" and before.endswith("--- "):  # a Go test's verdict
            return NO
        case "prose" | "space" if name.sureness == POSSIBLY and not re.search(syntax.SETS, before):
            return NO
        case "equals" | "colon" if name.text.lower() in ("pass", "pwd", "pw"):
            is_quoted = link.string.startswith(("'", '"', "\x01"), link.end())
            return SURELY if is_quoted or before.isspace() else name.sureness
        case "equals" if said == "=" and name.is_variable and name.text.endswith("_KEY"):
            return max(name.sureness, PROBABLY)
    return name.sureness


def _quoted(
    text: str, name: _Name, link: re.Match[str], quoted: re.Match[str], level: int
) -> Span | None:
    part = next(part for part in ("long", "short", "curly") if quoted[part] is not None)
    value, quote = quoted[part], quoted["quote"]
    # In `input("Password: ")`, the quote closes the string that holds the name.
    is_closing = quote and (name.before + link[0]).count(quote) % 2
    if quote == "`" and link[0] == "=" and " " in value:  # a shell runs it
        return None
    if quoted["open"] or (is_closing and re.match(r"[\s,;)+.\]}%]", value)):
        return None
    if link.lastgroup in ("space", "prose", "cell") or level < SURELY:
        is_code = values.is_expression(value) or values.is_variable(value)
        if is_code and not name.is_flag and not name.text.isupper():
            return None
    is_in_markdown = quote == "`" and link.lastgroup in ("space", "argument")
    if is_in_markdown and (name.before.endswith("`") or name.text.lower() != "password"):
        level = min(level, POSSIBLY)
    # A variable of the environment holds no message, but any other name may.
    if values.is_message(value) and not ((name.is_variable or name.is_flag) and value.islower()):
        return None
    if _repeats_name(name, value) or not values.is_secret(value, level):
        return None
    whole = re.compile(syntax.QUOTED).match(text, quoted.start())
    return (whole or quoted).span(part)


def _bare(text: str, name: _Name, link: re.Match[str], level: int) -> Span | None:
    start, kind = link.end(), link.lastgroup
    is_tight = kind == "equals" and link[0] == "="
    if kind == "equals" and link[0][0] == "=" and link[0][-1] in " \t" and name.is_variable:
        return None  # `TOKEN= command` sets it to nothing
    is_whole = name.is_variable and kind in ("equals", "colon") and name.opens_line
    pattern = syntax.WHOLE_WORD if is_whole else syntax.BARE
    is_a_key = kind == "colon" and name.opens_line and not name.text.istitle()
    if is_a_key and (words := _found(text, start, syntax.SEVERAL_WORDS, level)):
        return words
    found = re.compile(pattern).match(text, start, start + JUDGED_CHARS)
    if not found:
        return None
    value = _trimmed(found[1])
    rest = text[found.start(1) + len(value) : found.end() + _CONTEXT_CHARS]
    is_data = name.is_flag or (is_tight and name.is_variable)
    is_data = is_data or bool(is_a_key and re.match(syntax.ENDS_THERE, rest) and level == SURELY)
    is_dotted_word = is_data and values.is_dotted_phrase(value)
    if values.is_expression(value) and not is_dotted_word:
        return None
    is_next_name = link[0][-1] == " " and re.fullmatch(r"[A-Za-z_.-]+[=:]", value)
    if is_next_name and values.reads_as_words(value[:-1]):
        return None
    if name.text.lower().endswith("pin") and kind in ("equals", "colon"):
        level = SURELY if value.isdigit() else NO
    elif values.reads_as_words(value) or not value.isascii():
        if phrase := _passphrase(text, name, link, level):
            return phrase
        level = min(level, _sureness_of_word(name, link, value, rest))
    elif kind in ("space", "prose", "cell") and not _is_assigned(name, link, rest):
        level = min(level, PROBABLY if kind != "space" or "pass" in name.text.lower() else POSSIBLY)
        level = level if re.search(r"[A-Za-z]\d|\d\w|[a-z][A-Z]|\w[!@#$%^&*+]", value) else NO
    if not values.is_secret(value, level) or values.is_placeholder(found[1]):
        return None
    whole = re.compile(pattern).match(text, start) or found
    return whole.start(1), whole.start(1) + len(_trimmed(whole[1]))


def _sureness_of_word(name: _Name, link: re.Match[str], word: str, rest: str) -> int:
    """An unquoted word may be a variable, a type, or the next word of a sentence."""
    kind, is_tight = link.lastgroup, link[0] in ("=", ":", ":-") or name.before.endswith("${")
    # Some scripts put no spaces between words, so there this may be a whole sentence.
    is_last = max(word) < "\u0800" and re.match(syntax.ENDS_THERE, rest)
    if kind == "pair" or _is_assigned(name, link, rest) or (name.is_flag and is_tight):
        return SURELY
    if name.is_variable and (is_tight or (kind == "colon" and is_last and word.islower())):
        return SURELY if rest[:1] != "," or not values.is_variable(word) else NO
    if link[0] == "=" and is_last and not name.before and not _repeats_name(name, word):
        return SURELY  # a line of an INI or properties file
    if values.is_variable(word) or _repeats_name(name, word):
        return NO
    if kind in ("space", "prose", "cell"):
        return _sureness_in_prose(name, link, word, rest)
    if name.text.lower().endswith("secret") and values.is_resource_name(word):
        return NO
    if word.isidentifier() and _is_in_code(name, link, word, rest):
        return POSSIBLY
    if is_tight or is_last:
        return SURELY
    return _sureness_in_prose(name, link, word, rest)


def _is_in_code(name: _Name, link: re.Match[str], word: str, rest: str) -> bool:
    if name.text.startswith(("self.", "this.", "cls.")) or re.search(syntax.DECLARES, name.before):
        return True
    if name.before.endswith(";") or re.search(r"User(?:name)?: \S+, $", name.before):
        return False  # a connection string, or "Username: me, Password: …"
    is_compound = len(names.words_of(word)) == 2 and not word[0].isupper()
    is_computed = link[0].endswith("= ") and (
        is_compound or name.sureness < SURELY or values.is_adjective(word)
    )
    return bool(is_computed or re.match(syntax.IN_CODE, rest))


def _sureness_in_prose(name: _Name, link: re.Match[str], word: str, rest: str) -> int:
    """In a sentence, a word counts only if it ends its clause and is not an adjective."""
    if values.is_adjective(word) or not word.isascii():
        return NO
    is_password = "pass" in name.text.lower()
    if link.lastgroup == "space":
        is_aligned = len(link[0]) > 2 and not name.before and re.match(syntax.ENDS_THERE, rest)
        return PROBABLY if is_aligned else POSSIBLY if is_password else NO
    if name.is_variable and link[0] == " to " and re.search(r"(?i)\bset `?$", name.before):
        return SURELY if word.islower() else POSSIBLY
    if not re.match(rf"{syntax.ENDS_THERE}|[.,;!)](?:\s|$)| (?:and|but|until|now|\()", rest):
        return PROBABLY if word.count("-") >= 2 and is_password else POSSIBLY
    is_told = re.search("is|was|:", link[0]) or (link.lastgroup == "cell" and word.islower())
    if is_password and is_told and not values.is_sentence(word.replace("-", " ")):
        return SURELY
    return PROBABLY if len(word) >= 12 else POSSIBLY


def _is_assigned(name: _Name, link: re.Match[str], rest: str) -> bool:
    """Whether a mere space assigns, as after a flag or in `ENV PASSWORD x` and `requirepass x`."""
    if link.lastgroup != "space":
        return False
    following = link.string[link.end() : link.end() + 40].split()[0]
    if name.is_flag:
        return not values.is_sentence(f"x {following}") and not values.is_variable(following)
    is_plain = name.text.istitle() or (name.text in ("password", "secret") and not name.before)
    is_netrc = name.text == "password" and not values.is_adjective(following)
    is_directive = (
        name.sureness == SURELY and not name.before.strip() and (is_netrc or not is_plain)
    )
    is_set = re.search(syntax.SETS, name.before) and (
        not name.text.isalpha() or name.sureness == SURELY
    )
    return bool((is_directive or is_set) and re.match(r"[ \t]*(?:$|[\r\n;&]|-)", rest))


def _passphrase(text: str, name: _Name, link: re.Match[str], level: int) -> Span | None:
    """Several unquoted words that fill the rest of the line, and are no sentence."""
    if level < SURELY or link.lastgroup not in ("equals", "colon", "prose"):
        return None
    is_phrase = re.search("(?i)phrase|mnemonic", name.text)
    if not is_phrase and not (name.opens_line and link.lastgroup != "prose"):
        return None
    words = re.compile(r"[a-z]{2,}(?: [a-z]{2,}){2,23}(?=\.?[ \t]*(?:$|[\r\n]))")
    found = words.match(text, link.end(), link.end() + JUDGED_CHARS)
    if not found or values.is_message(found[0]):
        return None
    is_prose = values.is_sentence(found[0]) or values.is_adjective(found[0].split()[0])
    if is_prose and link[0] != "=":
        return None
    return found.span()


def _found(text: str, start: int, pattern: str, level: int) -> Span | None:
    """The pattern's last group, if that is a secret."""
    compiled = re.compile(pattern)
    head = compiled.match(text, start, start + JUDGED_CHARS)
    value = head[compiled.groups].partition("\n")[0].strip() if head else ""
    if not head or values.is_message(value) or not values.is_secret(value, level):
        return None
    return (compiled.match(text, start) or head).span(compiled.groups)


def _repeats_name(name: _Name, value: str) -> bool:
    """Whether the value only repeats the name, as in `ACCESS_TOKEN = "access_token"`."""
    words = [word.lower() for word in names.words_of(value)]
    own = [word.lower() for word in names.words_of(name.text)]
    is_part = set(words) <= set(own) and not re.search(r"[^A-Za-z_. -]", value)
    return is_part and (words == own or len(words) > 1)


def _trimmed(value: str) -> str:
    """The value without the punctuation of the text around it."""
    value = value.rstrip(".,;\\") if value.strip(".") else value
    value = re.sub(r"(?<=[^*])\*\*:?$", "", value)
    core = value.rstrip(")]}")
    return value if re.search(r"[(\[{]", core) else core
