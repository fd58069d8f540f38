#ifndef TEXTS_H
#define TEXTS_H

#include "../check.h"

/* The next text on stdin, where a NUL ends each; NULL after the last. */
static inline const char *next_text(void) {
    static char text[1 << 22];
    int byte;
    for (size_t length = 0; (byte = getchar()) != EOF; length++) {
        CHECK(length < sizeof text);
        text[length] = (char)byte;
        if (!byte)
            return text;
    }
    return NULL;
}

#endif
