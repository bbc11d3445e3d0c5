// A library, or with PROGRAM the program that uses it.
void serve(int times);

#ifdef PROGRAM
int main(void)
{
    serve(3); // program
    return 0;
}
#else
static volatile int total;

void spare(void)
{
    total = 0; // spare
}

void serve(int times)
{
    while (times-- > 0)
        total = 1; // served
}
#endif
