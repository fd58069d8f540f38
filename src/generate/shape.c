#include "generate/shape.h"

#include <stdlib.h>
#include <string.h>

static int compare_texts(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

void shape_sort_texts(shape *literal) {
    const char **texts = literal->texts;
    qsort(texts, literal->count, sizeof *texts, compare_texts);
    int kept = 0;
    for (int i = 0; i < literal->count; i++)
        if (kept == 0 || strcmp(texts[i], texts[kept - 1]) != 0)
            texts[kept++] = texts[i];
    literal->count = kept;
}
