/* The one table of options. The command's flags, the server's query parameters, Python's keywords
 * and the settings in a resume journal all come from it. */
#include "base/strings.h"
#include "check/tesseract.h"
#include "generate/talk.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LANGUAGES = 100 };

/* An option's text, read according to its type. */
typedef struct {
    const char *text;
    int number; /* also the place of a choice among the choices */
    float region[4];
} option_value;

typedef caption_status option_setter(caption_options *options, const option_value *value,
                                     caption_error *error);

static caption_status set_beam(caption_options *options, const option_value *value,
                               caption_error *error) {
    return caption_options_set_beam(options, value->number, error);
}

static caption_status set_top(caption_options *options, const option_value *value,
                              caption_error *error) {
    return options_set_top(options, value->number, error);
}

static caption_status set_style(caption_options *options, const option_value *value,
                                caption_error *error) {
    return caption_options_set_style(options, (caption_style)value->number, error);
}

static caption_status set_question(caption_options *options, const option_value *value,
                                   caption_error *error) {
    return caption_options_set_question(options, value->text, error);
}

static caption_status set_context(caption_options *options, const option_value *value,
                                  caption_error *error) {
    return talk_set_context(options, value->text, error);
}

static caption_status set_schema(caption_options *options, const option_value *value,
                                 caption_error *error) {
    return talk_set_schema(options, value->text, error);
}

static caption_status set_stop(caption_options *options, const option_value *value,
                               caption_error *error) {
    return talk_add_stop(options, value->text, error);
}

static caption_status set_max_tokens(caption_options *options, const option_value *value,
                                     caption_error *error) {
    return talk_set_max_tokens(options, value->number, error);
}

static caption_status set_tiles(caption_options *options, const option_value *value,
                                caption_error *error) {
    return caption_options_set_tiles(options, value->number, error);
}

static caption_status set_min_words(caption_options *options, const option_value *value,
                                    caption_error *error) {
    return caption_options_set_length(options, value->number, options->max_words, error);
}

static caption_status set_max_words(caption_options *options, const option_value *value,
                                    caption_error *error) {
    return caption_options_set_length(options, options->min_words, value->number, error);
}

static caption_status set_prompt(caption_options *options, const option_value *value,
                                 caption_error *error) {
    return caption_options_set_prompt(options, value->text, error);
}

static caption_status set_explain(caption_options *options, const option_value *value,
                                  caption_error *error) {
    return caption_options_set_explain(options, value->text, error);
}

static caption_status set_ban(caption_options *options, const option_value *value,
                              caption_error *error) {
    return caption_options_ban(options, value->text, error);
}

static caption_status set_region(caption_options *options, const option_value *value,
                                 caption_error *error) {
    const float *edges = value->region;
    return caption_options_set_region(options, edges[0], edges[1], edges[2], edges[3], error);
}

static caption_status set_effort(caption_options *options, const option_value *value,
                                 caption_error *error) {
    (void)error;
    options->effort = (effort)value->number;
    return CAPTION_OK;
}

/* So that a missing library or language is told at once, and not with every picture. */
static caption_status check_reader(const char *languages, caption_error *error) {
    tesseract *engine = tesseract_open(languages, error);
    tesseract_close(engine);
    return engine ? CAPTION_OK : CAPTION_MISSING_LIBRARY;
}

static caption_status set_read_languages(caption_options *options, const option_value *value,
                                         caption_error *error) {
    const char *earlier = options->read_languages ? options->read_languages : "";
    char *joined = arena_alloc(&options->arena, strlen(earlier) + strlen(value->text) + 2, 1);
    if (!joined) {
        (void)OUT_OF_MEMORY(error);
        return CAPTION_NO_MEMORY;
    }
    char *end = put_text(joined, earlier);
    bool starts_name = true;
    for (const char *at = value->text; *at; at++) {
        if (strchr(",+ ", *at)) {
            starts_name = true;
            continue;
        }
        /* Tesseract makes a path of each name. */
        if ((!isalnum((uint8_t)*at) && *at != '_') || end - joined > LONGEST_LANGUAGES) {
            error_set(error, CAPTION_BAD_OPTION,
                      "read-languages needs a few names like eng,deu, not \"%.60s\"", value->text);
            return CAPTION_BAD_OPTION;
        }
        if (starts_name && end > joined)
            *end++ = '+';
        *end++ = *at;
        starts_name = false;
    }
    if (!*joined)
        return CAPTION_OK;
    caption_status status = check_reader(joined, error);
    if (status == CAPTION_OK)
        options->read_languages = joined;
    return status;
}

static caption_status set_read(caption_options *options, const option_value *value,
                               caption_error *error) {
    caption_status status = CAPTION_OK;
    if (value->number && !options->read_languages)
        status = check_reader(NULL, error);
    options->reads = value->number && status == CAPTION_OK;
    return status;
}

static const char *const SWITCH[] = {"0", "1", NULL};
static const char *const EFFORTS[] = {"low", "normal", "high", NULL}; /* in the order of effort */
static const char *const STYLES[] = {"short", "long", NULL}; /* in the order of caption_style */

typedef struct {
    caption_option public;
    option_setter *set;
} option_row;

static const option_row TABLE[] = {
    {{"beam", CAPTION_OPTION_NUMBER, .most = CAPTION_MAX_BEAM}, set_beam},
    {{"top", CAPTION_OPTION_NUMBER, .usual = "1", .most = CAPTION_MAX_BEAM}, set_top},
    {{"style", CAPTION_OPTION_CHOICE, .usual = "short", .choices = STYLES}, set_style},
    {{"ask", .type = CAPTION_OPTION_TEXT}, set_question},
    {{"tiles", CAPTION_OPTION_NUMBER, .usual = "1", .most = CAPTION_MAX_TILES}, set_tiles},
    {{"min-words", CAPTION_OPTION_NUMBER, .most = CAPTION_MAX_WORDS}, set_min_words},
    {{"max-words", CAPTION_OPTION_NUMBER, .most = CAPTION_MAX_WORDS}, set_max_words},
    {{"prompt", CAPTION_OPTION_TEXT, .usual = ""}, set_prompt},
    {{"explain", .type = CAPTION_OPTION_TEXT}, set_explain},
    {{"ban", .type = CAPTION_OPTION_LIST}, set_ban},
    {{"region", .type = CAPTION_OPTION_REGION}, set_region},
    {{"effort", CAPTION_OPTION_CHOICE, .usual = "normal", .choices = EFFORTS}, set_effort},
    {{"read-languages", .type = CAPTION_OPTION_LIST}, set_read_languages},
    {{"read", CAPTION_OPTION_SWITCH, .usual = "0", .choices = SWITCH}, set_read},
    {{"context", CAPTION_OPTION_TEXT, .usual = ""}, set_context},
    {{"schema", .type = CAPTION_OPTION_TEXT}, set_schema},
    {{"stop", .type = CAPTION_OPTION_TEXT}, set_stop},
    {{"max-tokens", CAPTION_OPTION_NUMBER, .most = MOST_REPLY_TOKENS}, set_max_tokens},
};

static bool read_number(const caption_option *option, option_value *value, caption_error *error) {
    char *end;
    long number = strtol(value->text, &end, 10);
    if (*end || number < 1 || number > option->most)
        return FAIL(error, CAPTION_BAD_OPTION,
                    "%s needs a whole number from 1 to %d, not \"%.60s\"", option->name,
                    option->most, value->text);
    value->number = (int)number;
    return true;
}

static bool read_choice_of(const caption_option *option, option_value *value,
                           caption_error *error) {
    char listed[100] = "";
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(value->text, option->choices[i]) == 0) {
            value->number = i;
            return true;
        }
        const char *separator = option->choices[i + 1] ? ", " : " or ";
        size_t length = strlen(listed);
        snprintf(listed + length, sizeof listed - length, "%s%s", i > 0 ? separator : "",
                 option->choices[i]);
    }
    return FAIL(error, CAPTION_BAD_OPTION, "%s must be %s, not \"%.60s\"", option->name, listed,
                value->text);
}

/* Our numbers have a point, but strtod wants the mark of the caller's locale. */
static bool read_decimal(const char *text, size_t length, float *number) {
    char copy[100], *end;
    if (length >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)length, text);
    char *point = strchr(copy, '.'), sample[8];
    snprintf(sample, sizeof sample, "%.1f", 0.5);
    if (point)
        *point = sample[1];
    *number = (float)strtod(copy, &end);
    return end > copy && !*end;
}

static bool read_region(const caption_option *option, option_value *value, caption_error *error) {
    const char *text = value->text;
    for (int i = 0; i < 4; i++) {
        size_t length = strcspn(text, ",");
        bool ends_rightly = text[length] == (i < 3 ? ',' : '\0');
        if (!ends_rightly || !read_decimal(text, length, &value->region[i]))
            return FAIL(error, CAPTION_BAD_OPTION,
                        "%s needs x,y,width,height, each from 0 to 1, not \"%.60s\"", option->name,
                        value->text);
        text += length + 1;
    }
    return true;
}

static bool read_value(const caption_option *option, option_value *value, caption_error *error) {
    switch (option->type) {
    case CAPTION_OPTION_NUMBER:
        return read_number(option, value, error);
    case CAPTION_OPTION_CHOICE:
    case CAPTION_OPTION_SWITCH:
        return read_choice_of(option, value, error);
    case CAPTION_OPTION_REGION:
        return read_region(option, value, error);
    default:
        return true;
    }
}

/* NULL if there is no such option, or the value is not of its type. */
static const option_row *read_option(const char *name, option_value *value, caption_error *error) {
    for (const option_row *row = TABLE; row < TABLE + COUNT_OF(TABLE); row++)
        if (strcmp(row->public.name, name) == 0)
            return read_value(&row->public, value, error) ? row : NULL;
    error_set(error, CAPTION_BAD_OPTION, "\"%.60s\" is not an option", name);
    return NULL;
}

const caption_option *caption_option_at(int index) {
    return index >= 0 && index < COUNT_OF(TABLE) ? &TABLE[index].public : NULL;
}

caption_status caption_option_check(const char *name, const char *text, caption_error *error) {
    option_value value = {.text = text};
    return read_option(name, &value, error) ? CAPTION_OK : CAPTION_BAD_OPTION;
}

caption_status caption_options_set(caption_options *options, const char *name, const char *text,
                                   caption_error *error) {
    option_value value = {.text = text};
    const option_row *row = read_option(name, &value, error);
    if (!row)
        return CAPTION_BAD_OPTION;
    return row->set(options, &value, error);
}
