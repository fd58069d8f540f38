/* A photo's words in XMP as a person sees them, and as they correct them. */
#include "report/xmp_keywords.h"
#include "report/xmp_plan.h"

static void open_without_record(plan *plan, xmp_sources *sources) {
    open_plan(plan, sources, NULL);
    choose_values(plan, NULL);
    gather_declined(plan);
}

/* Returns a person's description, and keeps our caption only if there is room for it. */
static const char *settle_description(plan *plan) {
    const char *theirs = gather_descriptions(plan);
    if (theirs || plan->declined_description)
        plan->caption = NULL;
    return theirs;
}

bool has_xmp_sidecar(const xmp_sources *sources) {
    for (int i = 0; i < sources->count; i++)
        if (sources->files[i].is_written && sources->files[i].old.size > 0)
            return true;
    return false;
}

/* The words are those that the first file would show if it were brought up to date. */
void read_xmp_words(xmp_sources *sources, photo_words *words) {
    plan plan;
    open_without_record(&plan, sources);
    const char *theirs = settle_description(&plan);
    xmp *first = sources->files[0].packet;
    plan.needs_tags_list = true;
    renew_copies(&plan, 0);
    add_ours(&plan, first);

    *words = (photo_words){.is_persons = theirs || plan.declined_description,
                           .is_corrected = plan.declined_description != NULL,
                           .has_xmp = has_xmp_sidecar(sources),
                           .keywords = cJSON_CreateArray(),
                           .removed_keywords = cJSON_CreateArray()};
    const char *winner = theirs ? theirs : plan.caption, *own = xmp_text(first, XMP_DESCRIPTION);
    if (words->is_corrected && (!theirs || (own && !*own)))
        winner = "";
    words->description = winner ? as_utf8(winner) : NULL;
    xmp_values tags = xmp_values_of(first, KEYWORD_LISTS[TAGS_LIST]);
    for (int i = 0; i < tags.count; i++)
        add_text_once(words->keywords, tags.items[i]);
    const cJSON *declined;
    cJSON_ArrayForEach(declined, plan.declined_keywords) {
        if (!lists_text(words->keywords, declined->valuestring))
            add_text_once(words->removed_keywords, declined->valuestring);
    }
    close_plan(&plan);
}

static void set_description(const plan *plan, xmp *packet, const char *text) {
    xmp_add(packet, XMP_DESCRIPTION, text);
    if (plan->covers_exif || xmp_has(packet, XMP_IMAGE_DESCRIPTION))
        xmp_add(packet, XMP_IMAGE_DESCRIPTION, text);
}

/* Declining what they chose, too, keeps it theirs where it is the same as ours. */
static void decline_ours(plan *plan, const correction *correction) {
    if (correction->description) {
        plan->declined_description = plan->caption ? plan->caption : correction->description;
        plan->caption = NULL;
    }
    const cJSON *item;
    cJSON_ArrayForEach(item, correction->keywords) {
        if (lists_text(plan->keywords, item->valuestring))
            add_text_once(plan->declined_keywords, item->valuestring);
    }
    cJSON_ArrayForEach(item, correction->removed_keywords) {
        add_text_once(plan->declined_keywords, item->valuestring);
    }
    plan->needs_tags_list |= correction->keywords || correction->removed_keywords;
}

static bool correct_file(const plan *plan, int index, const correction *correction,
                         caption_error *error) {
    xmp_file *file = &plan->sources->files[index];
    renew_copies(plan, index);
    add_ours(plan, file->packet);
    if (correction->description)
        set_description(plan, file->packet, correction->description);
    const cJSON *item;
    cJSON_ArrayForEach(item, correction->removed_keywords) {
        remove_tag(file->packet, item->valuestring);
    }
    cJSON_ArrayForEach(item, correction->keywords) {
        add_tag(file->packet, item->valuestring);
    }
    return take_text(file->packet, "a correction", &file->change, error);
}

bool plan_xmp_correction(xmp_sources *sources, const correction *correction, caption_error *error) {
    plan plan;
    open_without_record(&plan, sources);
    settle_description(&plan);
    decline_ours(&plan, correction);
    bool planned = true;
    for (int i = 0; planned && i < sources->count; i++)
        if (sources->files[i].is_written)
            planned = correct_file(&plan, i, correction, error);
    close_plan(&plan);
    return planned;
}
