#include "base/embed.h"
#include "cli/flags.h"
#include "cli/score/documents.h"
#include "cli/score/tally.h"
#include "report/files.h"

#include <math.h>

EMBED(score_usage, "cli/score/usage.txt");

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
                  tally_match(&tally, results, &all) && report(&tally, as_json);
    arena_free(&tally.arena);
    references_free(&all);
    cJSON_Delete(documents);
    cJSON_Delete(results);
    return scored ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
