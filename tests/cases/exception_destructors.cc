// Destructors run while an exception unwinds the stack. Each one belongs to the
// function that owns the object, not to the one that threw.
//
// expect calls Lock::~Lock 10
// expect calls Buffer::~Buffer 10
// expect calls release 20
// expect edge update Lock::~Lock 10
// expect edge encode Buffer::~Buffer 10
// expect edge Lock::~Lock release 10
// expect edge Buffer::~Buffer release 10
// expect edge main update 10
// expect edge main note_failure 10
// expect stdout released 20, failures 10
#include <cstdio>

static int released, failures;

void release()
{
    released++;
}

struct Lock {
    ~Lock()
    {
        release();
    }
};

struct Buffer {
    ~Buffer()
    {
        release();
    }
};

void validate()
{
    throw 1;
}

void encode()
{
    Buffer buffer;
    validate();
}

void update()
{
    Lock lock;
    encode();
}

void note_failure()
{
    failures++;
}

int main()
{
    for (int i = 0; i < 10; i++) {
        try {
            update();
        } catch (int) {
            note_failure();
        }
    }
    std::printf("released %d, failures %d\n", released, failures);
}
