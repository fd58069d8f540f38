#include "report/xmp_plan.h"

#include "report/tags.h"
#include "report/xmp_first_release.h"
#include "report/xmp_keywords.h"

xmp *new_packet(void) {
    return must(xmp_open(NULL, 0, NULL));
}

static int count_other_files(const xmp_sources *sources, int index) {
    int count = sources->exported_description != NULL;
    for (int i = 0; i < sources->count; i++)
        count += i != index && sources->files[i].old.size > 0;
    return count;
}

/* A manager that saves into the photo puts our values and records there too. */
static void rewind_photo(plan *plan) {
    xmp *photo = plan->sources->photo.packet;
    plan->covers_exif = xmp_has(photo, XMP_IMAGE_DESCRIPTION);
    add_text_once(plan->our_descriptions, remove_our_values(photo).description);
    remove_our_records(photo);
}

static void rewind_file(plan *plan, int index) {
    const xmp_file *file = &plan->sources->files[index];
    rewound_file *rewound = &plan->files[index];
    remove_echoes(file->packet); /* first, as they are no reason to write the file */
    rewound->digest = xmp_digest(file->packet);
    rewound->is_recorded = has_our_records(file->packet);
    rewound->ours = remove_our_values(file->packet);
    rewound->copies = remove_copies(file->packet, count_other_files(plan->sources, index));
    rewound->copies.began_file |= file->old.size == 0;
    if (!rewound->ours.is_declined)
        add_text_once(plan->our_descriptions, rewound->ours.description);
}

/* What earlier releases did not record is known by comparing it. */
static void finish_rewinding(plan *plan, int index, const cJSON *record) {
    const xmp_sources *sources = plan->sources;
    const xmp_file *file = &sources->files[index];
    rewound_file *rewound = &plan->files[index];
    if (record && !rewound->is_recorded) {
        rewound->is_recorded = remove_unrecorded(file, plan->our_descriptions, record);
        rewound->copies.began_file |= rewound->is_recorded && is_begun_by_first_release(file);
    }
    /* Release e2d3e5e copied all of "a.xmp" even if that said it was a video's. */
    if (rewound->copies.is_all_copies && xmp_has(file->packet, XMP_FOR_EXTENSION))
        remove_unmarked_copies(file->packet, &rewound->copies, file->packet);
    if (rewound->copies.has_unmarked) {
        for (int i = 0; i < sources->count; i++)
            if (i != index)
                remove_unmarked_copies(file->packet, &rewound->copies, sources->files[i].packet);
        remove_unmarked_copies(file->packet, &rewound->copies, sources->photo.packet);
    }
    rewound->theirs = new_packet();
    xmp_copy_missing(rewound->theirs, file->packet);
    xmp_remove(rewound->theirs, XMP_FOR_EXTENSION);
    if (rewound->ours.is_declined) { /* a blank in the place of ours says nothing to other files */
        xmp_remove_value(rewound->theirs, XMP_DESCRIPTION, "");
        xmp_remove_value(rewound->theirs, XMP_IMAGE_DESCRIPTION, "");
    }
}

static void remove_descriptions_not_theirs(const plan *plan, xmp *packet, xmp_property property) {
    xmp_values texts = xmp_values_of(packet, property);
    for (int i = 0; i < texts.count; i++)
        if (is_boilerplate(texts.items[i]) || lists_text(plan->our_descriptions, texts.items[i]))
            xmp_remove_value(packet, property, texts.items[i]);
}

/* A sidecar's date or orientation would override the file's own, so those are never repeated. */
static xmp *offered_by_photo(const plan *plan) {
    const photo_metadata *photo = &plan->sources->photo;
    xmp *offered = new_packet();
    if (plan->sources->exported_description)
        xmp_add(offered, XMP_DESCRIPTION, plan->sources->exported_description);
    remove_descriptions_not_theirs(plan, offered, XMP_DESCRIPTION);
    xmp_properties all = xmp_properties_of(photo->packet);
    for (int i = 0; i < all.count; i++)
        if (!(fact_in(all.items[i]) & photo->facts))
            xmp_copy(offered, photo->packet, all.items[i]);
    remove_descriptions_not_theirs(plan, offered, XMP_DESCRIPTION);
    remove_descriptions_not_theirs(plan, offered, XMP_IMAGE_DESCRIPTION);
    xmp_remove(offered, XMP_FOR_EXTENSION);
    return offered;
}

void open_plan(plan *plan, xmp_sources *sources, const cJSON *record) {
    *plan = (struct plan){sources, .our_descriptions = cJSON_CreateArray(),
                          .their_descriptions = cJSON_CreateArray(),
                          .declined_keywords = cJSON_CreateArray()};
    add_text_once(plan->our_descriptions, json_text(record, "caption"));
    add_text_once(plan->our_descriptions, json_text(json_member(record, RECORD_NOTES), "replaces"));
    rewind_photo(plan);
    for (int i = 0; i < sources->count; i++)
        rewind_file(plan, i);
    for (int i = 0; i < sources->count; i++)
        finish_rewinding(plan, i, record);
    plan->photo = offered_by_photo(plan);
}

void close_plan(plan *plan) {
    for (int i = 0; i < plan->sources->count; i++) {
        cJSON_Delete(plan->files[i].copies.declined);
        xmp_close(plan->files[i].theirs);
    }
    xmp_close(plan->photo);
    cJSON_Delete(plan->our_descriptions);
    cJSON_Delete(plan->their_descriptions);
    cJSON_Delete(plan->declined_keywords);
    cJSON_Delete(plan->keywords);
}

static xmp *merge_sources(const plan *plan, int index) {
    xmp *merged = new_packet();
    const xmp_file *file = &plan->sources->files[index];
    if (file->for_extension)
        xmp_add(merged, XMP_FOR_EXTENSION, file->for_extension);
    for (int i = 0; i < plan->sources->count; i++)
        if (i != index)
            xmp_copy_missing(merged, plan->files[i].theirs);
    /* A flat list in a sidecar does not hide the photo's from Immich, as the other two do. */
    bool hides_keywords =
        xmp_has(merged, KEYWORD_LISTS[TAGS_LIST]) || xmp_has(merged, KEYWORD_LISTS[HIERARCHY]);
    xmp_values keywords = xmp_values_of(plan->photo, KEYWORD_LISTS[SUBJECT]);
    for (int i = 0; !hides_keywords && i < keywords.count; i++)
        xmp_add(merged, KEYWORD_LISTS[SUBJECT], keywords.items[i]);
    xmp_copy_missing(merged, plan->photo);
    return merged;
}

static int count_other_sources(const plan *plan, int index) {
    int count = plan->sources->exported_description != NULL;
    for (int i = 0; i < plan->sources->count; i++)
        count += i != index && xmp_digest(plan->files[i].theirs) != 0;
    return count;
}

/* darktable shows a photo's IPTC keywords beside its hierarchy, but of a sidecar only the latter.
 */
static void add_iptc_to_hierarchy(const plan *plan, xmp *packet, const xmp_copies *copies,
                                  xmp *merged) {
    xmp_values hierarchy = xmp_values_of(merged, KEYWORD_LISTS[HIERARCHY]);
    xmp_values keywords = xmp_values_of(plan->sources->photo.iptc, KEYWORD_LISTS[SUBJECT]);
    xmp *missing = new_packet();
    for (int i = 0; hierarchy.count > 0 && i < keywords.count; i++)
        if (!xmp_is_among(keywords.items[i], hierarchy) &&
            has_keyword(plan->photo, keywords.items[i]))
            xmp_add(missing, KEYWORD_LISTS[HIERARCHY], keywords.items[i]);
    add_copies(packet, copies, missing);
    xmp_close(missing);
}

/* A file that a person made hid the photo's values before we came, and gets no copies of them. */
void renew_copies(const plan *plan, int index) {
    xmp *packet = plan->sources->files[index].packet;
    const xmp_copies *copies = &plan->files[index].copies;
    bool has_tags_list = plan->needs_tags_list || has_edited_tags_list(packet, copies);
    if (!copies->began_file) {
        if (copies->began_tags_list && has_tags_list)
            add_tags_list(packet, copies, plan->photo);
        return;
    }
    xmp *merged = merge_sources(plan, index);
    add_copies(packet, copies, merged);
    if (has_tags_list || xmp_has(merged, KEYWORD_LISTS[TAGS_LIST]))
        add_tags_list(packet, copies, merged);
    add_iptc_to_hierarchy(plan, packet, copies, merged);
    mark_as_begun(packet, count_other_sources(plan, index));
    xmp_close(merged);
}

void gather_declined(plan *plan) {
    for (int i = 0; i < plan->sources->count; i++) {
        const our_values *ours = &plan->files[i].ours;
        if (ours->is_declined)
            plan->declined_description = ours->description;
        for (int j = 0; j < ours->declined_keywords.count; j++)
            add_text_once(plan->declined_keywords, ours->declined_keywords.items[j]);
    }
}

const char *gather_descriptions(plan *plan) {
    cJSON *all = cJSON_CreateArray(), *item;
    for (int i = 0; i < plan->sources->count; i++)
        list_descriptions(plan->files[i].theirs, all);
    list_descriptions(plan->photo, all);
    list_descriptions(plan->sources->photo.packet, all);
    cJSON_ArrayForEach(item, all) {
        if (!lists_text(plan->our_descriptions, item->valuestring))
            add_text_once(plan->their_descriptions, item->valuestring);
    }
    cJSON_Delete(all);
    cJSON_ArrayForEach(item, plan->their_descriptions) {
        bool stands = true;
        for (int i = 0; i < plan->sources->count; i++)
            stands &= !was_overwritten(&plan->files[i].ours, item->valuestring);
        if (stands)
            return item->valuestring;
    }
    return NULL;
}

void choose_values(plan *plan, const cJSON *record) {
    plan->caption = json_text(record, "caption");
    plan->keywords = record ? tags_as_keywords(record) : cJSON_CreateArray();
    for (int i = 0; !record && i < plan->sources->count; i++) {
        const our_values *ours = &plan->files[i].ours;
        if (!plan->caption)
            plan->caption = ours->description;
        for (int j = 0; j < ours->keywords.count; j++)
            add_text_once(plan->keywords, ours->keywords.items[j]);
    }
    plan->needs_tags_list = cJSON_GetArraySize(plan->keywords) > 0;
}

static bool is_theirs(const plan *plan, const char *keyword) {
    for (int i = 0; i < plan->sources->count; i++)
        if (has_keyword(plan->files[i].theirs, keyword))
            return true;
    return has_keyword(plan->photo, keyword);
}

void add_ours(const plan *plan, xmp *packet) {
    if (plan->caption)
        add_our_description(packet, plan->caption, plan->covers_exif, plan->their_descriptions);
    const cJSON *item;
    cJSON_ArrayForEach(item, plan->keywords) {
        const char *keyword = item->valuestring;
        if (!lists_text(plan->declined_keywords, keyword) && !is_theirs(plan, keyword))
            add_our_keyword(packet, keyword);
    }
    record_declined(packet, plan->declined_description, plan->declined_keywords);
}

bool take_text(xmp *packet, const char *summary, sidecar_change *change, caption_error *error) {
    const char *text = xmp_serialise(packet);
    if (!text)
        return OUT_OF_MEMORY(error);
    change->text = format("%s", text);
    change->summary = format("%s", summary);
    return true;
}
