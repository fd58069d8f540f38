#include "platform/dynamic.h"

#include <dlfcn.h>

void *dynamic_open(const char *file) {
    return dlopen(file, RTLD_LAZY | RTLD_LOCAL);
}

void *dynamic_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

const char *dynamic_error(void) {
    return dlerror();
}
