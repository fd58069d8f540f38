#include "base/optional.h"

#include "platform/advice.h"
#include "platform/dynamic.h"

#include <pthread.h>
#include <string.h>

static bool bind_functions(optional_library *library, caption_error *error) {
    const char *name = library->name, *version = library->version;
    void *handle = dynamic_open(name, version);
    if (!handle)
        return FAIL(error, CAPTION_MISSING_LIBRARY,
                    "%s needs " LIBRARY_FILE("%s", "%s") " (%s): %s", library->purpose, name,
                    version, install_advice(name, version).text, dynamic_error());
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dynamic_symbol(handle, library->names[i]);
        if (!function)
            return FAIL(error, CAPTION_MISSING_LIBRARY,
                        "%s needs a newer " LIBRARY_FILE("%s", "%s") ", with %s", library->purpose,
                        name, version, library->names[i]);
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
