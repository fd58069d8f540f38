/* caption-decode reads one picture for the library, while a second thread holds it to its limits.
 * image/messages.h has what the two say. */
#include "cli/decode/allowance.h"
#include "image/identify.h"
#include "image/messages.h"
#include "platform/child.h"
#include "platform/folders.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Its stack is small because under `ulimit -v` address space is what the decoder lacks. */
enum { WATCHER_STACK_BYTES = 256 << 10, EXIT_BAD_USAGE = 2 };

static channel parent;
static decoder_greeting greeting = {.protocol = DECODER_PROTOCOL};

/* Held to speak to the parent and to use the allowance, so waiting for the parent is not timed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allowance allowed;

/* At once, as a decoder may be in the middle of anything. */
static _Noreturn void give_up(void) {
    remove_scratch_folder(greeting.scratch_folder);
    _Exit(EXIT_FAILURE);
}

static void say(const void *bytes, size_t size) {
    if (!channel_send(parent, bytes, size))
        give_up();
}

static void hear(void *bytes, size_t size) {
    if (!channel_receive(parent, bytes, size))
        give_up();
}

static _Noreturn void fail(caption_error error) {
    say(&(decoder_reply){.kind = REPLY_FAILED, .error = error}, sizeof(decoder_reply));
    give_up();
}

static void *watch(void *unused) {
    (void)unused;
    while (!parent_is_gone(parent, CHECK_MILLISECONDS)) {
        caption_error error = {0};
        pthread_mutex_lock(&lock);
        if (!allowance_check(&allowed, &error))
            fail(error);
        pthread_mutex_unlock(&lock);
    }
    give_up();
}

static bool start_watching(void) {
    pthread_attr_t attributes;
    pthread_t watcher;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WATCHER_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int failure = pthread_create(&watcher, &attributes, watch, NULL);
    pthread_attr_destroy(&attributes);
    return failure == 0;
}

/* The budget of memory is the parent's, whose other threads are reading files too. */
static void ask_for_room(decoding *job, double pixels, size_t bytes) {
    (void)job;
    pthread_mutex_lock(&lock);
    allowed.pixels = MAX(allowed.pixels, pixels);
    say(&(decoder_reply){.kind = REPLY_NEEDS_ROOM, .room = bytes}, sizeof(decoder_reply));
    hear(&(char){0}, 1);
    pthread_mutex_unlock(&lock);
}

static void send_image(const decoding *job) {
    const caption_image *image = job->image;
    decoder_reply reply = {REPLY_IMAGE, image->width, image->height, .is_reduced = job->is_reduced};
    snprintf(reply.note, sizeof reply.note, "%s", job->note ? job->note : "");
    say(&reply, sizeof reply);
    say(image->pixels, (size_t)image->width * image->height * 3);
}

static void send_metadata(decoding *job) {
    decoder_reply reply = {.kind = REPLY_METADATA};
    for (int i = 0; i < METADATA_BLOCKS; i++) {
        const byte_span *block = metadata_block(job, i);
        uintptr_t start = (uintptr_t)block->bytes - (uintptr_t)job->bytes;
        reply.blocks[i].start = start < job->size ? start : OUTSIDE_THE_FILE;
        reply.blocks[i].size = block->size;
    }
    say(&reply, sizeof reply);
    for (int i = 0; i < METADATA_BLOCKS; i++)
        if (reply.blocks[i].start == OUTSIDE_THE_FILE)
            say(metadata_block(job, i)->bytes, reply.blocks[i].size);
}

static void send_outcome(decoding *job) {
    pthread_mutex_lock(&lock);
    if (!job->wants_pixels)
        send_metadata(job);
    else if (job->image)
        send_image(job);
    else
        say(&(decoder_reply){.kind = REPLY_FAILED, .error = *job->error}, sizeof(decoder_reply));
    pthread_mutex_unlock(&lock);
}

static void answer(const decoder_request *request) {
    caption_error no_memory = {0}, error = {0};
    (void)OUT_OF_MEMORY(&no_memory);
    uint8_t *bytes = malloc(request->size);
    if (!bytes)
        fail(no_memory);
    hear(bytes, request->size);
    image_format format = identify_image(bytes, request->size, NULL);
    if (!format.read)
        give_up();
    allowed = (allowance){format.name, request->seconds, request->bytes,
                          .file_bytes = (double)request->size};
    if (!start_watching())
        fail(no_memory);
    decoding job = {bytes,
                    request->size,
                    format.name,
                    request->min_side,
                    request->wants_pixels,
                    request->threads,
                    .error = &error,
                    .make_room = ask_for_room};
    decoding_run(&job, format.read);
    send_outcome(&job);
    free(job.image);
    arena_free(&job.arena);
    free(bytes);
}

int main(void) {
    if (!become_child(&parent)) {
        fputs("caption-decode: is started by caption and its library, and takes no commands\n",
              stderr);
        return EXIT_BAD_USAGE;
    }
    make_scratch_folder("caption-decode", greeting.scratch_folder);
    say(&greeting, sizeof greeting);
    decoder_request request;
    hear(&request, sizeof request);
    answer(&request);
    remove_scratch_folder(greeting.scratch_folder);
    return EXIT_SUCCESS;
}
