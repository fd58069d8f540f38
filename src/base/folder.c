#include "base/folder.h"

#include "platform/files.h"
#include "platform/folders.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(folder_list *list) {
    if (list->count < list->room)
        return true;
    size_t room = 2 * list->room + 16;
    folder_entry *entries = realloc(list->entries, room * sizeof *entries);
    if (!entries)
        return false;
    list->entries = entries;
    list->room = room;
    return true;
}

static void add_entry(void *user, const char *name, bool is_marked_hidden) {
    folder_list *list = user;
    char *copy = make_room(list) ? strdup(name) : NULL;
    if (copy)
        list->entries[list->count++] = (folder_entry){copy, is_marked_hidden || *name == '.'};
    else
        list->lacks_memory = true;
}

static int compare_names(const void *one, const void *other) {
    return strcmp(((const folder_entry *)one)->name, ((const folder_entry *)other)->name);
}

bool folder_list_read(folder_list *list, const char *path) {
    *list = (folder_list){0};
    if (!visit_folder(path, add_entry, list) || list->lacks_memory) {
        int cause = list->lacks_memory ? ENOMEM : errno;
        folder_list_free(list);
        errno = cause;
        return false;
    }
    if (list->count > 0)
        qsort(list->entries, list->count, sizeof *list->entries, compare_names);
    return true;
}

void folder_list_free(folder_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i].name);
    free(list->entries);
    *list = (folder_list){0};
}

static bool create_each(char *path) {
    for (char *slash = path + root_length(path); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (!file_exists(path) && !make_folder(path) && errno != EEXIST)
            return false;
    }
    file_info info;
    if (inspect_file(path, &info) && !info.is_folder)
        errno = ENOTDIR;
    return info.is_folder;
}

bool create_folders(const char *path) {
    char whole[LONGEST_PATH];
    if (snprintf(whole, sizeof whole, "%s/", path) >= LONGEST_PATH) {
        errno = ENAMETOOLONG;
        return false;
    }
    use_slashes(whole);
    return create_each(whole);
}
