#include "report/xmp_first_release.h"

#include "base/strings.h"
#include "report/tags.h"
#include "report/xmp_fields.h"
#include "report/xmp_keywords.h"

#include <string.h>

/* No other program lays its files out like this. */
static const char START[] = "ns#\">\n <rdf:Description xmlns:dc=";
static const char KEYWORDS[] = "</dc:description>\n  <dc:subject><rdf:Bag><rdf:li>";

bool remove_unrecorded(const xmp_file *file, const cJSON *captions, const cJSON *record) {
    const char *description = xmp_text(file->packet, XMP_DESCRIPTION);
    if (!description || !lists_text(captions, description))
        return false;
    xmp_remove_value(file->packet, XMP_DESCRIPTION, description);
    if (!strstr(file->old.bytes, KEYWORDS))
        return true;
    const char *replaced_tags = json_text(json_member(record, RECORD_NOTES), "replaces_tags");
    SCOPED char *tags = tags_joined(record);
    SCOPED char *words =
        format(" %s %s %s ", description, tags, replaced_tags ? replaced_tags : "");
    for (char *mark = words; (mark = strpbrk(mark, ".,"));)
        *mark = ' ';
    xmp_values keywords = xmp_values_of(file->packet, KEYWORD_LISTS[SUBJECT]);
    for (int i = 0; i < keywords.count; i++) {
        SCOPED char *word = format(" %s ", keywords.items[i]);
        if (holds_in_any_case(words, word))
            xmp_remove_value(file->packet, KEYWORD_LISTS[SUBJECT], keywords.items[i]);
    }
    return true;
}

bool is_begun_by_first_release(const xmp_file *file) {
    return strstr(file->old.bytes, START) != NULL;
}
