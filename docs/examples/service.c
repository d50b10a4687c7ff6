/*
 * A service on libmicrohttpd that profiles itself, request by request. Port 0 takes a free one.
 *
 *     ./service 8080 &     # then send it requests for /search and /cart
 *     go tool pprof -tags 'http://127.0.0.1:8080/debug/pprof/profile?seconds=10'
 */
#include <libflame/flame.h>
#include <libflame/native.h>

#include <arpa/inet.h>
#include <microhttpd.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static flame_sampler *sampler;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for one drain at a time */
static _Atomic unsigned long requests;

/* Drops the samples so far. Given `out`, it puts those of the next seconds there, as pprof. */
static void profile(unsigned seconds, char **out, size_t *len)
{
    flame_tree *tree = NULL;
    pthread_mutex_lock(&lock);
    flame_tree_new(NULL, FLAME_OPTS("keep", "labels"), &tree, NULL);
    flame_sampler_drain(sampler, tree, NULL);
    flame_tree_clear(tree);
    while (seconds-- && poll(NULL, 0, 1000) == 0)
        flame_sampler_drain(sampler, tree, NULL);
    if (out)
        flame_emit_buffer(tree, "pprof", NULL, out, len, NULL);
    pthread_mutex_unlock(&lock);
    flame_tree_free(tree);
}

static enum MHD_Result serve(void *user, struct MHD_Connection *client, const char *url,
                             const char *method, const char *version, const char *upload,
                             size_t *upload_len, void **state)
{
    (void)user, (void)method, (void)version, (void)upload, (void)upload_len;
    if (!*state) /* the first call has only the headers */
        return *state = client, MHD_YES;
    char trace[20], *body = NULL;
    size_t len = 0, digits = (size_t)sprintf(trace, "%016lx", ++requests);
    flame_label labels[] = {{sizeof *labels, {"endpoint", 8}, .value = {url, strlen(url)}},
                            {sizeof *labels, {"trace", 5}, .value = {trace, digits}}};
    flame_sampler_set_labels(sampler, labels, 2);
    const char *seconds = MHD_lookup_connection_value(client, MHD_GET_ARGUMENT_KIND, "seconds");
    if (strcmp(url, "/debug/pprof/profile") == 0)
        profile(seconds ? (unsigned)strtoul(seconds, NULL, 10) : 30, &body, &len);
    for (volatile int work = strcmp(url, "/search") == 0 ? 90000 : 30000; work > 0; work--)
        continue;
    flame_sampler_set_labels(sampler, NULL, 0);
    struct MHD_Response *reply = MHD_create_response_from_buffer(len, body, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = MHD_queue_response(client, MHD_HTTP_OK, reply);
    MHD_destroy_response(reply);
    flame_buffer_free(body);
    return result;
}

int main(int argc, char **argv)
{
    flame_error err = {.message = "cannot listen on that port"};
    uint16_t port = (uint16_t)strtoul(argc > 1 ? argv[1] : "8080", NULL, 10);
    struct sockaddr_in loopback = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    flame_sampler_new(NULL, FLAME_THIS_PROCESS, FLAME_OPTS("method", "auto"), &sampler, &err);
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, port, NULL,
                         NULL, serve, NULL, MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
    if (!sampler || !server)
        return fprintf(stderr, "service: %s\n", err.message), 1;
    printf("listening on 127.0.0.1:%d\n",
           MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    while (poll(NULL, 0, 1000) == 0)
        profile(0, NULL, NULL);
}
