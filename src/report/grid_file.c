#include "report/grid_file.h"

#include <string.h>

enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64 };

/* NumPy allows no further key in the header, but passes over a comment. */
void write_grid(FILE *stream, const caption_grid *grid) {
    size_t rows = caption_grid_rows(grid), columns = caption_grid_columns(grid);
    size_t channels = caption_grid_channels(grid);
    SCOPED char *header =
        format("{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu, %zu), } # %s", rows,
               columns, channels, caption_grid_note(grid));
    int length = round_up(PREAMBLE_BYTES + (int)strlen(header) + 1, ALIGNMENT) - PREAMBLE_BYTES;
    fprintf(stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1,
            header);
    fwrite(caption_grid_values(grid), sizeof(float), rows * columns * channels, stream);
}
