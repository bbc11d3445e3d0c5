// A shared library's function, whose address is a PLT slot if a non-PIE program takes it.

int scale(int value)
{
    return value * 2;
}
