#include "base/tag_words.h"

#include "platform/embed.h"

#include <string.h>

/* Sorted lines of "TEXT:TAG", from tools/tag_words.py. */
EMBED(tag_words, "base/tag_words.txt");

const char *listed_tag(const char *text) {
    size_t length = strlen(text);
    const char *low = tag_words, *high = tag_words + tag_words_size;
    while (low < high) {
        const char *line = low + (high - low) / 2;
        while (line > low && line[-1] != '\n')
            line--;
        int order = strncmp(text, line, length);
        if (order == 0)
            order = ':' - (unsigned char)line[length];
        if (order == 0)
            return line + length + 1;
        if (order < 0)
            high = line;
        else
            low = strchr(line, '\n') + 1;
    }
    return NULL;
}
