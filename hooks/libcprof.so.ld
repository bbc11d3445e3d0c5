/* GNU ld script: the stub makes -lcprof take effect wherever it stands on the link line. */
INPUT(libcprof_stub.o libcprof.so.1)
