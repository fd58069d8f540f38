#include "serve/page.h"

#include "platform/embed.h"
#include "report/viewer.h"

#include <pthread.h>
#include <string.h>

EMBED(page_markup, "serve/assets/page.html");
EMBED(page_style, "serve/assets/page.css");
EMBED(page_script, "serve/assets/page.js");
EMBED(client_script, "serve/assets/client.js");
EMBED(library_markup, "serve/assets/library.html");
EMBED(library_style, "serve/assets/library.css");
EMBED(library_photos_script, "serve/assets/library_photos.js");
EMBED(library_sets_script, "serve/assets/library_sets.js");
EMBED(library_editor_script, "serve/assets/library_editor.js");
EMBED(library_browse_script, "serve/assets/library_browse.js");
EMBED(shared_search_script, "report/assets/search.js");
EMBED(shared_gallery_script, "report/assets/gallery.js");
EMBED(shared_style, "report/assets/viewer.css");

static char *shared_script;

static void make_shared_script(void) {
    shared_script = viewer_shared_script();
}

bool page_find(const char *url, bool has_library, page_file *file) {
    static const char HTML[] = "text/html; charset=utf-8", CSS[] = "text/css; charset=utf-8",
                      SCRIPT[] = "text/javascript; charset=utf-8";
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_shared_script);
    const struct {
        const char *url;
        page_file file;
    } files[] = {
        {"/", {has_library ? library_markup : page_markup, HTML}},
        {"/drop", {page_markup, HTML}},
        {"/viewer.css", {shared_style, CSS}},
        {"/page.css", {page_style, CSS}},
        {"/library.css", {library_style, CSS}},
        {"/attention.js", {shared_script, SCRIPT}},
        {"/search.js", {shared_search_script, SCRIPT}},
        {"/gallery.js", {shared_gallery_script, SCRIPT}},
        {"/client.js", {client_script, SCRIPT}},
        {"/page.js", {page_script, SCRIPT}},
        {"/library_photos.js", {library_photos_script, SCRIPT}},
        {"/library_sets.js", {library_sets_script, SCRIPT}},
        {"/library_editor.js", {library_editor_script, SCRIPT}},
        {"/library_browse.js", {library_browse_script, SCRIPT}},
    };
    for (int i = 0; i < COUNT_OF(files); i++)
        if (strcmp(url, files[i].url) == 0) {
            *file = files[i].file;
            return true;
        }
    return false;
}
