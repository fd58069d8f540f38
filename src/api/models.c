/* What a caller may ask about a model. */
#include "model/places.h"
#include "pipeline/grid_owner.h"

const char *caption_version(void) {
    return CAPTION_VERSION;
}

const char *caption_model_name(const caption_model *model) {
    return model->language_model ? AUTO_MODEL : model->name;
}

uint64_t caption_model_checksum(const caption_model *model) {
    return model->checksum;
}

bool caption_model_is_language_model(const caption_model *model) {
    return model->chat != NULL;
}

const char *caption_model_path(const caption_model *model) {
    return model->language_model ? NULL : model->path;
}

bool caption_model_can(const caption_model *model, caption_ability ability) {
    switch (ability) {
    case CAPTION_CAN_CAPTION:
        return model_can_caption(model, NULL);
    case CAPTION_CAN_TAG:
        return model->encoder && model->decoder;
    case CAPTION_CAN_ANSWER:
        return model->chat || model->language_model;
    case CAPTION_CAN_TRANSLATE:
        return model->text_encoder != NULL;
    case CAPTION_CAN_CHECK:
        return checking_model_of(model) != NULL;
    }
    return false;
}
