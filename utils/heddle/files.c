/* Reading and writing the files of a subcommand. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30 };

bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static _Noreturn void fail_on(hd_module *m, const char *path, const char *action, int error)
{
    hd_fail(m, hd_new_loc(m, path, 0, 0), "cannot %s: %s", action, strerror(error));
}

hd_bytes read_file(hd_module *m, const char *path)
{
    int fd = is_standard(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status))
        fail_on(m, path, "read", errno);

    /* The size is only a hint: a pipe has none. */
    hd_bytes bytes = {0};
    int error = status.st_size > MAX_FILE_BYTES ? EFBIG : 0;
    for (ssize_t got = 1; got && !error;) {
        hd_reserve(&m->arena, bytes, HD_MAX((size_t)status.st_size, bytes.count) + 2);
        got = read(fd, bytes.at + bytes.count, bytes.capacity - bytes.count - 1);
        bytes.count += HD_MAX(got, 0);
        error = got < 0 ? errno : bytes.count > MAX_FILE_BYTES ? EFBIG : 0;
    }
    close(fd);
    if (error)
        fail_on(m, path, "read", error);
    return bytes;
}

/* Writes and closes; returns an errno. */
static int write_all(int fd, const void *bytes, size_t size)
{
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return errno;
    int error = size && fwrite(bytes, 1, size, file) != size ? errno : 0;
    return fclose(file) ? errno : error;
}

/* Through a temporary file beside the real one, so that a link stays a link. */
static int replace_file(hd_arena *arena, const char *path, const struct stat *old,
                        const void *bytes, size_t size)
{
    char real[PATH_MAX];
    if (old && (!realpath(path, real) || access(real, W_OK)))
        return errno;
    path = old ? real : path;
    char *temporary = hd_format(arena, "%s.%d.tmp", path, getpid());
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL, old ? old->st_mode & 0777 : 0666);
    if (fd < 0)
        return errno;
    int error = write_all(fd, bytes, size);
    if (!error && rename(temporary, path))
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

void flush_output(hd_module *m)
{
    if (fflush(stdout) || ferror(stdout))
        fail_on(m, "<stdout>", "write", errno);
}

void write_file(hd_module *m, const char *path, const void *bytes, size_t size)
{
    struct stat old;
    int error;
    flush_output(m);
    if (is_standard(path))
        error = write_all(dup(STDOUT_FILENO), bytes, size);
    else if (stat(path, &old))
        error = replace_file(&m->arena, path, NULL, bytes, size);
    else if (S_ISREG(old.st_mode))
        error = replace_file(&m->arena, path, &old, bytes, size);
    else
        error = write_all(open(path, O_WRONLY), bytes, size);
    if (error)
        fail_on(m, is_standard(path) ? "<stdout>" : path, "write", error);
}

void write_text_file(hd_module *m, const char *path, hd_printer *print, void *data)
{
    hd_bytes text = hd_capture(m, print, data);
    write_file(m, path, text.at, text.count);
}

bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

void make_new_folder(hd_module *m, const char *path)
{
    if (mkdir(path, 0777))
        fail_on(m, path, "make the folder", errno);
}

void make_folders(hd_module *m, const char *path)
{
    for (size_t end = 1, length = strlen(path); end <= length; end++)
        if ((end == length || path[end] == '/') && mkdir(hd_copy(&m->arena, path, end), 0777) &&
            errno != EEXIST)
            fail_on(m, path, "make the folder", errno);
}

const char *install_prefix(hd_module *m)
{
    char *program = hd_alloc(&m->arena, PATH_MAX);
    if (!realpath("/proc/self/exe", program))
        hd_fail(m, 0, "cannot find where heddle lies: %s", strerror(errno));
    return dirname(dirname(program));
}
