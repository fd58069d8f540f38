#include "serve/page.h"

#include "platform/embed.h"

#include <string.h>

EMBED(served_style, "report/assets/viewer.css");

bool page_find(const char *url, page_file *file) {
    *file = (page_file){served_style, "text/css; charset=utf-8"};
    return strcmp(url, "/viewer.css") == 0;
}
