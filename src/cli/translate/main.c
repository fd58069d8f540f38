#include "cli/common/files.h"
#include "cli/common/flags.h"
#include "cli/common/folder_sink.h"
#include "platform/embed.h"
#include "platform/files.h"
#include "report/alignment.h"
#include "report/record.h"
#include "report/untranslated.h"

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

static cJSON *translation_record(const char *text, const caption_result *result) {
    const caption_sentence *sentence = caption_result_sentence(result, 0);
    cJSON *record = sentence_json(sentence, &(record_style){.attention = true});
    cJSON_DeleteItemFromObjectCaseSensitive(record, "caption");
    json_add_text(record, "source", text);
    json_add_text(record, "translation", sentence->text);
    SCOPED char *warning = untranslated_warning(sentence);
    if (warning)
        json_add_text(record, "warning", warning);
    cJSON *source_words = cJSON_AddArrayToObject(record, "source_words");
    for (int i = 0; caption_result_source_word(result, i); i++)
        cJSON_AddItemToArray(source_words,
                             cJSON_CreateString(caption_result_source_word(result, i)));
    return record;
}

/* Frees the record. */
static void print_record(const translation_run *run, cJSON *record) {
    fputs(run->line == 1 ? "\n" : ",\n", stdout);
    json_print(stdout, record);
    cJSON_Delete(record);
}

/* Every line gives a line, so that the output stays parallel to the input. */
static void refuse_line(translation_run *run, const char *text, const char *fault) {
    SCOPED char *subject = format("line %zu", ++run->line);
    if (text[strspn(text, " \t")]) {
        complain(subject, "%s", fault);
        run->failed = true;
    }
    if (!run->json) {
        puts("");
        return;
    }
    cJSON *record = cJSON_CreateObject();
    json_add_text(record, "source", text);
    json_add_text(record, "error", fault);
    print_record(run, record);
}

static void save_alignment(translation_run *run, const char *path, const caption_result *result) {
    folder_sink sink = folder_sink_at(NULL);
    caption_error error;
    if (write_alignment(&sink.base, path, result, &error))
        return;
    folder_sink_failed(&sink, &error);
    run->failed = true;
}

static void name_untranslated(const translation_run *run, const caption_sentence *sentence) {
    SCOPED char *subject = format("line %zu", run->line);
    SCOPED char *warning = untranslated_warning(sentence);
    if (warning)
        complain(subject, "%s", warning);
}

static void translate(translation_run *run, const char *text) {
    caption_error error;
    caption_result *result = caption_translate(run->context, text, run->beam, &error);
    if (!result) {
        refuse_line(run, text, error.message);
        return;
    }
    run->line++;
    if (run->json) {
        print_record(run, translation_record(text, result));
    } else {
        puts(caption_result_sentence(result, 0)->text);
        name_untranslated(run, caption_result_sentence(result, 0));
    }
    if (run->heatmaps) {
        SCOPED char *numbered = format("%s/%zu.png", run->heatmaps, run->line);
        save_alignment(run, numbered, result);
    }
    if (run->alignment)
        save_alignment(run, run->alignment, result);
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
        if (length > LONGEST_LINE)
            refuse_line(run, line + mark_length(line), "the line is over the limit of 65536 bytes");
        else
            translate(run, line + mark_length(line));
    }
    if (ferror(stdin))
        run->failed = !complain("stdin", "%s", failure_text(errno));
}

static int translate_all(translation_run *run, char **words, int count) {
    fputs(run->json ? "[" : "", stdout);
    SCOPED char *sentence = count > 0 ? format("%s", words[0]) : NULL;
    for (int i = 1; i < count; i++) {
        SCOPED char *start = sentence;
        sentence = format("%s %s", start, words[i]);
    }
    if (sentence)
        translate(run, sentence);
    else
        translate_lines(run);
    fputs(run->json ? "\n]\n" : "", stdout);
    run->failed |= !flush_stream(stdout, "stdout");
    return run->failed ? EXIT_SOME_FAILED : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    start_program("caption-translate", _Exit, &argc, &argv);
    translation_run run = {.beam = CAPTION_DEFAULT_BEAM};
    const char *name = "en-de";
    int threads = 1;
    const flag flags[] = {
        {"alignment", .path = &run.alignment},
        {"heatmaps", .path = &run.heatmaps},
        {"json", .on = &run.json},
        {"model", 'm', .path = &name},
        {"beam", 'b', .number = &run.beam, 1, CAPTION_MAX_BEAM},
        {"threads", 'j', .number = &threads, 1, CAPTION_MAX_THREADS},
    };
    int first;
    int status = read_flags(argc, argv, flags, COUNT_OF(flags), translate_usage, &first);
    if (status != KEEP_GOING)
        return status;
    if (run.alignment && first == argc) {
        complain(NULL, "--alignment needs a sentence; for stdin, give --heatmaps DIR");
        return EXIT_BAD_USAGE;
    }
    caption_error error = {.message = "the model captions photos, and cannot translate"};
    caption_model *model = caption_model_open(name, &error);
    if (model && caption_model_input_side(model) == 0)
        run.context = caption_context_new(model, threads, &error);
    status = EXIT_BAD_USAGE;
    if (run.context)
        status = translate_all(&run, argv + first, argc - first);
    else
        complain(name, "%s", error.message);
    caption_context_free(run.context);
    caption_model_free(model);
    return status;
}
