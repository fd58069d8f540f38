#include "report/xmp_fields.h"

#include "image/metadata.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define OURS "urn:caption:xmp:1.0/", "caption"

static const xmp_property WRITTEN_DESCRIPTION = {OURS, "WrittenDescription", XMP_SIMPLE};
static const xmp_property WRITTEN_KEYWORDS = {OURS, "WrittenKeywords", XMP_BAG};
static const xmp_property COPIED_TAGS = {OURS, "CopiedTags", XMP_BAG};
static const xmp_property OVERWROTE = {OURS, "Overwrote", XMP_SIMPLE};
static const xmp_property BEGUN_AS = {OURS, "BegunAs", XMP_SIMPLE};

/* Immich shows the second in place of the first, be it the sidecar's or the camera's. */
static const struct {
    xmp_property shown, replaced;
} DESCRIPTIONS[] = {
    {{XMP_DC, "description", XMP_LANGUAGES}, {OURS, "ReplacedDescription", XMP_SIMPLE}},
    {{XMP_TIFF, "ImageDescription", XMP_LANGUAGES}, {OURS, "ReplacedImageDescription", XMP_SIMPLE}},
};

/* We write the first two. digiKam copies tags to all of them when it saves. */
enum { SUBJECT, TAGS_LIST, HIERARCHY };
static const xmp_property KEYWORD_LISTS[] = {
    {XMP_DC, "subject", XMP_BAG},
    {"http://www.digikam.org/ns/1.0/", "digiKam", "TagsList", XMP_SEQUENCE},
    {"http://ns.adobe.com/lightroom/1.0/", "lr", "hierarchicalSubject", XMP_BAG},
    {"http://ns.microsoft.com/photo/1.0/", "MicrosoftPhoto", "LastKeywordXMP", XMP_BAG},
    {"http://ns.iview-multimedia.com/mediapro/1.0/", "mediapro", "CatalogSets", XMP_BAG},
};

static bool is_among(const char *text, const char *const *texts, int count) {
    for (int i = 0; i < count; i++)
        if (texts[i] && strcmp(text, texts[i]) == 0)
            return true;
    return false;
}

static void remove_description(xmp *packet, our_values *ours) {
    bool is_intact = false;
    ours->description = xmp_text(packet, WRITTEN_DESCRIPTION);
    for (int i = 0; ours->description && i < COUNT_OF(DESCRIPTIONS); i++) {
        bool was_there = xmp_remove_value(packet, DESCRIPTIONS[i].shown, ours->description);
        if (i == 0)
            is_intact = was_there;
        /* After a person's edit, what they once had us overwrite must not hide the edit. */
        const char *replaced = xmp_text(packet, DESCRIPTIONS[i].replaced);
        if (replaced && was_there && is_intact && !xmp_text(packet, DESCRIPTIONS[i].shown))
            xmp_add(packet, DESCRIPTIONS[i].shown, replaced);
        xmp_remove(packet, DESCRIPTIONS[i].replaced);
    }
    ours->had_overwritten = is_intact && xmp_has(packet, OVERWROTE);
    xmp_remove(packet, WRITTEN_DESCRIPTION);
    xmp_remove(packet, OVERWROTE);
}

/* Says whether it was still in both of the lists that we put it in. */
static bool remove_keyword(xmp *packet, const char *keyword) {
    bool is_intact = true;
    for (int list = 0; list < COUNT_OF(KEYWORD_LISTS); list++)
        if (!xmp_remove_value(packet, KEYWORD_LISTS[list], keyword) && list <= TAGS_LIST)
            is_intact = false;
    return is_intact;
}

static void remove_keywords(xmp *packet, our_values *ours) {
    ours->keywords = xmp_values_of(packet, WRITTEN_KEYWORDS);
    const char **items = ours->keywords.items;
    for (int i = ours->keywords.count - 1; i >= 0; i--) {
        const char *keyword = items[i];
        if (remove_keyword(packet, keyword))
            continue;
        int place = ours->keywords.count - ++ours->rejected;
        items[i] = items[place];
        items[place] = keyword;
    }
    xmp_remove(packet, WRITTEN_KEYWORDS);

    /* Once a person has added to the list, it needs the copies, or it would hide their originals.
     */
    xmp_values copied = xmp_values_of(packet, COPIED_TAGS);
    xmp_values left = xmp_values_of(packet, KEYWORD_LISTS[TAGS_LIST]);
    bool only_copies = copied.count > 0;
    for (int i = 0; i < left.count; i++)
        only_copies &= is_among(left.items[i], copied.items, copied.count);
    if (only_copies)
        xmp_remove(packet, KEYWORD_LISTS[TAGS_LIST]);
    xmp_remove(packet, COPIED_TAGS);
}

our_values remove_our_values(xmp *packet) {
    our_values ours = {0};
    ours.is_recorded = xmp_has(packet, WRITTEN_DESCRIPTION) || xmp_has(packet, WRITTEN_KEYWORDS);
    remove_description(packet, &ours);
    remove_keywords(packet, &ours);
    return ours;
}

bool has_persons_description(xmp *packet, const char *const *ours, int count) {
    for (int i = 0; i < COUNT_OF(DESCRIPTIONS); i++) {
        xmp_values texts = xmp_values_of(packet, DESCRIPTIONS[i].shown);
        for (int j = 0; j < texts.count; j++)
            if (!is_boilerplate(texts.items[j]) && !is_among(texts.items[j], ours, count))
                return true;
    }
    return false;
}

void add_our_description(xmp *packet, xmp *photo, const char *caption, bool overwrites) {
    for (int i = 0; i < COUNT_OF(DESCRIPTIONS); i++) {
        xmp_property shown = DESCRIPTIONS[i].shown;
        /* Unless it has to, as it would hide a person's later edit of the first. */
        if (i > 0 && !xmp_has(packet, shown) && !xmp_has(photo, shown))
            continue;
        const char *replaced = xmp_text(packet, shown);
        if (replaced && *replaced && strcmp(replaced, caption) != 0)
            xmp_add(packet, DESCRIPTIONS[i].replaced, replaced);
        xmp_add(packet, shown, caption);
    }
    xmp_add(packet, WRITTEN_DESCRIPTION, caption);
    if (overwrites)
        xmp_add(packet, OVERWROTE, "True");
}

/* As a whole entry, or as a level of one such as "Animals/Dog". */
static bool lists_keyword(xmp_values list, const char *keyword) {
    size_t length = strlen(keyword);
    for (int i = 0; i < list.count; i++)
        for (const char *level = list.items[i]; level; level = strpbrk(level, "/|")) {
            level += strspn(level, "/|");
            if (strncasecmp(level, keyword, length) == 0 && strchr("/|", level[length]))
                return true;
        }
    return false;
}

static bool has_keyword(xmp *packet, const char *keyword) {
    for (int list = 0; list < COUNT_OF(KEYWORD_LISTS); list++)
        if (lists_keyword(xmp_values_of(packet, KEYWORD_LISTS[list]), keyword))
            return true;
    return false;
}

static void copy_tags(xmp *packet, xmp_values tags, bool has_bars) {
    xmp_values before = xmp_values_of(packet, KEYWORD_LISTS[TAGS_LIST]);
    for (int i = 0; i < tags.count; i++) {
        SCOPED char *tag = format("%s", tags.items[i]);
        for (char *mark = tag; has_bars && (mark = strpbrk(mark, "/|")); mark++)
            *mark = *mark == '|' ? '/' : '|';
        if (!*tag || lists_keyword(before, tag) || is_among(tag, before.items, before.count))
            continue;
        xmp_add(packet, KEYWORD_LISTS[TAGS_LIST], tag);
        xmp_add(packet, COPIED_TAGS, tag);
    }
}

/* Immich reads no other list once there is a TagsList, so a new one has to hold a person's too. */
static void start_tags_list(xmp *packet, xmp *photo) {
    copy_tags(packet, xmp_values_of(photo, KEYWORD_LISTS[TAGS_LIST]), false);
    for (int list = HIERARCHY; list >= SUBJECT; list -= HIERARCHY - SUBJECT) {
        xmp *source = xmp_has(packet, KEYWORD_LISTS[list]) ? packet : photo;
        copy_tags(packet, xmp_values_of(source, KEYWORD_LISTS[list]), list == HIERARCHY);
    }
}

void add_our_keywords(xmp *packet, xmp *photo, const cJSON *keywords, const our_values *earlier) {
    if (cJSON_GetArraySize(keywords) > 0 && !xmp_has(packet, KEYWORD_LISTS[TAGS_LIST]))
        start_tags_list(packet, photo);
    int intact = earlier->keywords.count - earlier->rejected;
    const cJSON *item;
    cJSON_ArrayForEach(item, keywords) {
        const char *keyword = item->valuestring;
        if (has_keyword(packet, keyword))
            continue;
        xmp_add(packet, WRITTEN_KEYWORDS, keyword);
        if (earlier->rejected &&
            is_among(keyword, earlier->keywords.items + intact, earlier->rejected))
            continue;
        xmp_add(packet, KEYWORD_LISTS[SUBJECT], keyword);
        xmp_add(packet, KEYWORD_LISTS[TAGS_LIST], keyword);
    }
}

void mark_as_begun(xmp *packet) {
    xmp_remove(packet, BEGUN_AS);
    SCOPED char *digest = format("xxh3:%016" PRIx64, xmp_digest(packet));
    xmp_add(packet, BEGUN_AS, digest);
}

bool is_as_begun(xmp *packet) {
    const char *then = xmp_text(packet, BEGUN_AS);
    xmp_remove(packet, BEGUN_AS);
    SCOPED char *now = format("xxh3:%016" PRIx64, xmp_digest(packet));
    return then && strcmp(then, now) == 0;
}
