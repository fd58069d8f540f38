from pathlib import Path

import pytest

from tests.helpers import run_tool


@pytest.mark.parametrize(
    ("name", "code", "fault"),
    [
        ("image/a.c", '#include "search/beam.h"', "not below it"),
        ("serve/a.c", '#include "pipeline/model.h"', "private"),
        ("cli/score/a.c", '#include "cli/caption/run.h"', "not below it"),
        ("model/a.c", "void *a = mmap(0);", "platform/"),
        ("model/a.c", 'FILE *a = fopen(path, "r");', "platform/"),
        ("model/a.c", "#include <unistd.h>", "platform/"),
        ("model/a.c", "#ifdef _WIN32", "platform/"),
        ("report/a.c", "exit(1);", "only a main"),
        ("report/a.c", 'fputs("", stderr);', "prints"),
        ("loose.c", "", "no layer"),
    ],
)
def test_the_layer_check_names_each_fault(name, code, fault):
    Path("src", name).parent.mkdir(parents=True)
    Path("src", name).write_text(code)
    assert fault in run_tool("check_layers", status=1).stderr
