"""The library page, in Chromium. The model is tiny and random, so its rankings are compared with
caption-find's, and what the page writes is read back with exiftool."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import BUILD, Command, add_photos, run
from tests.serve.libraries import LibraryServer, library_model, published  # noqa: F401

MARKUP = "<img src=x onerror=alert(1)><b>$&\"'#?%"
LINES = {
    "a.txt": "ohwx, A man walks a dog., dog, red hat\n",
    "b.txt": "Man and woman eat a hot dog., hot dog, red hat\n",
    "c.txt": "A snowman., hat\n",
}
expect.set_options(timeout=60_000)  # a sanitized server is slow


@pytest.fixture
def visit(browser, library_model):  # noqa: F811
    """Starts a server on the folder p, and opens its page."""
    add_photos("p", "a.png", "b.png", "c.png", "d.png")
    opened, problems = [], []

    def visit(*flags, key=None, **options):
        server = LibraryServer("p", *flags, key=key)
        page = browser.new_page(**options)
        opened.append((page, server))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("console", lambda note: "Security Policy" in note.text and problems.append(note))
        page.goto(server.url)
        if not key:
            expect(page.locator("#gallery[aria-busy=false]")).to_be_attached()
        return page

    yield visit
    for page, server in opened:
        page.close()
        server.__exit__()
    assert problems == []


def add_lines():
    for name, line in LINES.items():
        Path("p", name).write_text(line)


def sidecars():
    return {file.name: file.read_text() for file in Path("p").iterdir() if file.suffix != ".png"}


def exif(name, field):
    (found,) = json.loads(subprocess.check_output(["exiftool", "-j", f"-{field}", f"p/{name}"]))
    return found.get(field)


def names(page):
    expect(page.locator("#gallery[aria-busy=false]")).to_be_attached()
    return [note.split(" · ")[-1] for note in page.locator(".card small").all_text_contents()]


def card(page, name):
    return page.locator(".card", has_text=name)


def changing(page, path="edit"):
    return page.expect_response(f"**/library/{path}")


def search(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def found_by_command(*arguments):
    done = run(BUILD / "caption-find", *arguments, "p", "--json")
    return [Path(record["file"]).name for record in json.loads(done.stdout)]


def test_an_edit_stands_after_a_reload_a_rerun_and_a_new_index(visit):
    page = visit()
    search(page, "dog")
    card(page, "b.png").click()
    page.fill("#text", "Biscuit asleep, café.")
    with changing(page):
        page.press("#text", "Enter")
    page.fill("#new-tag", "Biscuit, sofa")
    page.press("#new-tag", "Enter")
    page.locator("#tags button", has_text="sofa").click()
    expect(page.locator("#tags")).not_to_contain_text("sofa")

    page.reload()
    expect(page.locator("#search")).to_have_value("dog")
    expect(card(page, "b.png")).to_contain_text("Biscuit asleep, café.")
    Command("siglip2-transformer")("p", "--xmp", "--tags", "-q")
    assert exif("b.png.xmp", "Description") == "Biscuit asleep, café."
    assert "Biscuit" in exif("b.png.xmp", "Subject")
    assert "sofa" not in exif("b.png.xmp", "Subject")

    page = visit("--index-file", "new.db")
    search(page, "Biscuit")
    assert names(page)[0] == "b.png"
    expect(page.locator(".card", has_text="your words")).to_have_count(1)


def test_a_text_sidecar_keeps_its_tags_in_its_line(visit):
    add_lines()
    page = visit()
    card(page, "a.png").click()
    expect(page.locator("#tags button")).to_have_text(
        [f"{tag} \u00d7" for tag in ("ohwx", "dog", "red hat")]
    )
    page.locator("#tags button").nth(1).click()
    page.fill("#new-tag", "lead")
    page.press("#new-tag", "Enter")
    expect(page.locator("#text")).to_have_value("ohwx, A man walks a dog., red hat, lead")
    page.keyboard.press("Escape")
    card(page, "d.png").click()
    page.fill("#text", "My own words")
    with changing(page):
        page.keyboard.press("Escape")
    expected = {"a.txt": "ohwx, A man walks a dog., red hat, lead\n", "d.txt": "My own words\n"}
    assert sidecars() == LINES | expected
    Command("siglip2-transformer")("p", "--sidecars", "-q")
    assert sidecars() == LINES | expected


def test_searches_rank_as_the_command_does_and_show_their_maps(visit):
    page = visit()
    search(page, "the cat runs")
    assert names(page) == found_by_command("the cat runs", "--limit", 9, "--min-score", 0)
    page.check("#why")
    expect(page.locator(".card canvas")).to_have_count(4)
    first = names(page)[0]
    page.locator(".card").first.click()
    expect(page.locator("#reading")).to_contain_text("matches “the cat runs”")
    heat = page.evaluate("byId('heat').toDataURL()")
    page.locator("#words button").first.click()
    assert page.evaluate("byId('heat').toDataURL()") != heat
    page.evaluate("showQueryMap()")  # the word keeps the focus, as when a photo has just opened
    page.locator("#words button").first.click()
    expect(page.locator("#query-map")).to_have_attribute("aria-pressed", "false")

    page.click("#similar")
    expect(page.locator("#filters")).to_contain_text(first)
    assert names(page) == found_by_command("--like", f"p/{first}", "--limit", 9, "--min-score", 0)
    page.go_back()
    expect(page.locator("#search")).to_have_value("the cat runs")


def test_reviewing_by_key_with_the_doubtful_first(visit):
    add_lines()
    Path("p/d.txt").write_text("the cat runs")
    checked = Command("siglip2-transformer").records("p", "--check")
    ranked = [Path(r["file"]).name for r in sorted(checked, key=lambda record: record["match"])]
    page = visit()
    page.check("#doubtful")
    assert names(page) == ranked
    page.locator(".card").first.press("Enter")
    expect(page.locator("#words [aria-pressed=true]")).to_be_focused()
    for key in ("ArrowDown", "e", "Control+a", *"one", "Control+Enter", "Control+a", *"two"):
        page.keyboard.press(key)
    page.keyboard.press("PageDown")
    expect(page.locator("#file")).to_have_text(ranked[3])
    expect(page.locator(".card span").nth(2)).to_have_text("two")
    texts = [Path("p", name).with_suffix(".txt") for name in ranked]
    assert [text.read_text() for text in texts[1:3]] == ["one\n", "two\n"]
    page.keyboard.press("Escape")
    with changing(page, "undo"):
        page.keyboard.press("Control+z")
    assert texts[1].read_text() == "one\n" != texts[2].read_text() != "two\n"


def use_runner_up(page, word):
    page.locator("#words button", has_text=word).first.click()
    runner_up = page.locator("#runners-up button").first
    text = runner_up.text_content().rsplit(" ", 1)[0]
    with changing(page):
        runner_up.click()
    return text


def test_the_models_words_replace_a_word_a_name_or_the_caption_and_leave_the_tags(visit):
    Path("p/a.txt").write_text("okapi, Street maps on an okapi., cat")
    page = visit()
    card(page, "a.png").click()
    animal = use_runner_up(page, "okapi")
    rest = f"on {'an' if animal[0] in 'aeiou' else 'a'} {animal}., cat"
    expect(page.locator("#text")).to_have_value(f"okapi, Street maps {rest}")
    thing = use_runner_up(page, "street")  # the model knows "street maps" as one name
    assert sidecars() == {"a.txt": f"okapi, {thing.capitalize()} {rest}\n"}
    page.click("#suggest")
    other = page.locator("#candidates button").nth(1)
    with changing(page):
        other.click()
    assert sidecars() == {"a.txt": f"okapi, {other.text_content()}, cat\n"}


def test_undo_after_a_reload_removes_a_new_sidecar(visit):
    page = visit()
    card(page, "a.png").click()
    suggested = page.locator("#suggested button").first
    tag = suggested.text_content().removeprefix("+ ")
    with changing(page):
        suggested.click()
    assert tag in exif("a.png.xmp", "Subject")
    page.reload()
    with changing(page, "undo"):
        page.click("header .undo")
    assert sidecars() == {}
    expect(page.locator("header .undo")).to_be_disabled()


def test_replace_has_a_preview_and_one_undo(visit):
    add_lines()
    page = visit()
    page.click("#open-replace")
    page.fill("#find", "man")
    page.fill("#replacement", "person $&")
    expect(page.locator("#preview del")).to_have_text(["man", "Man"])
    expect(page.locator("#preview ins")).to_have_text(["person $&", "Person $&"])
    page.uncheck("#whole-words")
    expect(page.locator("#apply")).to_have_text("Change 3 photos")
    page.locator("#preview input").nth(1).uncheck()
    assert sidecars() == LINES
    page.click("#apply")
    expect(page.locator("#replace")).to_be_hidden()
    assert sidecars() == LINES | {
        "a.txt": "ohwx, A person $& walks a dog., dog, red hat\n",
        "c.txt": "A snowperson $&., hat\n",
    }
    with changing(page, "undo"):
        page.click("header .undo")
    assert sidecars() == LINES


def test_a_second_press_on_a_slow_undo_takes_back_nothing_more(visit):
    add_lines()
    page = visit()
    card(page, "c.png").click()
    for text in ("one", "two"):
        page.fill("#text", text)
        with changing(page):
            page.click("#save")
    held = []
    page.route("**/library/undo", lambda route: held.append(route), times=1)
    page.dblclick("#detail .undo")
    expect(page.locator("#detail .undo")).to_have_text("Undoing…")
    held[0].continue_()
    expect(page.locator("#detail .undo")).to_have_text("Undo")
    page.evaluate("lastChange")
    assert Path("p/c.txt").read_text() == "one\n"


def test_tags_are_counted_chosen_and_renamed(visit):
    add_lines()
    Path("p/d.png").unlink()
    page = visit()
    page.click("#open-tags")
    rows = page.locator("#tag-counts .tag")
    expect(rows).to_have_text(["red hat 2", "dog 1", "hat 1", "hot dog 1", "ohwx 1"])
    page.get_by_label("Rename or remove dog").click()
    page.fill("#replacement", "red hat")
    page.click("#apply")
    expect(rows).to_have_text(["red hat 2", "hat 1", "hot dog 1", "ohwx 1"])
    assert sidecars() == LINES | {"a.txt": "ohwx, A man walks a dog., red hat\n"}
    rows.first.click()
    assert names(page) == ["a.png", "b.png"]
    page.select_option("#way", "words")
    search(page, "the women")
    assert names(page) == ["b.png"]


def test_a_tag_is_renamed_in_xmp_and_other_keywords_stay_whole(visit):
    subprocess.check_call(["exiftool", "-q", "-Subject=Smith, Jo", "-Subject=dog", "p/a.png.xmp"])
    page = visit()
    page.click("#open-tags")
    page.get_by_label("Rename or remove dog", exact=True).click()
    page.fill("#replacement", "beagle, pet")
    page.click("#apply")
    expect(page.locator("#replace")).to_be_hidden()
    assert sorted(exif("a.png.xmp", "Subject")) == ["Smith, Jo", "beagle", "pet"]


def test_a_caption_changed_elsewhere_is_shown_before_it_is_replaced(visit):
    add_lines()
    page = visit()
    Path("p/c.txt").write_text("From taggui")
    card(page, "c.png").click()
    page.fill("#text", "From the page")
    page.click("#save")
    expect(page.locator("#detail .problem")).to_contain_text("From taggui")
    expect(page.locator("#text")).to_have_value("From the page")
    assert Path("p/c.txt").read_text() == "From taggui"
    with changing(page):
        page.click("#save")
    assert Path("p/c.txt").read_text() == "From the page\n"


def test_hostile_names_and_captions_stay_text_on_a_phone(visit):
    add_photos("p", f"{MARKUP}.png", "e\udcff.png", "w" * 200 + ".png")
    Path(f"p/{MARKUP}.txt").write_text(f"{MARKUP} is a long sentence., <i>{'w' * 90}")
    page = visit(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)

    def is_text_that_fits():
        assert page.locator("b, i, img[onerror]").count() == 0
        for part in page.locator("html, dialog[open]").all():
            assert part.evaluate("(own) => own.scrollWidth <= Math.min(360, own.clientWidth)")

    assert {f"{MARKUP}.png", "e\ufffd.png"} < set(names(page))
    page.tap("#open-tags")
    expect(page.locator("#tag-counts")).to_contain_text("<i>")
    search(page, MARKUP)
    card(page, "onerror").tap()
    expect(page.locator("#photo")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#reading")).to_contain_text(MARKUP)
    is_text_that_fits()
    page.tap("#similar")
    expect(page.locator("#filters")).to_contain_text(MARKUP)
    is_text_that_fits()
    card(page, "e\ufffd.png").tap()
    page.fill("#text", MARKUP)
    with changing(page):
        page.tap("#close")
    assert Path("p/e\udcff.txt").read_text() == f"{MARKUP}\n"
    page.tap("#open-replace")
    page.fill("#find", "<b>")
    page.uncheck("#whole-words")
    expect(page.locator("#preview")).to_contain_text("<img src=x")
    is_text_that_fits()


def test_it_asks_for_the_key_and_rescans(visit):
    page = visit(key="sesame")
    page.fill("#key", "sesame")
    page.keyboard.press("Enter")
    expect(page.locator(".card img").last).not_to_have_js_property("naturalWidth", 0)
    add_photos("p", "new/e.png")
    shutil.move("p/a.png", "a.png")
    Path("p/broken.jpg").write_text("no picture")
    page.click("#rescan")
    expect(page.locator("#unread")).to_contain_text("Could not read broken.jpg: ")
    expect(card(page, "new/e.png")).to_be_visible()
    expect(card(page, "a.png")).to_have_count(0)
