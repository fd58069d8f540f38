from pathlib import Path

import pytest

from tools.data.parallel_text import read_pairs
from tools.errors import CorpusError
from tools.training.distillation import BATCH, FEWEST_EXAMPLES, MOST_EXAMPLES, fill_gaps, label


def test_only_common_words_that_the_corpus_lacks_are_taught():
    uses = {"zebra": 1000, "toaster": 20, "okapi": 3, "dog": 1000}
    captions = [f"a {word}, {index}" for word, count in uses.items() for index in range(count)]
    chosen = fill_gaps([*captions, *["A rare caption."] * 500], ["A dog."] * 30)
    counts = {word: sum(word in text for text in chosen) for word in [*uses, "rare"]}
    assert counts == dict.fromkeys(counts, 0) | {"zebra": MOST_EXAMPLES, "toaster": FEWEST_EXAMPLES}


def test_labelling_resumes_and_never_replaces_other_sentences():
    english, asked = [f"Sentence {index}." for index in range(2 * BATCH + 5)], []

    def teacher(batch):
        asked.append(batch[0])
        if len(asked) == 2:
            raise KeyboardInterrupt
        return [text.upper() for text in batch]

    with pytest.raises(KeyboardInterrupt):
        label(english, teacher, Path("out"))
    assert not list(Path("out").glob("train.*"))
    label(english, teacher, Path("out"))
    with pytest.raises(CorpusError, match="other sentences"):
        label(english[1:], teacher, Path("out"))
    Path("out/teacher.en").unlink()  # now it looks like anyone's corpus
    with pytest.raises(CorpusError, match="other sentences"):
        label(english, teacher, Path("out"))
    assert read_pairs(Path("out"), "train") == (english, [text.upper() for text in english])
    assert asked.count(english[0]) == 1


def test_a_lost_letter_is_restored_only_where_one_known_word_fits():
    corpus = ["Der Ärmel, die Ösen, die Asen.", "Öl und Ül."]
    pairs = {
        "one fits": "Ein <unk>rmel, zwei <unk>sen.",
        "two fit": "Etwas <unk>l.",
        "none fits": "Ein <unk>rger.",
        "whole": "Ein Hut.",
    }
    label([*pairs], lambda batch: [pairs[text] for text in batch], Path("out"), corpus)
    assert read_pairs(Path("out"), "train") == (
        ["one fits", "whole"],
        ["Ein Ärmel, zwei Ösen.", "Ein Hut."],
    )
