#include "cli/caption/doubts.h"

#include <string.h>

static const char BETTER_MODEL[] = "siglip-transformer";

static bool has_sidecars(const arguments *a) {
    return a->text_sidecars || a->xmp_sidecars;
}

bool is_unconfident(const cJSON *record, const arguments *a) {
    return json_text(record, "caption") && json_number(record, "confidence") < a->min_confidence;
}

bool is_held_back(const cJSON *record, const arguments *a) {
    return is_unconfident(record, a) || (has_sidecars(a) && record_is_blank(record));
}

bool is_left_out(const cJSON *record, const arguments *a) {
    return is_unconfident(record, a) && !has_sidecars(a) && a->format != FORMAT_HF;
}

void note_doubt(const cJSON *record, const char *path, const arguments *a, progress *progress) {
    bool tells_on_stderr = !a->quiet && a->format != FORMAT_JSON && a->format != FORMAT_JSONL;
    if (json_text(record, "warning") && tells_on_stderr)
        complain(path, "%s", json_text(record, "warning"));
    if (!json_text(record, "doubt"))
        return;
    bool is_blank = record_is_blank(record);
    progress->blank += is_blank;
    progress->unfamiliar += !is_blank;
    if (!tells_on_stderr)
        return;
    progress->wants_better_model |=
        !is_blank && strcmp(json_text(record, "model"), BETTER_MODEL) != 0;
    progress_clear(progress);
    complain(path, is_blank ? "the picture is blank, so its caption is made up"
                            : "the picture is unfamiliar to the model; its caption may be wrong");
}

static void look_for_better(const char *name, const char *path, void *is_installed) {
    (void)path;
    *(bool *)is_installed |= strcmp(name, BETTER_MODEL) == 0;
}

void suggest_better_model(void) {
    bool is_installed = false;
    caption_list_models(look_for_better, &is_installed);
    complain(NULL, "to name far more things, %s %s",
             is_installed ? "use -m" : "run: caption --pull", BETTER_MODEL);
}
