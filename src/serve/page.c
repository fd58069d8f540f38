#include "serve/page.h"

#include "platform/embed.h"
#include "report/viewer.h"

#include <pthread.h>
#include <string.h>

EMBED(page_markup, "serve/assets/page.html");
EMBED(page_style, "serve/assets/page.css");
EMBED(page_script, "serve/assets/page.js");
EMBED(shared_style, "report/assets/viewer.css");

static char *shared_script;

static void make_shared_script(void) {
    size_t size;
    FILE *script = must(open_memstream(&shared_script, &size));
    viewer_print_shared_script(script);
    fclose(script);
}

bool page_find(const char *url, page_file *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_shared_script);
    const struct {
        const char *url;
        page_file file;
    } files[] = {
        {"/", {page_markup, "text/html; charset=utf-8"}},
        {"/viewer.css", {shared_style, "text/css; charset=utf-8"}},
        {"/page.css", {page_style, "text/css; charset=utf-8"}},
        {"/attention.js", {shared_script, "text/javascript; charset=utf-8"}},
        {"/page.js", {page_script, "text/javascript; charset=utf-8"}},
    };
    for (int i = 0; i < COUNT_OF(files); i++)
        if (strcmp(url, files[i].url) == 0) {
            *file = files[i].file;
            return true;
        }
    return false;
}
