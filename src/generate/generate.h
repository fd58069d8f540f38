/* Greedy decoding of a language model, so that each word can be shown as it comes. */
#ifndef GENERATE_H
#define GENERATE_H

#include "generate/chat.h"
#include "search/options.h"

/* On failure, the caller frees any results that were made. */
bool generate(const chat_spec *chat, const machine *machine, const caption_grid *const *grids,
              int count, const caption_options *options, caption_result **results,
              caption_error *error);

#endif
