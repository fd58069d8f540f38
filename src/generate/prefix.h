/* Each turn of a conversation starts with the turns before it, which need not be read again. */
#ifndef PREFIX_H
#define PREFIX_H

#include "generate/prompt.h"

/* Gives an empty sequence, which has room for the prompt, as much of the prompt's start as the
 * message's cache holds. The last position is always left to read. */
void prefix_restore(const chat_message *message, const chat_prompt *prompt, const llama_spec *llama,
                    llama_sequence *sequence);
/* Once the sequence has read the prompt, of which so many positions were restored. */
void prefix_keep(const chat_message *message, const chat_prompt *prompt, const llama_spec *llama,
                 llama_sequence *sequence, int restored);

/* How many positions the prompt may take from the other, which starts with the same. */
int prefix_shared(const chat_prompt *prompt, const chat_prompt *other, const llama_spec *llama);

#endif
