#include "cli/common/files.h"
#include "cli/common/flags.h"
#include "cli/common/operands.h"
#include "cli/score/documents.h"
#include "cli/score/tally.h"
#include "platform/embed.h"

#include <math.h>

EMBED(score_usage, "cli/score/usage.txt");

static bool report(tally *tally, bool as_json) {
    scores scores = score_captions(tally->photos, tally->matched, &tally->arena);
    if (tally->arena.failed)
        return complain(NULL, "there is not enough memory");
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
    return flush_stream(stdout, "stdout");
}

static bool score(const cJSON *results, const char *references_path, bool as_json) {
    cJSON *documents = read_documents(references_path);
    if (!documents)
        return false;
    references all = {0};
    tally tally = {0};
    bool scored = references_read(&all, documents, references_path);
    if (scored)
        scored = tally_match(&tally, results, &all);
    if (scored)
        scored = report(&tally, as_json);
    arena_free(&tally.arena);
    references_free(&all);
    cJSON_Delete(documents);
    return scored;
}

int main(int argc, char **argv) {
    start_program("caption-score", _Exit, &argc, &argv);
    bool as_json = false;
    int first;
    int status = read_flags(argc, argv, &(flag){"json", .on = &as_json}, 1, score_usage, &first);
    if (status != KEEP_GOING)
        return status;
    int count = argc - first;
    char **paths = path_operands(argv + first, &count);
    if (count != 2) {
        complain(NULL, "give a file of results and a file of references; see caption-score --help");
        return EXIT_BAD_USAGE;
    }
    cJSON *results = read_documents(paths[0]);
    if (!results)
        return EXIT_SOME_FAILED;
    bool scored = score(results, paths[1], as_json);
    cJSON_Delete(results);
    return scored ? EXIT_SUCCESS : EXIT_SOME_FAILED;
}
