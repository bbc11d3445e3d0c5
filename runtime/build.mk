# libcprof. `make runtime` needs only a C compiler and binutils.

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# The hooks must not touch the program's vector registers, and must not be instrumented themselves.
RUNTIME_FLAGS := $(BASE_FLAGS) -fPIC -fvisibility=hidden -mgeneral-regs-only -fno-plt -fno-lto \
	-fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE \
	$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics)

RUNTIME_SOURCES := $(wildcard runtime/*/*.c hooks/*.c) hooks/entry.S
RUNTIME_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(basename $(RUNTIME_SOURCES)))
SHARED_ONLY_OBJECTS := $(BUILD)/obj/hooks/ucontext.o
RUNTIME_FILES := $(addprefix $(BUILD)/lib/, \
	libcprof.so.1 libcprof.so libcprof_stub.o libcprof.a libcprof_static.a)

.PHONY: runtime install-runtime

runtime: $(RUNTIME_FILES) $(BUILD)/include/cprof.h

define compile_runtime
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@
endef

$(BUILD)/obj/runtime/%.o: runtime/%.c
	$(compile_runtime)

$(BUILD)/obj/hooks/%.o: hooks/%.c
	$(compile_runtime)

$(BUILD)/obj/hooks/%.o: hooks/%.S
	$(compile_runtime)

# Or the compiler would turn memcpy's loop into a call of memcpy.
$(BUILD)/obj/runtime/os/bytes.o: RUNTIME_FLAGS += -ffreestanding

# nodelete: a thread that outlives the plugin that loaded cprof still has its destructor to run.
$(BUILD)/lib/libcprof.so.1: $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-z,now,-z,nodelete $^ -o $@

# Without debug information: it would describe cprof's files in every program.
$(BUILD)/lib/libcprof_stub.o: $(BUILD)/obj/hooks/link_stub.o
	@mkdir -p $(@D)
	$(OBJCOPY) --strip-debug $< $@

# One object with its inner names made local, so that none can clash with a program's.
$(BUILD)/lib/libcprof_static.a: $(filter-out $(SHARED_ONLY_OBJECTS),$(RUNTIME_OBJECTS))
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/cprof.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/cprof.o
	$(AR) rcs $@ $(BUILD)/obj/cprof.o

$(BUILD)/lib/libcprof.so $(BUILD)/lib/libcprof.a: $(BUILD)/lib/%: hooks/%.ld
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/include/cprof.h: include/cprof.h
	@mkdir -p $(@D)
	cp $< $@

install-runtime: runtime
	$(INSTALL) -d "$(DESTDIR)$(LIBDIR)" "$(DESTDIR)$(INCLUDEDIR)"
	$(INSTALL) -m 644 $(RUNTIME_FILES) "$(DESTDIR)$(LIBDIR)"
	$(INSTALL) -m 644 include/cprof.h "$(DESTDIR)$(INCLUDEDIR)"
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ] && \
	    ldconfig -vNX 2>/dev/null | grep -qF "$(LIBDIR):"; then echo ldconfig; ldconfig; fi
