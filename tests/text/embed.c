/* Prints a line for each text on stdin, where a NUL ends each:
 *     embed MODEL tokens
 *     embed MODEL THREADS      the logit with the first text's vector, and then its own vector
 *     embed MODEL quickly      the same, from merged tokens */
#include "encoder/text_tower.h"
#include "platform/process.h"
#include "text/gemma.h"
#include "texts.h"

#include <string.h>

static bool print_tokens(const model_file *file, caption_error *error) {
    model_reader reader = {file, error, false};
    text_tower_sizes sizes = read_text_tower_sizes(&reader);
    gemma_tokenizer tokenizer = gemma_read(&reader, sizes.words);
    CHECK(!reader.failed);
    int tokens[LONGEST_BPE_TEXT];
    for (const char *text; (text = next_text()); putchar('\n')) {
        CHECK(gemma_encode(&tokenizer, text, tokens, sizes.positions, error));
        for (int i = 0; i < sizes.positions; i++)
            printf("%d ", tokens[i]);
    }
    return true;
}

static bool print_each(text_embedder *embedder, bool is_quick, caption_error *error) {
    static float first[MAX_WIDTH];
    int width = text_vector_width(embedder);
    const char *text;
    for (size_t line = 0; (text = next_text()); line++) {
        const float *vector = (is_quick ? text_embed_quickly : text_embed)(embedder, text, error);
        if (!vector)
            break;
        if (line == 0)
            memcpy(first, vector, width * sizeof *first);
        printf("%.9g", text_match_logit(embedder, first, vector));
        for (int i = 0; i < width; i++)
            printf(" %.9g", vector[i]);
        putchar('\n');
    }
    return error->status == CAPTION_OK;
}

static bool print_vectors(const model_file *file, const char *mode, caption_error *error) {
    bool is_quick = strcmp(mode, "quickly") == 0;
    int threads = is_quick ? 1 : (int)strtol(mode, NULL, 10);
    machine machine = {kernels_choose(NULL), pool_new(threads)};
    text_tower *tower = text_tower_new(file);
    CHECK(machine.kernels && machine.pool && tower && has_text_tower(file));
    arena arena = {0};
    text_embedder *embedder = text_embedder_new(tower, &machine, &arena, error);
    bool printed = embedder && print_each(embedder, is_quick, error);
    arena_free(&arena);
    text_tower_free(tower);
    pool_free(machine.pool);
    return printed;
}

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    CHECK(argc == 3);
    caption_error error = {0};
    model_file file = {0};
    bool printed = model_file_open(&file, argv[1], &error);
    if (printed && strcmp(argv[2], "tokens") == 0)
        printed = print_tokens(&file, &error);
    else if (printed)
        printed = print_vectors(&file, argv[2], &error);
    fputs(error.message, stderr);
    model_file_close(&file);
    return !printed;
}
