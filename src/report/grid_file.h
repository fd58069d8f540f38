#ifndef GRID_FILE_H
#define GRID_FILE_H

#include "caption.h"

/* As NumPy's .npy: float32, (rows, columns, channels). */
bool write_grid_file(const char *path, const caption_grid *grid);

#endif
