#include "cli/caption/lines.h"

#include <string.h>

bool lines_next(lines *lines) {
    lines->line.size = 0;
    for (const char *newline = NULL; !newline;) {
        if (lines->next == lines->end) {
            lines->next = 0;
            lines->end = fread(lines->ahead, 1, sizeof lines->ahead, lines->stream);
        }
        const char *start = lines->ahead + lines->next;
        size_t size = lines->end - lines->next;
        if (size == 0)
            break;
        newline = memchr(start, '\n', size);
        if (newline)
            size = newline + 1 - start;
        buffer_add(&lines->line, start, size);
        lines->next += size;
    }
    return lines->line.size > 0;
}
