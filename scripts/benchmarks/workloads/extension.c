// A Python extension, for mixed.py. `spin` returns the CPU seconds that it took.
#include <Python.h>
#include <time.h>

static double cpu_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static PyObject *spin(PyObject *module, PyObject *rounds)
{
    double start = cpu_seconds();
    volatile double sum = 0;

    (void)module;
    for (long left = PyLong_AsLong(rounds); left > 0; left--)
        sum += 1.0 / (double)left;
    return PyFloat_FromDouble(cpu_seconds() - start);
}

PyMODINIT_FUNC PyInit_extension(void)
{
    static PyMethodDef methods[] = {{"spin", spin, METH_O, NULL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "extension", .m_methods = methods};

    return PyModule_Create(&module);
}
