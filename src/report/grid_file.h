#ifndef GRID_FILE_H
#define GRID_FILE_H

#include "report/text.h"

/* As NumPy's .npy: float32, (rows, columns, channels). */
void write_grid(FILE *stream, const caption_grid *grid);

#endif
