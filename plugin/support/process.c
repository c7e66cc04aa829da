/* Runs another program. Its three streams are files in memory, so that neither side can wait on a
 * full pipe. */
#include "heddle/process.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static hd_bytes contents(hd_arena *arena, int fd)
{
    size_t size = HD_MAX(lseek(fd, 0, SEEK_END), 0);
    hd_bytes bytes = {hd_alloc(arena, size + 1)};
    bytes.count = HD_MAX(pread(fd, bytes.at, size, 0), 0);
    bytes.capacity = bytes.count;
    return bytes;
}

hd_process_result hd_run_program(hd_arena *arena, const char *const *argv, hd_bytes input)
{
    int streams[3], status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        streams[i] = memfd_create("stream", MFD_CLOEXEC);
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    }

    pid_t child = 0;
    int error = input.count && pwrite(streams[0], input.at, input.count, 0) != input.count
                    ? ENOSPC
                    : posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    if (!error && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        error = errno;
    hd_process_result result = {
        !error && status == 0, contents(arena, streams[1]),
        error ? hd_format(arena, "cannot run %s: %s\n", argv[0], strerror(error))
              : (const char *)contents(arena, streams[2]).at};

    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < 3; i++)
        close(streams[i]);
    return result;
}

const char *hd_llvm_program(hd_arena *arena, const char *name)
{
    const char *folder = getenv("LLVM_BIN");
    return hd_format(arena, "%s/%s", folder ? folder : HEDDLE_LLVM_BIN, name);
}
