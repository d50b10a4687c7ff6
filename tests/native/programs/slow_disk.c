/* When preloaded, makes the first binary take a second to open, as a large one does. */
#include <dlfcn.h>
#include <libelf.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

Elf *elf_memory(char *image, size_t size)
{
    static atomic_bool has_waited;
    void *found = dlsym(dlopen("libelf.so.1", RTLD_NOW), "elf_memory");
    __typeof__(elf_memory) *real;

    memcpy(&real, &found, sizeof real);
    if (!atomic_exchange(&has_waited, true))
        usleep(1000000);
    return real(image, size);
}
