/* A Vision Transformer (Dosovitskiy et al. 2021). Only attention mixes tokens, so between two
 * attentions a thread takes a band of tokens through every layer while they are in its cache. */
#include "encoder/encoder.h"
#include "kernels/attention.h"
#include "model/layers.h"

#include <stdio.h>
#include <string.h>

/* A float model's bits depend on its bands, so those never depend on the machine. */
enum { FLOAT_BAND_ROWS = 24, FLOAT_BAND_STEP = 4, FLOAT_QUERIES = 48 };

typedef struct {
    layer_norm attention_norm, mlp_norm;
    linear qkv, project, mlp_up, mlp_down;
} vit_block;

typedef struct {
    encoder_spec base;
    stack_shape shape;
    int patch, tokens;
    int class_tokens; /* 1 or 0; it comes before the cells, and becomes the summary */
    bool has_tanh_gelu;
    linear embed;
    const float *positions; /* [tokens][width]; any class token is added in */
    vit_block blocks[MAX_BLOCKS];
    layer_norm last_norm;
    linear_extent extent;
} vit_spec;

/* What one thread works in. */
typedef struct {
    linear_workspace workspace;
    float *hidden;       /* [band][width] */
    float *intermediate; /* [band][the widest input or output] */
    float *head;         /* one head's keys and values, as attention wants them */
    float *weights;      /* [FLOAT_QUERIES][tokens], for float attention */
} scratch;

typedef struct {
    encoder base;
    const vit_spec *spec;
    pool *pool;
    machine one_thread;
    scratch *scratches;
    const uint8_t *pixels;
    int bands, band_step;
    int block;       /* whose attention comes next */
    int head_parts;  /* a head's queries are shared among this many tasks */
    float *residual; /* [tokens][width] */
    float *qkv;      /* [tokens][query | key | value]; attention's output replaces the query */
    float *grid;
} vit_encoder;

typedef struct {
    const vit_encoder *vit;
    const scratch *scratch;
    int first, rows;
    float *residual, *qkv;
} band;

static int band_start(const vit_encoder *self, int index) {
    int tokens = self->spec->tokens, steps = tokens / self->band_step;
    return index < self->bands ? index * steps / self->bands * self->band_step : tokens;
}

/* Returns the rows of the largest. */
static int plan_bands(vit_encoder *self) {
    const blocking *sizes = &self->one_thread.kernels->blocking;
    int tokens = self->spec->tokens, threads = pool_size(self->pool), most = 0;
    self->bands = tokens / FLOAT_BAND_ROWS;
    self->band_step = FLOAT_BAND_STEP;
    const layer *sample = &self->spec->blocks[0].qkv.layer;
    if (sample->packed) {
        int rows = sample->group_scales ? sizes->grouped_band_rows : sizes->band_rows;
        self->bands = round_up(MAX(1, tokens / rows), threads);
        self->bands = MIN(self->bands, tokens / MAX(sizes->tile_rows, FLOAT_BAND_ROWS));
        self->band_step = sizes->tile_rows;
    }
    self->bands = MAX(1, self->bands);
    for (int i = 0; i < self->bands; i++)
        most = MAX(most, band_start(self, i + 1) - band_start(self, i));
    return most;
}

static band band_at(const vit_encoder *self, int index, int thread) {
    const vit_spec *spec = self->spec;
    int first = band_start(self, index), end = band_start(self, index + 1);
    size_t at = (size_t)first * spec->shape.width;
    return (band){self,        &self->scratches[thread], first,
                  end - first, self->residual + at,      self->qkv + 3 * at};
}

static void apply(band band, const linear *linear, const float *input, float *output) {
    linear_apply(linear, &band.scratch->workspace, input, linear->inputs, band.rows, output);
}

static void cut_patch(const vit_encoder *self, int cell, float *values) {
    const photo_format *photo = &self->spec->base.photo;
    size_t patch = self->spec->patch, columns = self->spec->base.grid.shape.columns;
    size_t corner = cell / columns * patch * photo->columns + cell % columns * patch;
    for (size_t y = 0; y < patch; y++)
        normalise_pixels(photo, self->pixels + (corner + y * photo->columns) * 3, (int)patch,
                         values + y * patch * 3);
}

static void embed_patches(band band) {
    const vit_spec *spec = band.vit->spec;
    size_t inputs = spec->embed.inputs, width = spec->shape.width;
    int first_patch = band.first == 0 ? spec->class_tokens : 0;
    memset(band.scratch->intermediate, 0, inputs * sizeof(float));
    for (int row = first_patch; row < band.rows; row++)
        cut_patch(band.vit, band.first + row - spec->class_tokens,
                  band.scratch->intermediate + row * inputs);
    apply(band, &spec->embed, band.scratch->intermediate, band.residual);
    memset(band.residual, 0, first_patch * width * sizeof(float)); /* the class token has none */
    band.vit->one_thread.kernels->add(band.residual, spec->positions + band.first * width,
                                      band.rows * (int)width);
}

static void start_block(band band, const vit_block *block) {
    band.vit->one_thread.kernels->normalise(&block->attention_norm, band.residual, band.rows,
                                            band.scratch->hidden);
    apply(band, &block->qkv, band.scratch->hidden, band.qkv);
}

static void finish_block(band band, const vit_block *block) {
    const kernels *kernels = band.vit->one_thread.kernels;
    const stack_shape *shape = &band.vit->spec->shape;
    const scratch *scratch = band.scratch;
    linear_apply(&block->project, &scratch->workspace, band.qkv, linear_stride(&block->qkv),
                 band.rows, scratch->hidden);
    kernels->add(band.residual, scratch->hidden, band.rows * shape->width);
    kernels->normalise(&block->mlp_norm, band.residual, band.rows, scratch->hidden);
    apply(band, &block->mlp_up, scratch->hidden, scratch->intermediate);
    if (band.vit->spec->has_tanh_gelu)
        kernels->tanh_gelu(scratch->intermediate, band.rows * shape->hidden_width);
    else
        kernels->gelu(scratch->intermediate, band.rows * shape->hidden_width);
    apply(band, &block->mlp_down, scratch->intermediate, scratch->hidden);
    kernels->add(band.residual, scratch->hidden, band.rows * shape->width);
}

static void advance_band(void *job, int index, int thread) {
    const vit_encoder *self = job;
    const vit_spec *spec = self->spec;
    band band = band_at(self, index, thread);
    if (self->block == 0)
        embed_patches(band);
    else
        finish_block(band, &spec->blocks[self->block - 1]);
    if (self->block < spec->shape.blocks)
        start_block(band, &spec->blocks[self->block]);
    else
        self->one_thread.kernels->normalise(&spec->last_norm, band.residual, band.rows,
                                            band.residual);
}

static void attend_float(const kernels *kernels, const head_rows *rows, int first, int end,
                         const scratch *scratch) {
    head_kv head = head_at(scratch->head, 0, rows->count, rows->width);
    head_store(head, 0, rows->count, rows->keys, rows->values, rows->stride);
    for (; first < end; first += FLOAT_QUERIES) {
        matrix own = {rows->queries + first * rows->stride, rows->stride};
        head_attend(kernels, head, own, MIN(FLOAT_QUERIES, end - first), NULL, scratch->weights,
                    own);
    }
}

static void attend(void *job, int task, int thread) {
    const vit_encoder *self = job;
    const vit_spec *spec = self->spec;
    size_t width = spec->shape.width;
    int head_width = spec->shape.width / spec->shape.heads, part = task % self->head_parts;
    float *queries = self->qkv + (size_t)(task / self->head_parts) * head_width;
    head_rows head = {spec->tokens, head_width,      3 * width,
                      queries,      queries + width, queries + 2 * width};
    int first = part * spec->tokens / self->head_parts;
    int end = (part + 1) * spec->tokens / self->head_parts;
    if (spec->blocks[self->block].qkv.layer.packed)
        self->one_thread.kernels->attend_int16(&head, first, end, self->scratches[thread].head);
    else
        attend_float(self->one_thread.kernels, &head, first, end, &self->scratches[thread]);
}

static const float *run(encoder *base, const uint8_t *pixels) {
    vit_encoder *self = (vit_encoder *)base;
    const vit_spec *spec = self->spec;
    self->pixels = pixels;
    for (self->block = 0; self->block < spec->shape.blocks; self->block++) {
        pool_run(self->pool, advance_band, self, self->bands);
        pool_run(self->pool, attend, self, self->head_parts * spec->shape.heads);
    }
    pool_run(self->pool, advance_band, self, self->bands);
    if (!spec->class_tokens)
        return self->residual;
    grid_pack(spec->base.grid, self->residual, self->residual + spec->shape.width, self->grid);
    return self->grid;
}

static encoder *new_encoder(const encoder_spec *base, const machine *machine, arena *arena) {
    const vit_spec *spec = (const vit_spec *)base;
    const stack_shape *shape = &spec->shape;
    vit_encoder *self = arena_alloc(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (vit_encoder){
        .base = {run},
        .spec = spec,
        .pool = machine->pool,
        .one_thread = {machine->kernels, NULL},
        .scratches = arena_alloc(arena, pool_size(machine->pool), sizeof(scratch)),
        .head_parts = divide_up(3 * pool_size(machine->pool), shape->heads),
        .residual = new_rows(arena, spec->tokens, shape->width),
        .qkv = new_rows(arena, spec->tokens, 3 * (size_t)shape->width),
        .grid = new_rows(arena, 1, grid_length(base->grid.shape)),
    };
    int band_rows = plan_bands(self), head_width = shape->width / shape->heads;
    size_t head_bytes = MAX(head_size(spec->tokens, head_width) * sizeof(float),
                            int16_attention_size(spec->tokens, head_width));
    for (int i = 0; self->scratches && i < pool_size(machine->pool); i++)
        self->scratches[i] = (scratch){
            linear_workspace_new(&self->one_thread, band_rows, spec->extent, arena),
            new_rows(arena, band_rows, shape->width),
            new_rows(arena, band_rows, MAX(spec->extent.depth, spec->extent.outputs)),
            arena_alloc(arena, head_bytes, 1),
            new_rows(arena, FLOAT_QUERIES, head_stride(spec->tokens)),
        };
    return arena->failed ? NULL : &self->base;
}

static void read_block(vit_block *block, layer_reader *layers, const stack_shape *shape) {
    block->attention_norm = read_norm(layers, "attention_norm", shape);
    block->qkv = read_linear(layers, "qkv", shape->width, 3 * shape->width);
    block->project = read_linear(layers, "project", shape->width, shape->width);
    block->mlp_norm = read_norm(layers, "mlp_norm", shape);
    block->mlp_up = read_linear(layers, "widen", shape->width, shape->hidden_width);
    block->mlp_down = read_linear(layers, "narrow", shape->hidden_width, shape->width);
    linear *all[] = {&block->qkv, &block->project, &block->mlp_up, &block->mlp_down};
    for (int i = 0; i < COUNT_OF(all); i++)
        linear_bound_lanes(all[i], layers->arena);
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
    spec->has_tanh_gelu = cJSON_IsTrue(member(section, "tanh_gelu"));
    grid_layout layout = {{rows, columns, shape.width}, shape.width};
    if (spec->class_tokens)
        layout = grid_with_summary(rows, columns, shape.width);
    spec->base = (encoder_spec){photo, layout, new_encoder};
    spec->shape = shape;
    spec->patch = patch;
    spec->tokens = spec->class_tokens + rows * columns;
    spec->positions = read_float_table(reader, "vit.positions", spec->tokens, shape.width);

    layer_reader layers = {reader, arena, .prefix = "vit."};
    spec->embed = read_linear(&layers, "embed", patch * patch * 3, shape.width);
    spec->last_norm = read_norm(&layers, "last_norm", &shape);
    for (int i = 0; i < shape.blocks; i++) {
        snprintf(layers.prefix, sizeof layers.prefix, "vit.blocks.%d.", i);
        read_block(&spec->blocks[i], &layers, &shape);
    }
    spec->extent = layers.extent;
    return reader->failed || arena->failed ? NULL : &spec->base;
}
