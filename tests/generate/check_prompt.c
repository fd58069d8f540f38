/* check_prompt MODEL: a message may hold several pictures and texts, in any order. */
#include "../check.h"
#include "generate/prompt.h"
#include "kernels/pool.h"
#include "pipeline/model.h"

static caption_grid *grid_of(const caption_model *model, int seed) {
    caption_grid *grid = grid_alloc(model->grid, NULL);
    CHECK(grid);
    for (size_t i = 0; i < grid_length(model->grid); i++)
        grid->values[i] = (float)(i * seed % 17) / 17;
    return grid;
}

static int first_mapped(const chat_prompt *prompt, int image_tokens) {
    int first = -1, count = 0;
    for (int at = prompt->count - 1; at >= 0; at--)
        if (prompt->cells[at] >= 0) {
            first = at;
            count++;
        }
    CHECK(count == image_tokens);
    return first;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    caption_model *model = caption_model_open(argv[1], NULL);
    CHECK(model && model->chat);
    const llama_spec *llama = model->chat->llama;
    machine machine = {.kernels = kernels_choose(NULL), .pool = pool_new(1)};
    caption_grid *grids[] = {grid_of(model, 3), grid_of(model, 5)};
    picture_views pictures[] = {{.grid = grids[0]}, {.grid = grids[1]}};
    prompt_chunk chunks[] = {
        {.text = "Is"}, {.picture = &pictures[0]}, {.text = " like"}, {.picture = &pictures[1]}};
    arena arena = {0};
    int starts[2];
    for (int i = 0; i < 2; i++) {
        chat_prompt both, alone;
        chat_message whole = {chunks, COUNT_OF(chunks), .mapped = &pictures[i]};
        chat_message part = {&chunks[1 + 2 * i], 1, .mapped = &pictures[i]};
        CHECK(chat_prompt_new(&both, model->chat, &machine, &whole, "", NULL, &arena, NULL));
        CHECK(chat_prompt_new(&alone, model->chat, &machine, &part, "", NULL, &arena, NULL));
        starts[i] = first_mapped(&both, llama->image_tokens);
        size_t width = llama->shape.width, own = first_mapped(&alone, llama->image_tokens);
        for (size_t at = 0; at < llama->image_tokens * width; at++)
            CHECK(both.embeddings[starts[i] * width + at] == alone.embeddings[own * width + at]);
    }
    CHECK(starts[1] > starts[0] + llama->image_tokens);
    arena_free(&arena);
    pool_free(machine.pool);
    caption_grid_free(grids[0]);
    caption_grid_free(grids[1]);
    caption_model_free(model);
    return 0;
}
