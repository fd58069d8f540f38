/* What a run, and its undoing, make of a photo's XMP sidecars. */
#include "report/xmp_plan.h"

#include <limits.h>

static bool plan_file(const plan *plan, int index, caption_error *error) {
    xmp_file *file = &plan->sources->files[index];
    renew_copies(plan, index);
    add_ours(plan, file->packet);
    if (xmp_digest(file->packet) == plan->files[index].digest)
        return true;
    SCOPED char *listed = must(cJSON_PrintUnformatted(plan->keywords));
    SCOPED char *summary =
        format("%s %s", plan->caption ? plan->caption : "only the keywords", listed);
    return take_text(file->packet, summary, &file->change, error);
}

bool plan_xmp_sidecars(xmp_sources *sources, const cJSON *record, const sidecar_style *style,
                       bool *keeps_theirs, caption_error *error) {
    plan plan;
    open_plan(&plan, sources, record);
    choose_values(&plan, record);
    bool overwrites = record && style->overwrite;
    if (!overwrites)
        gather_declined(&plan);
    const char *theirs = gather_descriptions(&plan);
    *keeps_theirs = !overwrites && (theirs || plan.declined_description);
    if (*keeps_theirs)
        plan.caption = NULL;
    bool planned = true, brings_caption = record && plan.caption;
    for (int i = 0; planned && i < sources->count; i++)
        if (sources->files[i].is_written && (brings_caption || plan.files[i].is_recorded))
            planned = plan_file(&plan, i, error);
    close_plan(&plan);
    return planned;
}

static const char UNDONE[] = "all but our description and keywords";

/* A file that stays still hides its sources, so it keeps its copies. */
static bool undo_file(const plan *plan, int index, caption_error *error) {
    xmp_file *file = &plan->sources->files[index];
    bool is_unused = plan->files[index].copies.began_file && xmp_digest(file->packet) == 0;
    renew_copies(plan, index);
    file->change.is_removal = is_unused && !has_declined_copies(file->packet);
    remove_our_records(file->packet);
    return file->change.is_removal || take_text(file->packet, UNDONE, &file->change, error);
}

bool plan_xmp_undo(xmp_sources *sources, caption_error *error) {
    plan plan;
    open_plan(&plan, sources, NULL);
    bool planned = true;
    for (int i = 0; planned && i < sources->count; i++)
        if (sources->files[i].is_written && plan.files[i].is_recorded)
            planned = undo_file(&plan, i, error);
    close_plan(&plan);
    return planned;
}

static bool holds_only_copies(xmp *packet) {
    xmp *rest = new_packet();
    xmp_copy_missing(rest, packet);
    xmp_copies copies = remove_copies(rest, INT_MAX);
    bool is_empty = xmp_digest(rest) == 0 || copies.is_all_copies;
    cJSON_Delete(copies.declined);
    xmp_close(rest);
    return copies.began_file && is_empty;
}

bool plan_lone_xmp_undo(sidecar_content old, sidecar_change *change, caption_error *error) {
    xmp *packet = xmp_open(old.bytes, old.size, error);
    if (!packet)
        return false;
    bool planned = true;
    if (has_our_records(packet)) {
        remove_our_values(packet);
        change->is_removal = holds_only_copies(packet);
        remove_our_records(packet);
        planned = change->is_removal || take_text(packet, UNDONE, change, error);
    }
    xmp_close(packet);
    return planned;
}
