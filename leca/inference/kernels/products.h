// Linear layers. In int8 the product may be our own, which needs no call into Python.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "arrays.h"

// Weights come in panels of this many outputs, each laid out as [inputs / 4, PANEL, 4].
constexpr int64_t PANEL = 64;

inline int64_t whole_panels(int64_t size) { return (size + PANEL - 1) / PANEL * PANEL; }

// A function of Python's. It gets the bytes of some rows, and `take` gets its result.
typedef std::function<void(void* data, int64_t bytes, std::function<void(Array<float>)> take)>
    Library;

// Its input is floats, or else bytes in which `zero_point` stands for 0, with a scale for each row.
// `library` or `panels` give the product before that scale and the bias.
struct Linear {
  int64_t inputs = 0, outputs = 0, is_int8 = 0, zero_point = 0;
  Library library;
  Array<int8_t> panels;
  Array<float> scales, offsets, bias;  // In int8, and padded to whole panels.
};

// What a linear layer reads.
class Input {
  Scratch<float> float_room, scale_room;
  Scratch<uint8_t> byte_room;

 public:
  Array<float> floats, scales;
  Array<uint8_t> bytes;
  int64_t rows, width, zero_point;

  void begin(const Linear& linear, int64_t count) {
    require(linear.inputs % LANES == 0);
    rows = count, width = linear.inputs, zero_point = linear.zero_point;
    floats = float_room.shaped(linear.is_int8 ? 0 : rows, width);
    bytes = byte_room.shaped(linear.is_int8 ? rows : 0, width), scales = scale_room.shaped(rows, 1);
  }

  void write(int64_t row, const float* __restrict in) {
    const int64_t size = width;
    if (!bytes) return (void)std::copy_n(in, size, floats.row(row));
    const float largest = max_of(size, [&](int64_t i) { return magnitude(load(in + i)); });
    const float scale = std::max(largest, 1e-30f) / (255 - zero_point);
    const float inverse = 1 / scale, offset = zero_point + 0.5f;
    uint8_t* __restrict out = bytes.row(row);
    for (int64_t i = 0; i < size; i++) out[i] = (int32_t)(in[i] * inverse + offset);
    scales[row] = scale;
  }
};

#ifdef __AVX2__
// Each lane of `sum` gains the products of its four unsigned `inputs` and signed `weights`.
// A tile of sums is as large as the registers allow.
#ifdef __AVX512VNNI__
constexpr int TILE_ROWS = 6, TILE_VECTORS = 4, LARGEST_WEIGHT = 127;
inline void add_products(Integers& sum, Integers inputs, Integers weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));  // GCC would spill the sums.
}
#else
// Pairs of products are added in 16 bits, which 7-bit weights never overflow.
constexpr int TILE_ROWS = 5, TILE_VECTORS = 2, LARGEST_WEIGHT = 63;
inline void add_products(Integers& sum, Integers inputs, Integers weights) {
  const __m256i pairs = _mm256_maddubs_epi16((__m256i)inputs, (__m256i)weights);
  asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))));
}
#endif

// The weights are too many for the caches, so each tile fetches a share of the next panel.
struct Fetcher {
  const int8_t* next;
  int64_t step;
};

template <int ROWS>
void multiply_tile(const Linear& linear, const Input& input, Array<float> out, int64_t row,
                   int64_t column, Fetcher& fetcher) {
  if constexpr (ROWS > 1)
    if (row + ROWS > input.rows)
      return multiply_tile<ROWS - 1>(linear, input, out, row, column, fetcher);
  const int64_t inputs = linear.inputs, step = fetcher.step;
  const int8_t* weights = &linear.panels[column / PANEL * PANEL * inputs + column % PANEL * 4];
  const int8_t* next = fetcher.next;
  const uint8_t* bytes = input.bytes.row(row);
  Integers sums[ROWS][TILE_VECTORS] = {};
  for (int64_t i = 0; i < inputs; i += 4, weights += 4 * PANEL, next += step) {
    __builtin_prefetch(next, 0, 2);
    if (TILE_VECTORS * LANES == PANEL && step > 64)
      for (int line = 1; line < 4; line++) __builtin_prefetch(next + 64 * line, 0, 2);
    Integers loaded[TILE_VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < TILE_VECTORS; v++) loaded[v] = load<Integers>(weights + 4 * LANES * v);
#pragma GCC unroll 6
    for (int r = 0; r < ROWS; r++) {
      const Integers four = load<int32_t>(bytes + r * inputs + i) - Integers{};
#pragma GCC unroll 4
      for (int v = 0; v < TILE_VECTORS; v++) add_products(sums[r][v], four, loaded[v]);
    }
  }
  fetcher.next = next;
#pragma GCC unroll 4
  for (int v = 0; v < TILE_VECTORS; v++) {
    const int64_t at = column + v * LANES;
    const Floats scale = load(&linear.scales[at]), offset = load(&linear.offsets[at]);
    const Floats bias = load(&linear.bias[at]);
#pragma GCC unroll 6
    for (int r = 0; r < ROWS; r++) {
      const Floats product = __builtin_convertvector(sums[r][v], Floats) * scale + offset;
      store(out.row(row + r) + at, product * input.scales[row + r] + bias);
    }
  }
}

inline void multiply_panels(const Linear& linear, const Input& input, Array<float> out) {
  const int64_t columns = whole_panels(linear.outputs), tile_width = TILE_VECTORS * LANES;
  require(linear.panels.size == columns * linear.inputs);
  const int64_t tiles = (input.rows + TILE_ROWS - 1) / TILE_ROWS * (PANEL / tile_width);
  for (int64_t panel = 0; panel < columns; panel += PANEL) {
    Fetcher fetcher = {linear.panels.data + (panel + PANEL) * linear.inputs,
                       (4 * PANEL + tiles - 1) / tiles};
    for (int64_t column = panel; column < panel + PANEL; column += tile_width)
      for (int64_t row = 0; row < input.rows; row += TILE_ROWS)
        multiply_tile<TILE_ROWS>(linear, input, out, row, column, fetcher);
  }
}
#else
constexpr int LARGEST_WEIGHT = 0;  // This build has no product of its own.
inline void multiply_panels(const Linear&, const Input&, Array<float>) { require(false); }
#endif

// Writes each row's first whole panels of `out`.
inline void multiply(const Linear& linear, const Input& input, Array<float> out) {
  const int64_t outputs = linear.outputs, columns = whole_panels(outputs);
  require(input.width == linear.inputs && input.rows > 0 && out.rows >= input.rows);
  require(bool(input.bytes) == bool(linear.is_int8) && input.zero_point == linear.zero_point);
  for (Array<float> each : {linear.scales, linear.offsets, linear.bias})
    require(each.size == (linear.is_int8 ? columns : 0));
  if (linear.panels) return multiply_panels(linear, input, out);
  auto take = [&](Array<float> product) {
    require(product.rows >= input.rows && product.width == outputs);
    for (int64_t row = 0; row < input.rows; row++) {
      const float* __restrict from = product.row(row), scale = input.scales[row];
      float* __restrict to = out.row(row);
      if (!linear.is_int8)
        std::copy_n(from, outputs, to);
      else
        for (int64_t i = 0; i < outputs; i++) to[i] = from[i] * scale + linear.bias[i];
    }
  };
  if (linear.is_int8)
    linear.library(input.bytes.data, input.bytes.size, take);
  else
    linear.library(input.floats.data, input.floats.size * sizeof(float), take);
}

// A further vector to a row keeps the rows of a tile in different sets of the cache.
inline Array<float> multiplied(const Linear& linear, const Input& input, Scratch<float>& room) {
  Array<float> out = room.shaped(input.rows, whole_panels(linear.outputs) + 16);
  return multiply(linear, input, out), out;
}

// One linear layer by itself.
inline void apply_linear(Linear linear, Array<float> x, Array<float> out) {
  thread_local Input input;
  thread_local Scratch<float> room;
  require(x.width == linear.inputs && out.rows == x.rows && out.width == linear.outputs);
  input.begin(linear, x.rows);
  for (int64_t row = 0; row < x.rows; row++) input.write(row, x.row(row));
  const Array<float> product = multiplied(linear, input, room);
  for (int64_t row = 0; row < x.rows; row++) std::copy_n(product.row(row), out.width, out.row(row));
}
