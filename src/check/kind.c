#include "check/kind.h"

#include "text/words.h"

#include <stdio.h>

/* A kind is told by any word of its name. */
static const char PRINT[] = " chart plot histogram graph diagram flowchart map plan table document "
                            "receipt invoice letter manuscript page form screenshot slide ";
static const char ORNATE[] =
    " logo emblem poster advertisement cover banner graphic infographic game ";

kind_probes kind_probes_read(model_reader *reader, grid_layout grid, arena *arena) {
    kind_probes probes;
    probes.doubt = doubt_read(reader, grid, arena);
    probes.text = text_detector_read(reader, grid, arena);
    probes.openings = openings_read(reader, grid.shape.channels);
    return probes;
}

picture_kind kind_of_picture(const kind_probes *probes, const kernels *kernels,
                             const caption_grid *grid, const search_evidence *evidence) {
    picture_kind kind = {.is_blank = grid->origin.is_blank};
    kind.has_text = shows_text(&probes->text, kernels, grid->values);
    const char *opening = choose_opening(&probes->openings, kernels, grid);
    if (opening)
        snprintf(kind.name, sizeof kind.name, "%s", opening);
    if (!evidence)
        return kind;

    const retrieval *found = evidence->found;
    float share = found ? found->slots[1].share : 0;
    kind.is_unfamiliar =
        is_unfamiliar(&probes->doubt, kernels, grid->values, evidence->confidence, share);
    if (found && !found->is_plain_photo) {
        const memory_name *name = &found->slots[0];
        snprintf(kind.name, sizeof kind.name, "%s %s", name->takes_an ? "An" : "A", name->singular);
    }
    return kind;
}

static bool is_named_among(const char *name, const char *list) {
    for (text_span word = find_word(name); word.start; word = find_word(word.end))
        if (is_listed_word(word.start, (int)(word.end - word.start), list))
            return true;
    return false;
}

bool is_print(const char *name) {
    return is_named_among(name, PRINT) && !is_named_among(name, " game ");
}

bool is_lettered(const char *name) {
    return is_print(name) || is_named_among(name, ORNATE);
}

const char *doubt_about(const picture_kind *kind, const char *mismatch) {
    if (kind->is_blank)
        return "blank";
    if (mismatch)
        return mismatch;
    return kind->is_unfamiliar ? "unfamiliar" : NULL;
}
