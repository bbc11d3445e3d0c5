/* GNU ld script: the stub makes -lcprof_NAME take effect wherever it stands on the link line. */
INPUT(libcprof_NAME_stub.o libcprof_NAME.link)
