/* Gathers the runtime's code, so that a sample or a jump can be seen to be in it; and its zeroed
   data, in pages that hold nothing of the program's. The hooks and the functions of cprof.h come
   first: calls of them are not counted. The wrappers that make a system call in libc's place come
   last: their time is the program's. */
SECTIONS
{
    .text :
    {
        runtime_code_start = .;
        *hooks/*_entry.o(.text) *hooks/*_archive.o(.text)
        *hooks/api.o(.text .text.*) *hooks/coverage.o(.text .text.*)
        runtime_interface_end = .;
        *(.text .text.*)
        runtime_own_work_end = .;
        *(cprof_system_calls)
        HIDDEN(runtime_code_end = .);
    }
    .bss 0 : ALIGN(CONSTANT(MAXPAGESIZE))
    {
        runtime_data_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        runtime_data_end = .;
    }
}
