/* The page at "/", and the files that it loads. */
#ifndef PAGE_H
#define PAGE_H

#include <stdbool.h>

/* Both last as long as the program. */
typedef struct {
    const char *text, *type;
} page_file;

bool page_find(const char *url, page_file *file);

#endif
