#include "report/neighbours.h"

#include "report/paths.h"

#include <dirent.h>
#include <pthread.h>
#include <search.h>
#include <string.h>
#include <utf8proc.h>

typedef struct {
    char *key, *name;
} entry;

typedef struct {
    char *folder;
    size_t count;
    entry *entries; /* in the order of their keys */
} listing;

struct listings {
    pthread_mutex_t lock;
    void *known;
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
    free(list->folder);
    free(list);
}

void listings_free(listings *listings) {
    if (!listings)
        return;
    tdestroy(listings->known, free_listing);
    pthread_mutex_destroy(&listings->lock);
    free(listings);
}

static char *key_of(const char *name) {
    uint8_t *key = NULL;
    utf8proc_map((const uint8_t *)name, 0, &key,
                 UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
    return key ? (char *)key : format("%s", name);
}

static int compare_entries(const void *one, const void *other) {
    const entry *a = one, *b = other;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->name, b->name);
}

static listing *list_folder(const char *folder) {
    listing *list = must(calloc(1, sizeof *list));
    list->folder = format("%s", folder);
    DIR *stream = opendir(folder);
    if (!stream)
        return list;
    size_t room = 0;
    for (const struct dirent *file = readdir(stream); file; file = readdir(stream)) {
        if (list->count == room) {
            room = 2 * room + 16;
            list->entries = must(realloc(list->entries, room * sizeof *list->entries));
        }
        list->entries[list->count++] = (entry){key_of(file->d_name), format("%s", file->d_name)};
    }
    closedir(stream);
    if (list->entries)
        qsort(list->entries, list->count, sizeof *list->entries, compare_entries);
    return list;
}

static int compare_listings(const void *one, const void *other) {
    return strcmp(((const listing *)one)->folder, ((const listing *)other)->folder);
}

static const listing *listing_around(listings *listings, const char *path) {
    SCOPED char *folder = path_folder(path);
    pthread_mutex_lock(&listings->lock);
    listing **found = tfind(&(listing){.folder = folder}, &listings->known, compare_listings);
    if (!found)
        found = must(tsearch(list_folder(folder), &listings->known, compare_listings));
    const listing *list = *found;
    pthread_mutex_unlock(&listings->lock);
    return list;
}

/* The files beside `path` that are called `name`, or with `is_stem` that and an extension. */
static neighbours find(listings *listings, const char *path, const char *name, bool is_stem) {
    const listing *list = listing_around(listings, path);
    SCOPED char *start = format("%s%s", name, is_stem ? "." : "");
    SCOPED char *key = key_of(start);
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

/* The pictures, but for the photo, whose name or stem is exactly this. */
static neighbours other_pictures(listings *listings, const char *photo, const char *name,
                                 bool is_stem) {
    neighbours all = find(listings, photo, name, is_stem), pictures = {0};
    for (int i = 0; i < all.count; i++) {
        const char *other = all.names[i];
        if (strncmp(other, name, strlen(name)) == 0 && strcmp(other, path_name(photo)) != 0 &&
            has_picture_extension(other))
            pictures.names[pictures.count++] = other;
    }
    return pictures;
}

neighbours sidecars_named(listings *listings, const char *path, const char *photo) {
    neighbours all = spellings_of(listings, path), own = {0};
    SCOPED char *wanted = path_stem(path_name(path));
    for (int i = 0; i < all.count; i++) {
        SCOPED char *stem = path_stem(all.names[i]);
        int rivals = other_pictures(listings, photo, stem, false).count;
        if (strcmp(stem, wanted) != 0)
            rivals += other_pictures(listings, photo, stem, true).count;
        if (rivals == 0)
            own.names[own.count++] = all.names[i];
    }
    return own;
}

neighbours namesakes_of(listings *listings, const char *photo) {
    SCOPED char *stem = path_stem(path_name(photo));
    return other_pictures(listings, photo, stem, true);
}
