#include "shapes.h"

volatile int sink;

__attribute__((noinline)) shapes::Square::Square(int length) : side(length) // line: constructor
{
    sink = scaled(length);
}

__attribute__((noinline)) int shapes::Square::area() const // line: area
{
    return side * twice(side);
}
