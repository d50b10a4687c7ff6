#include "process/maps.h"

#include "clock.h"
#include "primitives/words.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROC_PATH_SIZE = 64 };

static const char *proc_path(int32_t tid, const char *name, char path[PROC_PATH_SIZE])
{
    snprintf(path, PROC_PATH_SIZE, "/proc/%" PRId32 "/%s", tid, name);
    return path;
}

static bool has_exited(int32_t tid)
{
    char path[PROC_PATH_SIZE], first;
    return readlink(proc_path(tid, "root", path), &first, 1) < 0 && errno != EINVAL;
}

int32_t flm_living_thread(int32_t pid)
{
    char path[PROC_PATH_SIZE];
    DIR *threads = has_exited(pid) ? opendir(proc_path(pid, "task", path)) : NULL;
    if (!threads)
        return pid;
    int32_t living = pid;
    while (living == pid) {
        const struct dirent *entry = readdir(threads); /* NOLINT(concurrency-mt-unsafe) */
        if (!entry)
            break;
        int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && !has_exited(tid))
            living = tid;
    }
    closedir(threads);
    return living;
}

bool flm_maps_open(maps_reader *reader, int32_t pid)
{
    char path[PROC_PATH_SIZE];
    reader->pid = pid;
    reader->time = flm_nanoseconds(CLOCK_REALTIME);
    reader->file = fopen(proc_path(flm_living_thread(pid), "maps", path), "re");
    return reader->file != NULL;
}

/* "55d0c000-55d0d000 r-xp 00002000 fe:01 1234   /usr/bin/app" */
bool flm_maps_next(maps_reader *reader, mapped_file *out)
{
    if (!fgets(reader->line, sizeof reader->line, reader->file))
        return false;
    flame_str line = flm_str(reader->line);
    flm_take_suffix(&line, "\n");
    flame_str range = flm_first_word(&line), start = STR("");
    flm_str_split(&range, '-', &start);
    *out = (mapped_file){.start = flm_hex_value(start),
                         .end = flm_hex_value(range),
                         .time = reader->time,
                         .pid = reader->pid};
    out->is_code = flm_str_contains(flm_first_word(&line), "x");
    out->offset = flm_hex_value(flm_first_word(&line));
    flm_first_word(&line); /* the device, which stat() gives otherwise on some file systems */
    out->inode = strtoull(flm_first_word(&line).data, NULL, 10);
    out->path = flm_str_trim_left(line);
    return true;
}

void flm_maps_close(maps_reader *reader)
{
    fclose(reader->file);
}

int32_t flm_status_number(int32_t tid, const char *key)
{
    char line[256];
    FILE *file = fopen(proc_path(tid, "status", line), "re");
    if (!file)
        return 0;
    int32_t number = 0;
    while (!number && fgets(line, sizeof line, file)) {
        if (flm_str_starts(flm_str(line), key))
            number = (int32_t)strtol(flm_peek_last(flm_str(line)).data, NULL, 10);
    }
    fclose(file);
    return number;
}
