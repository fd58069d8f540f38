#include "cli/score/tally.h"

#include "cli/common/program.h"

static double number_at(const cJSON *list, int index) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(list, index));
}

static void add_pointing(tally *tally, const cJSON *result, const reference *photo) {
    SCOPED box *boxes = must(calloc(cJSON_GetArraySize(photo->boxes) + 1, sizeof *boxes));
    const cJSON *item;
    int count = 0;
    cJSON_ArrayForEach(item, photo->boxes) {
        if (cJSON_IsString(item->child))
            boxes[count++] = (box){item->child->valuestring, number_at(item, 1), number_at(item, 2),
                                   number_at(item, 3), number_at(item, 4)};
    }
    cJSON_ArrayForEach(item, json_member(result, "words")) {
        const cJSON *focus = json_member(item, "focus");
        if (json_text(item, "word") && focus)
            count_pointing(&tally->pointing, json_text(item, "word"), number_at(focus, 0),
                           number_at(focus, 1), boxes, count);
    }
}

static bool add_photo(tally *tally, const char *caption, const reference *photo) {
    judged *own = &tally->photos[tally->matched++];
    own->caption = tokenise(caption, &tally->arena);
    own->references =
        must(arena_alloc(&tally->arena, cJSON_GetArraySize(photo->captions), sizeof(tokens)));
    int longest = own->caption.count;
    for (const cJSON *text = photo->captions->child; text; text = text->next) {
        tokens words = own->references[own->reference_count++] =
            tokenise(text->valuestring, &tally->arena);
        longest = MAX(longest, words.count);
    }
    if (longest <= MOST_SCORED_WORDS)
        return true;
    return complain(*photo->file ? photo->file : photo->id,
                    "a caption is over the limit of %d words", MOST_SCORED_WORDS);
}

bool tally_match(tally *tally, const cJSON *results, references *all) {
    tally->photos = must(arena_alloc(&tally->arena, cJSON_GetArraySize(results), sizeof(judged)));
    for (const cJSON *result = results->child; result; result = result->next) {
        const char *caption = json_text(result, "caption");
        reference *photo = caption ? reference_for(all, result) : NULL;
        tally->failed += !caption;
        tally->unmatched += caption && !photo;
        tally->repeated += photo && photo->is_taken;
        if (!photo || photo->is_taken)
            continue;
        photo->is_taken = true;
        add_pointing(tally, result, photo);
        if (!add_photo(tally, caption, photo))
            return false;
    }
    for (size_t i = 0; i < all->count; i++)
        tally->unused += !all->photos[i].is_taken && all->photos[i].captions->child;
    if (tally->matched < 2 ||
        tally->unmatched + tally->failed + tally->repeated + tally->unused > 0)
        complain(NULL,
                 "%zu photos matched%s; left out are %zu results with no reference, %zu with no "
                 "caption, %zu repeats, and %zu references with no result",
                 tally->matched, tally->matched == 1 ? ", too few for CIDEr" : "", tally->unmatched,
                 tally->failed, tally->repeated, tally->unused);
    return tally->matched > 0;
}
