/* GNU ld script: the object refers to the runtime, which is therefore linked in wherever -lcprof
   stands on the link line. mold has no EXTERN. */
INPUT(libcprof_catch.o libcprof_static.a)
