/* Spends its time in functions of libc that have several names. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 2000000; i++) {
        char *volatile text = malloc(2048);
        snprintf(text, 2048, "%d", i * argc);
        free(text);
    }
    return 0;
}
