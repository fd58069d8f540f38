#include "report/sidecar.h"
#include "report/tags.h"
#include "report/xmp_fields.h"

#include <string.h>

/* The first release recorded nothing, but no other program lays its files out like this. */
static const char FIRST_RELEASE_START[] = "ns#\">\n <rdf:Description xmlns:dc=";
static const char FIRST_RELEASE_KEYWORDS[] = "</dc:description>\n  <dc:subject><rdf:Bag><rdf:li>";

enum { NEW_CAPTION, REPLACED_CAPTION, RECORDED_CAPTION, OUR_CAPTIONS };

/* An unrecorded description is ours if it is this caption, or the one that the journal had. */
static bool remove_unrecorded(xmp *packet, const char *text, const cJSON *record,
                              const char *const *captions) {
    const char *description = xmp_text(packet, XMP_DESCRIPTION);
    const char *replaced = captions[REPLACED_CAPTION];
    if (!description || (strcmp(description, captions[NEW_CAPTION]) != 0 &&
                         !(replaced && strcmp(description, replaced) == 0)))
        return false;
    xmp_remove_value(packet, XMP_DESCRIPTION, description);
    if (!strstr(text, FIRST_RELEASE_KEYWORDS))
        return true;
    const char *replaced_tags = json_text(json_member(record, RECORD_NOTES), "replaces_tags");
    SCOPED char *tags = tags_joined(record);
    SCOPED char *words =
        format(" %s %s %s ", description, tags, replaced_tags ? replaced_tags : "");
    for (char *mark = words; (mark = strpbrk(mark, ".,"));)
        *mark = ' ';
    xmp_values keywords = xmp_values_of(packet, XMP_SUBJECT);
    for (int i = 0; i < keywords.count; i++) {
        SCOPED char *word = format(" %s ", keywords.items[i]);
        if (strcasestr(words, word))
            xmp_remove_value(packet, XMP_SUBJECT, keywords.items[i]);
    }
    return true;
}

/* Leaves the packet as it would be had we never written to it. */
static our_values rewind_packet(xmp *packet, const xmp_sources *sources, const cJSON *record,
                                const char *const *captions) {
    bool is_new = sources->old.size == 0;
    sidecar_content source = is_new ? sources->sibling : sources->old;
    if (source.size == 0)
        xmp_copy_missing(packet, sources->photo);
    our_values ours = remove_our_values(packet);
    if (!ours.is_recorded && source.size > 0) {
        ours.is_recorded = remove_unrecorded(packet, source.bytes, record, captions);
        /* That release began its files from nothing, which hid the photo's own metadata. */
        if (ours.is_recorded && !is_new && strstr(source.bytes, FIRST_RELEASE_START)) {
            is_new = xmp_digest(packet) == 0;
            xmp_copy_missing(packet, sources->photo);
        }
    }
    if (is_new)
        mark_as_begun(packet);
    return ours;
}

static bool take_text(xmp *packet, sidecar_change *change, caption_error *error) {
    const char *text = xmp_serialise(packet);
    if (!text)
        return OUT_OF_MEMORY(error);
    change->text = format("%s", text);
    return true;
}

static bool plan_packet(xmp *packet, const xmp_sources *sources, const cJSON *record,
                        const sidecar_style *style, sidecar_change *change, caption_error *error) {
    const char *captions[OUR_CAPTIONS] = {json_text(record, "caption"),
                                          json_text(json_member(record, RECORD_NOTES), "replaces")};
    uint64_t before = xmp_digest(packet);
    our_values ours = rewind_packet(packet, sources, record, captions);
    captions[RECORDED_CAPTION] = ours.description;
    bool has_theirs = has_persons_description(packet, captions, OUR_CAPTIONS) ||
                      has_persons_description(sources->photo, captions, OUR_CAPTIONS);
    change->keeps_theirs = has_theirs && !style->overwrite && !ours.had_overwritten;
    if (change->keeps_theirs && (!ours.is_recorded || sources->old.size == 0))
        return true;
    if (!change->keeps_theirs)
        add_our_description(packet, sources->photo, captions[NEW_CAPTION], has_theirs);
    if (style->overwrite)
        ours.rejected = 0;
    cJSON *keywords = tags_as_keywords(record);
    add_our_keywords(packet, sources->photo, keywords, &ours);
    SCOPED char *listed = must(cJSON_PrintUnformatted(keywords));
    cJSON_Delete(keywords);
    if (sources->old.size > 0 && xmp_digest(packet) == before)
        return true;
    change->summary =
        format("%s %s", change->keeps_theirs ? "only the keywords" : captions[NEW_CAPTION], listed);
    return take_text(packet, change, error);
}

bool plan_xmp_sidecar(const xmp_sources *sources, const cJSON *record, const sidecar_style *style,
                      sidecar_change *change, caption_error *error) {
    sidecar_content start = sources->old.size > 0 ? sources->old : sources->sibling;
    xmp *packet = xmp_open(start.bytes, start.size, error);
    if (!packet)
        return false;
    bool planned = plan_packet(packet, sources, record, style, change, error);
    xmp_close(packet);
    return planned;
}

bool plan_xmp_undo(sidecar_content old, sidecar_change *change, caption_error *error) {
    xmp *packet = xmp_open(old.bytes, old.size, error);
    if (!packet)
        return false;
    uint64_t before = xmp_digest(packet);
    remove_our_values(packet);
    change->is_removal = is_as_begun(packet);
    bool planned = true;
    if (!change->is_removal && xmp_digest(packet) != before) {
        change->summary = format("all but our description and keywords");
        planned = take_text(packet, change, error);
    }
    xmp_close(packet);
    return planned;
}
