// All that a Transformer layer does between its matrix products. Each row is worked on by itself,
// so no result depends on the batch.
#pragma once

#include "arrays.h"

// A layer norm, an RMS norm if there is no bias, or nothing if there is no weight.
struct Norm {
  Array<float> weight, bias;
  float epsilon;

  void check(int64_t width) const {
    require((!weight || weight.size == width) && (!bias || bias.size == width));
  }

  void apply(float *__restrict x) const {
    if (!weight) return;
    const int64_t size = weight.size;
    const float mean = bias ? sum_of(size, [&](int64_t i) { return load(x + i); }) / size : 0;
    auto square = [&](int64_t i) { return (load(x + i) - mean) * (load(x + i) - mean); };
    const float scale = 1 / std::sqrt(sum_of(size, square) / size + epsilon);
    for (int64_t i = 0; i < size; i++) x[i] = (x[i] - mean) * scale * weight[i];
    for (int64_t i = 0; i < bias.size; i++) x[i] += bias[i];
  }
};

// Leave one sublayer, with x = after(x + update), and enter the next, with before(x).
inline void add_and_norm(Array<float> x, Product update, Norm after, Norm before, Input next) {
  next.check(), after.check(x.width), before.check(x.width);
  require(x.rows == next.rows() && x.width == next.width());
  if (update.values) update.check(x.rows, x.width);
  std::vector<float> buffer(x.width);
  for (int64_t row = 0; row < x.rows; row++) {
    float *__restrict state = x.row(row);
    if (update.values) {
      update.read(row, 0, x.width, buffer.data());
      for (int64_t i = 0; i < x.width; i++) state[i] += buffer[i];
    }
    after.apply(state);
    std::copy_n(state, x.width, buffer.data());
    before.apply(buffer.data());
    next.write(row, buffer.data());
  }
}

// Pass on max(value, least): a ReLU if that is 0.
inline void rectify(Product product, float least, Input next) {
  next.check(), product.check(next.rows(), next.width());
  std::vector<float> buffer(next.width());
  for (int64_t row = 0; row < next.rows(); row++) {
    product.read(row, 0, next.width(), buffer.data());
    for (float &value : buffer) value = value > least ? value : least;
    next.write(row, buffer.data());
  }
}

// Keys and values, a row for each slot. If `halved`, a word has a key's bf16 above a value's.
// Otherwise the keys are followed by the values, in fp32.
struct Memory {
  Array<uint32_t> words;
  int64_t halved;

  int64_t width() const { return halved ? words.width : words.width / 2; }
};

// Put the last two parts of each row of `product`, its key and its value, into its slot.
inline void remember(Product product, Array<int64_t> slots, Memory memory) {
  const int64_t width = memory.width(), first = product.values.width - 2 * width;
  require(first >= 0), product.check(slots.size, product.values.width);
  std::vector<float> buffer(2 * width);
  std::vector<uint32_t> bits(2 * width);
  for (int64_t row = 0; row < slots.size; row++) {
    require(slots[row] >= 0 && slots[row] < memory.words.rows);
    uint32_t *__restrict out = memory.words.row(slots[row]);
    product.read(row, first, 2 * width, buffer.data());
    std::memcpy(memory.halved ? bits.data() : out, buffer.data(), 2 * width * sizeof(float));
    if (memory.halved)
      for (int64_t i = 0; i < width; i++)
        out[i] = ((bits[i] + 0x8000) & 0xffff0000) | ((bits[width + i] + 0x8000) >> 16);
  }
}

// Row r attends to counts[r] slots: those from firsts[r] on or, if there is a list, the ones that
// it has from there on. A row stands at positions[r] or, without positions, at its last key.
// With `codes` [rows, keys], a key's scores get the row of `by_code` [codes, heads] that it names.
struct Keys {
  Array<int64_t> firsts, counts, list, positions, codes;
  Array<float> by_code;
};

// VECTORS of a head's width are summed at once, in registers.
template <bool HALVED, int VECTORS>
void attend_as(Product queries, int64_t heads, Memory memory, Keys keys, Array<float> by_distance,
               Array<float> attention, Input next) {
  const int64_t width = memory.width(), head_width = width / heads, step = VECTORS * LANES;
  const int64_t farthest = by_distance.width / 2;
  std::vector<float> query(width), context(width), weights;
  std::vector<const uint32_t *> slots;
  for (int64_t row = 0; row < next.rows(); row++) {
    const int64_t first = keys.firsts[row], count = keys.counts[row], room = whole_vectors(count);
    require(first >= 0 && count > 0 && (!keys.list || first + count <= keys.list.size));
    require(!keys.positions || std::max(first + count, row + 1) <= keys.positions.size);
    require(!keys.codes || count <= keys.codes.width);
    require(!attention || count <= attention.width / heads);
    queries.read(row, 0, width, query.data());
    weights.assign(heads * room, -INFINITY), slots.resize(count);
    for (int64_t key = 0; key < count; key++) {
      const int64_t slot = keys.list ? keys.list[first + key] : first + key;
      require(slot >= 0 && slot < memory.words.rows);
      slots[key] = memory.words.row(slot);
    }
    for (int64_t key = 0; key < count; key++) {
      const uint32_t *slot = slots[key], *later = slots[std::min(key + 2, count - 1)];
      for (int64_t head = 0, i = 0; head < heads; head++) {
        Floats sums[2] = {};
        for (; i < (head + 1) * head_width; i += step)
          for (int v = 0; v < VECTORS; v++) {
            if (v % 2 == 0) __builtin_prefetch(later + i + v * LANES);
            Bits word = load<Bits>(slot + i + v * LANES);
            sums[v % 2] += load(&query[i + v * LANES]) * (Floats)(HALVED ? word & 0xffff0000 : word);
          }
        weights[head * room + key] = folded(sums[0] + sums[1], std::plus<Floats>());
      }
      if (by_distance) {
        int64_t distance = key + 1 - count;
        if (keys.positions) distance = keys.positions[first + key] - keys.positions[row];
        distance = std::clamp(distance, -farthest, farthest) + farthest;
        for (int64_t head = 0; head < heads; head++)
          weights[head * room + key] += by_distance.row(head)[distance];
      }
      if (keys.codes) {
        const int64_t code = keys.codes.row(row)[key];
        require(code >= 0 && code < keys.by_code.rows);
        for (int64_t head = 0; head < heads; head++)
          weights[head * room + key] += keys.by_code.row(code)[head];
      }
    }
    for (int64_t head = 0; head < heads; head++) {
      float *weight = &weights[head * room];
      const float most = max_of(room, [&](int64_t i) { return load(weight + i); });
      for (int64_t i = 0; i < room; i += LANES) store(weight + i, exp_of(load(weight + i) - most));
      const float share = 1 / sum_of(room, [&](int64_t i) { return load(weight + i); });
      for (int64_t i = head * head_width; i < (head + 1) * head_width; i += step) {
        Floats sums[VECTORS] = {};
        for (int64_t key = 0; key < count; key++)
          for (int v = 0; v < VECTORS; v++) {
            Bits word = load<Bits>(slots[key] + (HALVED ? 0 : width) + i + v * LANES);
            sums[v] += weight[key] * (Floats)(HALVED ? word << 16 : word);
          }
        for (int v = 0; v < VECTORS; v++) store(&context[i + v * LANES], sums[v] * share);
      }
      for (int64_t key = 0; attention && key < count; key++)
        attention.row(row)[head * (attention.width / heads) + key] = weight[key] * share;
    }
    next.write(row, context.data());
  }
}

// Attention for the queries that begin each row. `by_distance` [heads, distances] is T5's bias.
// If `attention` [rows, heads, keys] is given, it gets the weights.
inline void attend(Product queries, int64_t heads, Memory memory, Keys keys,
                   Array<float> by_distance, Array<float> attention, Input next) {
  const int64_t rows = next.rows(), width = memory.width();
  next.check(), queries.check(rows, queries.values.width);
  require(queries.values.width >= width && next.width() == width);
  require(heads > 0 && width % (heads * LANES) == 0);
  require(keys.firsts.size == rows && keys.counts.size == rows);
  require(!by_distance || (by_distance.rows == heads && by_distance.width % 2 == 1));
  require(!keys.codes || (keys.codes.rows == rows && keys.by_code.width == heads));
  require(!attention || attention.rows == rows);
  const int64_t vectors = width / heads / LANES;
  auto kernel = memory.halved ? attend_as<true, 1> : attend_as<false, 1>;
  if (vectors % 4 == 0) kernel = memory.halved ? attend_as<true, 4> : attend_as<false, 4>;
  if (vectors % 8 == 0) kernel = memory.halved ? attend_as<true, 8> : attend_as<false, 8>;
  kernel(queries, heads, memory, keys, by_distance, attention, next);
}
