/* Greedy decoding of a language model, so that each word can be shown as it comes. */
#ifndef GENERATE_H
#define GENERATE_H

#include "search/chat.h"
#include "search/options.h"

caption_result *generate(const chat_spec *chat, const machine *machine, const caption_grid *grid,
                         const caption_options *options, caption_error *error);

#endif
