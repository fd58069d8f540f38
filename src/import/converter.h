/* What every family's converter shares: reading a checkpoint a part at a time, and writing layers.
 * The first fault is kept, and later reads then do nothing. */
#ifndef CONVERTER_H
#define CONVERTER_H

#include "import/quantise.h"
#include "import/safetensors.h"
#include "model/layers.h"

typedef enum { INT8_BY_ROW, INT7_BY_GROUP, KEEP_FLOAT } precision;

typedef struct {
    model_reader kit; /* also holds the first fault */
    const safetensors *checkpoint;
    model_writer *writer;
    precision precision; /* by row needs the kit's calibration */
    const char *root;    /* of the checkpoint's names */
    stack_shape shape;
    arena scratch;             /* the floats of the part in hand */
    char theirs[64], ours[48]; /* the prefixes of that part's names */
} converter;

bool has_failed(converter *self);
void start_part(converter *self, const char *theirs, const char *ours);

void load_values(converter *self, const char *name, const char *suffix, float *values,
                 size_t count);
/* Zeroed. */
float_layer new_layer(converter *self, int inputs, int outputs);
/* `name` ends where "weight" and "bias" start. */
void load_into(converter *self, const char *name, float_layer layer);
float_layer load_layer(converter *self, const char *name, int inputs, int outputs);
/* One that changes nothing, unless the precision needs calibration. */
smoothing load_smoothing(converter *self, const char *layer);

void add_layer(converter *self, const char *name, float_layer layer);
void add_norm(converter *self, const char *name, float_layer norm);
float score_scale(const stack_shape *shape);

/* A ViT with no class token, as SigLIP has it; the blocks of either of its towers; and the MLP of
 * the part in hand. */
void convert_vit(converter *self, int patch, int cells);
void convert_blocks(converter *self, const char *prefix);
void convert_mlp(converter *self, const char *norm_name);

#endif
