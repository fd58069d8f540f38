#ifndef SIGLIP_H
#define SIGLIP_H

#include "import/safetensors.h"
#include "model/writer.h"

/* Adds SigLIP's vision tower in int8, with the sizes and the calibration that `kit` gives. */
bool siglip_convert(const model_file *kit, const safetensors *checkpoint, model_writer *writer,
                    caption_error *error);
/* Adds SigLIP 2's text tower in the same way, with its tokenizer.json, as the file's appendix. */
bool siglip_convert_text(const model_file *kit, const safetensors *checkpoint,
                         const cJSON *tokenizer, model_writer *writer, caption_error *error);

#endif
