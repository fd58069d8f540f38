#include "catalogue/video.h"

#include "base/input.h"
#include "image/image.h"
#include "image/taken.h"
#include "platform/advice.h"
#include "platform/child.h"
#include "platform/process.h"
#include "report/paths.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_SIDE = 512,
    MOST_SIDE = 1024,
    SHORTEST_STEP_MILLISECONDS = 500,
    FULLY_DECODED_SECONDS = 60, /* of a longer video, only the key frames are decoded */
    SILENT_SECONDS = 60,
    PATIENCE_MILLISECONDS = 500,
    LONGEST_REPORT = 1 << 16,
    MOST_ARGUMENTS = 32,
};

/* Playlists, which can name other files and the network, are not among these. */
static const char CONTAINERS[] = "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,dv,mxf";

bool has_video_extension(const char *path) {
    return extension_is_among(path_extension(path),
                              " .mp4 .m4v .mov .qt .3gp .3g2 .mkv .webm .avi .mpg .mpeg .mts .m2ts "
                              ".vob .wmv .asf .flv .ogv .dv .mxf ");
}

static bool start(child *ffmpeg, const char *const *arguments, child_stream stream,
                  caption_error *error) {
    if (child_run(ffmpeg, arguments, stream))
        return true;
    return FAIL(error, CAPTION_MISSING_LIBRARY,
                "videos need the ffmpeg program (%s), which is not on the PATH",
                install_advice("ffmpeg", "").text);
}

static void stop(const child *ffmpeg) {
    child_kill(ffmpeg);
    child_finish(ffmpeg);
}

bool can_read_videos(caption_error *error) {
    child ffmpeg;
    if (!start(&ffmpeg, (const char *[]){"ffmpeg", "-version", NULL}, CHILD_OUTPUT, error))
        return false;
    stop(&ffmpeg);
    return true;
}

/* Both lists end with NULL. */
static bool start_on(child *ffmpeg, const char *path, const char *const *input_flags,
                     const char *const *output_flags, child_stream stream, caption_error *error) {
    SCOPED char *input = format("file:%s", path);
    const char *arguments[MOST_ARGUMENTS] = {
        "ffmpeg", "-nostdin",          "-hide_banner", "-protocol_whitelist",
        "file",   "-format_whitelist", CONTAINERS};
    int count = 0;
    while (arguments[count])
        count++;
    while (*input_flags)
        arguments[count++] = *input_flags++;
    arguments[count++] = "-i";
    arguments[count++] = input;
    while (*output_flags)
        arguments[count++] = *output_flags++;
    return start(ffmpeg, arguments, stream, error);
}

static bool wait_for(const child *ffmpeg, caption_error *error) {
    double deadline = seconds_now() + SILENT_SECONDS;
    while (!child_is_ready(ffmpeg, PATIENCE_MILLISECONDS))
        if (seconds_now() > deadline || caught_interruption())
            break;
    if (caught_interruption())
        return FAIL(error, CAPTION_STOPPED, "reading it was interrupted");
    if (seconds_now() > deadline)
        return BAD_INPUT(error, "ffmpeg gave no frame of it for %d seconds", SILENT_SECONDS);
    return true;
}

/* False at the end of the output, and after a failure. */
static bool read_line(const child *ffmpeg, char *line, size_t room, caption_error *error) {
    size_t length = 0;
    for (;;) {
        char byte;
        if (!wait_for(ffmpeg, error) || !channel_receive(ffmpeg->channel, &byte, 1))
            return false;
        if (byte == '\n' || length + 1 == room)
            break;
        line[length++] = byte;
    }
    line[length] = '\0';
    return true;
}

/* The value on a line such as "  Duration: 00:01:02.50, ...", or NULL. */
static const char *value_named(const char *line, const char *name) {
    line += strspn(line, " ");
    size_t length = strlen(name);
    return strncmp(line, name, length) == 0 ? line + length + strspn(line + length, " :") : NULL;
}

static double read_duration(const char *text) {
    double seconds = 0;
    for (int part = 0; part < 3; part++) {
        char *end;
        seconds = 60 * seconds + (double)strtol(text, &end, 10);
        text = end + (*end != '\0');
    }
    return seconds + (double)strtol(text, NULL, 10) / 100;
}

/* With no output named, ffmpeg only reports on its input. Apple's date is the camera's own. */
static bool probe(video_sample *sample, const char *path, caption_error *error) {
    child ffmpeg;
    const char *const none[] = {NULL};
    if (!start_on(&ffmpeg, path, none, none, CHILD_MESSAGES, error))
        return false;
    char line[256];
    for (size_t size = 0; size < LONGEST_REPORT; size += strlen(line) + 1) {
        if (!read_line(&ffmpeg, line, sizeof line, error))
            break;
        const char *duration = value_named(line, "Duration");
        const char *local = value_named(line, "com.apple.quicktime.creationdate");
        const char *universal = value_named(line, "creation_time");
        if (duration)
            sample->duration = fmax(read_duration(duration), 0);
        if (local || (universal && !sample->taken))
            sample->taken = read_date(local ? local : universal, NULL);
    }
    stop(&ffmpeg);
    return error->status == CAPTION_OK;
}

/* Frames come as PPM: three lines, and then the pixels. NULL after the last. */
static caption_image *read_frame(const child *ffmpeg, caption_error *error) {
    char lines[3][32], *rest;
    for (int i = 0; i < COUNT_OF(lines); i++)
        if (!read_line(ffmpeg, lines[i], sizeof lines[i], error))
            return NULL;
    long width = strtol(lines[1], &rest, 10), height = strtol(rest, NULL, 10);
    if (strcmp(lines[0], "P6") != 0 || MIN(width, height) < 1 || MAX(width, height) > MOST_SIDE)
        return NULL;
    caption_image *image = image_alloc((int)width, (int)height, error);
    if (image && channel_receive(ffmpeg->channel, image->pixels, (size_t)width * height * 3))
        return image;
    caption_image_free(image);
    return NULL;
}

/* One frame every `step` milliseconds, with square pixels. */
static bool start_frames(child *ffmpeg, const char *path, const char *const *input_flags,
                         long long step, int side, caption_error *error) {
    side = side > 0 ? MIN(MAX(side, LEAST_SIDE), MOST_SIDE) : MOST_SIDE;
    SCOPED char *filter = format("fps=1000/%lld:start_time=0:round=up,"
                                 "scale=w='max(2,%d*min(1,dar))':h='max(2,%d*min(1,1/dar))'",
                                 step, side, side);
    const char *const output_flags[] = {"-map", "0:V:0", "-vf", filter,       "-pix_fmt", "rgb24",
                                        "-c:v", "ppm",   "-f",  "image2pipe", "pipe:1",   NULL};
    return start_on(ffmpeg, path, input_flags, output_flags, CHILD_OUTPUT, error);
}

static bool has_frames(int count, caption_error *failure, caption_error *error) {
    if (failure->status == CAPTION_OK && count == 0)
        error_set(failure, CAPTION_BAD_INPUT, "ffmpeg finds no video in it");
    if (failure->status != CAPTION_OK && error)
        *error = *failure;
    return failure->status == CAPTION_OK;
}

static void drop_every_other(video_sample *sample) {
    for (int i = 0; i < sample->count; i++)
        if (i % 2)
            caption_image_free(sample->frames[i].image);
        else
            sample->frames[i / 2] = sample->frames[i];
    sample->count = divide_up(sample->count, 2);
}

/* A video may be longer than it says, or not say, so the sample thins out whenever it is full. */
static void take_frames(video_sample *sample, const child *ffmpeg, long long step,
                        caption_error *error) {
    long long stride = 1, number = 0;
    for (;; number++) {
        caption_image *image = read_frame(ffmpeg, error);
        if (!image)
            break;
        if (sample->count == MOST_FRAMES) {
            drop_every_other(sample);
            stride *= 2;
        }
        if (number % stride == 0)
            sample->frames[sample->count++] = (frame){image, (double)(number * step) / 1000};
        else
            caption_image_free(image);
    }
    if (sample->duration < (double)((number - 1) * step) / 1000 || sample->duration == 0)
        sample->duration = (double)(number * step) / 1000;
}

bool video_sample_read(video_sample *sample, const char *path, int side, caption_error *error) {
    *sample = (video_sample){0};
    FILE *file = input_open(path, &(size_t){0}, CAPTION_BAD_INPUT, error);
    if (!file)
        return false;
    fclose(file);
    caption_error failure = {0};
    if (!probe(sample, path, &failure))
        return has_frames(0, &failure, error);
    long long step = llround(fmin(sample->duration, 1e9) * 1000 / (MOST_FRAMES - 2));
    step = MAX(step, SHORTEST_STEP_MILLISECONDS);
    const char *skipped = sample->duration > FULLY_DECODED_SECONDS ? "nokey" : "default";
    child ffmpeg;
    if (!start_frames(&ffmpeg, path, (const char *[]){"-skip_frame", skipped, NULL}, step, side,
                      error))
        return false;
    take_frames(sample, &ffmpeg, step, &failure);
    stop(&ffmpeg);
    return has_frames(sample->count, &failure, error);
}

void video_sample_free(video_sample *sample) {
    for (int i = 0; i < sample->count; i++)
        caption_image_free(sample->frames[i].image);
}

caption_image *video_frame_at(const char *path, double moment, int side, caption_error *error) {
    SCOPED char *time = format("%lldms", llround(moment * 1000));
    child ffmpeg;
    if (!start_frames(&ffmpeg, path, (const char *[]){"-ss", time, NULL},
                      SHORTEST_STEP_MILLISECONDS, side, error))
        return NULL;
    caption_error failure = {0};
    caption_image *image = read_frame(&ffmpeg, &failure);
    stop(&ffmpeg);
    has_frames(image != NULL, &failure, error);
    return image;
}
