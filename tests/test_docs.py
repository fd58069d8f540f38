"""The manual names only pages, headings, files and flags that exist."""

import re

import pytest

from tests.helpers import BUILD, ROOT, run

PAGES = [page for folder in (".", "docs", "models") for page in sorted(ROOT.glob(f"{folder}/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"^    .*|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE)
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_every_source_file_that_is_named_exists(page):
    paths = re.findall(r"`((?:src|tools|docs)/[\w./-]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize(
    "program", ["caption", "caption-find", "caption-score", "caption-serve", "caption-translate"]
)
def test_the_examples_use_only_real_flags(program):
    manual = "\n".join(page.read_text() for page in PAGES)
    examples = re.findall(rf"^    (?:\$ |build/)?{program} ([^|#&\n]*)", manual, flags=re.MULTILINE)
    known = set(re.findall(r"--[\w-]+", run(BUILD / program, "--help").stdout))
    assert examples and set(re.findall(r"--[\w-]+", " ".join(examples))) <= known
