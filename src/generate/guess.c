#include "generate/guess.h"

#include "platform/embed.h"

#include <string.h>

/* One text to a line; see "Guessing" in docs/language-models.md. */
EMBED(prose_sample, "generate/usual_prose.txt");

enum { LONGEST_MATCH = 6, MOST_USES_OF_RARE = 4, MOST_GUESSES = MOST_NODES - 1 };
/* A precedent in the text itself counts for more than one in the sample. Those that match equally
 * far share their chance with this much doubt, which goes to those that match less far. */
static const float OWN_WEIGHT = 3, DOUBT = 10;
static const float DEAREST = 0.9f; /* so that a forced token is always read ahead */

/* A place whose last few tokens were the same as now. */
typedef struct precedent {
    int next, matched;
    float weight;
} precedent;

/* ---- The sample ---- */

static int encode_sample(const bpe *tokenizer, const template_part *opening, int *tokens) {
    int count = 0;
    tokens[count++] = NO_TOKEN;
    for (const char *line = prose_sample; *line;) {
        char text[LONGEST_BPE_TEXT] = " ";
        size_t length = strcspn(line, "\n");
        memcpy(text + 1, line, MIN(length, sizeof text - 2));
        line += length + (line[length] == '\n');
        memcpy(tokens + count, opening->tokens, opening->count * sizeof *tokens);
        count += opening->count;
        count += bpe_encode(tokenizer, text, tokens + count);
        tokens[count++] = NO_TOKEN;
    }
    return count;
}

/* A counting sort of the places by their tokens. */
static void index_sample(usual_prose *self, int count, arena *arena) {
    int rare = self->vocabulary_size;
    int *uses = arena_alloc(arena, rare, sizeof *uses), *ends = self->starts;
    if (!uses)
        return;
    for (int at = 0; at < count; at++)
        if (self->tokens[at] != NO_TOKEN)
            uses[self->tokens[at]]++;
    for (int token = 0; token < rare; token++)
        ends[uses[token] > MOST_USES_OF_RARE ? token : rare] += uses[token];
    for (int token = 1; token <= rare + 1; token++)
        ends[token] += ends[token - 1];
    for (int at = 0; at < count; at++) {
        int token = self->tokens[at];
        if (token != NO_TOKEN)
            self->places[--ends[uses[token] > MOST_USES_OF_RARE ? token : rare]] = at;
    }
}

usual_prose usual_prose_new(const bpe *tokenizer, const template_part *opening, arena *owner) {
    size_t most = opening->count + 3; /* a byte gives at most a token */
    for (const char *at = prose_sample; *at; at++)
        most += *at == '\n' ? opening->count + 2 : 1;
    usual_prose self = {tokenizer->size, arena_alloc(owner, most, sizeof(int)),
                        .starts = arena_alloc(owner, tokenizer->size + 2, sizeof(int)),
                        .places = arena_alloc(owner, most, sizeof(int))};
    if (owner->failed)
        return self;
    arena scratch = {0};
    index_sample(&self, encode_sample(tokenizer, opening, self.tokens), &scratch);
    owner->failed |= scratch.failed;
    arena_free(&scratch);
    return self;
}

/* ---- Guessing ---- */

guesser guesser_new(const usual_prose *prose, const bpe *tokenizer, const char *likely,
                    token_list prompt, int most_tokens, arena *arena) {
    size_t likely_bytes = likely ? strlen(likely) : 0;
    size_t most = 2 + likely_bytes + prompt.count + most_tokens + MOST_NODES;
    size_t most_precedents = most + prose->starts[prose->vocabulary_size + 1];
    guesser self = {prose, arena_alloc(arena, most, sizeof(int)),
                    .chances = new_rows(arena, 1, prose->vocabulary_size),
                    .precedents = arena_alloc(arena, most_precedents, sizeof(precedent))};
    if (arena->failed)
        return self;
    int *end = self.tokens;
    *end++ = NO_TOKEN;
    if (likely && likely_bytes <= LONGEST_BPE_TEXT)
        end += bpe_encode(tokenizer, likely, end);
    *end++ = NO_TOKEN;
    memcpy(end, prompt.tokens, prompt.count * sizeof *end);
    self.reply = end + prompt.count;
    return self;
}

/* Every text has NO_TOKEN before it, which ends a match. */
static precedent precedent_at(const int *place, const int *last, float weight) {
    int matched = 0;
    while (matched < LONGEST_MATCH && last[-matched] != NO_TOKEN &&
           place[-matched] == last[-matched])
        matched++;
    return (precedent){place[1], matched, weight};
}

/* After a rare token, what follows any rare one is the best that can be said. */
static int find_precedents(const guesser *self, const int *last) {
    const usual_prose *prose = self->prose;
    int count = 0, listed = *last;
    if (listed == NO_TOKEN || prose->starts[listed] == prose->starts[listed + 1])
        listed = prose->vocabulary_size;
    for (int i = prose->starts[listed]; i < prose->starts[listed + 1]; i++)
        self->precedents[count++] = precedent_at(prose->tokens + prose->places[i], last, 1);
    for (const int *place = self->tokens; place < last; place++)
        if (*place == *last && *place != NO_TOKEN)
            self->precedents[count++] = precedent_at(place, last, OWN_WEIGHT);
    return count;
}

/* Fills `chances` by interpolating between the lengths of match, much as Witten and Bell do. */
static void weigh_precedents(const guesser *self, int count) {
    float weights[LONGEST_MATCH + 1] = {0}, worths[LONGEST_MATCH + 1], left = 1, so_far = 0;
    for (int i = 0; i < count; i++)
        weights[self->precedents[i].matched] += self->precedents[i].weight;
    for (int matched = LONGEST_MATCH; matched >= 0; matched--) {
        so_far += weights[matched];
        worths[matched] = left / (so_far + DOUBT);
        left = worths[matched] * DOUBT;
    }
    for (int matched = 1; matched <= LONGEST_MATCH; matched++)
        worths[matched] += worths[matched - 1];
    for (const precedent *own = self->precedents; own < self->precedents + count; own++)
        if (own->next != NO_TOKEN)
            self->chances[own->next] += own->weight * worths[own->matched];
}

typedef struct {
    int token, parent;
    float chance; /* that the text comes this way */
} candidate;

typedef struct {
    candidate best[MOST_GUESSES + 1]; /* the likeliest last */
    int count;
} shortlist;

static void offer(shortlist *list, candidate offered) {
    int at = list->count++;
    for (; at > 0 && list->best[at - 1].chance > offered.chance; at--)
        list->best[at] = list->best[at - 1];
    list->best[at] = offered;
    if (list->count > MOST_GUESSES)
        memmove(list->best, list->best + 1, --list->count * sizeof *list->best);
}

static void offer_children(const guesser *self, const int *last, candidate child, float least,
                           shortlist *list) {
    int count = find_precedents(self, last);
    weigh_precedents(self, count);
    for (int i = 0; i < count; i++) {
        int token = self->precedents[i].next;
        if (token == NO_TOKEN)
            continue;
        float chance = child.chance * self->chances[token];
        self->chances[token] = 0;
        if (chance > least)
            offer(list, (candidate){token, child.parent, chance});
    }
}

/* The tree grows by its likeliest candidate, for as long as that is worth its price. A text
 * that is unlike the sample, as JSON is, soon raises the price. */
guess_tree guess_after(guesser *self, int length, token_list forced, int room,
                       guess_prices prices) {
    guess_tree tree = {.count = 1};
    shortlist list = {0};
    float distrust = MAX(1, (self->expected + 1) / (float)(self->followed + 1));
    for (float chance = 1; tree.count < MOST_NODES;) {
        int newest = tree.count - 1, depth = depth_of(&tree, newest);
        int *last = self->reply + length - 1 + depth;
        for (int node = newest, back = 0; node > 0; node = tree.parents[node])
            last[-back++] = tree.tokens[node];
        float price = newest < prices.cheap_count ? prices.cheap : prices.dear;
        price = MIN(price * distrust, DEAREST);
        if (depth < MIN(forced.count, room))
            offer(&list, (candidate){forced.tokens[depth], newest, chance});
        else if (depth < room && chance > price)
            offer_children(self, last, (candidate){.parent = newest, .chance = chance}, price,
                           &list);
        if (list.count == 0 || list.best[list.count - 1].chance <= price)
            break;
        candidate taken = list.best[--list.count];
        tree.tokens[tree.count] = taken.token;
        tree.parents[tree.count++] = taken.parent;
        chance = taken.chance;
        self->expected += chance;
    }
    return tree;
}
