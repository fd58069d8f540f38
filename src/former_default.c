#include "handles.h"

#include <limits.h>

static bool open_former(caption_context *context, caption_error *error) {
    char path[PATH_MAX];
    if (!context->former_model && model_find(CAPTION_FORMER_DEFAULT, path, error))
        context->former_model = caption_model_open(path, error);
    if (context->former_model && !context->former)
        context->former =
            caption_context_new(context->former_model, pool_size(context->machine.pool), error);
    return context->former != NULL;
}

caption_result *decode_with_former(caption_context *context, const caption_grid *grid,
                                   const caption_options *options, caption_error *error) {
    caption_options *own =
        open_former(context, error) ? caption_options_new(context->former_model, error) : NULL;
    caption_result *result = own && options_copy(own, options, error) == CAPTION_OK
                                 ? caption_decode(context->former, grid, own, error)
                                 : NULL;
    caption_options_free(own);
    return result;
}
