#include "platform/dynamic.h"

#include "platform/folders.h"
#include "platform/posix/variants.h"

#include <dlfcn.h>
#include <stdio.h>

/* A bundled library has a name of its own, so that it never stands in for the system's. */
void *dynamic_open(const char *name, const char *version) {
    char buffer[LONGEST_PATH], path[LONGEST_PATH + 100];
    const char *own = own_folder(buffer);
    void *library = NULL;
    static const char *const BUNDLES[] = {"lib", "../lib", NULL}; /* from libcaption, and bin/ */
    for (const char *const *bundle = BUNDLES; own && *bundle && !library; bundle++) {
        snprintf(path, sizeof path, "%s/%s/" LIBRARY_FILE("caption-%s", "%s"), own, *bundle, name,
                 version);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    for (const char *const *folder = LIBRARY_FOLDERS; *folder && !library; folder++) {
        snprintf(path, sizeof path, "%s" LIBRARY_FILE("%s", "%s"), *folder, name, version);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

void *dynamic_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

const char *dynamic_error(void) {
    return dlerror();
}
