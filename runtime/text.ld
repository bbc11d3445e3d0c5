/* Gathers the runtime's code, so that a sample or a jump can be seen to be in it. */
SECTIONS
{
    .text :
    {
        runtime_code_start = .;
        *(.text .text.*)
        runtime_code_end = .;
    }
}
