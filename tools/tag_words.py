"""Writes the lists of which words are tags, under which singular, and which are sensitive."""

import argparse
from pathlib import Path

from tools.data.corpus import read_photos
from tools.data.tag_words import lines, sensitive_tags
from tools.data.vocabulary import split_words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="lists of captions")
    photos = [photo for source in parser.parse_args().data for photo in read_photos(source)]
    captions = [split_words(text) for photo in photos for text in photo.captions]
    text = "".join(sorted(f"{words}:{tag}\n" for words, tag in lines(captions)))
    folder = Path(__file__).parent.parent / "src"
    (folder / "base/tag_words.txt").write_text(text)
    (folder / "check/sensitive_tags.txt").write_text(
        "".join(f"{tag}\n" for tag in ["", *sensitive_tags()])
    )


if __name__ == "__main__":
    main()
