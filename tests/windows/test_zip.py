"""The download. All the other tests use the wheel's programs."""

import os
import shutil
from pathlib import Path

from tests.helpers import CAT, DEFAULT, PROGRAM, Command, run


def test_the_zip_has_the_wheels_programs_and_captions_where_it_is_unpacked():
    shutil.unpack_archive(os.environ["CAPTION_ZIP"], "Мои программы")
    (root,) = Path("Мои программы").absolute().iterdir()
    for file in filter(Path.is_file, PROGRAM.parent.iterdir()):
        assert (root / "bin" / file.name).read_bytes() == file.read_bytes()
    done = run(root / "bin/caption.exe", CAT, env={"PATH": ""})
    assert done.stdout == Command(DEFAULT)(CAT).stdout
    assert (root / "licences/README.txt").exists()
