import ctypes

import pytest

from tests.helpers import BUILD, CAT, SAMPLES
from tests.kernels.checker import CHECK, hashes
from tests.systems import LIBRARY

EMULATED = {"emulated-avx512vnni", "emulated-amx"}


@pytest.fixture(scope="module")
def native():
    return hashes(BUILD / CHECK)


def test_every_kernel_set_gives_the_same_bits(native):
    assert {"portable", *EMULATED} <= native.keys()
    assert len(set(native.values())) == 1


def test_captions_are_the_same_with_each_kernel_set(cli, native):
    expected = cli.records(SAMPLES, "--attention")
    for name in native.keys() - EMULATED:
        assert cli.records(SAMPLES, "--attention", env={"CAPTION_KERNELS": name}) == expected
    assert "cannot run" in cli.refusal(CAT, status=2, env={"CAPTION_KERNELS": "mmx"})


@pytest.mark.plain_build
def test_the_switch_chooses_the_set_that_it_names(tiny, native, monkeypatch):
    library, pointer = ctypes.CDLL(str(BUILD / LIBRARY)), ctypes.c_void_p
    library.caption_model_open.restype = library.caption_context_new.restype = pointer
    library.caption_context_kernels.restype = ctypes.c_char_p
    model = pointer(library.caption_model_open(bytes(tiny.int8), None))

    def chosen(name):
        monkeypatch.setenv("CAPTION_KERNELS", name)
        context = pointer(library.caption_context_new(model, 1, None))
        in_use = library.caption_context_kernels(context).decode()
        library.caption_context_free(context)
        return in_use

    names = [name for name in native if name not in EMULATED]  # the fastest first
    assert [chosen(name) for name in ["", *names]] == [names[0], *names]
    library.caption_model_free(model)
