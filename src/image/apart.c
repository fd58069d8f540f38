#include "image/apart.h"

#include "image/messages.h"
#include "platform/child.h"
#include "platform/folders.h"
#include "platform/process.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECODER PROGRAM_FILE("caption-decode")

enum { USUAL_SECONDS = 10, USUAL_MEGABYTES = 1000, MOST_NOTES = 32 };
/* Most files are read within this time, and so are finished even after an interruption. */
enum { PATIENCE_MILLISECONDS = 500 };

static _Thread_local image_wish *own_wish;
static _Thread_local void *own_wish_data;

void image_read_while(image_wish *is_wanted, void *data) {
    own_wish = is_wanted;
    own_wish_data = data;
}

static bool is_still_wanted(void) {
    return own_wish ? own_wish(own_wish_data) : !caught_interruption();
}

static double limit_from(const char *variable, double usual) {
    const char *text = environment(variable);
    if (!text)
        return usual;
    char *end;
    double value = strtod(text, &end);
    return end != text && *end == '\0' && value >= 0 ? value : usual;
}

/* As models are, it is found beside this code: in a build, a wheel or an install that has moved. */
static bool start_decoder(child *decoder) {
    static const char *const PLACES[] = {"", "/bin", "/../bin", "/../libexec/caption"};
    char buffer[LONGEST_PATH], path[LONGEST_PATH];
    const char *own = own_folder(buffer);
    for (int i = 0; own && i < COUNT_OF(PLACES); i++) {
        int length = snprintf(path, sizeof path, "%s%s/" DECODER, own, PLACES[i]);
        if (length < LONGEST_PATH && child_start(decoder, path))
            return true;
    }
    return child_start(decoder, INSTALLED_HELPERS "/" DECODER);
}

static bool hear_greeting(const child *decoder, decoder_greeting *greeting) {
    char *folder = greeting->scratch_folder;
    if (!channel_receive(decoder->channel, greeting->protocol, sizeof greeting->protocol))
        return false;
    if (strncmp(greeting->protocol, DECODER_PROTOCOL, sizeof greeting->protocol) != 0)
        return false;
    return channel_receive(decoder->channel, folder, sizeof greeting->scratch_folder);
}

/* A note outlives its image. There are few different ones, so each is kept for good. */
static const char *keep_note(const char *note) {
    static char kept[MOST_NOTES][LONGEST_NOTE];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!*note)
        return NULL;
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < MOST_NOTES && *kept[i] && strcmp(kept[i], note) != 0)
        i++;
    if (i < MOST_NOTES && !*kept[i])
        memcpy(kept[i], note, LONGEST_NOTE);
    pthread_mutex_unlock(&lock);
    return i < MOST_NOTES ? kept[i] : NULL;
}

static bool has_crashed(const decoding *job) {
    uint64_t limit = system_memory_limit();
    if (limit > 0)
        return BAD_INPUT(job->error,
                         "the %s decoder crashed, probably at the system's limit of %.0f MB of "
                         "memory",
                         job->format, (double)limit / 1e6);
    return BAD_INPUT(job->error, "the %s decoder crashed: the file is corrupt, or memory ran out",
                     job->format);
}

static bool hear_reply(decoding *job, const child *decoder, decoder_reply *reply) {
    while (!child_is_ready(decoder, PATIENCE_MILLISECONDS))
        if (!is_still_wanted())
            return FAIL(job->error, CAPTION_STOPPED, "reading it was interrupted");
    if (!channel_receive(decoder->channel, reply, sizeof *reply))
        return has_crashed(job);
    reply->note[sizeof reply->note - 1] = '\0';
    reply->error.message[sizeof reply->error.message - 1] = '\0';
    return true;
}

static bool take_image(decoding *job, const child *decoder, const decoder_reply *reply) {
    if (!decoding_start(job, reply->width, reply->height))
        return false;
    job->is_reduced = reply->is_reduced;
    job->note = keep_note(reply->note);
    size_t size = (size_t)reply->width * reply->height * 3;
    if (channel_receive(decoder->channel, job->image->pixels, size))
        return true;
    free(job->image);
    job->image = NULL;
    return has_crashed(job);
}

static bool take_metadata(decoding *job, const child *decoder, const decoder_reply *reply) {
    for (int i = 0; i < METADATA_BLOCKS; i++) {
        uint64_t start = reply->blocks[i].start, size = reply->blocks[i].size;
        if (start <= job->size && size <= job->size - start) {
            *metadata_block(job, i) = (byte_span){job->bytes + start, size};
        } else if (size > 0) {
            uint8_t *bytes = arena_alloc(&job->arena, size, 1);
            if (!bytes || !channel_receive(decoder->channel, bytes, size))
                return false;
            *metadata_block(job, i) = (byte_span){bytes, size};
        }
    }
    return true;
}

/* True if the program has said all that it had to, and so will end by itself. */
static bool converse(decoding *job, const child *decoder, const decoder_request *request) {
    /* If sending fails, what the program said last tells why. */
    if (channel_send(decoder->channel, request, sizeof *request))
        channel_send(decoder->channel, job->bytes, job->size);
    decoder_reply reply;
    for (;;) {
        if (!hear_reply(job, decoder, &reply))
            return false;
        if (reply.kind != REPLY_NEEDS_ROOM)
            break;
        job->make_room(job, 0, reply.room);
        channel_send(decoder->channel, "", 1);
    }
    if (reply.kind == REPLY_IMAGE)
        return take_image(job, decoder, &reply);
    if (reply.kind == REPLY_METADATA)
        return take_metadata(job, decoder, &reply);
    error_set(job->error, reply.error.status, "%s", reply.error.message);
    return true;
}

bool decoding_run_apart(decoding *job) {
    decoder_request request;
    memset(&request, 0, sizeof request); /* its padding is sent too */
    request.size = job->size;
    request.min_side = job->min_side;
    request.threads = job->threads;
    request.wants_pixels = job->wants_pixels;
    request.seconds = limit_from("CAPTION_DECODE_SECONDS", USUAL_SECONDS);
    request.bytes = limit_from("CAPTION_DECODE_MEGABYTES", USUAL_MEGABYTES) * 1e6;
    child decoder;
    if (request.seconds == 0 || !start_decoder(&decoder))
        return false;
    decoder_greeting greeting = {0};
    bool is_greeted = hear_greeting(&decoder, &greeting);
    bool will_end = is_greeted && converse(job, &decoder, &request);
    if (!will_end)
        child_kill(&decoder);
    child_finish(&decoder);
    if (is_greeted)
        remove_scratch_folder(greeting.scratch_folder);
    return is_greeted;
}
