#include "import/hub.h"

#include "base/optional.h"
#include "import/hub_settings.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { PATIENCE_SECONDS = 60, MOST_REDIRECTS = 10, MOST_RETRIES = 5, LONGEST_WAIT_SECONDS = 600 };
enum { NOT_STATED = -1, REPORTS_A_SECOND = 10 };
enum { HTTP_WHOLE = 200, HTTP_PART = 206, HTTP_TIMEOUT = 408, HTTP_TOO_MANY = 429 };

#define CURL_FUNCTIONS(F)                                                                          \
    F(curl_global_init)                                                                            \
    F(curl_easy_init)                                                                              \
    F(curl_easy_setopt)                                                                            \
    F(curl_easy_perform)                                                                           \
    F(curl_easy_cleanup)                                                                           \
    F(curl_getdate)                                                                                \
    F(curl_easy_strerror)

static struct { CURL_FUNCTIONS(OPTIONAL_POINTER) } curl;

static void set_up_curl(void) {
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

static optional_library library = {.name = "curl",
                                   .version = "4",
                                   .purpose = "downloading",
                                   .names = (const char *[]){CURL_FUNCTIONS(OPTIONAL_NAME) NULL},
                                   .pointers = &curl,
                                   .set_up = set_up_curl};

/* The latest answer's headers. */
typedef struct {
    int status;
    int64_t length, wait_seconds; /* or NOT_STATED */
    bool is_page;
    uint64_t at; /* where in the file its next byte belongs */
} answer;

typedef struct {
    const hub_file *file;
    FILE *partial;
    uint64_t have;
    pull_observer observer;
    const char *host; /* to show, so without any password */
    answer answer;
    bool was_reached;
    caption_error fault; /* ours, where we ended the transfer */
} transfer;

bool pull_report(pull_observer observer, caption_pull_progress progress, caption_error *error) {
    if (observer.listener && !observer.listener(&progress, observer.data))
        return PULL_FAILED(error, "stopped; pulling again continues from here");
    return true;
}

/* libcurl keeps it from any other host that a redirect leads to. */
static void set_token(CURL *request) {
    char text[LONGEST_SECRET];
    const char *token = hub_token(text);
    if (!token)
        return;
    curl.curl_easy_setopt(request, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl.curl_easy_setopt(request, CURLOPT_XOAUTH2_BEARER, token);
}

/* libcurl reads the other proxy variables itself. */
static void set_route(CURL *request, const char *url) {
    const char *proxy = hub_setting("http_proxy", hub_setting("HTTP_PROXY", NULL));
    if (proxy && strncasecmp(url, "http:", 5) == 0)
        curl.curl_easy_setopt(request, CURLOPT_PROXY, proxy);
}

/* A bundled libcurl's own idea of where the certificates are is that of the machine that built it.
 */
static void set_certificates(CURL *request) {
    /* Older headers lack these. Without the first, Windows refuses a certificate that names no list
     * of revoked ones, as is usual behind a company's proxy. */
    enum { REVOKE_BEST_EFFORT = 1 << 3, NATIVE_CA = 1 << 4 };
    long options = REVOKE_BEST_EFFORT;
    char usual[LONGEST_PATH];
    const char *file = hub_setting("SSL_CERT_FILE", NULL);
    const char *folder = hub_setting("SSL_CERT_DIR", NULL);
    if (folder && !file)
        curl.curl_easy_setopt(request, CURLOPT_CAPATH, folder);
    if (file || find_certificates(usual))
        curl.curl_easy_setopt(request, CURLOPT_CAINFO, file ? file : usual);
    else
        options |= NATIVE_CA;
    curl.curl_easy_setopt(request, CURLOPT_SSL_OPTIONS, options);
}

/* It is a number of seconds, or a date. */
static int64_t read_retry_after(const char *text) {
    char *end;
    int64_t seconds = strtoll(text, &end, 10);
    if (end != text && end[strspn(end, " \t\r\n")] == '\0')
        return MAX(seconds, 0);
    time_t date = curl.curl_getdate(text, NULL);
    return date < 0 ? NOT_STATED : MAX(date - time(NULL), 0);
}

static void take_header(answer *answer, const char *name, const char *value) {
    if (strcasecmp(name, "Content-Length") == 0)
        answer->length = strtoll(value, NULL, 10);
    if (strcasecmp(name, "Content-Range") == 0)
        answer->at = strtoull(value + strcspn(value, "0123456789"), NULL, 10);
    if (strcasecmp(name, "Content-Type") == 0)
        answer->is_page = strstr(value, "html") != NULL;
    if (strcasecmp(name, "Retry-After") == 0)
        answer->wait_seconds = read_retry_after(value);
    /* The hub's own way to say it, as in: "resolvers";r=0;t=55 */
    const char *reset = strstr(value, ";t=");
    if (strcasecmp(name, "RateLimit") == 0 && reset && answer->status == HTTP_TOO_MANY)
        answer->wait_seconds = MAX(answer->wait_seconds, strtoll(reset + 3, NULL, 10));
}

static size_t read_header(char *bytes, size_t size, size_t count, void *argument) {
    transfer *self = argument;
    char line[256];
    snprintf(line, sizeof line, "%.*s", (int)(size * count), bytes);
    char *colon = strchr(line, ':');
    if (strncmp(line, "HTTP/", 5) == 0) {
        int status = (int)strtol(line + strcspn(line, " "), NULL, 10);
        self->answer = (answer){status, .length = NOT_STATED, .wait_seconds = NOT_STATED};
        self->was_reached = true;
    } else if (colon) {
        *colon = '\0';
        take_header(&self->answer, line, colon + 1);
    }
    return size * count;
}

static bool is_success(int status) {
    return status == HTTP_WHOLE || status == HTTP_PART;
}

/* A network that wants a login answers anything with its own page, and calls that a success. */
static bool brings_the_file(transfer *self, size_t count) {
    const answer *answer = &self->answer;
    uint64_t bytes = self->file->bytes;
    bool has_right_length = answer->length == (int64_t)bytes;
    bool has_wrong_length = answer->length != NOT_STATED && !has_right_length;
    if (answer->status == HTTP_WHOLE && answer->is_page && !has_right_length)
        return PULL_FAILED(&self->fault,
                           "%.80s answered with a web page; this network may want a login",
                           self->host);
    if (answer->at + count > bytes || answer->length > (int64_t)bytes)
        return PULL_FAILED(&self->fault, "the hub sent more than the file should hold");
    if (answer->status == HTTP_WHOLE && has_wrong_length)
        return PULL_FAILED(&self->fault, "%.80s offers %" PRId64 " bytes for a file of %" PRIu64,
                           self->host, answer->length, bytes);
    if (answer->at > self->have)
        return PULL_FAILED(&self->fault, "the hub sent another part than was asked for");
    return true;
}

/* The part only ever grows: a server that starts over is heard out up to where it ends. */
static size_t store_bytes(char *bytes, size_t size, size_t count, void *argument) {
    transfer *self = argument;
    count *= size;
    if (!is_success(self->answer.status) || !brings_the_file(self, count))
        return 0;
    size_t known = MIN(count, self->have - self->answer.at), fresh = count - known;
    if (fwrite(bytes + known, 1, fresh, self->partial) != fresh || fflush(self->partial) != 0) {
        (void)PULL_FAILED(&self->fault, "the download cannot be stored: %s", failure_text(errno));
        return 0;
    }
    self->answer.at += count;
    self->have += fresh;
    return count;
}

static bool report(transfer *self) {
    caption_pull_progress progress = {.stage = CAPTION_PULL_DOWNLOADING,
                                      .bytes = self->observer.earlier_bytes + self->have,
                                      .total_bytes = self->observer.total_bytes};
    return pull_report(self->observer, progress, &self->fault);
}

/* libcurl calls this about once a second even when nothing arrives. */
static int hear_progress(void *argument, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent) {
    (void)total, (void)done, (void)to_send, (void)sent;
    return !report(argument);
}

static void prepare(CURL *request, const char *url, transfer *self) {
    curl.curl_easy_setopt(request, CURLOPT_URL, url);
    curl.curl_easy_setopt(request, CURLOPT_USERAGENT, "caption/" CAPTION_VERSION);
    curl.curl_easy_setopt(request, CURLOPT_FOLLOWLOCATION, 1L);
    curl.curl_easy_setopt(request, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(request, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS / 4);
    curl.curl_easy_setopt(request, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.curl_easy_setopt(request, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    curl.curl_easy_setopt(request, CURLOPT_HEADERFUNCTION, read_header);
    curl.curl_easy_setopt(request, CURLOPT_HEADERDATA, self);
    curl.curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, store_bytes);
    curl.curl_easy_setopt(request, CURLOPT_WRITEDATA, self);
    curl.curl_easy_setopt(request, CURLOPT_XFERINFOFUNCTION, hear_progress);
    curl.curl_easy_setopt(request, CURLOPT_XFERINFODATA, self);
    curl.curl_easy_setopt(request, CURLOPT_NOPROGRESS, 0L);
    set_token(request);
    set_route(request, url);
    set_certificates(request);
}

static CURLcode ask_for_the_rest(CURL *request, transfer *self) {
    char range[32];
    snprintf(range, sizeof range, "%" PRIu64 "-", self->have);
    curl.curl_easy_setopt(request, CURLOPT_RANGE, self->have > 0 ? range : NULL);
    self->answer = (answer){.wait_seconds = NOT_STATED};
    return curl.curl_easy_perform(request);
}

/* A hub that was never reached is not waited for, so that being offline shows at once. */
static bool may_pass(const transfer *self, CURLcode code) {
    int status = self->answer.status;
    if (status >= 400)
        return status == HTTP_TIMEOUT || status == HTTP_TOO_MANY || status >= 500;
    if (code == CURLE_TOO_MANY_REDIRECTS || code == CURLE_PEER_FAILED_VERIFICATION)
        return false;
    if (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR)
        return true;
    return self->was_reached && code != CURLE_OK;
}

static bool wait_to_retry(transfer *self, int retry) {
    int64_t asked = self->answer.wait_seconds;
    if (asked > LONGEST_WAIT_SECONDS)
        return PULL_FAILED(&self->fault, "%.80s answered HTTP %d, and asks to wait %.0f minutes",
                           self->host, self->answer.status, (double)asked / 60);
    int seconds = asked == NOT_STATED ? 1 << retry : (int)asked;
    for (int left = seconds * REPORTS_A_SECOND; left > 0; left--) {
        if (!report(self))
            return false;
        pause_for(1000 / REPORTS_A_SECOND);
    }
    return true;
}

/* Only tries that bring nothing are counted. */
static CURLcode fetch(CURL *request, transfer *self) {
    for (int retries = 0;;) {
        uint64_t had = self->have;
        CURLcode code = ask_for_the_rest(request, self);
        if (self->fault.status != CAPTION_OK || self->have == self->file->bytes)
            return code;
        if (self->have > had) {
            retries = 0;
            continue;
        }
        if (retries == MOST_RETRIES || !may_pass(self, code))
            return code;
        if (!wait_to_retry(self, retries++))
            return code;
    }
}

static bool explain(CURLcode code, const transfer *self, caption_error *error) {
    int status = self->answer.status;
    if (self->fault.status != CAPTION_OK)
        return PULL_FAILED(error, "%s", self->fault.message);
    if (self->have == self->file->bytes)
        return true;
    if (status >= 400)
        return PULL_FAILED(error, "%.80s answered HTTP %d for %.80s%s", self->host, status,
                           self->file->repository,
                           status == 401 || status == 403 ? "; check HF_TOKEN" : "");
    return PULL_FAILED(error, "cannot download from %.80s: %s", self->host,
                       code ? curl.curl_easy_strerror(code) : "the file ended early");
}

bool hub_download(const hub_file *file, FILE *partial, pull_observer observer,
                  caption_error *error) {
    fseeko(partial, 0, SEEK_END);
    transfer self = {file, partial, (uint64_t)ftello(partial), .observer = observer};
    if (self.have >= file->bytes)
        return true;
    if (hub_is_switched_on("HF_HUB_OFFLINE"))
        return PULL_FAILED(error, "HF_HUB_OFFLINE forbids downloading");
    if (!optional_load(&library, error))
        return false;
    const char *endpoint = hub_setting("HF_ENDPOINT", "https://huggingface.co");
    const char *after_password = strrchr(endpoint, '@');
    self.host = after_password ? after_password + 1 : endpoint;
    int length = (int)strlen(endpoint);
    while (length > 0 && endpoint[length - 1] == '/')
        length--;
    char url[LONGEST_PATH];
    snprintf(url, sizeof url, "%.*s/%s/resolve/%s/%s", length, endpoint, file->repository,
             file->revision, file->name);
    CURL *request = curl.curl_easy_init();
    if (!request)
        return OUT_OF_MEMORY(error);
    prepare(request, url, &self);
    bool is_whole = explain(fetch(request, &self), &self, error);
    curl.curl_easy_cleanup(request);
    return is_whole;
}
