#include "base/embed.h"
#include "cli/flags.h"
#include "cli/score/documents.h"
#include "cli/score/references.h"
#include "report/files.h"
#include "score/metrics.h"
#include "score/pointing.h"

#include <math.h>

EMBED(score_usage, "cli/score/usage.txt");

typedef struct {
    judged *photos;
    size_t matched, unmatched, failed, repeated, unused;
    pointing pointing;
    arena arena;
} tally;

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
    return longest <= MOST_SCORED_WORDS ||
           complain(*photo->file ? photo->file : photo->id,
                    "a caption is over the limit of %d words", MOST_SCORED_WORDS);
}

static bool match(tally *tally, const cJSON *results, references *all) {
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

static bool report(tally *tally, bool as_json) {
    scores scores = score_captions(tally->photos, tally->matched, &tally->arena);
    if (tally->arena.failed)
        must(NULL);
    double named = (double)tally->pointing.named;
    const struct {
        const char *name;
        int decimals;
        double value;
    } rows[] = {
        {"Bleu_1", 4, scores.bleu[0]},
        {"Bleu_2", 4, scores.bleu[1]},
        {"Bleu_3", 4, scores.bleu[2]},
        {"Bleu_4", 4, scores.bleu[3]},
        {"ROUGE_L", 4, scores.rouge_l},
        {"CIDEr", 4, scores.cider},
        {"matched", 0, (double)tally->matched},
        {"unmatched_results", 0, (double)tally->unmatched},
        {"failed_results", 0, (double)tally->failed},
        {"repeated_results", 0, (double)tally->repeated},
        {"unmatched_references", 0, (double)tally->unused},
        {"named_words", 0, named > 0 ? named : NAN},
        {"focus_in_box", 4, named > 0 ? (double)tally->pointing.focus_hits / named : NAN},
        {"centre_in_box", 4, named > 0 ? (double)tally->pointing.centre_hits / named : NAN},
    };
    for (int i = 0; i < COUNT_OF(rows) && !isnan(rows[i].value); i++)
        if (as_json)
            printf("%s\"%s\": %.*f", i ? ", " : "{", rows[i].name, rows[i].decimals * 3 / 2,
                   rows[i].value);
        else
            printf("%-22s%.*f\n", rows[i].name, rows[i].decimals, rows[i].value);
    fputs(as_json ? "}\n" : "", stdout);
    return fflush(stdout) == 0 || write_failed("stdout");
}

int main(int count, char **words) {
    start_program("caption-score");
    bool as_json = false;
    int first = read_flags(count, words, &(flag){"json", .on = &as_json}, 1, score_usage);
    if (count - first != 2)
        REFUSE("give a file of results and a file of references; see caption-score --help");
    cJSON *results = read_documents(words[first]);
    cJSON *documents = results ? read_documents(words[first + 1]) : NULL;
    references all = {0};
    tally tally = {0};
    bool scored = documents && references_read(&all, documents, words[first + 1]) &&
                  match(&tally, results, &all) && report(&tally, as_json);
    arena_free(&tally.arena);
    references_free(&all);
    cJSON_Delete(documents);
    cJSON_Delete(results);
    return scored ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
