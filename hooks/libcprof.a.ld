/* GNU ld script: the runtime is linked in wherever -lcprof stands on the link line. */
EXTERN(cprof_hook_enter)
INPUT(libcprof_static.a)
