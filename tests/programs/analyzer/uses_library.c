// Takes the address of a library's function, which then stands for it in the library too.

int scale(int value);

int main(void)
{
    int (*volatile pointer)(int) = scale;

    return pointer(scale(0));
}
