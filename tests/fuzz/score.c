/* One file serves as both the results and their references. */
#include "cli/score/documents.h"
#include "cli/score/tally.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cJSON *documents = read_documents(as_file(bytes, size));
    references all = {0};
    tally tally = {0};
    if (documents && references_read(&all, documents, "input") &&
        tally_match(&tally, documents, &all)) {
        scores scores = score_captions(tally.photos, tally.matched, &tally.arena);
        CHECK(scores.bleu[3] >= 0 && scores.bleu[3] <= 1);
        CHECK(scores.rouge_l >= 0 && scores.rouge_l <= 1.001);
        CHECK(scores.cider >= 0 && scores.cider <= 10.001);
    }
    arena_free(&tally.arena);
    references_free(&all);
    cJSON_Delete(documents);
    return 0;
}
