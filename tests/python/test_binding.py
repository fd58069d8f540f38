from concurrent.futures import ThreadPoolExecutor

import pytest
from caption import Captioner, CaptionError, Grid, Image, Translator

from tests.helpers import CAT, PROGRAM, SAMPLES, Command, run

pytestmark = pytest.mark.plain_build


def test_the_binding_agrees_with_the_command(cli, tiny):
    flags = "--beam 4 --top 4 --prompt a --ban dog --region 0,0,0.5,1 --min-words 3 --max-words 6"
    record = cli.record(CAT, *flags.split(), "--attention")
    engine = Captioner(tiny.int8)
    options = {"beam": 4, "prompt": "a", "ban": ["dog"], "region": (0, 0, 0.5, 1)}
    for source in (CAT, CAT.read_bytes(), Image.open(CAT), engine.encode(CAT)):
        result = engine.caption(source, **options, min_words=3, max_words=6)
        assert [c.text for c in (result, *result.alternatives)] == [
            c["caption"] for c in record["candidates"]
        ]
        assert result.words[1].attention[3] == pytest.approx(
            record["words"][1]["attention"][3], rel=1e-3
        )
    assert [word.unknown for word in engine.caption(CAT, explain="a zeppelin").words] == [
        False,
        True,
    ]


def test_failures_are_exceptions(tiny):
    engine = Captioner(tiny.int8)
    with pytest.raises(CaptionError, match=r"missing\.jpg: No such file"):
        engine.caption("missing.jpg")
    with pytest.raises(CaptionError, match="beam"):
        engine.caption(CAT, beam=0)
    with pytest.raises(ValueError, match="bytes"):
        Grid((14, 14, 64), b"short")


def test_the_translator_agrees_with_the_command():
    result = Translator().translate("A man rides a horse.")
    assert (
        result.text + "\n"
        == run(PROGRAM.with_name("caption-translate"), "A man rides a horse.").stdout
    )
    assert result.source_words == ["a", "man", "rides", "a", "horse"]
    with pytest.raises(CaptionError, match="cannot caption"):
        Captioner("en-de").caption(CAT)


def test_threads_can_share_a_captioner(tiny):
    engine, photos = Captioner(tiny.int8), list(SAMPLES.glob("*.jpg")) * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(engine.caption, photos)) == list(map(engine.caption, photos))


def test_a_language_model_answers_and_streams(tiny_smolvlm):
    engine, pieces = Captioner(tiny_smolvlm.model), []
    for keywords, flags in (({"ask": "Why?"}, ["--ask", "Why?"]), ({"tiles": 2}, ["--tiles", 2])):
        expected = Command(tiny_smolvlm.model).record(CAT, *flags)
        result = engine.caption(CAT, **keywords)
        assert (result.text, result.model) == (expected["caption"], expected["model"])
    result = engine.caption(CAT, style="long", on_text=pieces.append)
    assert "".join(pieces) == result.text and len(pieces) > 9
    with pytest.raises(ZeroDivisionError):
        engine.caption(CAT, on_text=lambda piece: 1 / 0)
    with pytest.raises(CaptionError, match="no beam"):
        engine.caption(CAT, beam=3)
