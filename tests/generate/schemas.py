"""Seeded random JSON schemas, of every kind that constrained decoding keeps to."""

import random

NAMES = ["animal", "count", "isDark", "has_text", "café", 'a "b"', "x y", "", "tags", "0", "a/b"]
WORDS = [
    "cat",
    "cats",
    "Cat",
    "red bus",
    "two  spaces",
    "naïve",
    "日本",
    'say "hi"',
    "a\\b",
    "",
    ".",
]
VALUES = [*WORDS, 1, 12, -3, 0.5, 1e20, True, False, None, [1, "a"], {"k": None}]


def some(rng, **keywords):
    return {name: value for name, value in keywords.items() if rng.random() < 0.5}


def string(rng):
    least = rng.choice([0, 1, 3, 12])
    longest = {"maxLength": least + rng.choice([0, 1, 5, 30])} if rng.random() < 0.9 else {}
    return {"type": "string", **some(rng, minLength=least), **longest}


def integer(rng):
    least = rng.choice([-1000, -7, 0, 1, 95, 1987, 10**12])
    most = least + rng.choice([7, 8, 100, 10**6])
    low, high = (
        rng.choice(["minimum", "exclusiveMinimum"]),
        rng.choice(["maximum", "exclusiveMaximum"]),
    )
    return {
        "type": "integer",
        **some(rng, **{low: least, high: most}, multipleOf=rng.randint(1, 5)),
    }


def number(rng):
    least = rng.choice([-90, -0.3, 0, 0.1, 0.29, 1e-6, 99.99])
    most = least + rng.choice([1e-6, 0.07, 1, 180])
    low, high = (
        rng.choice(["minimum", "exclusiveMinimum"]),
        rng.choice(["maximum", "exclusiveMaximum"]),
    )
    return {"type": "number", **some(rng, **{low: least, high: most})}


def leaf(rng):
    return rng.choice(
        [
            string(rng),
            integer(rng),
            number(rng),
            {"type": "boolean"},
            {"type": "string", "enum": rng.sample(WORDS, rng.randint(1, 4))},
            {"enum": rng.sample(VALUES, rng.randint(1, 6))},
            {"const": rng.choice(VALUES)},
            {"type": rng.sample(["integer", "number", "boolean", "null"], 2)},
        ]
    )


def array(rng, depth):
    least = rng.randint(0, 3)
    sizes = {**some(rng, minItems=least), "maxItems": least + rng.randint(0, 2)}
    words = rng.choice([{"type": "string", "maxLength": 3}, {"enum": rng.sample(WORDS, 3)}])
    return {"type": "array"} | rng.choice(
        [
            {"items": value(rng, depth - 1), **sizes},
            {"items": value(rng, depth - 1), **sizes},
            {"items": words, "uniqueItems": True, **sizes},
            {"prefixItems": [leaf(rng), leaf(rng)], "minItems": 2, "maxItems": 2},
        ]
    )


def an_object(rng, depth):
    names = rng.sample(NAMES, rng.randint(0, 4))
    return {
        "type": "object",
        "properties": {name: value(rng, depth - 1) for name in names},
        "required": rng.sample(names, rng.randint(0, len(names))),
        **some(rng, additionalProperties=False, description="What it shows."),
    }


def value(rng, depth):
    kind = rng.random() if depth > 0 else 1
    if kind < 0.2:
        return an_object(rng, depth)
    if kind < 0.4:
        return array(rng, depth)
    if kind < 0.5:
        return {"anyOf": [value(rng, depth - 1) for _ in range(rng.randint(1, 3))]}
    if kind < 0.55:
        return {"$ref": "#/$defs/tree"}
    return leaf(rng)


def random_schema(seed):
    rng = random.Random(seed)
    branches = {"type": "array", "items": {"$ref": "#/$defs/tree"}, "maxItems": 2}
    members = {"leaf": leaf(rng), "branches": branches}
    tree = {"type": "object", "properties": members, "required": list(members)}
    root = an_object(rng, 3) if rng.random() < 0.7 else value(rng, 2)
    return root | {"$defs": {"tree": tree}}
