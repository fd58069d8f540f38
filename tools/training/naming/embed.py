"""Gives the names their vectors, their grammar, and a first prior by how usual they are."""

from collections import Counter, defaultdict
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from tools.data import wordnet
from tools.data.entries import KINDS, Entry
from tools.data.grammar import article_of, number_of, plural_of
from tools.networks.memory import Memory
from tools.training.naming.names import build_entries, rule
from tools.training.naming.pretrained import Pretrained

# Log probabilities, by the language model.
RAREST, RAREST_ANIMAL, USUAL = -29, -35, -13
# These weights were chosen on ImageNet's validation pictures.
USUALNESS_WEIGHT, COHERENCE_WEIGHT, SOFTENING = 0.15, 5, 0.8
FAMILY_PRIOR, PENALISED_PRIOR = -2, -2
COHERENT, NEAREST_RELATIVES = 0.5, 3


def usualness(entries: list[Entry], models: Pretrained) -> tuple[Tensor, Tensor]:
    """Each name's log probability, and how much likelier it is without an article than with one."""
    names = [wordnet.capitalised().get(entry.name, entry.name) for entry in entries]
    counted = models.log_probabilities([f"{article_of(name.lower())} {name}" for name in names])
    bare = models.log_probabilities(names)
    return torch.logaddexp(counted, bare), bare - counted


def with_grammar(entry: Entry, bareness: float) -> Entry:
    number = "count" if entry.category in KINDS else number_of(entry.name, entry.category, bareness)
    plural = plural_of(entry.name) if number == "count" else entry.name
    return replace(entry, number=number, plural=plural, article=article_of(entry.name))


def prompt_of(entry: Entry, entries: list[Entry], is_ambiguous: bool) -> str:
    phrase = f"{entry.article} {entry.name}" if entry.number == "count" else entry.name
    if entry.category in KINDS:
        return phrase
    if not is_ambiguous or not entry.meaning:
        return f"a photo of {phrase}"
    if entry.parent >= 0:
        return f"a photo of {phrase}, a type of {entries[entry.parent].name}"
    if entry.category in ("animal", "plant", "food"):
        return f"a photo of {phrase}, a type of {entry.category}"
    above = wordnet.ancestors(wordnet.synsets()[entry.meaning])[1]
    return f"a photo of {phrase}, a type of {above.lemmas[0]}"


def coherence(entries: list[Entry], vectors: Tensor) -> Tensor:
    """How like its WordNet relatives each name is to SigLIP: a "poacher" is no fish to it."""
    unit = functional.normalize(vectors)
    above = {
        index: wordnet.ancestors(wordnet.synsets()[entry.meaning])
        for index, entry in enumerate(entries)
        if entry.meaning
    }
    members = defaultdict(list)
    for index, synsets in above.items():
        for synset in synsets:
            members[synset].append(index)
    result = torch.ones(len(unit))
    for index, synsets in above.items():
        relatives = next(members[s] for s in synsets if len(members[s]) > 4 * NEAREST_RELATIVES)
        result[index] = (unit[relatives] @ unit[index]).topk(NEAREST_RELATIVES + 1)[0][1:].mean()
    return result


def with_rule_penalties(memory: Memory) -> Memory:
    meanings = (wordnet.synsets().get(entry.meaning) for entry in memory.entries)
    is_penalised = [
        bool(own and rule("penalised") & set(wordnet.ancestors(own))) for own in meanings
    ]
    return replace(memory, priors=memory.priors + PENALISED_PRIOR * torch.tensor(is_penalised))


def first_memory(models: Pretrained) -> Memory:
    candidates = build_entries()
    usual, bareness = usualness(candidates, models)
    parents = {entry.parent for entry in candidates}
    kept = [
        index
        for index, entry in enumerate(candidates)
        if usual[index] > (RAREST_ANIMAL if entry.category == "animal" else RAREST)
        or not entry.meaning
        or index in parents
    ]
    places = {old: new for new, old in enumerate(kept)} | {-1: -1}
    entries = [with_grammar(candidates[index], float(bareness[index])) for index in kept]
    entries = [replace(entry, parent=places[entry.parent]) for entry in entries]

    uses = Counter(entry.name for entry in entries)
    prompts = []
    for entry in entries:
        first = wordnet.senses().get(entry.name, [None])[0]
        is_ambiguous = uses[entry.name] > 1 or (first is not None and first.offset != entry.meaning)
        prompts.append(prompt_of(entry, entries, is_ambiguous))
    vectors = models.vectors([f"this is {text}." for text in prompts])
    vectors = SOFTENING * (vectors - vectors.mean(0))
    priors = USUALNESS_WEIGHT * (usual[kept].clamp_max(USUAL) - USUAL)
    priors[[index for index, entry in enumerate(entries) if not entry.meaning]] = 0
    # Or "a chart" would win over each sort of chart. It still gets their shares.
    priors[[e.parent for e in entries if e.category in KINDS and e.parent >= 0]] = FAMILY_PRIOR
    priors += COHERENCE_WEIGHT * (coherence(entries, vectors) - COHERENT).clamp_max(0)
    return Memory(entries, vectors, priors)
