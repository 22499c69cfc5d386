import json


def json_lines(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def counts(result):
    return result["imported"], result["skipped"], result["refused"]


def current(memory, **filters):
    listed = memory.kept(limit=1000, **filters)["memories"]
    return [each for each in listed if not {"superseded", "retracted"} & set(each["flags"])]


def kept_texts(memory, **filters):
    return sorted(each["text"] for each in current(memory, **filters))
