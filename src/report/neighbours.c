#include "report/neighbours.h"

#include "base/folder.h"
#include "report/paths.h"
#include "report/text_map.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    char *key, *name;
} entry;

typedef struct {
    size_t count;
    entry *entries; /* in the order of their keys */
} listing;

struct listings {
    pthread_mutex_t lock;
    text_map known;       /* a listing for each folder */
    const char *boundary; /* or NULL */
};

listings *listings_within(const char *real_folder) {
    listings *listings = must(calloc(1, sizeof *listings));
    pthread_mutex_init(&listings->lock, NULL);
    listings->boundary = real_folder;
    return listings;
}

listings *listings_new(void) {
    return listings_within(NULL);
}

bool listings_admit(const listings *listings, const char *path, caption_error *error) {
    if (listings->boundary && !path_lies_in(path, listings->boundary))
        return BAD_INPUT(error, "is a link that leads out of the folder");
    return true;
}

static void free_listing(void *item) {
    listing *list = item;
    for (size_t i = 0; i < list->count; i++) {
        free(list->entries[i].key);
        free(list->entries[i].name);
    }
    free(list->entries);
    free(list);
}

void listings_free(listings *listings) {
    if (!listings)
        return;
    text_map_free(&listings->known, free_listing);
    pthread_mutex_destroy(&listings->lock);
    free(listings);
}

static int compare_entries(const void *one, const void *other) {
    const entry *a = one, *b = other;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->name, b->name);
}

static listing *list_folder(const char *folder) {
    listing *list = must(calloc(1, sizeof *list));
    folder_list names;
    folder_list_read(&names, folder);
    list->entries = must(calloc(names.count + 1, sizeof *list->entries));
    for (; list->count < names.count; list->count++) {
        const char *name = names.entries[list->count].name;
        list->entries[list->count] = (entry){folded_name(name), format("%s", name)};
    }
    folder_list_free(&names);
    qsort(list->entries, list->count, sizeof *list->entries, compare_entries);
    return list;
}

static const listing *listing_around(listings *listings, const char *path) {
    SCOPED char *folder = path_folder(path);
    pthread_mutex_lock(&listings->lock);
    void **found = text_map_at(&listings->known, folder);
    if (!*found)
        *found = list_folder(folder);
    const listing *list = *found;
    pthread_mutex_unlock(&listings->lock);
    return list;
}

/* The files beside `path` that are called `name`, or with `is_stem` that and an extension. */
static neighbours find(listings *listings, const char *path, const char *name, bool is_stem) {
    const listing *list = listing_around(listings, path);
    SCOPED char *start = format("%s%s", name, is_stem ? "." : "");
    SCOPED char *key = folded_name(start);
    size_t low = 0, length = strlen(key);
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(list->entries[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    neighbours found = {0};
    for (size_t i = low; i < list->count && found.count < MOST_NEIGHBOURS; i++) {
        const entry *file = &list->entries[i];
        if (strncmp(file->key, key, length) != 0 || (!is_stem && file->key[length]))
            break;
        if (!strchr(file->key + length, '.'))
            found.names[found.count++] = file->name;
    }
    return found;
}

neighbours spellings_of(listings *listings, const char *path) {
    neighbours found = find(listings, path, path_name(path), false);
    for (int i = 1; i < found.count; i++)
        if (strcmp(found.names[i], path_name(path)) == 0) {
            const char *exact = found.names[i];
            found.names[i] = found.names[0];
            found.names[0] = exact;
        }
    return found;
}

static bool is_same_name(const char *one, const char *other) {
    if (!NAMES_IGNORE_CASE)
        return strcmp(one, other) == 0;
    SCOPED char *first = folded_name(one);
    SCOPED char *second = folded_name(other);
    return strcmp(first, second) == 0;
}

/* The pictures, but for the photo, whose name or stem is exactly this, or this in any case. */
static neighbours other_pictures(listings *listings, const char *photo, const char *name,
                                 bool is_stem, bool in_any_case) {
    neighbours all = find(listings, photo, name, is_stem), pictures = {0};
    for (int i = 0; i < all.count; i++) {
        const char *other = all.names[i];
        bool is_named = in_any_case || strncmp(other, name, strlen(name)) == 0;
        if (is_named && !is_same_name(other, path_name(photo)) && has_picture_extension(other))
            pictures.names[pictures.count++] = other;
    }
    return pictures;
}

neighbours sidecars_named(listings *listings, const char *path, const char *photo) {
    neighbours all = spellings_of(listings, path), own = {0};
    SCOPED char *wanted = path_stem(path_name(path));
    for (int i = 0; i < all.count; i++) {
        SCOPED char *stem = path_stem(all.names[i]);
        int rivals = other_pictures(listings, photo, stem, false, false).count;
        if (strcmp(stem, wanted) != 0)
            rivals += other_pictures(listings, photo, stem, true, false).count;
        if (rivals == 0)
            own.names[own.count++] = all.names[i];
    }
    return own;
}

neighbours namesakes_of(listings *listings, const char *photo) {
    SCOPED char *stem = path_stem(path_name(photo));
    return other_pictures(listings, photo, stem, true, NAMES_IGNORE_CASE);
}
