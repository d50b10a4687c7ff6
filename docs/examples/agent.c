/*
 * A monitoring agent that keeps a month of profiles in a store, on libmicrohttpd.
 *
 *     ./agent 8080 history.db
 *     curl --data-binary @cpu.pb.gz '127.0.0.1:8080/profiles?service=shop&pod=7'
 *     curl '127.0.0.1:8080/graph?service=shop&from=-600&format=html'
 *     curl '127.0.0.1:8080/diff?service=shop&base-from=-600&base-to=-300&from=-300'
 *     curl '127.0.0.1:8080/graph?format=pprof'     # with labels and time; otlp-dev1 too
 *
 * An upload is in any format and up to 8 MiB, and counts to its "time" (now by default). Times are
 * Unix seconds, or seconds before now if negative. "metric" picks one of a profile's metrics. Any
 * other argument is a label, to give or to look for. Port 0 takes any free port.
 */
#include <libflame/flame.h>
#include <libflame/store.h>

#include <arpa/inet.h>
#include <malloc.h>
#include <microhttpd.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_UPLOAD = 8 << 20, MAX_READ_SECONDS = 10, MAX_LABELS = 16, MAX_OPTIONS = MAX_LABELS + 6 };
#define UPLOAD_BYTES "16M"
#define STORE_LIMITS FLAME_OPTS("max-age", "30d", "max-size", "10G")
#define MAX_TOTAL (INT64_C(1) << 48) /* or one upload could make every sum overflow */

static flame_context *readers; /* knows the store, which an upload must not be */
static const char *store_path;
static flame_store *store;
static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct request {
    struct MHD_Connection *client;
    char *body;
    size_t len;
    const char *label_key, *opts[2 * MAX_OPTIONS + 1]; /* the labels, and room for more */
    char labels[MAX_LABELS][128];
    size_t label_count;
    flame_error err; /* the first failure */
} request;

static const char *argument(const request *job, const char *key, const char *fallback)
{
    const char *text = MHD_lookup_connection_value(job->client, MHD_GET_ARGUMENT_KIND, key);
    return text ? text : fallback;
}

static enum MHD_Result note_label(void *user, enum MHD_ValueKind kind, const char *key,
                                  const char *value)
{
    request *job = user;
    char word[16], *label = job->labels[job->label_count % MAX_LABELS];
    snprintf(word, sizeof word, " %s ", key);
    (void)kind;
    if (strstr(" time from to base-from base-to format metric ", word))
        return MHD_YES;
    if (!value || job->label_count == MAX_LABELS ||
        snprintf(label, 128, "%s=%s", key, value) >= 128) {
        flame_error_set(&job->err, FLAME_ERR_OPTION, "give up to 16 short KEY=VALUE labels");
        return MHD_NO;
    }
    job->opts[2 * job->label_count] = job->label_key;
    job->opts[2 * job->label_count++ + 1] = label;
    return MHD_YES;
}

/* Writes a time as RFC 3339, and returns the time's age in seconds. */
static time_t take_time(request *job, const char *key, const char *fallback, char out[32])
{
    char *end;
    const char *text = argument(job, key, fallback);
    time_t now = time(NULL), when = strtoll(text, &end, 10) + (text[0] == '-' ? now : 0);
    struct tm date;
    if (*end || end == text || !gmtime_r(&when, &date) || !strftime(out, 32, "%FT%TZ", &date))
        flame_error_set(&job->err, FLAME_ERR_OPTION, "a time must be a whole number of seconds");
    return now - when;
}

/* A few compressed megabytes can hold gigabytes of text. */
static int32_t past_deadline(void *deadline, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return time(NULL) > *(time_t *)deadline;
}

static flame_status ingest(request *job)
{
    char when[32];
    time_t deadline = time(NULL) + MAX_READ_SECONDS;
    if (take_time(job, "time", "-0", when) < 0)
        flame_error_set(&job->err, FLAME_ERR_OPTION, "the time must not lie in the future");
    const char *metric = argument(job, "metric", NULL);
    const char *more[] = {"strict",
                          "true",
                          "keep",
                          "all",
                          "set-time",
                          when,
                          "max-bytes",
                          UPLOAD_BYTES,
                          "max-input",
                          UPLOAD_BYTES,
                          metric ? "metric" : NULL,
                          metric};
    memcpy(job->opts + 2 * job->label_count, more, sizeof more);
    flame_source source = {.size = sizeof source,
                           .name = "upload",
                           .data = job->body ? job->body : "",
                           .len = job->len,
                           .progress = past_deadline,
                           .user = &deadline};
    flame_tree *profile;
    if (job->err.status || flame_read(NULL, &source, NULL, job->opts, &profile, &job->err))
        return job->err.status;

    for (uint32_t i = 0; i < flame_tree_stat(profile, FLAME_STAT_METRICS); i++) {
        if (llabs(flame_tree_total(profile, i)) > MAX_TOTAL)
            flame_error_set(&job->err, FLAME_ERR_OVERFLOW, "the weights are too large to be true");
    }
    pthread_mutex_lock(&store_lock); /* only now, so that a slow upload holds up no one */
    if (job->err.status == FLAME_OK)
        flame_store_add(store, profile, &job->err);
    pthread_mutex_unlock(&store_lock);
    flame_tree_free(profile);
#ifdef __GLIBC__ /* by itself it gives back only the top of a heap */
    malloc_trim(0);
#endif
    return job->err.status;
}

/* Reading takes no lock. It keeps what `format` can show. */
static bool query(request *job, const char *from_key, const char *to_key, const char *format,
                  flame_tree **out)
{
    char from[32] = "", to[32] = "", range[72];
    take_time(job, from_key, "0", from);
    take_time(job, to_key, "9000000000", to);
    snprintf(range, sizeof range, "%s..%s", from, to);
    const char *metric = argument(job, "metric", NULL);
    const char *more[] = {
        "strict", "true", "time", range, "keep-for", format, metric ? "metric" : NULL, metric};
    memcpy(job->opts + 2 * job->label_count, more, sizeof more);
    flame_source source = {.size = sizeof source, .path = store_path, .name = "store"};
    return !job->err.status && !flame_read(readers, &source, "store", job->opts, out, &job->err);
}

static enum MHD_Result reply(const request *job, unsigned code, const char *format,
                             const char *data, size_t len)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(len, (void *)data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type",
                            strcmp(format, "svg") == 0    ? "image/svg+xml"
                            : strcmp(format, "html") == 0 ? "text/html; charset=utf-8"
                            : memchr(data, 0, len)        ? "application/octet-stream"
                                                          : "text/plain; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(job->client, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result say(const request *job, unsigned code, const char *message)
{
    char line[sizeof(flame_error)];
    bool is_our_fault = job->err.status == FLAME_ERR_MEMORY || job->err.status == FLAME_ERR_IO;
    snprintf(line, sizeof line, "%s\n", message);
    return reply(job, is_our_fault ? 503 : code, "", line, strlen(line));
}

static enum MHD_Result serve(request *job, bool compare)
{
    const char *format = argument(job, "format", "svg");
    flame_tree *range = NULL, *base = NULL, *diff = NULL;
    char *data = NULL;
    size_t len = 0;
    flame_plugin_find(NULL, FLAME_EMITTER, format, &(const flame_plugin *){NULL}, &job->err);
    const char *use = compare ? "svg" : format; /* the sides of a diff need no samples */
    if (query(job, "from", "to", use, &range) && compare &&
        query(job, "base-from", "base-to", use, &base))
        flame_tree_diff(base, range, NULL, &diff, &job->err);
    if (job->err.status == FLAME_OK)
        flame_emit_buffer(compare ? diff : range, format, NULL, &data, &len, &job->err);
    enum MHD_Result result =
        job->err.status ? say(job, 400, job->err.message) : reply(job, 200, format, data, len);
    flame_buffer_free(data);
    flame_tree_free(diff);
    flame_tree_free(base);
    flame_tree_free(range);
    return result;
}

/* Called once for a request's headers, once for each piece of its body, and once at its end. */
static enum MHD_Result handle(void *user, struct MHD_Connection *client, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_len, void **state)
{
    (void)user, (void)version;
    request *job = *state;
    if (!job)
        return (*state = calloc(1, sizeof *job)) ? MHD_YES : MHD_NO;
    if (*piece_len > 0) {
        size_t at = job->len;
        job->len += at > MAX_UPLOAD ? 0 : *piece_len;
        if (job->len <=
            MAX_UPLOAD) { /* else the rest is passed over, so that the refusal arrives */
            char *grown = realloc(job->body, job->len);
            if (!grown)
                return MHD_NO;
            memcpy((job->body = grown) + at, piece, *piece_len);
        }
        *piece_len = 0;
        return MHD_YES;
    }

    bool is_upload = strcmp(method, "POST") == 0 && strcmp(path, "/profiles") == 0;
    job->client = client;
    job->label_key = is_upload ? "set-label" : "label";
    MHD_get_connection_values(client, MHD_GET_ARGUMENT_KIND, note_label, job);
    if (job->len > MAX_UPLOAD)
        return say(job, 413, "there is no room for this upload; the most is 8 MiB");
    if (is_upload)
        return ingest(job) == FLAME_OK ? say(job, 200, "stored") : say(job, 400, job->err.message);
    if (strcmp(method, "GET") == 0 && (strcmp(path, "/graph") == 0 || strcmp(path, "/diff") == 0))
        return serve(job, strcmp(path, "/diff") == 0);
    return say(job, 404, "try POST /profiles, GET /graph or GET /diff");
}

static void finish(void *user, struct MHD_Connection *client, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)user, (void)client, (void)reason;
    if (*state)
        free(((request *)*state)->body);
    free(*state);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    unsigned long port = argc == 3 ? strtoul(argv[1], &end, 10) : 0;
    if (!end || end == argv[1] || *end || port > UINT16_MAX) {
        fputs("usage: agent PORT STORE\n", stderr);
        return 2;
    }

#ifdef M_MMAP_THRESHOLD /* or each thread's heap would hold on to its largest upload */
    mallopt(M_MMAP_THRESHOLD, 128 << 10); /* NOLINT(concurrency-mt-unsafe): no thread runs yet */
#endif
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    flame_error err = {.message = "out of memory"};
    store_path = argv[2];
    if (flame_context_new(NULL, NULL, &readers) || flame_store_register(readers, &err) ||
        flame_store_open(NULL, store_path, STORE_LIMITS, &store, &err)) {
        fprintf(stderr, "agent: %s\n", err.message);
        return 1;
    }
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ERROR_LOG,
        (uint16_t)port, NULL, NULL, handle, NULL, MHD_OPTION_SOCK_ADDR, &loopback,
        MHD_OPTION_NOTIFY_COMPLETED, finish, NULL, MHD_OPTION_CONNECTION_LIMIT, 32U,
        MHD_OPTION_CONNECTION_TIMEOUT, 30U, MHD_OPTION_END);
    if (!server)
        return 1;
    printf("listening on 127.0.0.1:%d\n",
           MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);

    int stop;
    sigwait(&stops, &stop);
    MHD_stop_daemon(server);
    flame_store_free(store);
    flame_context_free(readers);
    return 0;
}
