/* Usage: correct PHOTO [CORRECTION]. Applies a correction that is given as JSON, and then prints
 * the photo's words as JSON. */
#include "platform/process.h"
#include "report/photo_words.h"

static bool correct(const photo_place *place, const cJSON *request, caption_error *error) {
    correction wanted = {json_text(request, "description"), json_member(request, "keywords"),
                         json_member(request, "removed")};
    sidecar_edits edits;
    bool done = sidecar_edits_plan(&edits, place, &wanted,
                                   cJSON_IsTrue(json_member(request, "prefers_text")), error);
    for (int i = 0; done && i < 1 + cJSON_IsTrue(json_member(request, "twice")); i++)
        done = sidecar_edits_apply(&edits, error);
    if (done && cJSON_IsTrue(json_member(request, "reverts")))
        done = sidecar_edits_revert(&edits, error);
    sidecar_edits_free(&edits);
    return done;
}

static bool show(const photo_place *place, caption_error *error) {
    photo_words words;
    bool is_read = photo_words_read(&words, place, error);
    if (is_read) {
        cJSON *shown = cJSON_CreateArray();
        cJSON_AddItemToArray(shown, words.description ? cJSON_CreateString(words.description)
                                                      : cJSON_CreateNull());
        cJSON_AddItemReferenceToArray(shown, words.keywords);
        cJSON_AddItemReferenceToArray(shown, words.removed_keywords);
        cJSON_AddItemToArray(shown, cJSON_CreateBool(words.is_persons));
        json_print(stdout, shown);
        cJSON_Delete(shown);
    }
    photo_words_free(&words);
    return is_read;
}

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    photo_place place = {argv[1], .listings = listings_new()};
    cJSON *request = argc > 2 ? cJSON_Parse(argv[2]) : NULL;
    caption_error error;
    bool done = !request || correct(&place, request, &error);
    if (done)
        done = show(&place, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    cJSON_Delete(request);
    listings_free(place.listings);
    return !done;
}
