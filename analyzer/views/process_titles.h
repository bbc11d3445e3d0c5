// Short names that tell the processes of one program apart by their arguments. They are raw text,
// and hold no argument that the profile has left out.
#ifndef CPROF_VIEWS_PROCESS_TITLES_H
#define CPROF_VIEWS_PROCESS_TITLES_H

#include "analyzer/base/writer.h"
#include "analyzer/model/profile.h"

// Its command, if that is short. A long one loses its program's directory, and has ".." for what
// most of the program's other commands have too: "cc1 .. parse.c".
void write_process_title(struct writer *writer, const struct profile *profile,
                         const struct process *process);

// Its name; and its process's title, if the program also ran with other arguments.
void write_thread_title(struct writer *writer, const struct profile *profile,
                        const struct thread *thread);

#endif
