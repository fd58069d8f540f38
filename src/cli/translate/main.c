#include "base/embed.h"
#include "cli/flags.h"
#include "report/alignment.h"
#include "report/files.h"
#include "report/record.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16 };

EMBED(translate_usage, "cli/translate/usage.txt");

typedef struct {
    caption_context *context;
    int beam;
    bool json;
    const char *alignment, *heatmaps;
    size_t line;
    bool failed;
} translation_run;

static void print_record(const translation_run *run, const char *text, const caption_result *result,
                         const char *fault) {
    cJSON *record = result ? sentence_json(caption_result_sentence(result, 0),
                                           &(record_style){.attention = true})
                           : cJSON_CreateObject();
    json_add_text(record, "source", text);
    json_add_text(record, result ? "translation" : "error",
                  result ? json_text(record, "caption") : fault);
    cJSON_DeleteItemFromObjectCaseSensitive(record, "caption");
    cJSON *words = result ? cJSON_AddArrayToObject(record, "source_words") : NULL;
    for (int i = 0; words && caption_result_source_word(result, i); i++)
        cJSON_AddItemToArray(words, cJSON_CreateString(caption_result_source_word(result, i)));
    fputs(run->line == 1 ? "\n" : ",\n", stdout);
    json_print(stdout, record);
    cJSON_Delete(record);
}

/* Every line gives a line, so that the output stays parallel to the input. */
static void translate(translation_run *run, const char *text, const char *fault) {
    caption_error error;
    caption_result *result =
        fault ? NULL : caption_translate(run->context, text, run->beam, &error);
    fault = fault ? fault : error.message;
    SCOPED char *subject = format("line %zu", ++run->line);
    if (!result && text[strspn(text, " \t")])
        run->failed = !complain(subject, "%s", fault);
    if (run->json)
        print_record(run, text, result, fault);
    else
        puts(result ? caption_result_sentence(result, 0)->text : "");
    SCOPED char *numbered = run->heatmaps ? format("%s/%zu.png", run->heatmaps, run->line) : NULL;
    if (result && numbered)
        run->failed |= !write_alignment(numbered, result);
    if (result && run->alignment)
        run->failed |= !write_alignment(run->alignment, result);
    caption_result_free(result);
}

/* Returns the line's whole length, of which at most LONGEST_LINE is kept, or -1 at the end. */
static long read_line(char *line, int *ending) {
    long length = 0;
    int next = getchar();
    if (next == '\n' && *ending == '\r')
        next = getchar();
    for (; next != EOF && next != '\n' && next != '\r'; next = getchar())
        if (length++ < LONGEST_LINE)
            line[length - 1] = (char)next;
    line[MIN(length, LONGEST_LINE)] = '\0';
    *ending = next;
    return next == EOF && length == 0 ? -1 : length;
}

static void translate_lines(translation_run *run) {
    SCOPED char *line = must(malloc(LONGEST_LINE + 1));
    int ending = 0;
    for (long length; fflush(stdout) == 0 && (length = read_line(line, &ending)) >= 0;) {
        if (strlen(line) < (size_t)MIN(length, LONGEST_LINE)) {
            run->failed = !complain("stdin", "holds NUL bytes: save it as UTF-8, not UTF-16");
            return;
        }
        translate(run, line + mark_length(line),
                  length > LONGEST_LINE ? "the line is over the limit of 65536 bytes" : NULL);
    }
    if (ferror(stdin))
        run->failed = !complain("stdin", "%s", strerror(errno));
}

static int translate_all(translation_run *run, char **words, int count) {
    fputs(run->json ? "[" : "", stdout);
    SCOPED char *sentence = count > 0 ? format("%s", words[0]) : NULL;
    for (int i = 1; i < count; i++) {
        SCOPED char *start = sentence;
        sentence = format("%s %s", start, words[i]);
    }
    if (sentence)
        translate(run, sentence, NULL);
    else
        translate_lines(run);
    fputs(run->json ? "\n]\n" : "", stdout);
    if (fflush(stdout) != 0 || ferror(stdout))
        run->failed = !write_failed("stdout");
    return run->failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

int main(int count, char **words) {
    start_program("caption-translate");
    translation_run run = {.beam = CAPTION_DEFAULT_BEAM};
    const char *name = "en-de";
    int threads = 1;
    const flag flags[] = {
        {"alignment", .text = &run.alignment},
        {"heatmaps", .text = &run.heatmaps},
        {"json", .on = &run.json},
        {"model", 'm', .text = &name},
        {"beam", 'b', .number = &run.beam, 1, CAPTION_MAX_BEAM},
        {"threads", 'j', .number = &threads, 1, CAPTION_MAX_THREADS},
    };
    int first = read_flags(count, words, flags, COUNT_OF(flags), translate_usage);
    if (run.alignment && first == count)
        REFUSE("--alignment needs a sentence; for stdin, give --heatmaps DIR");
    caption_error error = {.message = "the model captions photos, and cannot translate"};
    caption_model *model = caption_model_open(name, &error);
    if (model && caption_model_input_side(model) == 0)
        run.context = caption_context_new(model, threads, &error);
    int status = EXIT_BAD_USAGE;
    if (run.context)
        status = translate_all(&run, words + first, count - first);
    else
        complain(name, "%s", error.message);
    caption_context_free(run.context);
    caption_model_free(model);
    return status;
}
