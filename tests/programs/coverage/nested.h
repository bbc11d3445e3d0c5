inline int never_in_a_header()
{
    return 7;
}

struct Settings {
    int size = 8;
};
