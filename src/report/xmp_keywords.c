#include "report/xmp_keywords.h"

#include "report/text.h"

#include <string.h>
#include <strings.h>

const xmp_property KEYWORD_LISTS[] = {
    [TAGS_LIST] = {"http://www.digikam.org/ns/1.0/", "digiKam", "TagsList", XMP_SEQUENCE},
    [HIERARCHY] = {"http://ns.adobe.com/lightroom/1.0/", "lr", "hierarchicalSubject", XMP_BAG},
    [MICROSOFT_LIST] = {"http://ns.microsoft.com/photo/1.0/", "MicrosoftPhoto", "LastKeywordXMP",
                        XMP_BAG},
    [MEDIA_PRO_LIST] = {"http://ns.iview-multimedia.com/mediapro/1.0/", "mediapro", "CatalogSets",
                        XMP_BAG},
    [SUBJECT] = {XMP_DC, "subject", XMP_BAG},
};

int keyword_list_of(xmp_property property) {
    for (int list = 0; list < KEYWORD_LIST_COUNT; list++)
        if (xmp_is_same(property, KEYWORD_LISTS[list]))
            return list;
    return -1;
}

bool lists_keyword(xmp_values list, const char *keyword) {
    size_t length = strlen(keyword);
    for (int i = 0; i < list.count; i++)
        for (const char *level = list.items[i]; level; level = strpbrk(level, "/|")) {
            level += strspn(level, "/|");
            if (strncasecmp(level, keyword, length) == 0 && strchr("/|", level[length]))
                return true;
        }
    return false;
}

bool has_keyword(xmp *packet, const char *keyword) {
    for (int list = 0; list < KEYWORD_LIST_COUNT; list++)
        if (lists_keyword(xmp_values_of(packet, KEYWORD_LISTS[list]), keyword))
            return true;
    return false;
}

static bool has_bars(int list) {
    return list == HIERARCHY || list == MEDIA_PRO_LIST;
}

static void swap_separators(char *entry) {
    for (; *entry; entry++)
        if (*entry == '|' || *entry == '/')
            *entry = *entry == '|' ? '/' : '|';
}

void add_as_tags(xmp *packet, xmp *source, int list, xmp *except) {
    xmp_values before = xmp_values_of(packet, KEYWORD_LISTS[TAGS_LIST]);
    xmp_values entries = xmp_values_of(source, KEYWORD_LISTS[list]);
    xmp_values left_out = {0};
    if (except)
        left_out = xmp_values_of(except, KEYWORD_LISTS[list]);
    for (int i = 0; i < entries.count; i++) {
        SCOPED char *tag = format("%s", entries.items[i]);
        if (!*tag || xmp_is_among(tag, left_out))
            continue;
        if (has_bars(list))
            swap_separators(tag);
        if (!lists_keyword(before, tag) && !xmp_is_among(tag, before))
            xmp_add(packet, KEYWORD_LISTS[TAGS_LIST], tag);
    }
}

/* "Pets/Tom" is "Pets|Tom" in a list with bars, and "Tom" in the flat one. */
static char *entry_in(int list, const char *tag) {
    const char *slash = strrchr(tag, '/');
    char *entry = format("%s", list == SUBJECT && slash && slash[1] ? slash + 1 : tag);
    if (has_bars(list))
        swap_separators(entry);
    return entry;
}

void add_tag(xmp *packet, const char *tag) {
    for (int list = 0; *tag && list < KEYWORD_LIST_COUNT; list++) {
        SCOPED char *entry = entry_in(list, tag);
        xmp_values entries = xmp_values_of(packet, KEYWORD_LISTS[list]);
        bool is_in_use = list == TAGS_LIST || list == SUBJECT || entries.count > 0;
        if (is_in_use && !xmp_is_among(entry, entries))
            xmp_add(packet, KEYWORD_LISTS[list], entry);
    }
}

void remove_tag(xmp *packet, const char *tag) {
    for (int list = 0; list < KEYWORD_LIST_COUNT; list++) {
        SCOPED char *entry = entry_in(list, tag);
        xmp_values tags = xmp_values_of(packet, KEYWORD_LISTS[TAGS_LIST]);
        bool serves_another = list == SUBJECT && lists_keyword(tags, entry);
        if (!serves_another)
            xmp_remove_value(packet, KEYWORD_LISTS[list], entry);
    }
    if (strchr(tag, '/')) /* a flat keyword such as "AC/DC" */
        xmp_remove_value(packet, KEYWORD_LISTS[SUBJECT], tag);
}
