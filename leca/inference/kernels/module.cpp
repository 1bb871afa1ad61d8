// The kernels as the Python module leca.inference._kernels. It is linked to neither torch nor
// numpy, so one build serves every version of them. A struct is passed as a tuple of its fields, or
// None.
#include <Python.h>

#include <memory>
#include <tuple>
#include <typeinfo>

#include "layers.h"
#include "shortlist.h"

#ifndef MODULE_NAME
#define MODULE_NAME "_kernels"
#define MODULE_INIT PyInit__kernels
#endif

namespace {

struct PythonError {};

// Owns a new reference.
struct Object {
  PyObject* object;
  explicit Object(PyObject* made) : object(made) {
    if (!made) throw PythonError();
  }
  Object(const Object&) = delete;
  ~Object() { Py_DECREF(object); }
};

// Other threads search other batches meanwhile.
struct Unlocked {
  PyThreadState* state = PyEval_SaveThread();
  ~Unlocked() { PyEval_RestoreThread(state); }
};

struct Locked {
  PyGILState_STATE state = PyGILState_Ensure();
  ~Locked() { PyGILState_Release(state); }
};

// What numpy's __array_struct__ points to.
struct ArrayInterface {
  int two, dimensions;
  char kind;
  int item_size, flags;
  intptr_t *shape, *strides;
  void* data;
};

PyObject* ARRAY_STRUCT;

template <typename... Fields>
void read_fields(PyObject* tuple, Fields&... fields);

void read(PyObject* from, int64_t& to) {
  to = PyLong_AsLongLong(from);
  if (PyErr_Occurred()) throw PythonError();
}

void read(PyObject* from, float& to) {
  to = PyFloat_AsDouble(from);
  if (PyErr_Occurred()) throw PythonError();
}

template <typename T>
void read(PyObject* from, Array<T>& to) {
  if (from == Py_None) return;
  Object capsule(PyObject_GetAttr(from, ARRAY_STRUCT));
  const auto& array = *static_cast<ArrayInterface*>(PyCapsule_GetPointer(capsule.object, nullptr));
  const bool is_contiguous = array.flags & 1;
  require(is_contiguous && array.item_size == sizeof(T) &&
          (array.kind == 'f') == std::is_same_v<T, float>);
  to.rows = to.width = 1;
  for (int i = 0; i < array.dimensions; i++) (i ? to.width : to.rows) *= array.shape[i];
  to.size = to.rows * to.width, to.data = static_cast<T*>(array.data);
}

void read(PyObject* function, Library& to) {
  to = [function](void* data, int64_t bytes, std::function<void(Array<float>)> take) {
    Locked locked;
    Object view(PyMemoryView_FromMemory(static_cast<char*>(data), bytes, 0x200 /* writable */));
    Object result(PyObject_CallFunctionObjArgs(function, view.object, NULL));
    Array<float> product;
    read(result.object, product);
    Unlocked unlocked;
    take(product);
  };
}

// Weights are read once, by `keep`. The caller keeps their arrays alive.
template <typename T>
void read(PyObject* capsule, const T*& to) {
  to = static_cast<const T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
  if (!to) throw PythonError();
}

template <typename T>
void read(PyObject* list, std::vector<T>& to);

#define FIELDS(Struct, ...)                              \
  void read(PyObject* from, Struct& s) {                 \
    if (from != Py_None) read_fields(from, __VA_ARGS__); \
  }

FIELDS(Linear, s.inputs, s.outputs, s.is_int8, s.zero_point, s.library, s.panels, s.scales,
       s.offsets, s.bias)
FIELDS(Norm, s.weight, s.bias, s.epsilon)
FIELDS(Sublayer, s.before, s.after, s.first, s.second)
FIELDS(Layer, s.heads, s.own, s.cross, s.feed_forward, s.key_value, s.activation, s.activate)
FIELDS(Inputs, s.symbols, s.steps, s.slots)
FIELDS(Embedding, s.table, s.halves, s.scale, s.positions)
FIELDS(Stack, s.embedding, s.first, s.last, s.layers, s.by_distance, s.by_code, s.halved)
FIELDS(Keys, s.firsts, s.counts, s.lists, s.positions, s.codes)
FIELDS(Tracking, s.from_state, s.from_status, s.from_log_prob, s.output, s.bonuses,
       s.log_prob_scale, s.least_log_prob, s.least_mass)
FIELDS(Output, s.usual, s.unusual, s.unusual_rows, s.symbols, s.columns, s.balance, s.unlock,
       s.gate_on_state, s.tracking, s.factorisation, s.affinity, s.factors)
FIELDS(Member, s.output, s.state, s.attention, s.gate_shares, s.keys, s.cases, s.status, s.places,
       s.firsts, s.counts, s.tokens, s.copyable, s.is_due, s.needed)
FIELDS(Ranking, s.penalised, s.penalties, s.temperature)
FIELDS(Shortlists, s.best_symbols, s.best, s.named_rows, s.named_symbols, s.named, s.waiting,
       s.ends_word, s.end_symbols, s.ends)

template <typename T>
void read(PyObject* list, std::vector<T>& to) {
  require(PyList_Check(list)), to.resize(PyList_Size(list));
  for (size_t i = 0; i < to.size(); i++) read(PyList_GetItem(list, i), to[i]);
}

template <typename... Fields>
void read_fields(PyObject* tuple, Fields&... fields) {
  require(PyTuple_Check(tuple) && PyTuple_Size(tuple) == sizeof...(fields));
  Py_ssize_t index = 0;
  (read(PyTuple_GetItem(tuple, index++), fields), ...);
}

template <typename Function>
PyObject* guarded(Function function) {
  try {
    return function();
  } catch (const PythonError&) {
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <typename T>
PyObject* keep(PyObject*, PyObject* fields) {
  return guarded([&] {
    auto kept = std::make_unique<T>();
    read(fields, *kept);
    auto release = [](PyObject* own) {
      delete static_cast<T*>(PyCapsule_GetPointer(own, typeid(T).name()));
    };
    return PyCapsule_New(kept.release(), typeid(T).name(), release);
  });
}

template <typename... Arguments>
PyObject* run(void (*kernel)(Arguments...), PyObject* given) {
  return guarded([&] {
    std::tuple<Arguments...> arguments;
    std::apply([&](auto&... each) { read_fields(given, each...); }, arguments);
    {
      Unlocked unlocked;
      std::apply(kernel, arguments);
    }
    Py_RETURN_NONE;
  });
}

#define KERNEL(name) \
  {#name, [](PyObject*, PyObject* given) { return run(name, given); }, METH_VARARGS, nullptr}

PyMethodDef KERNELS[] = {{"keep_stack", keep<Stack>, METH_O, nullptr},
                         {"keep_output", keep<Output>, METH_O, nullptr},
                         KERNEL(apply_linear),
                         KERNEL(run_layers),
                         KERNEL(remember_sources),
                         KERNEL(shortlist),
                         {}};
PyModuleDef MODULE = {PyModuleDef_HEAD_INIT, MODULE_NAME, nullptr, -1, KERNELS};

}  // namespace

PyMODINIT_FUNC MODULE_INIT() {
  ARRAY_STRUCT = PyUnicode_InternFromString("__array_struct__");
  PyObject* module = PyModule_Create(&MODULE);
  if (!module) return nullptr;
  PyModule_AddIntMacro(module, LANES), PyModule_AddIntMacro(module, PANEL);
  PyModule_AddIntMacro(module, LARGEST_WEIGHT);
  return module;
}
