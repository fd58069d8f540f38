/* A language model's heatmap for a word. Its own attention is coarse, so the read-out starts from
 * that, finds the patches like those it attended to, and adds those that match its state. */
#ifndef READOUT_H
#define READOUT_H

#include "decoder/llama.h"

typedef struct {
    const llama_spec *llama;
    int rank;
    linear keys;  /* from a patch to [features | key], each of `rank` */
    linear query; /* from the state, with a root mean square of one */
    float prior_gain, likeness_gain;
} readout_spec;

readout_spec readout_read(model_reader *reader, const llama_spec *llama, arena *arena);

typedef struct {
    const readout_spec *spec;
    linear_workspace workspace;
    float *keys;    /* [patches][2 rank] */
    float *state;   /* [width] */
    float *vectors; /* [2 rank]: the attended features, and the query */
} readout;

/* For one picture. Usable unless the arena has failed. */
readout readout_new(const readout_spec *spec, const machine *machine, const float *patches,
                    arena *arena);
/* From `attention`, of [image_tokens], to `map`, of [patches] and summing to one. */
void readout_map(const readout *readout, const float *attention, const float *state, float *map);

#endif
