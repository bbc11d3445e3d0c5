# The `cprof` command. Like the runtime, it needs libc alone.

COMMAND_SOURCES := $(wildcard tools/command/*.c tools/sampler/*.c tools/cache/*.c) \
	$(addprefix runtime/os/,clock.c event_kinds.c identity.c maps.c perf_events.c seccomp.c) \
	$(addprefix runtime/os/,system.c text.c) \
	$(addprefix runtime/run/,trace_create.c guard.c job.c members.c retire.c sampler_offer.c snapshot.c) \
	$(addprefix runtime/run/,output_pipe.c run.c shared_counts.c snapshot_turns.c) \
	$(addprefix runtime/store/,describe.c file_system.c first_page.c) \
	$(addprefix runtime/settings/,launchers.c variables.c) \
	$(addprefix runtime/code/,backtrace.c build_id.c frame_rules.c walker.c) \
	$(addprefix runtime/code/,binary_cache.c cache_eviction.c elf_probe.c) \
	runtime/decode/instruction_x86_64.c runtime/settings/table.c runtime/watch/recent_samples.c \
	analyzer/encode/escape.c \
	$(addprefix analyzer/base/,array.c error.c map.c memory.c option_parser.c units.c writer.c)
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/obj/%.o)

COMMANDS := $(BUILD)/bin/cprof

runtime: $(BUILD)/bin/cprof

$(COMMAND_OBJECTS): | $(GLIBC_FOUND)

$(BUILD)/bin/cprof: $(COMMAND_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -lm -pthread

$(BUILD)/obj/tools/%.o: tools/%.c $(LAYOUT_HEADER)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) -include $(LAYOUT_HEADER) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
