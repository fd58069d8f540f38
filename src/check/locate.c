/* Each cell is pooled with its neighbours, as if they were a whole picture, and is matched with the
 * text. What it shares with any text at all is taken away. */
#include "check/locate.h"

#include "search/result.h"

#include <string.h>

static const char ANY_PICTURE[] = "a photo";
/* Of logits, so that a map shows all of a large thing, and not its best cell alone. */
static const float TEMPERATURE = 2;

/* A bell, one cell wide, around `centre`. */
static void fill_window(const kernels *kernels, grid_shape shape, int centre, float *window) {
    for (int cell = 0; cell < cell_count(shape); cell++) {
        int down = cell / shape.columns - centre / shape.columns;
        int across = cell % shape.columns - centre % shape.columns;
        window[cell] = -0.5f * (float)MIN(down * down + across * across, 64);
    }
    kernels->softmax(window, cell_count(shape));
}

static bool embed_contrast(matcher *matcher, const char *text, float *contrast,
                           caption_error *error) {
    int width = text_vector_width(matcher->embedder);
    const float *vector = text_embed(matcher->embedder, text, error);
    if (!vector)
        return false;
    memcpy(contrast, vector, width * sizeof *contrast);
    vector = text_embed(matcher->embedder, ANY_PICTURE, error);
    if (!vector)
        return false;
    for (int i = 0; i < width; i++)
        contrast[i] -= vector[i];
    return true;
}

static bool fill_result(caption_result *result, matcher *matcher, const caption_grid *grid,
                        const char *text, caption_error *error) {
    const kernels *kernels = matcher->memory.workspace.machine->kernels;
    arena *arena = result_arena(result);
    int cells = cell_count(grid->shape);
    float *map = new_rows(arena, 1, cells), *window = new_rows(arena, 1, cells);
    float *contrast = new_rows(arena, 1, text_vector_width(matcher->embedder));
    caption_word *word = arena_alloc(arena, 1, sizeof *word);
    char *kept = arena_alloc(arena, strlen(text) + 1, 1);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (!embed_contrast(matcher, text, contrast, error))
        return false;
    for (int cell = 0; cell < cells; cell++) {
        fill_window(kernels, grid->shape, cell, window);
        memory_pool_part(&matcher->memory, grid->values, window);
        map[cell] =
            text_match_logit(matcher->embedder, matcher->memory.vector, contrast) / TEMPERATURE;
    }
    kernels->softmax(map, cells);
    memcpy(kept, text, strlen(text) + 1);
    *word = (caption_word){kept, 1, .attention = map, .is_keyword = true};
    return result_add_words(result, text, word, 1, grid->shape) || OUT_OF_MEMORY(error);
}

caption_result *locate_text(matcher *matcher, const caption_grid *grid, const char *text,
                            caption_error *error) {
    caption_result *result = result_new();
    if (!result)
        (void)OUT_OF_MEMORY(error);
    else if (fill_result(result, matcher, grid, text, error))
        return result;
    caption_result_free(result);
    return NULL;
}
