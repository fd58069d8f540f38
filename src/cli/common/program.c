#include "cli/common/program.h"

#include "platform/process.h"
#include "platform/streams.h"

#include <cjson/cJSON.h>

const char *program_name = "caption";
static void (*quit_program)(int status);

static void stop_for_memory(void) {
    fprintf(stderr, "%s: there is not enough memory\n", program_name);
    fflush(stderr);
    quit_program(EXIT_FAILURE);
}

static void *allocate_or_stop(size_t size) {
    return must(malloc(size));
}

void start_program(const char *name, void (*quit)(int status), int *argc, char ***argv) {
    prepare_process(argc, argv);
    program_name = name;
    quit_program = quit;
    on_no_memory = stop_for_memory;
    set_environment("OPENBLAS_NUM_THREADS", "1"); /* or loading it starts threads that only spin */
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_stop, free});
}

bool complain(const char *subject, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    SCOPED char *message = format_list(pattern, arguments);
    va_end(arguments);
    hold_stream(stderr);
    /* On a terminal, the progress line may be in the way. */
    fprintf(stderr, "%s%s: ", is_terminal(stderr) ? "\r\033[K" : "", program_name);
    if (subject) {
        print_escaped(stderr, subject);
        fputs(": ", stderr);
    }
    print_escaped(stderr, message);
    fputc('\n', stderr);
    fflush(stderr);
    release_stream(stderr);
    return false;
}

void draw_progress_line(size_t done, size_t total, double rate) {
    long left = (long)((double)(total - done) / rate);
    fprintf(stderr, "\r\033[K%zu/%zu  %.1f photos/s  %ld:%02ld:%02ld left", done, total, rate,
            left / 3600, left / 60 % 60, left % 60);
    fflush(stderr);
}

void clear_progress_line(void) {
    fputs("\r\033[K", stderr);
    fflush(stderr);
}
