/* When preloaded, makes the first binary take a second to open, as a large one does. */
#include <dlfcn.h>
#include <libelf.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

Elf *elf_begin(int fildes, Elf_Cmd cmd, Elf *ref)
{
    static bool has_waited;
    void *found = dlsym(dlopen("libelf.so.1", RTLD_NOW), "elf_begin");
    __typeof__(elf_begin) *real;

    memcpy(&real, &found, sizeof real);
    if (!has_waited)
        usleep(1000000);
    has_waited = true;
    return real(fildes, cmd, ref);
}
