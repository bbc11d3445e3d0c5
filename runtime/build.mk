# libcprof. `make runtime` needs only a C compiler and binutils.

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# The hooks must not touch the program's vector registers, and must not be instrumented themselves.
RUNTIME_FLAGS := $(BASE_FLAGS) -fPIC -fvisibility=hidden -mgeneral-regs-only -fno-plt -fno-lto \
	-fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE \
	$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics)

RUNTIME_SOURCES := $(filter-out runtime/decode/instruction_aarch64.c, \
	$(wildcard runtime/*/*.c hooks/*.c hooks/*_entry.S hooks/wrap/*.c))
RUNTIME_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(basename $(RUNTIME_SOURCES)))
SHARED_ONLY_OBJECTS := $(addprefix $(BUILD)/obj/hooks/,ucontext.o catch.o cancel.o dso_handle.o) \
	$(filter $(BUILD)/obj/hooks/wrap/%,$(RUNTIME_OBJECTS))
RUNTIME_FILES := $(addprefix $(BUILD)/lib/, \
	libcprof.so.1 libcprof.so libcprof_stub.o libcprof_catch.o libcprof.a libcprof_static.a)
WRAPPERS := $(BUILD)/bin/cprof-cc $(BUILD)/bin/cprof-c++

.PHONY: runtime

runtime: $(RUNTIME_FILES) $(BUILD)/include/cprof.h $(WRAPPERS)

# Tried first. Before glibc 2.34, dlsym and the thread functions are not in libc itself.
GLIBC_FOUND := $(BUILD)/obj/glibc-found

$(GLIBC_FOUND):
	@mkdir -p $(@D)
	@echo '__GLIBC__ __GLIBC_MINOR__' | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -include features.h -x c - >$@.i
	@tail -n 1 $@.i | awk '$$1 * 1000 + $$2 < 2034 { \
	    print "cprof needs glibc 2.34 or later, as in Debian 12, Ubuntu 22.04 and RHEL 9."; \
	    print "The compiler builds for " ($$1 + 0 ? "glibc " $$1 "." $$2 : "another C library") "."; \
	    exit 1 }' >&2
	@touch $@

$(RUNTIME_OBJECTS): | $(GLIBC_FOUND)

define compile_runtime
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -I$(BUILD)/obj -MMD -MP -c $< -o $@
endef

$(BUILD)/obj/runtime/%.o: runtime/%.c
	$(compile_runtime)

$(BUILD)/obj/hooks/%.o: hooks/%.c
	$(compile_runtime)

$(BUILD)/obj/hooks/%.o: hooks/%.S
	$(compile_runtime)

$(BUILD)/obj/hooks/%_archive.o: hooks/%_entry.S
	$(compile_runtime)

$(BUILD)/obj/hooks/%_archive.o: RUNTIME_FLAGS += -DFOR_ARCHIVE

# Only x86-64 has its hot path in assembly, which reads the C structures by these offsets.
ifneq ($(findstring x86_64,$(shell $(CC) -dumpmachine)),)
$(filter %_entry.o %_archive.o,$(RUNTIME_OBJECTS) $(RUNTIME_OBJECTS:_entry.o=_archive.o)): \
	$(BUILD)/obj/hot_offsets.h
endif

$(BUILD)/obj/hot_offsets.h: runtime/hot/hot_state.c $(BUILD)/obj/runtime/hot/hot_state.o
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -g0 -DPRINT_OFFSETS -S $< -o $@.s
	sed -n 's/.*"\(#define .*\)"/\1/p' $@.s >$@

# Or the compiler would turn memcpy's loop into a call of memcpy.
$(BUILD)/obj/runtime/os/bytes.o: RUNTIME_FLAGS += -ffreestanding

# The runtime as one object, with its inner names made local so that none can clash with a program's.
$(BUILD)/obj/cprof_shared.o: $(RUNTIME_OBJECTS)
$(BUILD)/obj/cprof_static.o: $(filter-out $(SHARED_ONLY_OBJECTS),$(RUNTIME_OBJECTS:_entry.o=_archive.o))
$(BUILD)/obj/cprof_shared.o $(BUILD)/obj/cprof_static.o: runtime/text.ld
	$(CC) -r -nostdlib -Wl,-T,runtime/text.ld,--build-id=none $(filter %.o,$^) -o $@
	$(OBJCOPY) --localize-hidden $(OBJECT_EDITS) $@

# See hooks/versions.map.
FIRST_GLIBC := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),GLIBC_2.17,GLIBC_2.2.5)

# A toolchain with an older glibc of its own, such as conda's, refuses to link with a library that
# has strong references to newer symbol versions. The loader still demands those versions.
NEWER_SYMBOLS := _dl_find_object dlerror dlopen dlsym pthread_getcpuclockid pthread_key_create \
	pthread_setspecific strerrordesc_np thrd_create
$(BUILD)/obj/cprof_shared.o: OBJECT_EDITS := $(NEWER_SYMBOLS:%=--weaken-symbol=%) \
	$(foreach name,daemon wait clone,--redefine-sym $(name)=$(name)@$(FIRST_GLIBC))

# nodelete: a thread that outlives the plugin that loaded cprof still has its destructor to run.
# For -nostartfiles, see hooks/dso_handle.c.
$(BUILD)/lib/libcprof.so.1: $(BUILD)/obj/cprof_shared.o hooks/versions.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -nostartfiles -Wl,-soname,$(@F),-z,now,-z,nodelete \
	    -Wl,--version-script=hooks/versions.map $< -o $@

# Without debug information: it would describe cprof's files in every program.
$(BUILD)/lib/libcprof_stub.o: $(BUILD)/obj/hooks/link_stub.o
$(BUILD)/lib/libcprof_catch.o: $(BUILD)/obj/hooks/static/catch.o
$(BUILD)/lib/libcprof_stub.o $(BUILD)/lib/libcprof_catch.o:
	@mkdir -p $(@D)
	$(OBJCOPY) --strip-debug $< $@

$(BUILD)/lib/libcprof_static.a: $(BUILD)/obj/cprof_static.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $<

$(BUILD)/lib/libcprof.so $(BUILD)/lib/libcprof.a: $(BUILD)/lib/%: hooks/%.ld
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/include/cprof.h: include/cprof.h
	@mkdir -p $(@D)
	cp $< $@

$(WRAPPERS): tools/cprof-cc Makefile
	@mkdir -p $(@D)
	sed 's/^version=.*/version=$(VERSION)/' $< >$@
	chmod 755 $@
