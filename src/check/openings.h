/* A small language model seldom says that it sees a chart or a logo. A linear probe on its mean
 * patch tells, and gives the description its first words. */
#ifndef OPENINGS_H
#define OPENINGS_H

#include "encoder/grid.h"
#include "model/reader.h"

enum { MOST_OPENINGS = 32 };

typedef struct {
    int count;
    const char *texts[MOST_OPENINGS];
    const float *probe; /* [1 + count][channels | bias]; the first row is for none of them */
} opening_probe;

/* A model that has none gives a probe that never chooses one. */
opening_probe openings_read(model_reader *reader, int channels);
/* The opening that is likelier than all else together, or NULL. */
const char *choose_opening(const opening_probe *openings, const kernels *kernels,
                           const caption_grid *grid);

#endif
