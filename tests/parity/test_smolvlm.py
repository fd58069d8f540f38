"""The tiny SmolVLM, beside `transformers` and `tokenizers`."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional
from transformers import Idefics3ImageProcessor, Idefics3Processor

from tests.helpers import BUILD, Command, engine_grid, picture
from tests.tiny.smolvlm import BLOCKS, HEADS, WIDTH, readout_weights
from tools.bench.tokenizer_parity import differing_texts, random_texts
from tools.capfile.smolvlm_kit import round_groups
from tools.networks.readout import Readout
from tools.networks.smolvlm import Reference

QUESTION, SAID = "What's on the table, 42?", "A red café table and dog"


@pytest.fixture(scope="module")
def reference(tiny_smolvlm):
    return Reference(tiny_smolvlm.published)


@pytest.fixture(scope="module")
def plain(tiny_smolvlm):
    return tiny_smolvlm.convert("plain", keep_float=True, plain_tokens=24)


@pytest.mark.parametrize("seed", range(6))
def test_greedy_text_is_the_same(reference, plain, seed):
    picture(seed).save("a.png")
    expected = reference.greedy(reference.view(picture(seed)), QUESTION, 24)
    assert Command(plain).record("a.png", "--ask", QUESTION)["caption"].split() == expected.split()


def test_the_grid_is_the_same_and_int8_is_near(reference, plain, tiny_smolvlm):
    pixels = reference.pixels(reference.view(picture(0, (90, 50))))
    expected = reference.model.model.vision_model(pixels).last_hidden_state.view(4, 4, -1).numpy()
    assert np.abs(engine_grid(plain, picture(0, (90, 50))) - expected).max() < 1e-4
    assert (
        1e-4
        < np.abs(engine_grid(tiny_smolvlm.model, picture(0, (90, 50))) - expected).mean()
        < 0.02
    )


def read_said(reference, prompt, pixels, text=SAID):
    said = reference.tokenizer(f" {text}")["input_ids"]
    tokens = torch.tensor([prompt + said])
    output = reference.model(
        input_ids=tokens,
        pixel_values=pixels[None],
        output_attentions=True,
        output_hidden_states=True,
    )
    chances = output.logits[0, len(prompt) - 1 : -1].softmax(1)[range(len(said)), said]
    return output, tokens[0] == reference.model.config.image_token_id, chances.numpy()


def with_rounded_weights(reference):
    for layer in reference.model.modules():
        if isinstance(layer, torch.nn.Linear) or layer is reference.model.get_input_embeddings():
            levels, scale = round_groups(layer.weight.detach().numpy())
            layer.weight.data = torch.tensor(levels * scale[..., None]).view_as(layer.weight)
    return reference


@pytest.mark.parametrize(("is_float", "limit"), [(True, 0.002), (False, 0.35)])
def test_probabilities_and_maps_are_the_same(reference, plain, tiny_smolvlm, is_float, limit):
    """In int8, the reference gets the same weights, and only the rounding of inputs is left."""
    if not is_float:
        reference = with_rounded_weights(Reference(tiny_smolvlm.published))
    pixels, prompt = reference.pixels(reference.view(picture(0))), reference.prompt(QUESTION)
    output, is_image, chances = read_said(reference, prompt, pixels)
    readout = Readout(BLOCKS * HEADS, WIDTH, 64).eval().requires_grad_(False)
    readout.load_state_dict({name: torch.tensor(own) for name, own in readout_weights().items()})
    attention = torch.cat(output.attentions, 1)[0][:, len(prompt) :][..., is_image].transpose(0, 1)
    states = functional.rms_norm(output.hidden_states[2][0, len(prompt) :], [WIDTH])
    patches = reference.model.model.vision_model(pixels).last_hidden_state[0]
    maps = readout(patches, attention, states).softmax(1).numpy()
    picture(0).save("a.png")
    ours = Command(plain if is_float else tiny_smolvlm.model)
    words = ours.record("a.png", "--ask", QUESTION, "--explain", SAID, "--attention")["words"]
    assert np.abs(np.log([word["probability"] for word in words] / chances)).max() < limit
    assert np.abs(np.reshape([word["attention"] for word in words], maps.shape) - maps).max() < 0.03


def test_a_text_that_outgrows_its_cache_is_the_same(reference, plain):
    text = " and ".join([SAID] * 10)
    pixels, prompt = reference.pixels(reference.view(picture(0))), reference.prompt(QUESTION)
    *_, chances = read_said(reference, prompt, pixels, text)
    picture(0).save("a.png")
    words = Command(plain).record("a.png", "--ask", QUESTION, "--explain", text)["words"]
    assert [word["probability"] for word in words] == pytest.approx(chances, rel=0.005)


def test_tiles_are_laid_out_as_the_published_processor_does(reference, plain):
    photo = picture(0, (96, 64))
    photo.save("a.png")
    sizes = {"size": {"longest_edge": 96}, "max_image_size": {"longest_edge": 32}}
    processor = Idefics3Processor(
        Idefics3ImageProcessor(**sizes), reference.tokenizer, image_seq_len=4
    )
    text = f"<|im_start|>User:<image>{QUESTION}<end_of_utterance>\nAssistant:"
    prompt = list(processor(text=text, images=[photo])["input_ids"][0])
    tiles = [photo.crop((x, y, x + 32, y + 32)) for y in (0, 32) for x in (0, 32, 64)]
    whole = photo.resize((32, 32), Image.Resampling.LANCZOS)
    *_, chances = read_said(reference, prompt, reference.pixels(*tiles, whole))
    words = Command(plain).record("a.png", "--ask", QUESTION, "--explain", SAID, "--tiles", 3)[
        "words"
    ]
    assert [word["probability"] for word in words] == pytest.approx(chances, rel=0.002)


def test_the_tokenizer_is_the_same_on_random_text(tiny_smolvlm):
    program, texts = BUILD / "tests/text/encode", random_texts(500)
    assert differing_texts(program, tiny_smolvlm.model, tiny_smolvlm.published, texts) == []
