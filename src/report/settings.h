/* The library's options as a user gave them to the command or the server, before a model is known.
 */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "base/base.h"

enum { MOST_SETTINGS = 64 };

/* Each text lies at its option's index in the library's table, and is NULL if it was not given. */
typedef struct {
    const char *texts[MOST_SETTINGS];
} settings;

/* Fails unless the text suits the option. The text is not copied, and NULL unsets the option. */
bool settings_put(settings *settings, const char *name, const char *text, caption_error *error);
/* Whether the option is one that is either on, "1", or off. */
bool is_switch(const char *name);
/* Whether the option takes words between commas. */
bool is_list(const char *name);
/* NULL if it was not given. */
const char *settings_text(const settings *settings, const char *name);
/* 0 if it was not given. */
int settings_number(const settings *settings, const char *name);
/* Whether the option was given a value other than its usual one. */
bool settings_changes(const settings *settings, const char *name);
bool settings_change_any(const settings *settings);
/* Whether they ask for what only a language model can do. */
bool settings_need_language_model(const settings *settings);
bool settings_apply(const settings *settings, caption_options *options, caption_error *error);
/* False unless the whole text is a number from 0 to 1. */
bool read_probability(const char *text, double *value);

#endif
