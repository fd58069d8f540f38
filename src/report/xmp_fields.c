#include "report/xmp_fields.h"

#include "image/metadata.h"
#include "report/xmp_keywords.h"

#include <inttypes.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define ACDSEE "http://ns.acdsee.com/iptc/1.0/", "acdsee"

static const xmp_property WRITTEN_DESCRIPTION = {XMP_OURS, "WrittenDescription", XMP_SIMPLE};
static const xmp_property WRITTEN_KEYWORDS = {XMP_OURS, "WrittenKeywords", XMP_BAG};
static const xmp_property DECLINED_DESCRIPTION = {XMP_OURS, "DeclinedDescription", XMP_SIMPLE};
static const xmp_property DECLINED_KEYWORDS = {XMP_OURS, "DeclinedKeywords", XMP_BAG};
static const xmp_property OVERWROTE = {XMP_OURS, "Overwrote", XMP_BAG};
static const xmp_property NOTES = {ACDSEE, "notes", XMP_SIMPLE};
static const xmp_property CATEGORIES = {ACDSEE, "categories", XMP_SIMPLE};

/* Immich shows the second in place of the first, be it the sidecar's or the camera's. */
static const struct {
    xmp_property shown, replaced;
} DESCRIPTIONS[] = {
    {{XMP_DC, "description", XMP_LANGUAGES}, {XMP_OURS, "ReplacedDescription", XMP_SIMPLE}},
    {{XMP_TIFF, "ImageDescription", XMP_LANGUAGES},
     {XMP_OURS, "ReplacedImageDescription", XMP_SIMPLE}},
};

bool is_our_record(xmp_property property) {
    return strcmp(property.uri, OVERWROTE.uri) == 0;
}

bool has_our_records(xmp *packet) {
    xmp_properties all = xmp_properties_of(packet);
    for (int i = 0; i < all.count; i++)
        if (is_our_record(all.items[i]))
            return true;
    return false;
}

void remove_our_records(xmp *packet) {
    xmp_properties all = xmp_properties_of(packet);
    for (int i = 0; i < all.count; i++)
        if (is_our_record(all.items[i]))
            xmp_remove(packet, all.items[i]);
}

/* This list is XML inside a text. */
static void remove_category(xmp *packet, const char *keyword) {
    const char *all = xmp_text(packet, CATEGORIES);
    SCOPED char *entry = format("<Category Assigned=\"1\">%s</Category>", keyword);
    const char *found = all ? strstr(all, entry) : NULL;
    if (!found)
        return;
    SCOPED char *rest = format("%.*s%s", (int)(found - all), all, found + strlen(entry));
    if (strstr(rest, "<Category "))
        xmp_add(packet, CATEGORIES, rest);
    else
        xmp_remove(packet, CATEGORIES);
}

void remove_echoes(xmp *packet) {
    const char *description = xmp_text(packet, WRITTEN_DESCRIPTION);
    if (description) {
        xmp_remove_value(packet, XMP_COMMENT, description);
        xmp_remove_value(packet, NOTES, description);
    }
    xmp_values keywords = xmp_values_of(packet, WRITTEN_KEYWORDS);
    for (int i = 0; i < keywords.count; i++) {
        xmp_remove_value(packet, KEYWORD_LISTS[MICROSOFT_LIST], keywords.items[i]);
        xmp_remove_value(packet, KEYWORD_LISTS[MEDIA_PRO_LIST], keywords.items[i]);
        remove_category(packet, keywords.items[i]);
    }
    xmp_values hierarchy = xmp_values_of(packet, KEYWORD_LISTS[HIERARCHY]);
    bool is_all_ours = hierarchy.count > 0;
    for (int i = 0; i < hierarchy.count; i++)
        is_all_ours &= xmp_is_among(hierarchy.items[i], keywords);
    if (is_all_ours)
        xmp_remove(packet, KEYWORD_LISTS[HIERARCHY]);
}

static xmp_values take_values(xmp *packet, xmp_property property) {
    xmp_values values = xmp_values_of(packet, property);
    xmp_remove(packet, property);
    return values;
}

static void remove_description(xmp *packet, our_values *ours) {
    bool is_intact = false;
    const char *written = xmp_text(packet, WRITTEN_DESCRIPTION);
    for (int i = 0; written && i < COUNT_OF(DESCRIPTIONS); i++) {
        bool was_there = xmp_remove_value(packet, DESCRIPTIONS[i].shown, written);
        if (i == 0)
            is_intact = was_there;
        /* After a person's edit, what they once had us overwrite must not hide the edit. */
        const char *replaced = xmp_text(packet, DESCRIPTIONS[i].replaced);
        if (replaced && was_there && is_intact && !xmp_text(packet, DESCRIPTIONS[i].shown))
            xmp_add(packet, DESCRIPTIONS[i].shown, replaced);
        xmp_remove(packet, DESCRIPTIONS[i].replaced);
    }
    ours->description = written ? written : xmp_text(packet, DECLINED_DESCRIPTION);
    ours->is_declined = ours->description && !is_intact;
    if (is_intact)
        ours->overwritten = xmp_values_of(packet, OVERWROTE);
    xmp_remove(packet, OVERWROTE);
    xmp_remove(packet, WRITTEN_DESCRIPTION);
    xmp_remove(packet, DECLINED_DESCRIPTION);
}

static void remove_keywords(xmp *packet, our_values *ours) {
    ours->keywords = take_values(packet, WRITTEN_KEYWORDS);
    for (int i = 0; i < ours->keywords.count; i++) {
        const char *keyword = ours->keywords.items[i];
        bool is_intact = xmp_remove_value(packet, KEYWORD_LISTS[SUBJECT], keyword);
        is_intact &= xmp_remove_value(packet, KEYWORD_LISTS[TAGS_LIST], keyword);
        xmp_remove_value(packet, KEYWORD_LISTS[HIERARCHY], keyword);
        if (!is_intact)
            xmp_add(packet, DECLINED_KEYWORDS, keyword);
    }
    ours->declined_keywords = take_values(packet, DECLINED_KEYWORDS);
}

our_values remove_our_values(xmp *packet) {
    our_values ours = {0};
    remove_echoes(packet);
    remove_description(packet, &ours);
    remove_keywords(packet, &ours);
    return ours;
}

void list_descriptions(xmp *packet, cJSON *texts) {
    for (int i = COUNT_OF(DESCRIPTIONS) - 1; i >= 0; i--) {
        xmp_values values = xmp_values_of(packet, DESCRIPTIONS[i].shown);
        for (int j = 0; j < values.count; j++)
            if (!is_boilerplate(values.items[j]))
                add_text_once(texts, values.items[j]);
    }
}

static char *mark_of(const char *description) {
    return format("%016" PRIx64, XXH3_64bits(description, strlen(description)));
}

bool was_overwritten(const our_values *ours, const char *description) {
    SCOPED char *mark = mark_of(description);
    /* Release e2d3e5e did not record which. */
    return xmp_is_among(mark, ours->overwritten) || xmp_is_among("True", ours->overwritten);
}

void add_our_description(xmp *packet, const char *caption, bool covers_exif,
                         const cJSON *overwritten) {
    for (int i = 0; i < COUNT_OF(DESCRIPTIONS); i++) {
        xmp_property shown = DESCRIPTIONS[i].shown;
        /* Unless it has to, as it would hide a person's later edit of the first. */
        if (i > 0 && !xmp_has(packet, shown) && !covers_exif)
            continue;
        const char *replaced = xmp_text(packet, shown);
        if (replaced && *replaced && strcmp(replaced, caption) != 0)
            xmp_add(packet, DESCRIPTIONS[i].replaced, replaced);
        xmp_add(packet, shown, caption);
    }
    xmp_add(packet, WRITTEN_DESCRIPTION, caption);
    const cJSON *text;
    cJSON_ArrayForEach(text, overwritten) {
        SCOPED char *mark = mark_of(text->valuestring);
        xmp_add(packet, OVERWROTE, mark);
    }
}

void add_our_keyword(xmp *packet, const char *keyword) {
    xmp_add(packet, WRITTEN_KEYWORDS, keyword);
    xmp_add(packet, KEYWORD_LISTS[SUBJECT], keyword);
    xmp_add(packet, KEYWORD_LISTS[TAGS_LIST], keyword);
    if (xmp_has(packet, KEYWORD_LISTS[HIERARCHY]))
        xmp_add(packet, KEYWORD_LISTS[HIERARCHY], keyword);
}

void record_declined(xmp *packet, const char *description, const cJSON *keywords) {
    if (description)
        xmp_add(packet, DECLINED_DESCRIPTION, description);
    const cJSON *keyword;
    cJSON_ArrayForEach(keyword, keywords) {
        xmp_add(packet, DECLINED_KEYWORDS, keyword->valuestring);
    }
}

bool lists_text(const cJSON *texts, const char *text) {
    const cJSON *item;
    cJSON_ArrayForEach(item, texts) {
        if (strcmp(item->valuestring, text) == 0)
            return true;
    }
    return false;
}

void add_text_once(cJSON *texts, const char *text) {
    if (text && !lists_text(texts, text))
        cJSON_AddItemToArray(texts, cJSON_CreateString(text));
}
