// The shared library.
namespace shapes
{

__attribute__((noinline)) int square(int side)
{
    volatile int area = side * side;

    return area;
}

} // namespace shapes

extern "C" int shapes_area(int count)
{
    int sum = 0;

    for (int side = 0; side < count; side++)
        sum += shapes::square(side);
    return sum;
}
