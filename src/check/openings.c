#include "check/openings.h"

#include "model/layers.h"
#include "text/language.h"
#include "text/words.h"

#include <string.h>

opening_probe openings_read(model_reader *reader, int channels) {
    const cJSON *texts = member(member(reader->file->header, "chat"), "openings");
    opening_probe openings = {0};
    if (!texts || !require(reader, channels <= MAX_WIDTH, "the patches are too wide"))
        return openings;
    if (!require(reader, cJSON_IsArray(texts) && cJSON_GetArraySize(texts) <= MOST_OPENINGS,
                 "openings must be a list of at most %d texts", MOST_OPENINGS))
        return openings;
    const cJSON *item;
    cJSON_ArrayForEach(item, texts) {
        const char *text = read_string(reader, item, "an opening");
        require(reader, is_utf8(text) && strlen(text) <= LONGEST_WORD,
                "an opening must be UTF-8 of at most %d bytes", LONGEST_WORD);
        openings.texts[openings.count++] = text;
    }
    openings.probe = read_float_table(reader, "openings", 1 + openings.count, channels + 1);
    return openings;
}

const char *choose_opening(const opening_probe *openings, const kernels *kernels,
                           const caption_grid *grid) {
    if (openings->count == 0 || grid->origin.is_blank)
        return NULL;
    int channels = grid->shape.channels, cells = cell_count(grid->shape);
    float sum[MAX_WIDTH] = {0}, shares[1 + MOST_OPENINGS];
    for (size_t cell = 0; cell < (size_t)cells; cell++)
        kernels->add(sum, grid->values + cell * channels, channels);
    for (size_t i = 0; i <= (size_t)openings->count; i++) {
        const float *row = openings->probe + i * (channels + 1);
        shares[i] = kernels->dot(row, sum, channels) / (float)cells + row[channels];
    }
    kernels->softmax(shares, 1 + openings->count);
    for (int i = 0; i < openings->count; i++)
        if (shares[1 + i] > 0.5f)
            return openings->texts[i];
    return NULL;
}
