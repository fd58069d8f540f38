#include "report/xmp_copies.h"

#include "report/sidecar.h"
#include "report/xmp_keywords.h"

#include <inttypes.h>
#include <string.h>

static const xmp_property BEGAN = {XMP_OURS, "Began", XMP_BAG};
static const xmp_property COPIED = {XMP_OURS, "Copied", XMP_BAG};
static const xmp_property DECLINED = {XMP_OURS, "DeclinedCopies", XMP_BAG};
static const xmp_property OTHER_FILES = {XMP_OURS, "OtherFiles", XMP_SIMPLE};
/* Release e2d3e5e wrote these two instead. */
static const xmp_property BEGUN_AS = {XMP_OURS, "BegunAs", XMP_SIMPLE};
static const xmp_property COPIED_TAGS = {XMP_OURS, "CopiedTags", XMP_BAG};

static const char THE_FILE[] = "file";

typedef struct {
    xmp_property property;
    const char *keyword; /* NULL for a whole property */
    char *mark;          /* as the records name it: "subject Rex", or "Rating" and a digest */
} value;

typedef struct {
    int count;
    value *items;
} values;

static bool has_mark(values all, const char *mark) {
    for (int i = 0; i < all.count; i++)
        if (strcmp(all.items[i].mark, mark) == 0)
            return true;
    return false;
}

static void add_value(values *all, xmp_property property, const char *keyword, const char *text) {
    SCOPED char *mark = format("%s %s", property.name, text);
    if (!*text || has_mark(*all, mark))
        return;
    all->items = must(realloc(all->items, (all->count + 1) * sizeof *all->items));
    all->items[all->count++] = (value){property, keyword, format("%s", mark)};
}

static values values_in(xmp *packet) {
    values all = {0};
    xmp_properties properties = xmp_properties_of(packet);
    for (int i = 0; i < properties.count; i++) {
        xmp_property property = properties.items[i];
        int list = keyword_list_of(property);
        if (list >= 0) {
            xmp_values keywords = xmp_values_of(packet, property);
            for (int j = 0; j < keywords.count; j++)
                add_value(&all, KEYWORD_LISTS[list], keywords.items[j], keywords.items[j]);
        } else if (!is_our_record(property)) {
            SCOPED char *digest = format("%016" PRIx64, xmp_digest_of(packet, property));
            add_value(&all, property, NULL, digest);
        }
    }
    return all;
}

static void free_values(values all) {
    for (int i = 0; i < all.count; i++)
        free(all.items[i].mark);
    free(all.items);
}

/* Says whether it was there. */
static bool remove_marked(xmp *packet, values present, const char *mark) {
    for (int i = 0; i < present.count; i++) {
        const value *value = &present.items[i];
        if (strcmp(value->mark, mark) != 0)
            continue;
        if (value->keyword)
            xmp_remove_value(packet, value->property, value->keyword);
        else
            xmp_remove(packet, value->property);
        return true;
    }
    return false;
}

static bool is_as_begun(xmp *packet, const xmp_copies *copies) {
    SCOPED char *now = format("xxh3:%016" PRIx64, xmp_digest(packet));
    return copies->begun_as && strcmp(copies->begun_as, now) == 0;
}

bool is_begun_by_us(xmp *packet) {
    return xmp_has(packet, BEGUN_AS) || xmp_is_among(THE_FILE, xmp_values_of(packet, BEGAN));
}

static void upgrade_copied_tags(xmp *packet) {
    xmp_values tags = xmp_values_of(packet, COPIED_TAGS);
    for (int i = 0; i < tags.count; i++) {
        SCOPED char *mark = format("%s %s", KEYWORD_LISTS[TAGS_LIST].name, tags.items[i]);
        xmp_add(packet, COPIED, mark);
    }
    if (tags.count > 0)
        xmp_add(packet, BEGAN, KEYWORD_LISTS[TAGS_LIST].name);
}

xmp_copies remove_copies(xmp *packet, int other_files) {
    upgrade_copied_tags(packet);
    const char *files_then = xmp_text(packet, OTHER_FILES);
    bool has_lost_source = files_then && strtol(files_then, NULL, 10) > other_files;
    xmp_copies copies = {.began_file = is_begun_by_us(packet),
                         .declined = cJSON_CreateArray(),
                         .begun_as = xmp_text(packet, BEGUN_AS)};
    copies.began_tags_list =
        xmp_is_among(KEYWORD_LISTS[TAGS_LIST].name, xmp_values_of(packet, BEGAN));
    xmp_values copied = xmp_values_of(packet, COPIED), declined = xmp_values_of(packet, DECLINED);
    remove_our_records(packet);

    for (int i = 0; i < declined.count; i++)
        add_text_once(copies.declined, declined.items[i]);
    values present = values_in(packet);
    for (int i = 0; i < copied.count; i++)
        if (!has_mark(present, copied.items[i]))
            add_text_once(copies.declined, copied.items[i]);
        else if (!has_lost_source)
            remove_marked(packet, present, copied.items[i]);
    free_values(present);

    copies.is_all_copies = is_as_begun(packet, &copies);
    copies.has_unmarked = has_lost_source || copies.begun_as;
    copies.began_tags_list |= !xmp_has(packet, KEYWORD_LISTS[TAGS_LIST]);
    return copies;
}

void remove_unmarked_copies(xmp *packet, xmp_copies *copies, xmp *source) {
    if (copies->is_all_copies) {
        /* What no source has any more stays, as it may be all that is left of a file. */
        xmp_properties all = xmp_properties_of(source);
        for (int i = 0; i < all.count; i++)
            xmp_remove(packet, all.items[i]);
        return;
    }
    /* If the source is as it was then, it is a person who removed whatever is missing. */
    bool was_all_copied = is_as_begun(source, copies);
    values present = values_in(packet), offered = values_in(source);
    for (int i = 0; i < offered.count; i++) {
        bool was_there = remove_marked(packet, present, offered.items[i].mark);
        if (was_all_copied && !was_there)
            add_text_once(copies->declined, offered.items[i].mark);
    }
    free_values(present);
    free_values(offered);
}

/* A value whose place is taken is declined too, so that it stays out if a person clears that. A
 * blank takes no place, or it would hide what they write in a source later. */
static void copy_values(xmp *packet, const xmp_copies *copies, xmp *source, bool of_tags_list) {
    values present = values_in(packet), offered = values_in(source);
    for (int i = 0; i < offered.count; i++) {
        const value *value = &offered.items[i];
        if (xmp_is_same(value->property, KEYWORD_LISTS[TAGS_LIST]) != of_tags_list)
            continue;
        bool is_taken = value->keyword ? has_mark(present, value->mark)
                                       : xmp_digest_of(packet, value->property) != 0;
        bool is_declined = is_taken || lists_text(copies->declined, value->mark);
        xmp_add(packet, is_declined ? DECLINED : COPIED, value->mark);
        if (is_declined)
            continue;
        if (value->keyword) {
            xmp_add(packet, value->property, value->keyword);
        } else {
            xmp_remove(packet, value->property);
            xmp_copy(packet, source, value->property);
        }
    }
    free_values(present);
    free_values(offered);
}

void add_copies(xmp *packet, const xmp_copies *copies, xmp *source) {
    copy_values(packet, copies, source, false);
}

void mark_as_begun(xmp *packet, int other_files) {
    xmp_add(packet, BEGAN, THE_FILE);
    SCOPED char *count = format("%d", other_files);
    if (other_files > 0)
        xmp_add(packet, OTHER_FILES, count);
}

void add_tags_list(xmp *packet, const xmp_copies *copies, xmp *source) {
    xmp *tags = must(xmp_open(NULL, 0, NULL));
    add_as_tags(tags, source, TAGS_LIST, NULL);
    bool has_own = xmp_has(source, KEYWORD_LISTS[TAGS_LIST]);
    /* Immich falls back on the photo's lists where a person's sidecar has no hierarchy. */
    bool shows_source = !copies->began_file && !xmp_has(packet, KEYWORD_LISTS[HIERARCHY]);
    for (int list = TAGS_LIST + 1; list < KEYWORD_LIST_COUNT; list++) {
        /* What a source's own lists keep from these managers stays out. */
        bool is_hidden = has_own || (list == SUBJECT && xmp_has(source, KEYWORD_LISTS[HIERARCHY]));
        add_as_tags(tags, packet, list, is_hidden && copies->began_file ? source : NULL);
        if (shows_source && !is_hidden)
            add_as_tags(tags, source, list, NULL);
    }
    copy_values(packet, copies, tags, true);
    xmp_close(tags);
    if (!copies->began_file)
        xmp_add(packet, BEGAN, KEYWORD_LISTS[TAGS_LIST].name);
}

bool has_edited_tags_list(xmp *packet, const xmp_copies *copies) {
    SCOPED char *start = format("%s ", KEYWORD_LISTS[TAGS_LIST].name);
    const cJSON *mark;
    cJSON_ArrayForEach(mark, copies->declined) {
        if (strncmp(mark->valuestring, start, strlen(start)) == 0)
            return true;
    }
    return xmp_has(packet, KEYWORD_LISTS[TAGS_LIST]);
}

bool has_declined_copies(xmp *packet) {
    return xmp_has(packet, DECLINED);
}
