// A library whose variables have the names of libc's functions, and without -DLIBRARY its user.
int count(void);

#ifdef LIBRARY
int daemon, wait, clone;

int count(void)
{
    return ++daemon + ++wait + ++clone;
}
#else
int main(void)
{
    return count();
}
#endif
