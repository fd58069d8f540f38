#ifndef SIGLIP_H
#define SIGLIP_H

#include "import/safetensors.h"
#include "model/writer.h"

/* Adds SigLIP's vision tower in int8, with the sizes and the calibration that `kit` gives. */
bool siglip_convert(const model_file *kit, const safetensors *checkpoint, model_writer *writer,
                    caption_error *error);

#endif
