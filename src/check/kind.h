/* The one answer to "what kind of picture is this?". A result's doubt, the choice of "auto" and a
 * language model's opening words are all read from it. */
#ifndef KIND_H
#define KIND_H

#include "check/doubt.h"
#include "check/openings.h"
#include "check/text_detector.h"
#include "decoder/memory.h"

/* What a model has learnt for telling kinds apart. It may lack any of the three. */
typedef struct {
    doubt_rules doubt;
    text_detector text;
    opening_probe openings;
} kind_probes;

/* What a beam search adds to the evidence of the grid. */
typedef struct {
    float confidence;       /* of the best caption */
    const retrieval *found; /* NULL if the model has no memory of names */
} search_evidence;

/* All false and empty for an ordinary photo. */
typedef struct {
    bool is_blank, is_unfamiliar, has_text;
    char name[sizeof "An " + LONGEST_NAME]; /* of what is no plain photo, such as "A chart" */
} picture_kind;

kind_probes kind_probes_read(model_reader *reader, grid_layout grid, arena *arena);
/* `evidence` is NULL for a language model's grid, which is not searched. */
picture_kind kind_of_picture(const kind_probes *probes, const kernels *kernels,
                             const caption_grid *grid, const search_evidence *evidence);
/* A page, chart, screenshot or the like, whose small print a language model only guesses at. */
bool is_print(const char *name);
/* Print, or what has large or ornate letters as a rule, such as a poster. */
bool is_lettered(const char *name);
/* As caption_result_doubt gives it. `mismatch` is a verdict's doubt. */
const char *doubt_about(const picture_kind *kind, const char *mismatch);

#endif
