/*
 * A monitoring agent that keeps the last hour of profiles in bounded memory, on libmicrohttpd.
 *
 *     ./agent 8080
 *     curl --data-binary @cpu.pb.gz 127.0.0.1:8080/profiles
 *     curl '127.0.0.1:8080/graph?from=-600&format=html'
 *     curl '127.0.0.1:8080/diff?base-from=-1200&base-to=-600&from=-600'
 *
 * An upload is in any format and up to 8 MiB, and counts to the minute of its "time" (now by
 * default). A range takes in the minutes that start from "from" up to, but not at, "to". Times are
 * Unix seconds, or seconds before now if negative. Where profiles measure different things,
 * "metric" picks one that they share. Each minute keeps its few thousand heaviest nodes, and the
 * rest as [other]. Port 0 takes any free port.
 */
#include <libflame/flame.h>

#include <arpa/inet.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WINDOW_COUNT = 60, WINDOW_SECONDS = 60, MAX_UPLOAD = 8 << 20, MAX_READ_SECONDS = 10 };
#define WINDOW_BYTES "4M"
#define UPLOAD_BYTES "64M"
#define KEPT_NODES "4000"
enum { PRUNE_AT_NODES = 8000 };

/* The server calls back on one thread, so the ring needs no lock. */
typedef struct window {
    int64_t start;
    flame_tree *tree; /* NULL until its first upload */
} window;

typedef struct upload {
    char *data;
    size_t len;
    unsigned refusal; /* an HTTP status, or 0 */
} upload;

typedef struct MHD_Connection connection;

static const char *argument(connection *client, const char *key)
{
    return MHD_lookup_connection_value(client, MHD_GET_ARGUMENT_KIND, key);
}

/* Leaves `*seconds` alone if the argument is absent. */
static flame_status time_argument(connection *client, const char *key, int64_t *seconds,
                                  flame_error *err)
{
    const char *text = argument(client, key);
    uint32_t decimals;
    if (!text)
        return FLAME_OK;
    if (flame_decimal_parse(text, strlen(text), seconds, &decimals) != FLAME_OK || decimals > 0)
        return flame_error_set(err, FLAME_ERR_OPTION, "a time must be a whole number of seconds");
    if (*seconds < 0)
        *seconds += time(NULL);
    return FLAME_OK;
}

static flame_status merge(connection *client, flame_tree *dst, const flame_tree *src,
                          flame_error *err)
{
    const char *metric = argument(client, "metric");
    return flame_tree_merge(dst, src, metric ? FLAME_OPTS("metric", metric) : NULL, err);
}

/* A full tree counts every new stack as [other], however heavy. Folding the lightest ones away
 * in good time leaves room for those that come late. Totals stay exact either way. */
static void prune(flame_tree **tree)
{
    flame_tree *pruned;
    if ((flame_tree_stat(*tree, FLAME_STAT_NODES) > PRUNE_AT_NODES ||
         flame_tree_stat(*tree, FLAME_STAT_FOLDED_PATHS) > 0) &&
        flame_tree_transform(*tree, "prune", FLAME_OPTS("keep", KEPT_NODES), &pruned, NULL) ==
            FLAME_OK) {
        flame_tree_free(*tree);
        *tree = pruned;
    }
}

/* A failed merge changes nothing, and an old window gives way only after one that worked. */
static flame_status store(window *ring, connection *client, int64_t when, const flame_tree *profile,
                          flame_error *err)
{
    window *slot = &ring[when / WINDOW_SECONDS % WINDOW_COUNT];
    int64_t start = when - when % WINDOW_SECONDS;
    flame_tree *fresh = NULL;
    flame_status status = FLAME_OK;

    if (!slot->tree || slot->start != start)
        status = flame_tree_new(NULL, FLAME_OPTS("max-bytes", WINDOW_BYTES), &fresh, err);
    if (status == FLAME_OK)
        status = merge(client, fresh ? fresh : slot->tree, profile, err);
    if (status != FLAME_OK) {
        flame_tree_free(fresh);
        return status;
    }
    if (fresh) {
        flame_tree_free(slot->tree);
        *slot = (window){start, fresh};
    }
    prune(&slot->tree);
    return FLAME_OK;
}

/* A few compressed megabytes can hold gigabytes of text. */
static int32_t past_deadline(void *deadline, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return time(NULL) > *(time_t *)deadline;
}

static bool is_diff(const flame_tree *tree)
{
    flame_metric metric = {.size = sizeof metric};
    for (uint32_t i = 0; flame_tree_metric(tree, i, &metric) == FLAME_OK; i++) {
        if (metric.flags & FLAME_METRIC_BASELINE)
            return true;
    }
    return false;
}

static flame_status ingest(window *ring, connection *client, const upload *body, flame_error *err)
{
    int64_t now = time(NULL), when = now;
    if (time_argument(client, "time", &when, err) != FLAME_OK)
        return err->status;
    if (when > now || now / WINDOW_SECONDS - when / WINDOW_SECONDS >= WINDOW_COUNT)
        return flame_error_set(err, FLAME_ERR_OPTION, "the time must lie within the last hour");

    time_t deadline = (time_t)now + MAX_READ_SECONDS;
    flame_source source = {.size = sizeof source,
                           .name = "upload",
                           .data = body->data ? body->data : "",
                           .len = body->len,
                           .progress = past_deadline,
                           .user = &deadline};
    flame_opts opts =
        FLAME_OPTS("strict", "true", "max-bytes", UPLOAD_BYTES, "max-input", UPLOAD_BYTES);
    flame_tree *profile;
    flame_status status = flame_read(NULL, &source, NULL, opts, &profile, err);
    if (status == FLAME_OK && is_diff(profile))
        status = flame_error_set(err, FLAME_ERR_MISMATCH, "this is a diff; send just one profile");
    if (status == FLAME_OK) {
        prune(&profile);
        status = store(ring, client, when, profile, err);
    }
    flame_tree_free(profile);
    return status;
}

/* The caller frees `*sum`, also after a failure. */
static flame_status sum_range(const window *ring, connection *client, const char *from_key,
                              const char *to_key, flame_tree **sum, flame_error *err)
{
    int64_t from = 0, to = INT64_MAX;
    if (time_argument(client, from_key, &from, err) != FLAME_OK ||
        time_argument(client, to_key, &to, err) != FLAME_OK)
        return err->status;

    flame_status status = flame_tree_new(NULL, NULL, sum, err);
    for (const window *slot = ring; slot < ring + WINDOW_COUNT && status == FLAME_OK; slot++) {
        if (slot->tree && slot->start >= from && slot->start < to)
            status = merge(client, *sum, slot->tree, err);
    }
    return status;
}

static enum MHD_Result reply(connection *client, unsigned code, const char *type, const char *data,
                             size_t len)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(len, (void *)data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(client, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result say(connection *client, unsigned code, const char *message)
{
    char line[sizeof(flame_error)];
    snprintf(line, sizeof line, "%s\n", message);
    return reply(client, code, "text/plain; charset=utf-8", line, strlen(line));
}

static enum MHD_Result refuse(connection *client, const flame_error *err)
{
    return say(client, err->status == FLAME_ERR_MEMORY ? 503 : 400, err->message);
}

static const char *media_type(const flame_plugin *emitter)
{
    if (strcmp(emitter->name, "svg") == 0)
        return "image/svg+xml";
    if (strcmp(emitter->name, "html") == 0)
        return "text/html; charset=utf-8";
    return emitter->flags & FLAME_PLUGIN_BINARY ? "application/octet-stream"
                                                : "text/plain; charset=utf-8";
}

static enum MHD_Result serve(const window *ring, connection *client, bool compare)
{
    const char *format = argument(client, "format");
    const flame_plugin *emitter;
    flame_tree *range = NULL, *base = NULL, *diff = NULL;
    char *data = NULL;
    size_t len = 0;
    flame_error err;

    flame_status status =
        flame_plugin_find(NULL, FLAME_EMITTER, format ? format : "svg", &emitter, &err);
    if (status == FLAME_OK)
        status = sum_range(ring, client, "from", "to", &range, &err);
    if (status == FLAME_OK && compare)
        status = sum_range(ring, client, "base-from", "base-to", &base, &err);
    if (status == FLAME_OK && compare)
        status = flame_tree_diff(base, range, NULL, &diff, &err);
    if (status == FLAME_OK)
        status = flame_emit_buffer(compare ? diff : range, emitter->name, NULL, &data, &len, &err);

    enum MHD_Result result = status == FLAME_OK ? reply(client, 200, media_type(emitter), data, len)
                                                : refuse(client, &err);
    flame_buffer_free(data);
    flame_tree_free(diff);
    flame_tree_free(base);
    flame_tree_free(range);
    return result;
}

static void receive(upload *body, const char *piece, size_t len)
{
    if (body->refusal)
        return;
    bool fits = len <= MAX_UPLOAD - body->len;
    char *grown = fits ? realloc(body->data, body->len + len) : NULL;
    if (!grown) {
        body->refusal = fits ? 503 : 413;
        return;
    }
    memcpy(grown + body->len, piece, len);
    body->data = grown;
    body->len += len;
}

/* Called once for a request's headers, once for each piece of its body, and once at its end. */
static enum MHD_Result handle(void *ring, connection *client, const char *path, const char *method,
                              const char *version, const char *piece, size_t *piece_len,
                              void **state)
{
    (void)version;
    upload *body = *state;
    if (!body) {
        *state = calloc(1, sizeof *body);
        return *state ? MHD_YES : MHD_NO;
    }
    if (*piece_len > 0) {
        receive(body, piece, *piece_len);
        *piece_len = 0;
        return MHD_YES;
    }

    flame_error err;
    if (body->refusal)
        return say(client, body->refusal, "there is no room for this upload; the most is 8 MiB");
    if (strcmp(method, "POST") == 0 && strcmp(path, "/profiles") == 0)
        return ingest(ring, client, body, &err) == FLAME_OK ? say(client, 200, "stored")
                                                            : refuse(client, &err);
    if (strcmp(method, "GET") == 0 && (strcmp(path, "/graph") == 0 || strcmp(path, "/diff") == 0))
        return serve(ring, client, strcmp(path, "/diff") == 0);
    return say(client, 404, "try POST /profiles, GET /graph or GET /diff");
}

static void finish(void *user, connection *client, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)user, (void)client, (void)reason;
    upload *body = *state;
    if (body)
        free(body->data);
    free(body);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    unsigned long port = argc == 2 ? strtoul(argv[1], &end, 10) : 0;
    if (!end || end == argv[1] || *end || port > UINT16_MAX) {
        fputs("usage: agent PORT\n", stderr);
        return 2;
    }

    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    window ring[WINDOW_COUNT] = {{0}};
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ERROR_LOG, (uint16_t)port, NULL, NULL, handle, ring,
        MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_NOTIFY_COMPLETED, finish, NULL,
        MHD_OPTION_CONNECTION_LIMIT, 32U, MHD_OPTION_CONNECTION_TIMEOUT, 30U, MHD_OPTION_END);
    if (!server)
        return 1;
    printf("listening on 127.0.0.1:%d\n",
           MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);

    int stop;
    sigwait(&stops, &stop);
    MHD_stop_daemon(server);
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        flame_tree_free(ring[i].tree);
    return 0;
}
