#include "report/grid_file.h"

#include "report/files.h"

enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 128 - PREAMBLE_BYTES };

bool write_grid_file(const char *path, const caption_grid *grid) {
    size_t rows = caption_grid_rows(grid), columns = caption_grid_columns(grid);
    size_t channels = caption_grid_channels(grid);
    SCOPED char *header =
        format("{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu, %zu), }", rows,
               columns, channels);
    replacement file;
    if (!replacement_open(&file, path))
        return false;
    fprintf(file.stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1,
            header);
    fwrite(caption_grid_values(grid), sizeof(float), rows * columns * channels, file.stream);
    return replacement_commit(&file, false);
}
