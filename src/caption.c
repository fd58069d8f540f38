/* Puts the parts together behind the public header: models and contexts. */
#include "handles.h"
#include "image/image.h"
#include "model/places.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *caption_version(void) {
    return CAPTION_VERSION;
}

/* NULL if the reader or the arena has failed. */
static const grid_layout *read_encoder(caption_model *model, model_reader *reader) {
    if (!reads_text(&model->file)) {
        model->encoder = encoder_read(reader, &model->arena);
        return model->encoder ? &model->encoder->grid : NULL;
    }
    if (language_read(&model->source, reader, "source_language", &model->arena))
        model->text_encoder = text_encoder_read(reader, model->source.size, &model->arena);
    return model->text_encoder ? &model->text_encoder->grid : NULL;
}

static bool read_model(caption_model *model, caption_error *error) {
    model_reader reader = {&model->file, error, false};
    model->name = read_string(&reader, member(model->file.header, "name"), "name");
    const grid_layout *layout = read_encoder(model, &reader);
    if (!layout)
        return reader.failed ? false : OUT_OF_MEMORY(error);
    model->grid = layout->shape;
    if (model->encoder && !member(model->file.header, "decoder"))
        return true;
    if (!language_read(&model->language, &reader, "language", &model->arena))
        return false;
    model->decoder = decoder_read(&reader, *layout, model->language.size, &model->arena);
    model->doubt = doubt_read(&reader, *layout, &model->arena);
    return model->arena.failed ? OUT_OF_MEMORY(error) : !reader.failed;
}

caption_model *caption_model_open(const char *name_or_path, caption_error *error) {
    char path[PATH_MAX];
    caption_model *model = calloc(1, sizeof *model);
    if (model && !name_or_path)
        model->others = arena_alloc(&model->arena, 1, sizeof(other_model *));
    if ((model || OUT_OF_MEMORY(error)) && model_locate(name_or_path, path, error) &&
        model_file_open(&model->file, path, error) && read_model(model, error))
        return model;
    caption_model_free(model);
    return NULL;
}

void caption_model_free(caption_model *model) {
    if (!model)
        return;
    if (model->others)
        free_other_models(*model->others);
    arena_free(&model->arena);
    model_file_close(&model->file);
    free(model);
}

const char *caption_model_name(const caption_model *model) {
    return model->name;
}

uint64_t caption_model_checksum(const caption_model *model) {
    return model->file.checksum;
}

int caption_model_input_side(const caption_model *model) {
    return model->encoder ? MAX(model->encoder->photo.rows, model->encoder->photo.columns) : 0;
}

static bool reads_photos(const caption_model *model, caption_error *error) {
    return model->encoder || BAD_MODEL(error, "the model translates text, and cannot caption");
}

static bool can_caption(const caption_model *model, caption_error *error) {
    return reads_photos(model, error) &&
           (model->decoder || BAD_MODEL(error, "the model has no decoder: it can only make grids"));
}

caption_options *caption_options_new(const caption_model *model, caption_error *error) {
    if (!can_caption(model, error))
        return NULL;
    caption_options *options = malloc(sizeof *options);
    if (options || OUT_OF_MEMORY(error))
        *options = default_options(&model->language, model->grid);
    return options;
}

static bool set_up_context(caption_context *context, int threads, caption_error *error) {
    const caption_model *model = context->model;
    machine *machine = &context->machine;
    if (threads < 0 || threads > CAPTION_MAX_THREADS)
        return FAIL(error, CAPTION_BAD_OPTION, "threads must be from 0 to %d", CAPTION_MAX_THREADS);
    if (!(machine->kernels = kernels_choose(error)))
        return false;
    if (!(machine->pool = pool_new(threads > 0 ? threads : caption_available_cores())))
        return OUT_OF_MEMORY(error);
    if (model->text_encoder)
        context->text_encoder = text_encoder_new(model->text_encoder, machine, &context->arena);
    else
        context->encoder = model->encoder->new_encoder(model->encoder, machine, &context->arena);
    if (model->decoder)
        context->search = beam_search_new(model->decoder, &model->doubt, machine, &context->arena);
    return !context->arena.failed || OUT_OF_MEMORY(error);
}

caption_context *caption_context_new(const caption_model *model, int threads,
                                     caption_error *error) {
    caption_context *context = calloc(1, sizeof *context);
    if (!context) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    context->model = model;
    if (set_up_context(context, threads, error))
        return context;
    caption_context_free(context);
    return NULL;
}

void caption_context_free(caption_context *context) {
    for (caption_context *next; context; context = next) {
        next = context->next;
        pool_free(context->machine.pool);
        arena_free(&context->arena);
        free(context);
    }
}

const char *caption_context_kernels(const caption_context *context) {
    return context->machine.kernels->name;
}

caption_grid *caption_encode(caption_context *context, const caption_image *image,
                             caption_error *error) {
    const caption_model *model = context->model;
    if (!reads_photos(model, error))
        return NULL;
    const photo_format *input = &model->encoder->photo;
    caption_image *resized = image_resize(image, input->columns, input->rows, input->is_bilinear,
                                          &context->machine, error);
    if (!resized)
        return NULL;
    const float *values = context->encoder->run(context->encoder, resized->pixels);
    caption_grid *grid = caption_grid_new(values, model->grid.rows, model->grid.columns,
                                          model->grid.channels, error);
    if (grid)
        grid_set_origin(grid, model->name, model->file.checksum, image_is_blank(resized));
    caption_image_free(resized);
    return grid;
}

/* Each run of the model's own grids is searched together. */
static bool search_grids(caption_context *context, const caption_grid *const *grids, int count,
                         const caption_options *options, caption_result **results,
                         caption_error *error) {
    int first = 0;
    for (int i = 0; i < count; i++) {
        const caption_model *maker = model_for_grid(context->model, grids[i], error);
        if (maker == context->model)
            continue;
        if (!maker || !beam_search_run(context->search, grids + first, i - first, options,
                                       results + first, error))
            return false;
        results[i] = decode_with_maker(context, maker, grids[i], options, error);
        if (!results[i])
            return false;
        first = i + 1;
    }
    return beam_search_run(context->search, grids + first, count - first, options, results + first,
                           error);
}

static bool suits_model(const caption_model *model, const caption_options *options,
                        caption_error *error) {
    if (options->language != &model->language)
        return FAIL(error, CAPTION_BAD_OPTION, "the options were made for another model");
    return can_caption(model, error);
}

caption_status caption_decode_batch(caption_context *context, const caption_grid *const *grids,
                                    int count, const caption_options *options,
                                    caption_result **results, caption_error *error) {
    const caption_options defaults =
        default_options(&context->model->language, context->model->grid);
    caption_error unread;
    error = error ? error : &unread;
    options = options ? options : &defaults;
    for (int i = 0; i < count; i++)
        results[i] = NULL;
    if (suits_model(context->model, options, error) &&
        search_grids(context, grids, count, options, results, error))
        return CAPTION_OK;
    for (int i = 0; i < count; i++) {
        caption_result_free(results[i]);
        results[i] = NULL;
    }
    return error->status;
}

caption_result *caption_decode(caption_context *context, const caption_grid *grid,
                               const caption_options *options, caption_error *error) {
    caption_result *result;
    caption_decode_batch(context, &grid, 1, options, &result, error);
    return result;
}

caption_result *caption_describe(caption_context *context, const caption_image *image,
                                 const caption_options *options, caption_error *error) {
    caption_grid *grid = caption_encode(context, image, error);
    caption_result *result = grid ? caption_decode(context, grid, options, error) : NULL;
    caption_grid_free(grid);
    return result;
}
