/*
 * An ELF file that is read as its parts are needed.
 *
 * Whoever maps a file is killed when another truncates it, and sees another build when it is
 * overwritten. So libelf is given a private copy, which starts out as untouched memory. A page must
 * be fetched before libelf or libdw looks at it, and none is once the file has changed.
 */
#ifndef FLM_NATIVE_ELF_FILE_H
#define FLM_NATIVE_ELF_FILE_H

#include "primitives/str.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum { BUILD_ID_BYTES = 20, BUILD_ID_SIZE = 2 * BUILD_ID_BYTES + 1, MOST_OPEN_FILES = 32 };

/* The files that hold a descriptor. The others are opened again by their paths. */
typedef struct open_files {
    struct elf_file *holders[MOST_OPEN_FILES];
    size_t next;
} open_files;

typedef struct elf_file {
    Elf *elf;
    char *bytes;
    size_t size;
    char build_id[BUILD_ID_SIZE];
    bool is_incomplete;  /* it changed or went away before a part was fetched */
    bool is_from_memory; /* its sections are made up, so its symbols name none of them */

    char path[PATH_MAX]; /* empty if it never was a file */
    struct stat as_opened;
    int descriptor;
    open_files *pool;
    bool *has_page; /* NULL once all are there */
    struct inflated_section *inflated;
} elf_file;

/* -1 or NULL unless `path` is a regular file that can be read. */
int flm_open_descriptor(const char *path);
FILE *flm_open_regular(const char *path);

uint64_t flm_file_time(struct timespec time);
void flm_build_id_text(const void *bytes, size_t len, char text[BUILD_ID_SIZE]);

/* Reads the headers and notes. NULL if it is no ELF file. */
elf_file *flm_elf_open(const char *path);

/* For a file that will be used for long: reads a small one whole, and pools any other. */
void flm_elf_keep(elf_file *file, open_files *pool);

/* Room for the caller to fill, or NULL. Then flm_elf_begin() gives it back, or closes it. */
elf_file *flm_elf_blank(size_t size);
elf_file *flm_elf_begin(elf_file *file);

/* All that follow take NULL for a file that has nothing. */
void flm_elf_close(elf_file *file);

static inline bool flm_elf_holds(const elf_file *file, const void *at)
{
    return file && (uintptr_t)at - (uintptr_t)file->bytes < file->size;
}

/* These fetch what lies in the file, and pass over any other address. False if they cannot. */
bool flm_elf_fetch(elf_file *file, const void *start, uint64_t len);
bool flm_elf_fetch_text(elf_file *file, const char *text);

typedef struct elf_section {
    Elf_Scn *handle; /* NULL if there is no such section, or it takes no room in the file */
    GElf_Shdr header;
    flame_str name;
} elf_section;

/* Start with a section of zeros. */
bool flm_next_section(const elf_file *file, elf_section *section);
elf_section flm_find_section(const elf_file *file, const char *name);

static inline bool flm_has_section(const elf_file *file, const char *name)
{
    return flm_find_section(file, name).handle != NULL;
}

/* Fetches a section. NULL if it cannot. */
Elf_Data *flm_section_data(elf_file *file, Elf_Scn *section);
flame_str flm_section_bytes(elf_file *file, const char *name);

/* compressed.c: makes a section with SHF_COMPRESSED a plain one. If it cannot, the flag stays. */
void flm_inflate_section(elf_file *file, elf_section section);
void flm_free_inflated(elf_file *file);

/* Whether it has its instructions, as a debug file has not. */
bool flm_has_code(const elf_file *file);
bool flm_has_dwarf(const elf_file *file);

#endif
