import json

import pytest

from tests.helpers import CAT, Command

TEXT = {"type": "string"}


@pytest.fixture
def model(tiny_smolvlm):
    return Command(tiny_smolvlm.model)


def test_the_command_answers_in_json_whose_words_have_maps(model):
    schema = {"properties": {"name": TEXT, "names": {"items": TEXT}}, "required": ["name", "extra"]}
    record = model.record(CAT, "--schema", json.dumps(schema), "--attention")
    answer = json.loads(record["caption"])
    assert list(answer) == ["name", "names", "extra"]
    assert len(set(answer["names"])) == len(answer["names"])
    assert sum(map(sum, record["words"][0]["attention"])) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("{", "not JSON"),
        ([], "not a schema"),
        ({"type": "text"}, '"type"'),
        ({"properties": {"a": TEXT | {"pattern": "x+"}}}, '"pattern"'),
        (TEXT | {"format": "date"}, '"format"'),
        ({"oneOf": [TEXT]}, '"oneOf"'),
        ({"allOf": [TEXT, TEXT]}, '"allOf"'),
        ({"enum": ["a"], "minLength": 2}, '"enum"'),
        ({"type": "number", "multipleOf": 0.1}, '"multipleOf"'),
        ({"items": {"type": "integer"}, "uniqueItems": True}, '"uniqueItems"'),
        (TEXT | {"minLength": 10**9}, '"minLength"'),
        ({"$ref": "other.json"}, '"$ref"'),
        ({"$ref": "#"}, "no value"),
        ({"type": "integer", "minimum": 0.2, "maximum": 0.8}, "no value"),
        ({"type": "integer", "enum": ["a"]}, "no value"),
        ('{"items":' * 40 + "{}" + "}" * 40, "limit"),
        ({"properties": {str(i): {"$ref": "#"} for i in range(200)}}, "limit"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_kept_to_is_refused_by_name(model, schema, cause):
    text = schema if isinstance(schema, str) else json.dumps(schema)
    assert cause in model.refusal(CAT, "--schema", text, status=2)
