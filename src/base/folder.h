/* Listing and making folders. Failures set errno. */
#ifndef BASE_FOLDER_H
#define BASE_FOLDER_H

#include "base/base.h"

typedef struct {
    char *name;
    bool is_hidden; /* by a dot at its start, or by the system's mark */
} folder_entry;

typedef struct {
    folder_entry *entries; /* in the order of their names' bytes */
    size_t count, room;
    bool lacks_memory;
} folder_list;

/* On failure the list is empty. */
bool folder_list_read(folder_list *list, const char *path);
void folder_list_free(folder_list *list);

/* With any that are missing above it. */
bool create_folders(const char *path);

#endif
