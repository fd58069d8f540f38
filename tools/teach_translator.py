"""Has T5 (Raffel et al. 2020) translate captions with the words that a parallel corpus lacks.

The pairs are model-labelled. Run the same command again to resume.
"""

import argparse
from pathlib import Path

from tools.data.corpus import read_photos
from tools.data.parallel_text import read_pairs
from tools.training.distillation import TEACHER, fill_gaps, label, load_teacher
from tools.training.trainer import training_command


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.teach_translator", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with train.en and train.de")
    add("lists", type=Path, nargs="+", help="captions, in any format that training reads")
    add("-o", "--output", type=Path, required=True, help="a new folder, for the trainer's --add")
    add("--teacher", default=TEACHER, help=f"a hub name or a folder ({TEACHER})")
    arguments = parser.parse_args()
    with training_command():
        photos = [photo for path in arguments.lists for photo in read_photos(path)]
        captions = [text for photo in photos if photo.split == "train" for text in photo.captions]
        english, german = read_pairs(arguments.corpus, "train")
        chosen = fill_gaps(captions, english)
        label(chosen, load_teacher(arguments.teacher), arguments.output, german)


if __name__ == "__main__":
    main()
