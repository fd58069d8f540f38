#include "base/optional.h"

#include <pthread.h>
#include <string.h>

static bool bind_functions(optional_library *library, caption_error *error) {
    void *handle = dynamic_open(library->file);
    if (!handle)
        return FAIL(error, CAPTION_MISSING_LIBRARY, "%s needs %s (Debian package %s): %s",
                    library->purpose, library->file, library->debian_package, dynamic_error());
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dynamic_symbol(handle, library->names[i]);
        if (!function)
            return FAIL(error, CAPTION_MISSING_LIBRARY, "%s needs a newer %s, with %s",
                        library->purpose, library->file, library->names[i]);
        memcpy((char *)library->pointers + i * sizeof function, &function, sizeof function);
    }
    if (library->set_up)
        library->set_up();
    return true;
}

bool optional_load(optional_library *library, caption_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->loaded)
        library->loaded = bind_functions(library, error);
    bool loaded = library->loaded;
    pthread_mutex_unlock(&lock);
    return loaded;
}
