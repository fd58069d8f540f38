#include "import/hub.h"

#include "base/optional.h"
#include "platform/folders.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, MOST_REDIRECTS = 10, MOST_TRIES = 20, LONGEST_SECRET = 4096 };

#define CURL_FUNCTIONS(F)                                                                          \
    F(curl_global_init)                                                                            \
    F(curl_easy_init)                                                                              \
    F(curl_easy_setopt)                                                                            \
    F(curl_easy_perform)                                                                           \
    F(curl_easy_getinfo)                                                                           \
    F(curl_easy_cleanup)                                                                           \
    F(curl_easy_strerror)

static struct { CURL_FUNCTIONS(OPTIONAL_POINTER) } curl;

static void set_up_curl(void) {
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

static optional_library library = {.file = LIBRARY_FILE("curl", "4"),
                                   .purpose = "downloading",
                                   .debian_package = "libcurl4",
                                   .names = (const char *[]){CURL_FUNCTIONS(OPTIONAL_NAME) NULL},
                                   .pointers = &curl,
                                   .set_up = set_up_curl};

typedef struct {
    const hub_file *file;
    FILE *partial;
    uint64_t have;
    pull_observer observer;
    caption_error fault; /* ours, where we ended the transfer */
} transfer;

bool pull_report(pull_observer observer, caption_pull_progress progress, caption_error *error) {
    if (observer.listener && !observer.listener(&progress, observer.data))
        return PULL_FAILED(error, "stopped; pulling again continues from here");
    return true;
}

/* An empty variable counts as unset. */
static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool is_switched_on(const char *name) {
    static const char *const YES[] = {"1", "on", "yes", "true"};
    for (int i = 0; i < COUNT_OF(YES); i++)
        if (strcasecmp(setting(name, ""), YES[i]) == 0)
            return true;
    return false;
}

/* The token that `hf auth login` stored. */
static void read_stored_token(char *token) {
    char home[PATH_MAX] = "", path[PATH_MAX + 8];
    cache_path("huggingface", home);
    snprintf(path, sizeof path, "%s/token", setting("HF_HOME", home));
    FILE *stream = fopen(setting("HF_TOKEN_PATH", path), "re");
    if (!stream)
        return;
    token[fread(token, 1, LONGEST_SECRET - 1, stream)] = '\0';
    fclose(stream);
}

/* libcurl keeps it from any other host that a redirect leads to. */
static void set_token(CURL *request) {
    char text[LONGEST_SECRET];
    snprintf(text, sizeof text, "%s", setting("HF_TOKEN", setting("HUGGING_FACE_HUB_TOKEN", "")));
    if (!*text)
        read_stored_token(text);
    const char *token = strtok_r(text, " \t\r\n", &(char *){NULL});
    if (!token || is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
        return;
    curl.curl_easy_setopt(request, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl.curl_easy_setopt(request, CURLOPT_XOAUTH2_BEARER, token);
}

/* libcurl reads the other proxy variables itself, but none of these three. */
static void set_route(CURL *request, const char *url) {
    const char *proxy = setting("http_proxy", setting("HTTP_PROXY", NULL));
    if (proxy && strncasecmp(url, "http:", 5) == 0)
        curl.curl_easy_setopt(request, CURLOPT_PROXY, proxy);
    if (setting("SSL_CERT_FILE", NULL))
        curl.curl_easy_setopt(request, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    else if (setting("SSL_CERT_DIR", NULL))
        curl.curl_easy_setopt(request, CURLOPT_CAPATH, getenv("SSL_CERT_DIR"));
}

static size_t store_bytes(char *bytes, size_t size, size_t count, void *argument) {
    transfer *self = argument;
    count *= size;
    if (self->have + count > self->file->bytes) {
        (void)PULL_FAILED(&self->fault, "the hub sent more than the file should hold");
        return 0;
    }
    if (fwrite(bytes, 1, count, self->partial) != count || fflush(self->partial) != 0) {
        (void)PULL_FAILED(&self->fault, "the download cannot be stored: %s", strerror(errno));
        return 0;
    }
    self->have += count;
    return count;
}

/* libcurl calls this about once a second even when nothing arrives. */
static int report(void *argument, curl_off_t total, curl_off_t done, curl_off_t to_send,
                  curl_off_t sent) {
    (void)total, (void)done, (void)to_send, (void)sent;
    transfer *self = argument;
    caption_pull_progress progress = {CAPTION_PULL_DOWNLOADING, self->have, self->file->bytes};
    return !pull_report(self->observer, progress, &self->fault);
}

static void prepare(CURL *request, const char *url, transfer *self) {
    curl.curl_easy_setopt(request, CURLOPT_URL, url);
    curl.curl_easy_setopt(request, CURLOPT_USERAGENT, "caption/" CAPTION_VERSION);
    curl.curl_easy_setopt(request, CURLOPT_FOLLOWLOCATION, 1L);
    curl.curl_easy_setopt(request, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.curl_easy_setopt(request, CURLOPT_FAILONERROR, 1L);
    curl.curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(request, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS / 4);
    curl.curl_easy_setopt(request, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.curl_easy_setopt(request, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    curl.curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, store_bytes);
    curl.curl_easy_setopt(request, CURLOPT_WRITEDATA, self);
    curl.curl_easy_setopt(request, CURLOPT_XFERINFOFUNCTION, report);
    curl.curl_easy_setopt(request, CURLOPT_XFERINFODATA, self);
    curl.curl_easy_setopt(request, CURLOPT_NOPROGRESS, 0L);
    set_token(request);
    set_route(request, url);
}

/* A broken connection is taken up again for as long as each try brings something. */
static CURLcode fetch(CURL *request, transfer *self) {
    CURLcode code = CURLE_OK;
    bool has_restarted = false;
    for (int try = 0; try < MOST_TRIES && self->have < self->file->bytes; try++) {
        uint64_t had = self->have;
        curl.curl_easy_setopt(request, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)had);
        code = curl.curl_easy_perform(request);
        if (code == CURLE_RANGE_ERROR && !has_restarted) { /* this server can only start over */
            has_restarted = ftruncate(fileno(self->partial), 0) == 0;
            self->have = has_restarted ? 0 : had;
        } else if (self->fault.status != CAPTION_OK || self->have == had) {
            break;
        }
    }
    return code;
}

static bool explain(CURL *request, CURLcode code, const char *endpoint, const transfer *self,
                    caption_error *error) {
    long status = 0;
    curl.curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    if (self->fault.status != CAPTION_OK)
        return PULL_FAILED(error, "%s", self->fault.message);
    if (self->have == self->file->bytes)
        return true;
    const char *after_password = strrchr(endpoint, '@');
    endpoint = after_password ? after_password + 1 : endpoint;
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return PULL_FAILED(error, "%.80s answered HTTP %ld for %.80s%s", endpoint, status,
                           self->file->repository,
                           status == 401 || status == 403 ? "; check HF_TOKEN" : "");
    return PULL_FAILED(error, "cannot download from %.80s: %s", endpoint,
                       code ? curl.curl_easy_strerror(code) : "the file ended early");
}

bool hub_download(const hub_file *file, FILE *partial, pull_observer observer,
                  caption_error *error) {
    fseeko(partial, 0, SEEK_END);
    transfer self = {file, partial, (uint64_t)ftello(partial), observer, {0}};
    if (self.have >= file->bytes)
        return true;
    if (is_switched_on("HF_HUB_OFFLINE"))
        return PULL_FAILED(error, "HF_HUB_OFFLINE forbids downloading");
    if (!optional_load(&library, error))
        return false;
    const char *endpoint = setting("HF_ENDPOINT", "https://huggingface.co");
    int length = (int)strlen(endpoint);
    while (length > 0 && endpoint[length - 1] == '/')
        length--;
    char url[PATH_MAX];
    snprintf(url, sizeof url, "%.*s/%s/resolve/%s/%s", length, endpoint, file->repository,
             file->revision, file->name);
    CURL *request = curl.curl_easy_init();
    if (!request)
        return OUT_OF_MEMORY(error);
    prepare(request, url, &self);
    bool is_whole = explain(request, fetch(request, &self), endpoint, &self, error);
    curl.curl_easy_cleanup(request);
    return is_whole;
}
