"""Trains a language model's heatmap read-out on captions whose things have boxes."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from tools.data.corpus import Box, Photo
from tools.data.files import replacing
from tools.data.nouns import named_boxes
from tools.networks.readout import Readout
from tools.networks.smolvlm import Reference

PHOTOS_A_STEP = 8


@dataclass
class Observed:
    """What the model did as it read each word that names a box."""

    patches: Tensor  # [patches, width]
    attention: Tensor  # [words, blocks x heads, image tokens]
    states: Tensor  # [words, width]
    inside: Tensor  # [words, patches]: how much of each lies in the word's boxes


def state_block(reference: Reference) -> int:
    blocks: int = reference.model.config.text_config.num_hidden_layers
    return 2 * blocks // 3


def words_of(caption: str) -> list[str]:
    return re.findall(r"[\w'-]+", caption.lower())


def coverage(boxes: list[Box], side: int) -> Tensor:
    edges = torch.arange(side)

    def overlap(low: float, high: float) -> Tensor:
        return ((edges + 1).clamp_max(high * side) - edges.clamp_min(low * side)).clamp_min(0)

    masks = [overlap(box.top, box.bottom)[:, None] * overlap(box.left, box.right) for box in boxes]
    return torch.stack(masks).amax(0).flatten()


def observe(reference: Reference, photo: Photo, request: str) -> Observed:
    """All the captions follow one prompt, each seeing only that and itself."""
    model = reference.model.model
    view = reference.view(Image.open(photo.path))
    patches = model.vision_model(reference.pixels(view)).last_hidden_state
    tokens = reference.prompt(request)
    start, named = len(tokens), {}
    owners, positions = [0] * start, list(range(start))
    for owner, caption in enumerate(photo.captions, start=1):
        words, first = words_of(caption), len(tokens)
        boxes = named_boxes(words, photo.boxes)
        for index, word in enumerate(words[: max(boxes, default=-1) + 1]):
            tokens += reference.tokenizer(f" {word if index else word.title()}")["input_ids"]
            if index in boxes:
                named[len(tokens) - 1] = coverage(boxes[index], round(patches.shape[1] ** 0.5))
        owners += [owner] * (len(tokens) - first)
        positions += range(start, start + len(tokens) - first)
    ids, own = torch.tensor(tokens), torch.tensor(owners)
    is_image = ids == reference.model.config.image_token_id
    inputs = model.text_model.embed_tokens(ids)
    inputs[is_image] = model.connector(patches)[0]
    is_seen = ((own == 0) | (own == own[:, None])).tril()
    output = model.text_model(
        inputs_embeds=inputs[None],
        attention_mask=torch.where(is_seen, 0, -1e9).to(inputs.dtype)[None, None],
        position_ids=torch.tensor([positions]),
        output_attentions=True,
        output_hidden_states=True,
    )
    rows = list(named)
    attention = torch.cat(output.attentions, 1)[0][:, rows][..., is_image].transpose(0, 1)
    states = output.hidden_states[state_block(reference) + 1][0, rows].float()
    states = functional.rms_norm(states, states.shape[1:])
    return Observed(patches[0], attention.contiguous(), states, torch.stack(list(named.values())))


def choose_photos(photos: list[Photo], count: int) -> list[Photo]:
    """Those whose captions name at least two kinds of thing, as they teach the most."""

    def labels(photo: Photo) -> set[str]:
        found = (named_boxes(words_of(caption), photo.boxes) for caption in photo.captions)
        return {boxes[0].label for named in found for boxes in named.values()}

    rich = [photo for photo in photos if len(labels(photo)) >= 2]
    return random.Random(0).sample(rich, len(rich))[:count]


def observe_all(
    reference: Reference, photos: list[Photo], request: str, work: Path
) -> list[Observed]:
    """Each is kept in `work`, so that a stopped run goes on."""
    work.mkdir(parents=True, exist_ok=True)
    paths = [work / f"{photo.path.stem}.pt" for photo in photos]
    for photo, path in zip(photos, paths, strict=True):
        if not path.exists():
            with replacing(path) as file:
                torch.save(vars(observe(reference, photo, request)), file)
    return [Observed(**torch.load(path)) for path in paths]


def scores_of(readout: Readout, seen: Observed) -> Tensor:
    scores: Tensor = readout(seen.patches.float(), seen.attention.float(), seen.states)
    return scores


def box_loss(scores: Tensor, inside: Tensor) -> Tensor:
    """The map should lie in the boxes, and also cover them."""
    shares = scores.log_softmax(1)
    within = -(shares + (inside + 1e-6).log()).logsumexp(1)
    covering = -(shares * functional.normalize(inside, p=1, dim=1)).sum(1)
    return (within + covering).mean()


@torch.no_grad()
def pointing(readout: Readout, observed: list[Observed]) -> float:
    peaks = ((seen, scores_of(readout.eval(), seen).argmax(1, keepdim=True)) for seen in observed)
    return float(
        torch.cat([seen.inside.gather(1, peak) > 0.5 for seen, peak in peaks]).float().mean()
    )


def train_readout(observed: list[Observed], epochs: int) -> Readout:
    torch.manual_seed(0)
    first = observed[0]
    readout = Readout(first.attention.shape[1], first.states.shape[1], first.patches.shape[1])
    gains = [readout.head_logits, readout.prior_gain, readout.likeness_gain]
    layers = [*readout.keys.parameters(), *readout.query.parameters()]
    groups = [{"params": gains, "weight_decay": 0.0}, {"params": layers, "weight_decay": 0.5}]
    optimiser = torch.optim.AdamW(groups)
    steps = epochs * (len(observed) // PHOTOS_A_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [0.05, 0.002], total_steps=steps)
    rng = random.Random(0)
    for _ in range(steps):
        for seen in rng.sample(observed, PHOTOS_A_STEP):
            torch.autograd.backward(box_loss(scores_of(readout, seen), seen.inside))
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return readout.eval()
