// A function and a source file that bear whatever names the test gives them: the file's here, the
// function's by objcopy. The program is never run.

int main(void)
{
    return 0;
}

#ifdef SOURCE_NAME
#line 6 SOURCE_NAME
#endif
void renamed(void)
{
}
