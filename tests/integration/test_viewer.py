import json
import shutil
from pathlib import Path

import pytest
from caption._notebook import percent
from PIL import Image
from playwright.sync_api import expect

from tests.helpers import CAT, DEFAULT, Command, add_photos, words_of

MARKUP = "<img src=x onerror=alert(1)><!--#?%\"'.jpg"


@pytest.fixture
def records(cli):
    add_photos("p", "a.jpg", "b.jpg", "c\udcff.jpg", MARKUP)
    Path("p/broken.jpg").touch()
    found = cli.records(
        "p", "--html", "made", "--top", 3, "--attention", "--min-words", 4, status=1
    )
    shutil.rmtree("p")
    Path("made").rename("moved")
    return found


@pytest.fixture
def page(browser, records):
    context = browser.new_context(offline=True, has_touch=True)
    page, problems = context.new_page(), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("requestfailed", lambda request: problems.append(f"{request.url} {request.failure}"))
    page.goto(Path("moved/index.html").absolute().as_uri())
    yield page
    # A reload, or the next photo, cancels whatever is still loading.
    assert [problem for problem in problems if "net::ERR_ABORTED" not in str(problem)] == []
    context.close()


def heat(page):
    return page.evaluate("document.getElementById('heat').toDataURL()")


def test_the_gallery_shows_thumbnails_and_names_as_text(page, records):
    expect(page.locator(".card")).to_have_count(5)
    expect(page.locator(".card").first).to_contain_text(f"p/{MARKUP}")
    expect(page.locator(".card.failed")).to_contain_text("the file is empty")
    for thumbnail in page.locator(".card img").all():
        expect(thumbnail).to_have_js_property("naturalWidth", 512)


def test_search_and_doubtful_first(page, records):
    good = [record for record in records if "caption" in record]
    page.check("#doubtful")
    ranked = sorted(good, key=lambda record: record["confidence"])
    expect(page.locator(".card:not(.failed) span")).to_have_text([r["caption"] for r in ranked])
    page.fill("#search", "B.JPG")
    expect(page.locator(".card span")).to_have_text([records[2]["caption"]])


def finds(page, photos, found):
    """Puts these photos in the viewer. `found` gives, for each query, their numbers in order."""
    script = Path("moved/photos.js")
    thumbnail = next(Path("moved/thumbnails").glob("*.jpg")).stem
    listed = [{"id": thumbnail, "file": "x", "tags": [], **photo} for photo in photos]
    script.write_text(f"{script.read_text()}PHOTOS.splice(0, 9, ...{json.dumps(listed)});")
    page.reload()
    for query, numbers in found.items():
        page.fill("#search", query)
        captions = [photos[int(number) - 1]["caption"] for number in numbers]
        assert page.locator(".card span").all_text_contents() == captions, query


def test_search_finds_tags_and_their_plurals_the_likeliest_first(page):
    photos = [
        {"caption": "A cake.", "tags": [["wedding", 0.1], ["puppy", 0.05]]},
        {"caption": "A bride.", "tags": [["wedding cake", 0.6]]},
        {"caption": "A dog.", "tags": [["woman", 0.2]], "doubt": "blank"},
    ]
    found = {"weddings": "21", "puppies": "1", "women": "3", "man": "", "men": "", "dogs": "3"}
    finds(page, photos, found)
    expect(page.locator(".card small")).to_contain_text("blank")


def test_search_takes_whole_words_and_ranks_partial_matches(page):
    photos = [
        {"caption": "The man is carrying a scarf.", "file": "oscar/cares.jpg"},
        {"caption": "Two cars on a beach.", "file": "IMG_2041.jpg"},
        {"caption": "A dog's bed on a beach."},
        {"caption": "Children and dogs play on a beach."},
        {"caption": "A child in a t-shirt.", "file": "redCar.jpg"},
        {"caption": "海辺の犬"},
    ]
    found = {
        "car": "25",
        "car*": "125",
        "photos of dogs": "34",
        "the dog": "34",
        "the": "1",
        "the children on the beach.": "4523",  # both words, then the rarer one
        "dog zebra": "34",
        "T-shirts": "5",
        "img_20": "2",
        "犬": "6",
        "(": "123456",
        "constructor": "",
    }
    finds(page, photos, found)


def test_hover_tap_and_candidates(page, records):
    page.locator(".card").nth(1).click()
    words, record = page.locator("#words button"), records[1]
    expect(words).to_have_text([f"{w['word']}{percent(w['probability'])}" for w in record["words"]])
    maps = []
    for index, act in enumerate(["hover", "tap", "hover"]):
        getattr(words.nth(index), act)()
        expect(words.nth(index)).to_have_attribute("aria-pressed", "true")
        maps.append(heat(page))
    assert len(set(maps)) == 3
    page.locator("#candidates button").nth(2).click()
    expect(words).to_contain_text(words_of(record["candidates"][2]))


def test_pointing_shows_the_words_that_looked_there(page, records):
    page.locator(".card").nth(1).click()
    expect(page.locator("#photo")).to_have_js_property("naturalWidth", 512)
    page.wait_for_selector("#stage[style*='--aspect']")  # it has the photo's shape
    words, box = records[1]["words"], page.locator("#stage").bounding_box()
    x, y = max(words, key=lambda word: max(map(max, word["attention"])))["focus"]
    expect(page.locator("#words button")).to_have_count(len(words))
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
    expect(page.locator("#reading")).to_contain_text("Looked here")
    for word, button in zip(words, page.locator("#words button").all(), strict=True):
        times = word["attention"][int(y * 14)][int(x * 14)] * 196
        assert abs(times - 2) < 0.05 or ("looked" in (button.get_attribute("class") or "")) == (
            times > 2
        )


def test_everything_works_by_keyboard(page, records):
    for key in ("/", "Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#file")).to_have_text("p/a.jpg")
    expect(page.locator("#words [aria-pressed=true]")).to_be_focused()
    for _ in records[1]["words"]:
        page.keyboard.press("ArrowLeft")
    for key in ("Shift+Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#marker")).to_be_visible()
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#words button").nth(1)).to_have_attribute("aria-pressed", "true")
    for key in ("ArrowDown", "ArrowDown"):  # past the broken file
        page.keyboard.press(key)
    expect(page.locator("#file")).to_have_text("p/c\ufffd.jpg")
    page.keyboard.press("Escape")
    expect(page.locator(".card").nth(4)).to_be_focused()


def test_it_opens_on_a_telling_word_with_runners_up_and_links_to_the_original(page):
    photo = Path("my photos", "javascript:" + MARKUP)
    photo.parent.mkdir()
    shutil.copy(CAT, photo)
    Command(DEFAULT)(photo, "--html", "own", "--prompt", "a skateboard", "-q")
    page.goto(Path("own/index.html").absolute().as_uri())
    page.click(".card")
    expect(page.locator("#words [aria-pressed=true]")).to_have_text("skateboard<0.1%")
    expect(page.locator("#runners-up")).to_contain_text("cat ")
    page.keyboard.press("m")
    expect(page.locator("#heat")).to_have_css("opacity", "0")
    with page.expect_popup() as opened:
        page.click("#original")
    expect(opened.value.locator("img")).to_have_js_property("naturalWidth", Image.open(CAT).width)


def test_ten_thousand_photos_are_drawn_only_as_needed(page):
    for thumbnail in page.locator(".card img").all():
        expect(thumbnail).to_have_js_property("complete", True)
    listing = Path("moved/photos.js")
    more = "for (let i = 5; i < 10000; i++) PHOTOS.push({...PHOTOS[1], file: `n${i}`});"
    listing.write_text(listing.read_text() + more)
    page.reload()
    expect(page.locator("#count")).to_have_text("10000 of 10000 photos")
    expect(page.locator(".card")).to_have_count(120)
    # Not by the End key: just after a load, Chromium sometimes drops a key's animated scroll.
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator(".card").nth(200)).to_be_attached()
    page.fill("#search", "n9999")
    expect(page.locator(".card")).to_have_count(1)
