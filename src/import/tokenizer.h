/* From Hugging Face's tokenizer.json to the tables of text/bpe.h or text/gemma.h. */
#ifndef TOKENIZER_H
#define TOKENIZER_H

#include "model/writer.h"

/* `size` is the number of the model's tokens. */
bool convert_tokenizer(const cJSON *tokenizer, int size, model_writer *writer,
                       caption_error *error);
/* Adds the tensors that start with "text.tokenizer.", and members to the header's `text`. */
bool convert_gemma_tokenizer(const cJSON *tokenizer, int size, model_writer *writer,
                             caption_error *error);
/* The id of an added token, or -1. */
int find_control_token(const cJSON *tokenizer, const char *text);

#endif
