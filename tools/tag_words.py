"""Writes src/base/tag_words.txt: which English words are tags, and under which singular."""

import argparse
from pathlib import Path

from tools.data.corpus import read_photos
from tools.data.tag_words import lines
from tools.data.vocabulary import split_words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="lists of captions")
    photos = [photo for source in parser.parse_args().data for photo in read_photos(source)]
    captions = [split_words(text) for photo in photos for text in photo.captions]
    text = "".join(sorted(f"{words}:{tag}\n" for words, tag in lines(captions)))
    (Path(__file__).parent.parent / "src/base/tag_words.txt").write_text(text)


if __name__ == "__main__":
    main()
