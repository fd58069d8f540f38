#ifndef SMOLVLM_H
#define SMOLVLM_H

#include "import/safetensors.h"
#include "model/writer.h"

/* Adds all but the read-out and how it is asked, which the kit has. Sizes come from `config`. */
bool smolvlm_convert(const model_file *kit, const safetensors *checkpoint, const cJSON *config,
                     const cJSON *tokenizer, model_writer *writer, caption_error *error);
/* Whether the kit's read-out was made for a model of this configuration's size. */
bool smolvlm_kit_fits(const model_file *kit, const cJSON *config);

#endif
