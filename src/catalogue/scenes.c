#include "catalogue/scenes.h"

#include "catalogue/video.h"
#include "image/image.h"

#include <math.h>
#include <string.h>

/* Frames are compared as tiny pictures, by the mean difference of their levels. */
enum { TINY_SIDE = 12, TINY_VALUES = TINY_SIDE * TINY_SIDE * 3, DISTINCT_LEVELS = 16 };

/* Frames that follow one another. */
typedef struct {
    int first, count;
    float sums[TINY_VALUES];
} stretch;

static bool start_stretch(stretch *stretch, const video_sample *sample, int at,
                          caption_error *error) {
    caption_image *tiny =
        caption_image_resize(sample->frames[at].image, TINY_SIDE, TINY_SIDE, error);
    if (!tiny)
        return false;
    stretch->first = at;
    stretch->count = 1;
    for (int i = 0; i < TINY_VALUES; i++)
        stretch->sums[i] = tiny->pixels[i];
    caption_image_free(tiny);
    return true;
}

static float difference(const stretch *one, const stretch *other) {
    float sum = 0;
    for (int i = 0; i < TINY_VALUES; i++)
        sum += fabsf(one->sums[i] / (float)one->count - other->sums[i] / (float)other->count);
    return sum / TINY_VALUES;
}

/* Joins the likest neighbours until those that are left are few and distinct. */
static int join_stretches(stretch *stretches, int count) {
    while (count > 1) {
        int likest = 0;
        float least = INFINITY;
        for (int i = 0; i + 1 < count; i++) {
            float own = difference(&stretches[i], &stretches[i + 1]);
            likest = own < least ? i : likest;
            least = fminf(least, own);
        }
        if (least >= DISTINCT_LEVELS && count <= MOST_SCENES)
            break;
        stretch *kept = &stretches[likest], *next = kept + 1;
        kept->count += next->count;
        for (int i = 0; i < TINY_VALUES; i++)
            kept->sums[i] += next->sums[i];
        count--;
        memmove(next, next + 1, (count - likest - 1) * sizeof *next);
    }
    return count;
}

/* A scene takes its middle frame from the sample. A blank one, as in a fade, is passed over. */
static void take_scenes(described_video *video, video_sample *sample, const stretch *stretches,
                        int count) {
    for (int i = 0; i < count; i++) {
        frame *middle = &sample->frames[stretches[i].first + (stretches[i].count - 1) / 2];
        bool is_last = i + 1 == count, is_last_chance = is_last && video->count == 0;
        if (image_is_blank(middle->image) && !is_last_chance)
            continue;
        double end = is_last ? sample->duration : sample->frames[stretches[i + 1].first].moment;
        scene *added = &video->scenes[video->count++], *main = &video->scenes[video->main];
        *added = (scene){sample->frames[stretches[i].first].moment, end, middle->moment,
                         middle->image, NULL};
        middle->image = NULL;
        if (added->end - added->start > main->end - main->start)
            video->main = video->count - 1;
    }
}

static bool cut_into_scenes(described_video *video, video_sample *sample, caption_error *error) {
    SCOPED stretch *stretches = must(calloc(sample->count, sizeof *stretches));
    for (int i = 0; i < sample->count; i++)
        if (!start_stretch(&stretches[i], sample, i, error))
            return false;
    video->duration = sample->duration;
    video->taken = sample->taken;
    take_scenes(video, sample, stretches, join_stretches(stretches, sample->count));
    return true;
}

static bool caption_scenes(described_video *video, caption_context *context,
                           const caption_options *options, caption_error *error) {
    caption_job jobs[MOST_SCENES];
    for (int i = 0; i < video->count; i++)
        jobs[i] = (caption_job){video->scenes[i].image, .options = options};
    caption_status status = caption_describe_batch(context, jobs, video->count);
    for (int i = 0; i < video->count; i++) {
        video->scenes[i].result = jobs[i].result;
        if (!jobs[i].result)
            *error = jobs[i].error;
    }
    return status == CAPTION_OK;
}

described_video *video_describe(const char *path, caption_context *context,
                                const caption_options *options, caption_error *error) {
    described_video *video = must(calloc(1, sizeof *video));
    video_sample sample;
    bool is_cut = video_sample_read(&sample, path, caption_options_input_side(options), error);
    if (is_cut)
        is_cut = cut_into_scenes(video, &sample, error);
    video_sample_free(&sample);
    if (is_cut && caption_scenes(video, context, options, error))
        return video;
    described_video_free(video);
    return NULL;
}

void described_video_free(described_video *video) {
    for (int i = 0; video && i < video->count; i++) {
        caption_image_free(video->scenes[i].image);
        caption_result_free(video->scenes[i].result);
    }
    free(video);
}

void record_add_scenes(cJSON *record, const described_video *video, caption_result *const *shown,
                       const record_style *style) {
    cJSON_AddNumberToObject(record, "duration", round(video->duration * 1000) / 1000);
    cJSON *list = cJSON_AddArrayToObject(record, "scenes");
    for (int i = 0; i < video->count; i++) {
        const scene *scene = &video->scenes[i];
        const caption_result *result = shown ? shown[i] : scene->result;
        cJSON *entry = cJSON_CreateObject();
        cJSON *sentence = sentence_json(caption_result_sentence(result, 0), style);
        cJSON_AddNumberToObject(entry, "time", scene->moment);
        cJSON_AddNumberToObject(entry, "start", scene->start);
        cJSON_AddNumberToObject(entry, "end", round(scene->end * 1000) / 1000);
        json_add_text(entry, "caption", json_text(sentence, "caption"));
        cJSON_AddNumberToObject(entry, "confidence", json_number(sentence, "confidence"));
        cJSON_AddItemToArray(list, entry);
        cJSON_Delete(sentence);
    }
}
