// Files from the debuginfod servers that DEBUGINFOD_URLS names. Without that variable this does
// nothing. Its state is the process's, so that a silent server is waited for only once.
#ifndef CPROF_ELF_DEBUG_SERVER_H
#define CPROF_ELF_DEBUG_SERVER_H

#include "analyzer/elf/elf_file.h"

enum served_file { SERVED_DEBUG_FILE, SERVED_EXECUTABLE };

// NULL if no server has it. The caller checks the build id, as it would any other file's.
struct elf_file *debug_server_open(enum served_file kind, struct bytes build_id);

// A sentence on why the servers could not be asked, or NULL.
const char *debug_server_problem(void);

#endif
