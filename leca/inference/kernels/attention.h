// Attention over keys and values that lie in slots.
#pragma once

#include "products.h"

// Keys and values, a row for each slot: the keys and then the values, in fp32. If `halved`, a word
// has a value's bf16 in its lower half, and as a whole it is the float nearest to the key.
struct Memory {
  Array<uint32_t> words;
  bool halved;

  int64_t width() const { return halved ? words.width : words.width / 2; }

  // `pair` is a key, and then its value.
  void remember(int64_t slot, const float* pair) const {
    uint32_t* out = words.at(slot);
    if (!halved) return (void)std::memcpy(out, pair, words.width * sizeof(float));
    for (int64_t i = 0; i < words.width; i += LANES) {
      const Bits value = (load<Bits>(pair + words.width + i) + 0x8000) >> 16;
      // A key of 0 must not wrap round, or become a slow subnormal number.
      const Bits key = (Bits)(magnitude(load(pair + i)) > 1e-20f ? load(pair + i) : all(1e-20f));
      store((float*)out + i, (Floats)(((key - value + 0x8000) & 0xffff0000) | value));
    }
  }
};

// Row r attends to counts[r] slots: those from firsts[r] on, or those that its row of `lists` has.
// It stands at positions[r] or, without positions, at its last key. With `codes` [rows, keys],
// a key's scores get the row of `Biases::by_code` that its code names.
struct Keys {
  Array<int64_t> firsts, counts, lists, positions, codes;
};

struct Biases {
  Array<float> by_distance;  // T5's: [heads, distances].
  Array<float> by_code;      // Tracking's: [codes, heads].
};

// VECTORS of a head's width are summed at once, in registers.
template <bool HALVED, int VECTORS>
void attend_as(Array<float> queries, int64_t heads, Memory memory, Keys keys, Biases biases,
               Array<float> attention, Input& next) {
  const int64_t width = memory.width(), head_width = width / heads, step = VECTORS * LANES;
  const int64_t farthest = biases.by_distance.width / 2;
  std::vector<float> context(width), weights;
  std::vector<const uint32_t*> slots;
  for (int64_t row = 0; row < next.rows; row++) {
    const int64_t first = keys.firsts ? keys.firsts[row] : 0, count = keys.counts[row];
    const int64_t room = whole_vectors(count);
    const float* query = queries.row(row);
    require(count > 0 && (!keys.lists || count <= keys.lists.width));
    require(!keys.positions || std::max(first + count, row + 1) <= keys.positions.size);
    require((!keys.codes || count <= keys.codes.width) && (!attention || count <= attention.width));
    weights.assign(heads * room, -INFINITY), slots.resize(count);
    for (int64_t key = 0; key < count; key++)
      slots[key] = memory.words.at(keys.lists ? keys.lists.row(row)[key] : first + key);
    for (int64_t key = 0; key < count; key++) {
      const uint32_t *slot = slots[key], *later = slots[std::min(key + 2, count - 1)];
      for (int64_t head = 0, i = 0; head < heads; head++) {
        Floats sum = {};
        for (; i < (head + 1) * head_width; i += step)
          for (int v = 0; v < VECTORS; v++) {
            if (v * LANES % 16 == 0) __builtin_prefetch(later + i + v * LANES);
            sum += load(query + i + v * LANES) * load(slot + i + v * LANES);
          }
        weights[head * room + key] = folded(sum, std::plus<Floats>());
      }
      if (biases.by_distance) {
        int64_t distance = key + 1 - count;
        if (keys.positions) distance = keys.positions[first + key] - keys.positions[row];
        distance = std::clamp(distance, -farthest, farthest) + farthest;
        for (int64_t head = 0; head < heads; head++)
          weights[head * room + key] += biases.by_distance.row(head)[distance];
      }
      if (keys.codes && keys.codes.row(row)[key]) {  // Code 0 has no bias.
        const float* bias = biases.by_code.at(keys.codes.row(row)[key]);
        for (int64_t head = 0; head < heads; head++) weights[head * room + key] += bias[head];
      }
    }
    for (int64_t head = 0; head < heads; head++) {
      float* weight = &weights[head * room];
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
        attention.row(row)[key] += weight[key] * (share / heads);
    }
    next.write(row, context.data());
  }
}

// For the queries that begin each row. Any `attention` [rows, keys] gains the heads' mean weights.
inline void attend(Array<float> queries, int64_t heads, Memory memory, Keys keys, Biases biases,
                   Array<float> attention, Input& next) {
  const int64_t rows = next.rows, width = memory.width();
  require(next.width == width && heads > 0 && width % (heads * LANES) == 0);
  require((keys.lists ? keys.lists.rows : keys.firsts.size) == rows && keys.counts.size == rows);
  require(!biases.by_distance ||
          (biases.by_distance.rows == heads && biases.by_distance.width % 2));
  require(!keys.codes || (keys.codes.rows == rows && biases.by_code.width == heads));
  require(!attention || attention.rows == rows);
  const int64_t vectors = width / heads / LANES;
  auto kernel = memory.halved ? attend_as<true, 1> : attend_as<false, 1>;
  if (vectors % 2 == 0) kernel = memory.halved ? attend_as<true, 2> : attend_as<false, 2>;
  if (vectors % 4 == 0) kernel = memory.halved ? attend_as<true, 4> : attend_as<false, 4>;
  kernel(queries, heads, memory, keys, biases, attention, next);
}
