"""The server's page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.helpers import CAT, SAMPLES, Command
from tests.serve.serving import Server, encoded
from tests.tiny.smolvlm import NAME

QUICK, COFFEE = "dinov2-transformer", SAMPLES / "coffee.jpg"
GIVE = """([kind, base64]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "photo"));
  const event = kind === "drop" ? new DragEvent(kind, { dataTransfer: data, bubbles: true })
                                : new ClipboardEvent(kind, { clipboardData: data, bubbles: true });
  document.body.dispatchEvent(event);
}"""
expect.set_options(timeout=60_000)  # a sanitized server is slow


@pytest.fixture(scope="module")
def server(tiny_smolvlm):
    with Server("-m", QUICK, env=tiny_smolvlm.env) as server:
        yield server


@pytest.fixture
def page(browser, server):
    page, problems = browser.new_page(has_touch=True), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("console", lambda note: "Security Policy" in note.text and problems.append(note.text))
    # Playwright starts to intercept choosers without waiting, and a key press can overtake that.
    page.on("filechooser", lambda _: None)
    page.goto(server.url)
    expect(page.locator("#model")).to_have_value(QUICK)
    yield page
    assert problems == []
    page.close()


def shows(page, photo, *flags, model=QUICK):
    caption = Command(model).record(photo, *flags)["caption"]
    expect(page.locator("#caption[aria-busy=false]")).to_have_text(caption)


def heat(page):
    return page.evaluate("document.getElementById('heat').toDataURL()")


def test_drop_paste_and_touch(page):
    page.evaluate(GIVE, ["drop", encoded(CAT)])
    shows(page, CAT)
    # The first keyword of "An orange and white cat".
    expect(page.locator("#words [aria-pressed=true]")).to_contain_text("orange")
    expect(page.locator("#runners-up")).to_contain_text("%")
    expect(page.locator("#tags")).to_contain_text("cat")
    before = heat(page)
    page.locator("#words button").last.tap()
    assert heat(page) != before
    page.uncheck("#show-map")
    expect(page.locator("#heat")).to_have_css("opacity", "0")
    page.evaluate(GIVE, ["paste", encoded(COFFEE)])
    shows(page, COFFEE)
    page.evaluate(GIVE, ["drop", "AAAA"])
    expect(page.locator("#problem")).to_contain_text("not a")


def region_of(request):
    return request.url.split("region=")[1].replace("%2C", ",")


def test_dragging_describes_a_region(page):
    page.set_input_files("#picker", COFFEE)
    shows(page, COFFEE)
    box = page.locator("#stage").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] + 9)
    with page.expect_request("**/caption?*") as sent:
        page.mouse.up()
    region = region_of(sent.value)
    assert list(map(float, region.split(","))) == pytest.approx([0.5, 0.25, 0.5, 0.75], abs=0.01)
    shows(page, COFFEE, "--region", region)
    page.click("#whole")
    shows(page, COFFEE)


def test_everything_works_by_keyboard(page, tiny_smolvlm):
    page.keyboard.press("Tab")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files(CAT)
    shows(page, CAT)
    for key in (*["ArrowLeft"] * 9, "Shift+Tab", "ArrowUp", "Enter", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    with page.expect_request("**/caption?*") as sent:
        page.keyboard.press("Enter")
    shows(page, CAT, "--region", region_of(sent.value))
    page.keyboard.press("Escape")
    shows(page, CAT)

    expect(page.locator("#question")).to_be_disabled()
    page.focus("#model")
    page.keyboard.type(NAME)
    shows(page, CAT, model=tiny_smolvlm.model)
    page.focus("#question")
    page.keyboard.type("<b>m?</b>\n")
    shows(page, CAT, "--ask", "<b>m?</b>", model=tiny_smolvlm.model)
    expect(page.locator("#show-map")).to_be_checked()


def test_it_asks_for_the_key(browser):
    with Server("-m", QUICK, "--api-key", "sesame") as server:
        page = browser.new_page()
        page.goto(server.url)
        page.fill("#key", "sesame")
        page.keyboard.press("Enter")
        page.set_input_files("#picker", CAT)
        shows(page, CAT)
        page.close()
