/* The pages, and the files that they load. */
#ifndef PAGE_H
#define PAGE_H

#include <stdbool.h>

/* Both last as long as the program. */
typedef struct {
    const char *text, *type;
} page_file;

/* With a library, "/" is its page, and the page to drop a photo on is only at "/drop". */
bool page_find(const char *url, bool has_library, page_file *file);

#endif
