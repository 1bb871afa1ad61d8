// The memory that kernels work on: numpy's arrays, and scratch space of their own.
#pragma once

#include <stdexcept>
#include <vector>

#include "vectors.h"

inline void require(bool holds) {
  if (!holds) throw std::invalid_argument("the sizes of a kernel's arrays do not fit each other");
}

// A contiguous array, or None.
template <typename T>
struct Array {
  T* data = nullptr;
  int64_t size = 0, rows = 0, width = 0;  // Rows are along its first dimension.

  explicit operator bool() const { return size > 0; }
  T& operator[](int64_t index) const { return data[index]; }
  T* row(int64_t index) const { return data + index * width; }

  // For an index that another array gave.
  T* at(int64_t index) const { return require(index >= 0 && index < rows), row(index); }
};

// Kept from call to call, since fresh pages from the system cost more than filling them does.
template <typename T>
class Scratch {
  struct alignas(64) Line {
    char bytes[64];
  };
  std::vector<Line> lines;

 public:
  // Its content is arbitrary.
  Array<T> shaped(int64_t rows, int64_t width) {
    const size_t count = rows * width * sizeof(T) / sizeof(Line) + 1;
    if (lines.size() < count) lines = std::vector<Line>(count + count / 2);
    return {reinterpret_cast<T*>(lines.data()), rows * width, rows, width};
  }
};
