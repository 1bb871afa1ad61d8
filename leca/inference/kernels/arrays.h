// The arguments of kernels: torch's tensors as plain arrays, and the two ends of a matrix product.
#pragma once

#include <stdexcept>
#include <vector>

#include "vectors.h"

inline void require(bool holds) {
  if (!holds) throw std::invalid_argument("the sizes of a kernel's tensors do not fit each other");
}

// A contiguous tensor, or None.
template <typename T> struct Array {
  T *data = nullptr;
  int64_t size = 0, rows = 0, width = 0;  // Rows are along its first dimension.

  explicit operator bool() const { return data != nullptr; }
  T &operator[](int64_t index) const { return data[index]; }
  T *row(int64_t index) const { return data + index * width; }
};

// What a linear layer gave. In int8, each row has yet to get its scale, and then the bias.
struct Product {
  Array<float> values, scales, bias;

  void check(int64_t rows, int64_t width) const {
    require(values.rows >= rows && values.width == width);
    require((!scales || scales.size >= rows) && (!bias || bias.size == width));
  }

  // `count` finished values of a row, from column `first` on.
  void read(int64_t row, int64_t first, int64_t count, float *__restrict out) const {
    const float *in = values.row(row) + first, scale = scales ? scales[row] : 1;
    if (bias)
      for (int64_t i = 0; i < count; i++) out[i] = in[i] * scale + bias[first + i];
    else
      for (int64_t i = 0; i < count; i++) out[i] = in[i] * scale;
  }
};

// What the next linear layer reads: floats, or bytes with a scale for each row.
struct Input {
  Array<float> floats;
  Array<uint8_t> bytes;
  Array<float> scales;
  int64_t zero_point;

  int64_t rows() const { return bytes ? scales.size : floats.rows; }
  int64_t width() const { return bytes ? bytes.width : floats.width; }

  void check() const { require(width() % LANES == 0 && (!bytes || bytes.rows >= rows())); }

  void write(int64_t row, const float *__restrict in) const {
    const int64_t size = width();
    if (!bytes) return (void)std::copy_n(in, size, floats.row(row));
    float largest = max_of(size, [&](int64_t i) { return (Floats)(load<Bits>(in + i) << 1 >> 1); });
    const float scale = std::max(largest, 1e-30f) / (255 - zero_point);
    const float inverse = 1 / scale, offset = zero_point + 0.5f;
    uint8_t *__restrict out = bytes.row(row);
    for (int64_t i = 0; i < size; i++) out[i] = (int32_t)(in[i] * inverse + offset);
    scales[row] = scale;
  }
};
