/* A Vision Transformer (Dosovitskiy et al. 2021). */
#include "encoder/encoder.h"
#include "encoder/stack.h"

#include <string.h>

typedef struct {
    encoder_spec base;
    int patch;
    int class_tokens; /* 1 or 0; it comes before the cells, and becomes the summary */
    linear embed;
    const float *positions; /* [tokens][width]; any class token is added in */
    stack_spec stack;
    merge_plan merging;
} vit_spec;

typedef struct {
    encoder base;
    const vit_spec *spec;
    stack *stack;
    const uint8_t *pixels;
    float *grid;
} vit_encoder;

static void cut_patch(const vit_encoder *self, int cell, float *values) {
    const photo_format *photo = &self->spec->base.photo;
    size_t patch = self->spec->patch, columns = self->spec->base.grid.shape.columns;
    size_t corner = cell / columns * patch * photo->columns + cell % columns * patch;
    for (size_t y = 0; y < patch; y++)
        normalise_pixels(photo, self->pixels + (corner + y * photo->columns) * 3, (int)patch,
                         values + y * patch * 3);
}

static void embed_patches(const void *input, token_band band) {
    const vit_encoder *self = input;
    const vit_spec *spec = self->spec;
    size_t inputs = spec->embed.inputs, width = spec->stack.shape.width;
    int first_patch = band.first == 0 ? spec->class_tokens : 0;
    memset(band.spare, 0, inputs * sizeof(float));
    for (int row = first_patch; row < band.rows; row++)
        cut_patch(self, band.first + row - spec->class_tokens, band.spare + row * inputs);
    linear_apply(&spec->embed, band.workspace, band.spare, inputs, band.rows, band.values);
    memset(band.values, 0, first_patch * width * sizeof(float)); /* the class token has none */
    band.workspace->machine->kernels->add(band.values, spec->positions + band.first * width,
                                          band.rows * (int)width);
}

static const float *run(encoder *base, const uint8_t *pixels) {
    vit_encoder *self = (vit_encoder *)base;
    const vit_spec *spec = self->spec;
    self->pixels = pixels;
    const float *tokens = stack_run(self->stack, embed_patches, self, &spec->merging);
    if (!tokens || !spec->class_tokens)
        return tokens;
    grid_pack(spec->base.grid, tokens, tokens + spec->stack.shape.width, self->grid);
    return self->grid;
}

static encoder *new_encoder(const encoder_spec *base, const machine *machine, arena *arena) {
    const vit_spec *spec = (const vit_spec *)base;
    vit_encoder *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (vit_encoder){
        .base = {run},
        .spec = spec,
        .stack = stack_new(&spec->stack, machine, arena),
        .grid = new_rows(arena, 1, grid_length(base->grid.shape)),
    };
    return arena->failed ? NULL : &self->base;
}

const encoder_spec *vit_read(model_reader *reader, photo_format photo, arena *arena) {
    const cJSON *section = member(reader->file->header, "encoder");
    stack_shape shape = read_stack_shape(reader, section);
    int patch = read_int(reader, section, "patch", 1, LARGEST_PATCH);
    int rows = photo.rows / patch, columns = photo.columns / patch;
    vit_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    if (!spec || !require(reader, rows * columns >= 1 && rows * columns <= MAX_CELLS,
                          "the photo must hold 1 to %d patches", MAX_CELLS))
        return NULL;
    spec->class_tokens = !cJSON_IsTrue(member(section, "cells_only"));
    spec->stack.has_tanh_gelu = cJSON_IsTrue(member(section, "tanh_gelu"));
    grid_layout layout = {{rows, columns, shape.width}, shape.width};
    if (spec->class_tokens)
        layout = grid_with_summary(rows, columns, shape.width);
    spec->base = (encoder_spec){photo, layout, new_encoder};
    spec->patch = patch;
    spec->stack.shape = shape;
    spec->stack.is_paced = true;
    spec->stack.tokens = spec->class_tokens + rows * columns;
    spec->merging = read_merge_plan(reader, "cells", shape.blocks);
    spec->merging.size_power = 0.5f; /* captions are worse with 1, since cells are no true copies */
    if (spec->class_tokens)
        spec->merging.spared = 0;
    spec->positions = read_float_table(reader, "vit.positions", spec->stack.tokens, shape.width);

    layer_reader layers = {reader, arena, .prefix = "vit."};
    spec->embed = read_linear(&layers, "embed", patch * patch * 3, shape.width);
    spec->stack.last_norm = read_norm(&layers, "last_norm", &shape);
    for (int i = 0; i < shape.blocks; i++)
        stack_read_block(&spec->stack, &layers, i);
    return reader->failed || arena->failed ? NULL : &spec->base;
}
