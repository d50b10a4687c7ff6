"""The JSON formats against Python's own parser, and our output against its schema."""

import json
import random
import re
from decimal import Decimal

import pytest

FIXTURES = {
    "json/format-1.json": "json",
    "json/d3.json": "json",
    "speedscope/threads.json": "speedscope",
    "cpuprofile/flat.cpuprofile": "cpuprofile",
    "cpuprofile/nested.cpuprofile": "cpuprofile",
    "trace-event/devtools.json": "trace-event",
}
CHARACTERS = 'ab /"\\\b\f\n\r\t\0\x1f\x7f<é€\u2028😀'


def random_text(rng, longest=12):
    return "".join(rng.choices(CHARACTERS, k=rng.randrange(longest)))


def random_value(rng, depth=0):
    kind = rng.randrange(2 if depth == 0 else 7 if depth < 4 else 5)
    if depth == 0 or kind >= 5:
        items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
        return items if kind % 2 else {random_text(rng): item for item in items}
    number = rng.randrange(-(10**22), 10**22) // 10 ** rng.randrange(23)
    return [random_text(rng), number, rng.gauss(0, 1) * 1e-5, rng.random() < 0.5, None][kind]


def dump(rng, value):
    return json.dumps(value, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1, "\t"]))


def shuffled(rng, value):
    if isinstance(value, list):
        return [shuffled(rng, item) for item in value]
    if isinstance(value, dict):
        return {key: shuffled(rng, value[key]) for key in rng.sample(list(value), len(value))}
    return value


def test_the_parser_accepts_just_what_python_does(flame):
    rng = random.Random(1)
    verdicts = []
    for _ in range(400):
        text = dump(rng, random_value(rng))
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *'{}[],:"\\0-+.eEu \n']) + text[at + rng.randrange(2) :]
        document = '{"other":' + text + ',"traceEvents":[{"ph":"X","ts":0,"dur":1}]}'
        try:
            verdicts.append(bool(json.loads(document)))
        except ValueError:
            verdicts.append(False)
        done = flame.run("--from", "trace-event", "--to", "folded", stdin=document)
        assert done.returncode == (0 if verdicts[-1] else 1), document
    assert 50 < sum(verdicts) < 350


@pytest.mark.parametrize("seed", range(4))
def test_strings_and_numbers_are_read_as_python_reads_them(flame, seed):
    """The document is many blocks long, so that tokens of each kind straddle their ends."""
    rng = random.Random(seed)
    names = [f"{i}{random_text(rng)}" for i in range(20000)] + ['\\"é' * 100000]
    forms = ["{}", "{}.{}", "{}.{}e2", "{}E-3", "{}e+1"]
    children = []
    for name in names:
        number = rng.choice(forms).format(rng.randrange(1, 10**7), rng.randrange(999))
        children.append(f'{{"name":{dump(rng, name)},"value":{number}}}')
    document = '{"children":[' + ",".join(children) + "]}"

    def values(text):
        return {c["name"]: c["value"] for c in json.loads(text, parse_float=Decimal)["children"]}

    assert values(flame("--to", "json", stdin=document)) == values(document)


def test_half_a_surrogate_pair_becomes_a_replacement_character(flame):
    document = r'{"name":"\ud83d-\ude00\ud83d\ude00","value":1}'
    assert flame("--to", "folded", stdin=document) == "\ufffd-\ufffd😀 1\n"


@pytest.mark.parametrize("name", FIXTURES)
@pytest.mark.parametrize("order", ["merged", "time"])
def test_keys_may_come_in_any_order(flame, data, name, order):
    args = ["--order", order, "--to", "json"]
    expected = flame.run(*args, stdin=(data / name).read_bytes())
    assert expected.returncode == 0
    rng = random.Random(2)
    for _ in range(10):
        document = shuffled(rng, json.loads((data / name).read_bytes()))
        done = flame.run(*args, stdin=dump(rng, document))
        assert (done.stdout, done.stderr) == (expected.stdout, expected.stderr)


@pytest.mark.parametrize(("name", "kind"), FIXTURES.items())
def test_the_telling_key_may_come_late(flame, data, name, kind):
    document = json.dumps({"padding": ["x"] * 100000, **json.loads((data / name).read_bytes())})
    expected = flame("--from", kind, "--to", "json", data / name)
    assert flame("--to", "json", stdin=document) == expected


def test_the_deepest_stack_comes_back(flame):
    folded = ";".join(["f"] * 100000) + " 1\n"
    for kind in ("json", "speedscope"):
        assert flame("--to", "folded", stdin=flame("--to", kind, stdin=folded)) == folded


def test_output_and_the_documented_example_follow_the_schema(flame, root, data):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((root / "docs/json.schema.json").read_text())
    for definition in schema["$defs"].values():
        if "properties" in definition:  # so that a member which the schema lacks fails too
            definition["additionalProperties"] = False
    schema["$defs"]["node"]["properties"]["libflame"] = True
    validator = jsonschema.Draft202012Validator(schema)

    for name in FIXTURES:
        validator.validate(json.loads(flame("--order", "time", "--to", "json", data / name)))
    example = re.search(r"```json\n(.*?)```", (root / "docs/json.md").read_text(), re.S)[1]
    validator.validate(json.loads(example))
    assert json.loads(flame("--to", "json", stdin=example)) == json.loads(example)
    assert not validator.is_valid(json.loads((data / "json/d3.json").read_text()))
