"""Trains siglip2-transformer's decoder, and finishes its kit."""

import argparse
import copy
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property

import numpy as np
import torch
from tqdm import tqdm

from tools.capfile.kit import SIGLIP2_REPOSITORY, assemble
from tools.capfile.model_file import ModelFile
from tools.capfile.naming import with_name_tokens
from tools.data.corpus import read_photos
from tools.data.vocabulary import END, FIRST_START, Vocabulary
from tools.networks.copy_decoder import CopyDecoder
from tools.training.naming.examples import Example, Speller, Style
from tools.training.naming.export import MERGING, finished_kit
from tools.training.naming.grids import Encoded, cells_of, encode_list, vectors_of
from tools.training.naming.inherit import inherited
from tools.training.naming.matching import fitted_rules
from tools.training.naming.material import Material
from tools.training.naming.objective import NamingObjective
from tools.training.naming.spelling import slots_of
from tools.training.naming.views import SiglipView
from tools.training.text_detector import fit_text_detector
from tools.training.trainer import Recipe, Stage, run_stage

RECIPE = Recipe(batch=192, learning_rate=3e-3, weight_decay=0.15, dropout=0.2, muon=True)
INHERITED_SHARE, COCO_SHARE, END_BONUS = 0.12, 0.45, 2
MIN_COUNT = 3
HELD_OUT = 400  # the first labelled pictures, on which designs are compared
PAIRED_VECTORS, PAIRED_GRIDS = 1000, 100  # pictures that both encoders see


@torch.no_grad()
def settle(network: CopyDecoder, first: CopyDecoder) -> None:
    """Trades a little detail for fewer inventions. The shares were chosen on held-out pictures."""
    for trained, start in zip(network.parameters(), first.parameters(), strict=True):
        trained.lerp_(start, INHERITED_SHARE)
    starts = network.decoder.embedding[FIRST_START:]
    starts[Style.LABEL].lerp_(starts[Style.COCO], COCO_SHARE)
    network.decoder.output_bias[END] += END_BONUS


class Run(Material):
    @cached_property
    def vocabulary(self) -> Vocabulary:
        texts = [self.pictures.labels[own.view.photo.path] for own in self.labelled[HELD_OUT:]]
        texts += [text for own in self.captioned for text in own.view.photo.captions]
        return with_name_tokens(Vocabulary.build(texts, len(Style), MIN_COUNT))

    @cached_property
    def speller(self) -> Speller:
        boxed = {box.label for own in self.captioned for box in own.view.photo.boxes}
        return Speller(self.vocabulary, frozenset(boxed))

    def examples(self, encoded: Sequence[Encoded], by_people: bool) -> list[Example]:
        found, examples = self.memory.retrieve(vectors_of(encoded)), []
        for at, (own, slots) in enumerate(zip(encoded, slots_of(self.memory, found), strict=True)):
            photo = own.view.photo
            style = Style.COCO if by_people else Style.LABEL
            texts = photo.captions if by_people else [self.pictures.labels[photo.path]]
            examples.append(self.speller.example(own, found[at], slots, style, texts))
        return examples

    def first_decoder(self) -> CopyDecoder:
        new, start = self.labelled[:PAIRED_VECTORS], self.arguments.start
        old = encode_list(self.work, start, "start", [own.view for own in new], self.threads)
        new_cells, old_cells = (
            cells_of(np.stack([own.record for own in side[:PAIRED_GRIDS]])) for side in (new, old)
        )
        torch.manual_seed(0)
        vectors = (vectors_of(new), vectors_of(old))
        file = ModelFile.read(start)
        return inherited(file, self.vocabulary, self.memory, (new_cells, old_cells), vectors)

    def decoder(self, epochs: int, recipe: Recipe = RECIPE) -> CopyDecoder:
        first = self.first_decoder()
        network, held_out = copy.deepcopy(first), self.examples(self.labelled[:HELD_OUT], False)
        held_paths = {own.encoded.view.photo.path for own in held_out}
        captioned = [own for own in self.captioned if own.view.photo.path not in held_paths]
        examples = self.examples(self.labelled[HELD_OUT:], False) + self.examples(captioned, True)
        objective = NamingObjective(network, self.memory, self.speller.watched, examples)

        def report(epoch: int) -> None:
            tqdm.write(f"epoch {epoch}: held-out loss {objective.mean_loss(held_out):.3f}")

        report(0)
        name = "decoder-" + "-".join(map(str, (len(examples), epochs, *astuple(recipe))))
        run_stage(network, Stage(name, recipe, objective, epochs, report), self.work, self.threads)
        settle(network, first)
        return network

    def kit(self, decoder: CopyDecoder) -> ModelFile:
        arguments, model = self.arguments, self.work.path("unfitted", ".cap")
        kit = finished_kit(self.towers, self.memory, decoder, self.vocabulary)
        kit.header["merging"] = MERGING
        assemble(kit, self.folder_of(SIGLIP2_REPOSITORY), model, arguments.program)
        views = [SiglipView(own) for own in read_photos(arguments.tuning)]
        tuning = encode_list(self.work, model, "merged-tuning", views, self.threads)
        kit.header["match"] |= fitted_rules(model, self.memory, tuning)
        photos, fonts = read_photos(arguments.data), sorted(arguments.fonts.rglob("*.ttf"))
        folder = self.work.folder / "text"
        kit.header["writing"] = fit_text_detector(self.work.encoder_file, photos, fonts, folder)
        kit.header["name"] = arguments.output.stem
        kit.header["provenance"] = {"data": [arguments.data.name, arguments.labels.name]}
        return kit


def train(arguments: argparse.Namespace) -> None:
    run = Run(arguments)
    run.kit(run.decoder(arguments.epochs)).write(arguments.output)
    print(f"Wrote {arguments.output}. Put it in models/ and run: caption --pull NAME")
