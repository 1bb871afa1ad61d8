// The kernels as the Python module leca.inference._kernels. It is not linked to torch, so one
// build serves every version of it. A struct is passed as a tuple of its fields.
#include <Python.h>

#include <tuple>

#include "layers.h"
#include "shortlist.h"

namespace {

struct PythonError {};

// Owns a new reference.
struct Object {
  PyObject *object;
  explicit Object(PyObject *made) : object(made) {
    if (!made) throw PythonError();
  }
  Object(const Object &) = delete;
  ~Object() { Py_DECREF(object); }
};

PyObject *DATA_PTR, *IS_CONTIGUOUS, *IS_CPU, *ITEMSIZE, *SHAPE;

void read(PyObject *from, int64_t &to) {
  to = PyLong_AsLongLong(from);
  if (PyErr_Occurred()) throw PythonError();
}

void read(PyObject *from, float &to) {
  to = PyFloat_AsDouble(from);
  if (PyErr_Occurred()) throw PythonError();
}

template <typename T> void read(PyObject *tensor, Array<T> &to) {
  if (tensor == Py_None) return;
  auto attribute = [&](PyObject *name) { return Object(PyObject_GetAttr(tensor, name)); };
  auto call = [&](PyObject *name) { return Object(PyObject_CallMethodObjArgs(tensor, name, NULL)); };
  require(attribute(IS_CPU).object == Py_True && call(IS_CONTIGUOUS).object == Py_True);
  require(PyLong_AsLong(attribute(ITEMSIZE).object) == sizeof(T));
  Object shape = attribute(SHAPE);
  to.rows = to.width = 1;
  for (Py_ssize_t i = 0; i < PyTuple_Size(shape.object); i++)
    (i ? to.width : to.rows) *= PyLong_AsLongLong(PyTuple_GetItem(shape.object, i));
  to.size = to.rows * to.width;
  to.data = static_cast<T *>(PyLong_AsVoidPtr(call(DATA_PTR).object));
}

template <typename... Fields> void read_fields(PyObject *tuple, Fields &...fields);

void read(PyObject *from, Product &to) { read_fields(from, to.values, to.scales, to.bias); }
void read(PyObject *from, Norm &to) { read_fields(from, to.weight, to.bias, to.epsilon); }
void read(PyObject *from, Memory &to) { read_fields(from, to.words, to.halved); }
void read(PyObject *from, Input &to) {
  read_fields(from, to.floats, to.bytes, to.scales, to.zero_point);
}
void read(PyObject *from, Keys &to) {
  read_fields(from, to.firsts, to.counts, to.list, to.positions, to.codes, to.by_code);
}
void read(PyObject *from, Shortlist &to) {
  read_fields(from, to.symbols, to.values, to.totals, to.best, to.named, to.unranked, to.raised,
              to.penalties, to.word_end_bias, to.waiting);
}

template <typename... Fields> void read_fields(PyObject *tuple, Fields &...fields) {
  require(PyTuple_Check(tuple) && PyTuple_Size(tuple) == sizeof...(fields));
  Py_ssize_t index = 0;
  (read(PyTuple_GetItem(tuple, index++), fields), ...);
}

// Other threads search other batches meanwhile.
struct Unlocked {
  PyThreadState *state = PyEval_SaveThread();
  ~Unlocked() { PyEval_RestoreThread(state); }
};

template <typename... Arguments> PyObject *run(void (*kernel)(Arguments...), PyObject *given) {
  try {
    std::tuple<Arguments...> arguments;
    std::apply([&](auto &...each) { read_fields(given, each...); }, arguments);
    Unlocked unlocked;
    std::apply(kernel, arguments);
  } catch (const PythonError &) {
    return nullptr;
  } catch (const std::bad_alloc &) {
    return PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
  Py_RETURN_NONE;
}

#define KERNEL(name) \
  { #name, [](PyObject *, PyObject *given) { return run(name, given); }, METH_VARARGS, nullptr }

PyMethodDef KERNELS[] = {KERNEL(add_and_norm), KERNEL(rectify), KERNEL(remember), KERNEL(attend),
                         KERNEL(scan),         KERNEL(finish),  {}};
PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, "_kernels", nullptr, -1, KERNELS};

}  // namespace

PyMODINIT_FUNC PyInit__kernels() {
  DATA_PTR = PyUnicode_InternFromString("data_ptr");
  IS_CONTIGUOUS = PyUnicode_InternFromString("is_contiguous");
  IS_CPU = PyUnicode_InternFromString("is_cpu");
  ITEMSIZE = PyUnicode_InternFromString("itemsize");
  SHAPE = PyUnicode_InternFromString("shape");
  return PyModule_Create(&MODULE);
}
