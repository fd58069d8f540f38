/* SigLIP 2's text tower, which turns a text into a unit vector in the space of the pictures'
 * vectors. See docs/text-tower.md. */
#ifndef TEXT_TOWER_H
#define TEXT_TOWER_H

#include "model/layers.h"

typedef struct {
    stack_shape shape;
    int positions, words;
} text_tower_sizes;

text_tower_sizes read_text_tower_sizes(model_reader *reader);

/* The weights, which threads share. They are read and checked when the first embedder is made, so
 * a run that embeds no text does not pay for them. */
typedef struct text_tower text_tower;

bool has_text_tower(const model_file *file);
/* `file` must stay where it is. NULL when memory runs out. */
text_tower *text_tower_new(const model_file *file);
void text_tower_free(text_tower *tower);

/* One caller's buffers. */
typedef struct text_embedder text_embedder;

/* `machine` must stay where it is. */
text_embedder *text_embedder_new(text_tower *tower, const machine *machine, arena *arena,
                                 caption_error *error);
int text_vector_width(const text_embedder *embedder);
/* The text's unit vector, which is valid until the next call. Only the first 63 tokens count. NULL
 * if the text is not UTF-8 (CAPTION_BAD_INPUT), or one of its words is damaged in the file. */
const float *text_embed(text_embedder *embedder, const char *text, caption_error *error);
/* Nearly the same vector, from merged tokens if the model allows that. */
const float *text_embed_quickly(text_embedder *embedder, const char *text, caption_error *error);
/* The model's own log-odds that a picture and a text belong together, from their unit vectors. */
float text_match_logit(const text_embedder *embedder, const float *picture, const float *text);
/* The same, from those vectors' cosine. */
float text_logit_of(const text_embedder *embedder, float cosine);

#endif
