# libcprof_heap and libcprof_locks: wrappers that stand before libc's functions and call libcprof.
#
# A program is linked against NAME.link, which has the library's soname and none of its wrappers.
# So the link takes malloc, operator new and __cxa_throw from where it would without cprof, a
# static libstdc++ included, and the wrappers come first only at run time.

PROBE_NAMES := heap locks
PROBE_FILES := $(foreach name,$(PROBE_NAMES), \
	$(addprefix $(BUILD)/lib/libcprof_$(name),.so.1 .so .link _stub.o))
probe_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard hooks/$(1)/*.c hooks/wrap/*.c))
# Only x86-64 has condition variables of an older layout, whose callers must get libc's functions.
LOCKS_VERSIONS := $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),hooks/locks/versions.map)

RUNTIME_FILES += $(PROBE_FILES)
runtime: $(PROBE_FILES)

$(foreach name,$(PROBE_NAMES),$(call probe_objects,$(name))): RUNTIME_FLAGS += -fno-builtin

$(BUILD)/lib/libcprof_heap.so.1 $(BUILD)/obj/weak_heap.o: $(call probe_objects,heap)
$(BUILD)/lib/libcprof_locks.so.1 $(BUILD)/obj/weak_locks.o: $(call probe_objects,locks)
$(BUILD)/lib/libcprof_locks.so.1: $(LOCKS_VERSIONS)

define link_probe
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,libcprof_$*.so.1,-z,now,-z,nodelete \
	    -Wl,-rpath,'$$ORIGIN' $(patsubst %,-Xlinker --version-script=%,$(filter %.map,$^)) \
	    $(filter %.o,$^) $(BUILD)/lib/libcprof.so.1 -o $@
endef

$(BUILD)/lib/libcprof_%.so.1: $(BUILD)/lib/libcprof.so.1
	$(link_probe)

# A toolchain with an older glibc of its own would refuse strong references to newer versions.
$(PROBE_NAMES:%=$(BUILD)/obj/weak_%.o):
	$(CC) -r -nostdlib -Wl,--build-id=none $^ -o $@
	$(OBJCOPY) --wildcard --weaken-symbol='!cprof_*' --weaken-symbol='*' $@

$(BUILD)/lib/libcprof_%.link: $(BUILD)/obj/weak_%.o hooks/wrap/link.map $(BUILD)/lib/libcprof.so.1
	$(link_probe)

$(BUILD)/lib/libcprof_%_stub.o: hooks/probe_stub.S
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -g0 -DANCHOR=cprof_hook_$*_linked -c $< -o $@

$(BUILD)/lib/libcprof_%.so: hooks/wrap/script.ld
	@mkdir -p $(@D)
	sed 's/NAME/$*/g' $< >$@
