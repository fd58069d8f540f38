#include "cli/common/operands.h"

#include "base/folder.h"
#include "base/strings.h"
#include "platform/files.h"
#include "report/paths.h"

typedef struct {
    char **paths;
    size_t count, room;
} path_list;

static void add_path(path_list *list, char *path) {
    list->paths = with_room(list->paths, list->count, &list->room, sizeof *list->paths);
    list->paths[list->count++] = path;
}

/* As in a Unix shell, a hidden file matches only a pattern that starts with a dot. */
static bool is_match(const folder_entry *entry, const char *pattern) {
    SCOPED char *name = folded_name(entry->name);
    SCOPED char *wanted = folded_name(pattern);
    return (!entry->is_hidden || *pattern == '.') && matches_pattern(name, wanted);
}

/* Adds the files that match once the first name with a wildcard in it has been filled in. */
// NOLINTNEXTLINE(misc-no-recursion): once for each such name
static void add_matches(path_list *list, const char *path) {
    size_t wildcard = strcspn(path, "*?");
    if (!path[wildcard]) {
        if (file_exists(path))
            add_path(list, format("%s", path));
        return;
    }
    const char *rest = path + wildcard + strcspn(path + wildcard, "/");
    SCOPED char *start = format("%.*s", (int)(rest - path), path);
    SCOPED char *folder = path_folder(start);
    folder_list names;
    folder_list_read(&names, folder);
    for (size_t i = 0; i < names.count; i++) {
        const folder_entry *entry = &names.entries[i];
        if (strpbrk(entry->name, "*?") || !is_match(entry, path_name(start)))
            continue;
        SCOPED char *found = path_beside(start, entry->name);
        SCOPED char *whole = format("%s%s", found, rest);
        add_matches(list, whole);
    }
    folder_list_free(&names);
}

char **path_operands(char **given, int *count) {
    static path_list list;
    for (int i = 0; i < *count; i++) {
        use_slashes(given[i]);
        size_t before = list.count;
        if (!SHELL_EXPANDS_WILDCARDS && strpbrk(given[i], "*?"))
            add_matches(&list, given[i]);
        if (list.count == before)
            add_path(&list, given[i]);
    }
    *count = (int)list.count;
    return list.paths;
}
