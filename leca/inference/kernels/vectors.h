// Arithmetic on rows of floats, eight at a time. GCC and Clang turn it into AVX2 or NEON.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

constexpr int64_t LANES = 8;
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));

template <typename Vector = Floats> inline Vector load(const void *from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store(float *to, Floats vector) { std::memcpy(to, &vector, sizeof vector); }

inline Floats all(float value) { return value - Floats{}; }

inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }

// Combines all lanes, in three steps that each pair up half of them.
template <typename Combine> inline float folded(Floats v, Combine combine) {
  v = combine(v, Floats{v[4], v[5], v[6], v[7], v[0], v[1], v[2], v[3]});
  v = combine(v, Floats{v[2], v[3], v[0], v[1], v[6], v[7], v[4], v[5]});
  return combine(v, Floats{v[1], v[0], v[3], v[2], v[5], v[4], v[7], v[6]})[0];
}

// `combine` over `term(i)` for each vector of a row. Four chains hide the wait for each result.
template <typename Term, typename Combine>
inline float reduced(int64_t size, float start, Term term, Combine combine) {
  Floats a = all(start), b = a, c = a, d = a;
  int64_t i = 0;
  for (; i + 4 * LANES <= size; i += 4 * LANES) {
    a = combine(a, term(i)), b = combine(b, term(i + LANES));
    c = combine(c, term(i + 2 * LANES)), d = combine(d, term(i + 3 * LANES));
  }
  for (; i < size; i += LANES) a = combine(a, term(i));
  return folded(combine(combine(a, b), combine(c, d)), combine);
}

// In these two, `size` is a multiple of LANES.
template <typename Term> inline float sum_of(int64_t size, Term term) {
  return reduced(size, 0, term, [](Floats a, Floats b) { return a + b; });
}

template <typename Term> inline float max_of(int64_t size, Term term) {
  return reduced(size, -INFINITY, term, [](Floats a, Floats b) { return larger(a, b); });
}

inline int64_t whole_vectors(int64_t size) { return (size + LANES - 1) / LANES * LANES; }

// e^x for x <= 0, as 2^n · e^r with a Taylor series in r. Below e^-60 it stays there, which keeps
// later products clear of the slow subnormal numbers.
inline Floats exp_of(Floats x) {
  x = larger(x, all(-60));
  const float rounder = 12582912;  // 1.5 · 2^23: a sum with it has a whole number in its low bits.
  Floats shifted = x * 1.44269504f + rounder, n = shifted - rounder;
  Floats r = x - n * 0.693359375f + n * 2.12194440e-4f;  // ln 2, in two parts.
  Floats series = all(1.f / 720);
  for (float factor : {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = series * r + factor;
  return (Floats)((Bits)series + ((Bits)shifted << 23));
}
