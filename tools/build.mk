# The `cprof` command. Like the runtime, it needs libc alone.

COMMAND_SOURCES := $(wildcard tools/command/*.c) \
	$(addprefix runtime/,os/clock.c os/identity.c os/seccomp.c os/system.c os/text.c) \
	$(addprefix runtime/run/,trace_create.c guard.c job.c members.c retire.c snapshot.c) \
	runtime/settings/table.c analyzer/encode/escape.c \
	$(addprefix analyzer/base/,array.c error.c memory.c option_parser.c units.c writer.c)
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/obj/%.o)

COMMANDS := $(BUILD)/bin/cprof

runtime: $(BUILD)/bin/cprof

$(BUILD)/bin/cprof: $(COMMAND_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -lm

$(BUILD)/obj/tools/%.o: tools/%.c $(LAYOUT_HEADER)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) -include $(LAYOUT_HEADER) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
