"""Makes training items of the further pictures."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tools.data.colours import Palette, palette_of
from tools.data.corpus import Photo
from tools.data.entries import Entry
from tools.data.further import Picture
from tools.data.vocabulary import split_words
from tools.networks.memory import Memory
from tools.training.naming.grids import Encoded
from tools.training.naming.mentions import phrases_of
from tools.training.naming.objective import Item, slots_of
from tools.training.naming.pretrained import Pretrained
from tools.training.naming.spelling import Slot
from tools.training.naming.templates import Evidence, caption_of, choose_phrases

# No collection has maps, documents or diagrams. So some pictures are shown again as if the memory
# had found such a kind, and the decoder learns to say whichever it is given.
RELABELLED_GRAPHICS, RELABELLED_OTHERS = 0.7, 0.06
# Plain backgrounds get no higher rate than other settings, or they would be seen everywhere.
IMITATED_PHOTOS, IMITATED_BARE_PHOTOS = 0.25, 0.1
FAMILIAR_USES = 100


def subject_of(picture: Picture, slots: Sequence[Slot]) -> Slot:
    """The first thing that bears out the picture's class, if it has one; otherwise the first."""
    things = [slot for slot in slots[1:] if slot.share > slots[1].share / 4]
    return next((slot for slot in things if picture.label in phrases_of(slot.entry)), slots[1])


def is_familiar(memory: Memory, entry: Entry, uses: Counter[str]) -> bool:
    if uses[entry.name.split()[-1]] >= FAMILIAR_USES:
        return True
    return entry.parent >= 0 and is_familiar(memory, memory.entries[entry.parent], uses)


def labelled_items(
    pictures: Sequence[Picture],
    encoded: Encoded,
    memory: Memory,
    models: Pretrained,
    photos: Sequence[Photo],
) -> list[Item]:
    """A template says less than people do in `photos`. So where they name the same thing, and for
    most other photos too, its caption gets a style of its own, which the model never writes in."""
    style = 1 + max(photo.style for photo in photos)
    uses = Counter(word for own in photos for text in own.captions for word in split_words(text))
    work = models.work
    if not work.has("palettes"):
        work.save("palettes", {at: vars(palette_of(encoded.photos[at])) for at in encoded.readable})
    palettes, phrases = work.load("palettes"), choose_phrases(models, encoded.vectors)
    found, chooser, items = memory.retrieve(encoded.vectors), random.Random(0), []
    imitator = random.Random(1)
    graphics = [at for at, entry in enumerate(memory.entries) if entry.category == "graphic"]
    for at in encoded.readable:
        item = Item(encoded.photos[at], encoded.records[at], encoded.vectors[at], found[at])
        versions = [item]
        is_graphic = int(item.found.entries[0]) in graphics
        if chooser.random() < (RELABELLED_GRAPHICS if is_graphic else RELABELLED_OTHERS):
            entries = item.found.entries.clone()
            entries[0] = chooser.choice(graphics)
            versions.append(replace(item, found=replace(item.found, entries=entries)))
        for version in versions:
            slots = slots_of(memory, version)
            subject, kind = subject_of(pictures[at], slots), slots[0].entry
            if kind.category == "photo" and subject.entry.category in ("person", "event"):
                continue  # people's captions cover these better
            own = {category: chosen[at] for category, chosen in phrases.items()}
            seen = Evidence(kind, subject.entry, subject.share, own, Palette(**palettes[at]))
            text = caption_of(seen)
            rate = IMITATED_BARE_PHOTOS if text.startswith("a photo") else IMITATED_PHOTOS
            is_new = not is_familiar(memory, subject.entry, uses)
            is_imitated = kind.category != "photo" or (is_new and imitator.random() < rate)
            photo = Photo(item.photo.path, (text,), style=0 if is_imitated else style)
            items.append(replace(version, photo=photo))
    return items
