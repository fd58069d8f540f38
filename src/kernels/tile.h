/* What the int8 kernels share: a tile is a few rows of input against one panel of weights. */
#ifndef TILE_H
#define TILE_H

#include "kernels/vector_body.h"

enum { GROUP = 4, GROUP_BYTES = GROUP * PANEL };

INLINE uint8_t *row_at(row_set rows, int row) {
    return rows.base + rows.offsets[row];
}

INLINE const int8_t *panel_at(const layer *layer, int panel) {
    return layer->packed + (size_t)panel * PANEL * layer->depth;
}

INLINE int32_t load_group(const uint8_t *bytes) {
    int32_t group;
    memcpy(&group, bytes, sizeof group);
    return group;
}

#endif
