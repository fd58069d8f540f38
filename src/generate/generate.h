/* Greedy decoding of a language model, so that each word can be shown as it comes. */
#ifndef GENERATE_H
#define GENERATE_H

#include "generate/prompt.h"
#include "search/options.h"

/* One text to write. Several tasks may show the same picture. Generation fills `result`, or else
 * `error`. It passes over a task whose `error` is already filled. */
typedef struct {
    chat_message message;
    const caption_options *options;
    const char *opening; /* starts a description that the options leave free; may be empty */
    const char *print;   /* the picture's, as the message gives it, to copy from; or NULL */
    const char
        *likely; /* a text that this one may resemble, which only makes it quicker; or NULL */
    bool shows_no_text; /* so no quotation is tried */
    caption_error *error;
    caption_result *result;
} generation_task;

/* True if the caller set no question, prompt, ban or limit. Only such a text may be given an
 * opening or a quotation. */
bool is_free_description(const caption_options *options);
/* The caller's question, or else the model's own request for a text of the chosen style. */
const char *request_for(const chat_spec *chat, const caption_options *options);
void generate(const chat_spec *chat, const machine *machine, generation_task *tasks, int count);

#endif
