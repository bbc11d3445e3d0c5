// Looks a function up in the loaded modules' own symbol tables, without the lock that dlsym takes.
#ifndef CPROF_HOOKS_WRAP_DEFINITIONS_H
#define CPROF_HOOKS_WRAP_DEFINITIONS_H

// The definition, if exactly one module beside this one exports it; else NULL.
void *definitions_find_only_other(const char *name);

#endif
