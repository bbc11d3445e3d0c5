extern volatile int sink;

namespace shapes
{
struct Square {
    explicit Square(int length);
    int area() const;
    int side;
};

// Both files emit this, and the linker keeps one.
template <typename T>
__attribute__((noinline)) T twice(T value) // line: twice
{
    sink = sink + 1;
    return value + value;
}

inline int scaled(int value)
{
    return twice(value) * sink;
}
} // namespace shapes
