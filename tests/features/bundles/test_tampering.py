"""Whatever is done to a bundle's signed parts, reading it fails, and by name."""

import json
from copy import deepcopy

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from graphlore.errors import InvalidInput
from graphlore.features.bundles import encryption
from graphlore.features.bundles.bundle import sign, signed_message
from graphlore.features.bundles.signers.keys import PrivateKey, new_seeds
from graphlore.features.bundles.verifier import NotIntact, read_bundle
from graphlore.util import strict_json

KEY, OTHER_KEY = PrivateKey(new_seeds()), PrivateKey(new_seeds())
SORTS = ("plain", "sealed", "disclosure")

sorts = st.sampled_from(SORTS)
records = st.lists(st.fixed_dictionaries({"text": st.text(max_size=12)}), min_size=2, max_size=7)
quick = settings(max_examples=20)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundles") / "bundle"

    def read(lines):
        path.write_bytes(
            lines if isinstance(lines, bytes) else b"\n".join(map(strict_json.canonical, lines))
        )
        return read_bundle(path)

    return read


def lines_of(sort, records=({"text": "a"}, {"text": "b"})):
    if sort == "sealed":
        bundle, opened = encryption.seal(KEY, "p", records)
        encryption.grant(bundle, opened, KEY.public, None)
    elif sort == "plain":
        bundle = sign(KEY, "p", records)
    else:
        whole = sign(KEY, "p", [*records, *records])
        bundle = whole.disclose(whole.entries[::2])
    return deepcopy([bundle.header, *bundle.entries])


@quick
@given(sorts, records, st.data())
def test_dropping_reordering_repeating_or_splicing_is_detected(read, sort, records, data):
    header, *entries = lines_of(sort, records)
    assert read([header, *entries]).entries == entries
    pool = entries + lines_of(sort, records)[1:]  # the same words, by the same signer
    a, b = (data.draw(st.integers(0, len(entries) - 1)) for _ in "ab")
    swapped = list(entries)
    swapped[a], swapped[b] = swapped[b], swapped[a]
    for altered in (
        entries[:a] + entries[a + 1 :],
        entries[:a],
        swapped,
        [*entries[:a], pool[len(entries) + a], *entries[a + 1 :]],
        [*entries[:a], data.draw(st.sampled_from(pool)), *entries[a:]],
    ):
        renumbered = [e | {"leaf": e["leaf"] | {"index": n}} for n, e in enumerate(altered)]
        for attempt in (altered, renumbered):
            if attempt != entries:
                with pytest.raises(NotIntact):
                    read([header, *attempt])


@settings(max_examples=150)
@given(
    st.sampled_from(["plain", "disclosure"]),
    st.booleans(),
    st.floats(0, 0.9999),
    st.integers(33, 255),
)
def test_changing_any_byte_is_detected(read, sort, in_header, share, byte):
    header, rest = b"\n".join(map(strict_json.canonical, lines_of(sort))).split(b"\n", 1)
    part = bytearray(header if in_header else rest)
    place = int(share * len(part))
    part[place] = byte if part[place] != byte else byte ^ 1
    with pytest.raises(NotIntact):
        read(b"\n".join([part, rest] if in_header else [header, part]))


@quick
@given(records, st.sampled_from(["nonce", "ciphertext", "key_sha256"]))
def test_changing_a_sealed_record_is_detected(read, records, member):
    lines = lines_of("sealed", records)
    lines[1]["leaf"]["sealed"][member] = lines[2]["leaf"]["sealed"][member]
    with pytest.raises(NotIntact, match="was changed"):
        read(lines)


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("algorithm", ["ed25519", "ml_dsa_65"])
def test_both_signatures_are_needed(read, sort, algorithm):
    header, *entries = lines_of(sort)
    header["signatures"][algorithm] = OTHER_KEY.sign(signed_message(header["manifest"]))[algorithm]
    with pytest.raises(NotIntact, match="signature does not verify"):
        read([header, *entries])
    del header["signatures"][algorithm]
    with pytest.raises(NotIntact, match=f"{algorithm}: is required"):
        read([header, *entries])
    del header["manifest"]["signer"][algorithm]
    with pytest.raises(NotIntact):
        read([header, *entries])


def test_a_disclosure_cannot_pass_for_a_whole_bundle(read):
    header, *entries = lines_of("disclosure")
    del header["disclosed"]
    with pytest.raises(NotIntact):
        read([header, *({"leaf": entry["leaf"]} for entry in entries)])


def test_the_file_chooses_no_algorithm(read):
    header, *entries = lines_of("plain")
    for change, refusal in (({"hash": "md5"}, "no such name"), ({"format": "x/2"}, "its format")):
        manifest = header["manifest"] | change
        signed = {"manifest": manifest, "signatures": KEY.sign(signed_message(manifest))}
        with pytest.raises(NotIntact, match=refusal):
            read([signed, *entries])


def test_a_bundle_survives_being_saved_by_another_program(read):
    lines = lines_of("plain", [{"text": "Đường → ★\u2028"}])
    text = "\r\n\r\n".join(json.dumps(line) for line in lines)
    assert read(text.encode("utf-8-sig")).entries == lines[1:]


@pytest.mark.parametrize(
    ("record", "refusal"),
    [
        ("[" * 100_000, "nested too deeply"),
        ('{"a":{"b":"c"}}', "record.a"),
        ('{"a":"1","a":"2"}', "twice"),
        ('{"a":NaN}', "NaN"),
        ('{"a":1.5}', "record.a"),
        ('{"a":' + "9" * 5000 + "}", "line 2"),
        ('{"a":"\\ud800"}', "line 2"),
        ('{"\\ud800":"a"}', "line 2"),
        ('{"\\u001b[2J":1}', "\ufffd"),
    ],
    ids=range(9),
)
def test_hostile_json_is_refused_by_name(read, record, refusal):
    entry = f'{{"leaf":{{"index":0,"salt":"{"0" * 32}","record":{record}}}}}'
    with pytest.raises(NotIntact, match=refusal):
        read(strict_json.canonical(lines_of("plain")[0]) + b"\n" + entry.encode())


def test_sizes_are_limited(read, monkeypatch):
    with pytest.raises(InvalidInput, match="16 MiB"):
        read(b"x" * (strict_json.MAX_LINE_BYTES + 1))
    header = lines_of("plain")[0]
    header["manifest"]["size"] = 10**12
    with pytest.raises(NotIntact, match="size"):
        read([header])
    monkeypatch.setattr(strict_json, "MAX_FILE_BYTES", 100)
    with pytest.raises(InvalidInput, match="1 GiB"):
        read(lines_of("plain"))


@quick
@given(st.binary(max_size=60), st.booleans())
def test_noise_is_refused(read, noise, after_header):
    assume(noise.strip())
    with pytest.raises(NotIntact):
        read((strict_json.canonical(lines_of("plain")[0]) + b"\n") * after_header + noise)


def test_a_missing_file_is_not_called_tampered(tmp_path):
    with pytest.raises(InvalidInput, match=r"^cannot read"):
        read_bundle(tmp_path / "mistyped")
