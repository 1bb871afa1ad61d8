// Arithmetic on rows of floats, a vector at a time. GCC and Clang turn it into AVX or NEON.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#ifdef __AVX512F__
constexpr int64_t LANES = 16;
#else
constexpr int64_t LANES = 8;
#endif
typedef int32_t Integers __attribute__((vector_size(4 * LANES)));
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));

template <typename Vector = Floats>
inline Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store(float* to, Floats vector) { std::memcpy(to, &vector, sizeof vector); }

inline Floats all(float value) { return value - Floats{}; }

inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }

inline Floats magnitude(Floats x) { return (Floats)((Bits)x << 1 >> 1); }

template <size_t HALF, size_t... LANE>
inline Floats swapped(Floats v, std::index_sequence<LANE...>) {
  return Floats{v[LANE ^ HALF]...};
}

// Combines all lanes, in steps that each pair up half of them.
template <size_t HALF = LANES / 2, typename Combine>
inline float folded(Floats v, Combine combine) {
  v = combine(v, swapped<HALF>(v, std::make_index_sequence<LANES>()));
  if constexpr (HALF > 1) return folded<HALF / 2>(v, combine);
  return v[0];
}

inline float highest(Floats v) {
  return folded(v, [](Floats a, Floats b) { return larger(a, b); });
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

// From here on, `size` is a multiple of LANES.
template <typename Term>
inline float sum_of(int64_t size, Term term) {
  return reduced(size, 0, term, [](Floats a, Floats b) { return a + b; });
}

template <typename Term>
inline float max_of(int64_t size, Term term) {
  return reduced(size, -INFINITY, term, [](Floats a, Floats b) { return larger(a, b); });
}

inline float dot(const float* a, const float* b, int64_t size) {
  return sum_of(size, [&](int64_t i) { return load(a + i) * load(b + i); });
}

// From fp16. The exponent moves into place, and a product makes up for its other bias.
inline void widen(const uint16_t* halves, int64_t size, float* out) {
  typedef uint16_t Halves __attribute__((vector_size(2 * LANES)));
  for (int64_t i = 0; i < size; i += LANES) {
    const Bits bits = __builtin_convertvector(load<Halves>(halves + i), Bits);
    store(out + i, (Floats)((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112f);
  }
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

// log x for x > 0, as n · log 2 + log m, with m near 1 and a series in (m - 1) / (m + 1).
inline Floats log_of(Floats x) {
  const Integers n = ((Integers)x - 0x3f3504f3) >> 23;  // These are the bits of √½.
  const Floats m = (Floats)((Bits)x - ((Bits)n << 23)), r = (m - 1) / (m + 1);
  Floats series = all(2.f / 9);
  for (float factor : {2.f / 7, 2.f / 5, 2.f / 3, 2.f}) series = series * r * r + factor;
  return series * r + __builtin_convertvector(n, Floats) * 0.693147181f;
}

inline Floats sigmoid_of(Floats x) {
  const Floats small = exp_of(-magnitude(x));
  return (x > 0 ? all(1) : small) / (1 + small);
}

inline float log_sum_exp(const float* x, int64_t size) {
  const float most = max_of(size, [&](int64_t i) { return load(x + i); });
  return most + std::log(sum_of(size, [&](int64_t i) { return exp_of(load(x + i) - most); }));
}
