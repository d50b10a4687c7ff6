/* A program with Python linked in, whose script calls it back. */
#if __has_include(<Python.h>)
#include <Python.h>

static volatile unsigned long counter;

static PyObject *host_works(PyObject *self, PyObject *nothing)
{
    for (int i = 0; i < 300000000; i++)
        counter++;
    Py_RETURN_NONE;
}

__attribute__((noinline)) static int host_runs_script(void)
{
    static PyMethodDef method = {"work", host_works, METH_NOARGS};
    PyObject_SetAttrString(PyImport_AddModule("__main__"), "work", PyCFunction_New(&method, NULL));
    return PyRun_SimpleString("def scripted(): work()\nscripted()") != 0;
}

int main(void)
{
    Py_Initialize();
    return host_runs_script() + Py_FinalizeEx();
}
#else
int main(void)
{
    return 1;
}
#endif
