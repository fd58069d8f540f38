/* check_guesses MODEL: guessing and sharing change no bit of what a language model gives, and the
 * guesses follow their precedents. */
#include "../check.h"
#include "generate/chat.h"
#include "pipeline/model.h"

#include <string.h>

enum { ROUNDS = 6, TEXTS = 3, LONGEST = 150, TOKENS_USED = 5 };

static uint32_t seed = 25;

static int below(int limit) {
    seed = seed * 1664525 + 1013904223;
    return (int)((seed >> 8) % (unsigned)limit);
}

/* So few different tokens are used that a random guess is often right. */
static guess_tree random_tree(void) {
    guess_tree tree = {.count = 1 + below(MOST_NODES)};
    for (int node = 1; node < tree.count; node++) {
        tree.tokens[node] = below(TOKENS_USED);
        tree.parents[node] = below(node);
    }
    return tree;
}

typedef struct {
    int tokens[LONGEST], prompt_length;
    float *embeddings;
    llama_sequence guessing, plain;
} text;

static llama_run run_of(const llama_spec *spec, const text *text, llama_sequence *sequence, int end,
                        guess_tree guesses) {
    int length = sequence->length;
    CHECK(llama_sequence_make_room(sequence, spec, end - length));
    return (llama_run){sequence, text->embeddings + (size_t)length * spec->shape.width,
                       end - length, guesses};
}

static void check_same_floats(const float *one, const float *other, int count) {
    for (int i = 0; i < count; i++)
        CHECK(one[i] == other[i]);
}

/* The plain sequence catches up by itself, on one thread and with no guess. */
static void check_against_plain(const llama_spec *spec, llama *llama, text *text) {
    llama_run run =
        run_of(spec, text, &text->plain, text->guessing.length, (guess_tree){.count = 1});
    CHECK(llama_read_runs(llama, &run, 1, false));
    const llama_output *got = last_output(&text->guessing), *wanted = last_output(&text->plain);
    check_same_floats(got->logits, wanted->logits, spec->vocabulary_size);
    check_same_floats(got->state, wanted->state, spec->shape.width);
    check_same_floats(got->attention, wanted->attention, text->prompt_length);
}

/* They all start with the first one's tokens, for as long as it returns. */
static int make_texts(const llama_spec *spec, text *texts, arena *arena) {
    int shared = below(30);
    for (text *own = texts; own < texts + TEXTS; own++) {
        own->prompt_length = shared + 1 + below(LONGEST - 60);
        own->embeddings = new_rows(arena, LONGEST, spec->shape.width);
        own->guessing = llama_sequence_new(spec, LONGEST, arena);
        own->plain = llama_sequence_new(spec, LONGEST, arena);
        for (size_t at = 0; at < LONGEST; at++) {
            own->tokens[at] =
                own > texts && (int)at < shared ? texts->tokens[at] : below(TOKENS_USED);
            linear_row(&spec->embedding, own->tokens[at], own->embeddings + at * spec->shape.width);
        }
    }
    return shared;
}

/* Returns how many guesses were followed that did not lie in their own positions. */
static int check_round(const llama_spec *spec, int threads) {
    arena arena = {0};
    machine one = {kernels_choose(NULL), NULL}, several = {one.kernels, pool_new(threads)};
    llama *plain = llama_new(spec, &one, &arena), *llama = llama_new(spec, &several, &arena);
    text texts[TEXTS];
    int shared = make_texts(spec, texts, &arena), moved = 0;
    llama_run runs[TEXTS] = {
        run_of(spec, texts, &texts->guessing, texts->prompt_length, random_tree())};
    CHECK(llama_read_runs(llama, runs, 1, false));
    CHECK(llama_sequence_make_room(&texts[1].guessing, spec, shared + 1));
    llama_sequence_borrow(&texts[1].guessing, spec, &texts->guessing, shared);
    for (int i = 1; i < TEXTS; i++)
        runs[i] =
            run_of(spec, &texts[i], &texts[i].guessing, texts[i].prompt_length, random_tree());
    CHECK(llama_read_runs(llama, runs + 1, TEXTS - 1, false));
    for (int pass = 0; pass < 8; pass++) {
        for (int i = 0; i < TEXTS; i++) {
            llama_sequence *own = &texts[i].guessing;
            check_against_plain(spec, plain, &texts[i]);
            while (llama_sequence_follow(own, spec, texts[i].tokens[own->length])) {
                check_against_plain(spec, plain, &texts[i]);
                moved += own->root + own->node != own->length - 1;
            }
            if (below(4) == 0 && own->length > texts[i].prompt_length) {
                texts[i].plain.length = --own->length;
                for (int token = 0; token < TOKENS_USED; token++)
                    CHECK(!llama_sequence_follow(own, spec, token));
            }
            runs[i] = run_of(spec, &texts[i], own, own->length + 1, random_tree());
        }
        CHECK(llama_read_runs(llama, runs, TEXTS, false));
    }
    for (int i = 0; i < TEXTS; i++) {
        llama_sequence_free(&texts[i].guessing);
        llama_sequence_free(&texts[i].plain);
    }
    pool_free(several.pool);
    arena_free(&arena);
    return moved;
}

/* How much of `wanted` the tree holds, when the reply so far is `reply`. */
static int guessed(const chat_spec *chat, const char *likely, const char *prompt, const char *reply,
                   const char *wanted, int room) {
    arena arena = {0};
    int asked[100], next[100], count = bpe_encode(&chat->tokenizer, wanted, next), found = 0;
    token_list list = {asked, bpe_encode(&chat->tokenizer, prompt, asked)};
    guesser guesser = guesser_new(&chat->prose, &chat->tokenizer, likely, list, 100, &arena);
    int length = bpe_encode(&chat->tokenizer, reply, guesser.reply);
    guess_tree tree =
        guess_after(&guesser, length, (token_list){0}, room, (guess_prices){5, 0.05f, 0.3f});
    for (int node = 1, parent = 0; node < tree.count && found < count; node++)
        if (tree.parents[node] == parent && tree.tokens[node] == next[found]) {
            parent = node;
            found++;
        }
    arena_free(&arena);
    return found;
}

static void check_guesser(const chat_spec *chat) {
    CHECK(guessed(chat, NULL, "", "xq7#kz", "%jv~", 9) == 0);
    CHECK(guessed(chat, NULL, "xq7#kz%jv~", "xq7#kz", "%jv~", 9) == 4);
    CHECK(guessed(chat, "xq7#kz%jv~", "", "xq7#kz", "%jv~", 9) == 4);
    CHECK(guessed(chat, NULL, "", "xq7#kz%jv~xq7#kz", "%jv~", 2) == 2);
    CHECK(guessed(chat, NULL, "", " The image dep", "icts", 9) == 4);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    caption_model *model = caption_model_open(argv[1], NULL);
    CHECK(model && model->chat);
    int moved = 0;
    for (int round = 0; round < ROUNDS; round++)
        moved += check_round(model->chat->llama, 1 + round);
    CHECK(moved > ROUNDS);
    check_guesser(model->chat);
    caption_model_free(model);
    return 0;
}
