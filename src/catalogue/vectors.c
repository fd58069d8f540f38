#include "catalogue/vectors.h"

#include <math.h>

/* The sum of so many products fits 32 bits, and a fixed count lets the compiler use vectors. */
enum { RUN = 128 };

static float step_for(const float *vector, int width, int largest) {
    float peak = 1e-12f;
    for (int i = 0; i < width; i++)
        peak = fmaxf(peak, fabsf(vector[i]));
    return peak / (float)largest;
}

float vector_as_bytes(const float *vector, int width, int8_t *bytes) {
    float step = step_for(vector, width, INT8_MAX);
    for (int i = 0; i < width; i++)
        bytes[i] = (int8_t)lrintf(vector[i] / step);
    return step;
}

float vector_as_words(const float *vector, int width, int16_t *words) {
    float step = step_for(vector, width, INT16_MAX);
    for (int i = 0; i < width; i++)
        words[i] = (int16_t)lrintf(vector[i] / step);
    return step;
}

static inline int32_t run_product(const int16_t *words, const int8_t *bytes, int count) {
    int32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += words[i] * (int16_t)bytes[i];
    return sum;
}

int64_t whole_product(const int16_t *words, const int8_t *bytes, int width) {
    int64_t sum = 0;
    int done = 0;
    for (; done + RUN <= width; done += RUN)
        sum += run_product(words + done, bytes + done, RUN);
    return sum + run_product(words + done, bytes + done, width - done);
}

bool load_vector(caption_index *index, int64_t id, float *vector) {
    db_rows *row = db_query(index->db,
                            "SELECT step, bytes FROM vectors WHERE scene = 0"
                            " AND path = (SELECT path FROM files WHERE id = ?)",
                            WITH(db_integer(id)));
    if (!db_next(index->db, row))
        return false;
    const int8_t *bytes = row_bytes(row, 1, index->width);
    if (!bytes) {
        db_note_damage(index->db);
        return false;
    }
    float step = (float)row_real(row, 0);
    for (int i = 0; i < index->width; i++)
        vector[i] = step * (float)bytes[i];
    return true;
}
