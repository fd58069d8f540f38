#include "cli/caption/doubts.h"

#include <string.h>

static const char BETTER_MODEL[] = CAPTION_CHECKING_MODEL, REPLACED_MODEL[] = "siglip-transformer";

static bool has_sidecars(const arguments *a) {
    return a->text_sidecars || a->xmp_sidecars;
}

bool is_unconfident(const cJSON *record, const arguments *a) {
    return json_text(record, "caption") && json_number(record, "confidence") < a->min_confidence;
}

bool is_held_back(const cJSON *record, const arguments *a) {
    return is_unconfident(record, a) || (has_sidecars(a) && !suits_sidecars(record));
}

bool is_left_out(const cJSON *record, const arguments *a) {
    return is_unconfident(record, a) && !has_sidecars(a) && a->format != FORMAT_HF;
}

void note_doubt(const cJSON *record, const char *path, const arguments *a, progress *progress) {
    bool tells_on_stderr = !a->quiet && a->format != FORMAT_JSON && a->format != FORMAT_JSONL;
    if (json_text(record, "warning") && tells_on_stderr)
        complain(path, "%s", json_text(record, "warning"));
    const char *model = json_text(record, "model"), *doubt = json_text(record, "doubt");
    progress->used_replaced_model |= model && strcmp(model, REPLACED_MODEL) == 0;
    if (!doubt)
        return;
    const char *message = "the picture is unfamiliar to the model; its caption may be wrong";
    if (strcmp(doubt, "blank") == 0) {
        progress->blank++;
        message = "the picture is blank, so its caption is made up";
    } else if (strcmp(doubt, "mismatch") == 0) {
        progress->mismatched++;
        message = "the caption does not seem to match the picture";
    } else {
        progress->unfamiliar++;
        progress->wants_better_model |=
            tells_on_stderr && model && strcmp(model, BETTER_MODEL) != 0;
    }
    if (!tells_on_stderr)
        return;
    progress_clear(progress);
    complain(path, "%s", message);
}

static void look_for_better(const char *name, const char *path, void *is_installed) {
    (void)path;
    *(bool *)is_installed |= strcmp(name, BETTER_MODEL) == 0;
}

void suggest_better_model(const progress *progress) {
    if (!progress->used_replaced_model && !progress->wants_better_model)
        return;
    bool is_installed = false;
    caption_list_models(look_for_better, &is_installed);
    const char *how = is_installed ? "use -m" : "run: caption --pull";
    if (progress->used_replaced_model)
        complain(NULL, "%s has a successor that writes better captions; %s %s", REPLACED_MODEL, how,
                 BETTER_MODEL);
    else
        complain(NULL, "to name far more things, %s %s", how, BETTER_MODEL);
}
