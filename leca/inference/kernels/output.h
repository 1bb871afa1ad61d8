// From a row's logits to its log-probabilities: the twin of leca/inference/dense.py.
#pragma once

#include "products.h"

// The weights of leca.nn.tracking.TermTracking, and its constants.
struct Tracking {
  Array<float> from_state, from_status, from_log_prob, output, bonuses;
  float log_prob_scale = 0, least_log_prob = 0, least_mass = 0;
};

enum Factorisation { NO_CASE, SYNCHRONOUS, CASE_FIRST, WORD_FIRST };
constexpr int64_t CASES = 3;

// The output layer's columns are the usual symbols, and then any others.
struct Output {
  Linear usual, unusual;
  Array<int8_t> unusual_rows;  // The same weights, for a few symbols at a time.
  Array<int64_t> symbols, columns;
  Array<float> balance, unlock, gate_on_state;
  Tracking tracking;
  int64_t factorisation;
  Array<float> affinity, factors;  // [cases, whole vectors of symbols]
  // Tells it from any other, even one that was at the same address. Python's lock guards the count.
  static inline int64_t made = 0;
  const int64_t number = ++made;
};

// A network, and what leca.inference.decoding.Step says of its rows.
struct Member {
  const Output* output;
  Array<float> state, attention, gate_shares, keys, cases;
  Array<int64_t> status, places, firsts, counts, tokens;
  Array<uint8_t> copyable, is_due;
  Array<int64_t> needed;

  void check(int64_t rows) const {
    for (int64_t each : {attention.rows, cases.rows, is_due.rows, needed.rows, status.rows})
      require(each == rows || !each);
    require(state.rows == rows && state.width == output->usual.inputs && firsts.size == rows);
    require(counts.size == rows && copyable.size == tokens.size && gate_shares.size == tokens.size);
    for (int64_t row = 0; row < rows; row++)
      require(firsts[row] >= 0 && firsts[row] + counts[row] <= tokens.size &&
              counts[row] <= attention.width && (!is_due || counts[row] <= is_due.width));
    require(!status || (places.rows == rows && places.width == status.width + 1));
    require(!output->factorisation || cases.width == CASES);
  }
};

// One row's values, by column. A symbol's log-probability is its value plus the offset.
struct Distribution {
  float* values;
  int64_t size;  // Whole vectors, with minus infinity in the spare ones.
  const int64_t* symbols;
  Array<int64_t> columns;  // -1 for a symbol that is skipped.
  float offset = 0;

  float* of(int64_t symbol) const {
    const int64_t column = *columns.at(symbol);
    return column < 0 ? nullptr : values + column;
  }

  float log_prob(int64_t symbol) const { return of(symbol) ? *of(symbol) + offset : -INFINITY; }

  void add(int64_t symbol, float amount) const {
    if (float* value = of(symbol)) *value += amount;
  }
};

// Equations 5 and 6 of the LeCA paper: log(g·p + (1−g)·c) = log g + log(p + c·e^−logit).
inline void mix_in_copies(const Member& member, int64_t row, Distribution& words) {
  const float* attention = member.attention.row(row);
  const int64_t first = member.firsts[row], count = member.counts[row];
  auto copyable = [&](int64_t i) {
    return member.copyable[first + i] && (!member.is_due || member.is_due.row(row)[i]);
  };
  float logit = dot(member.state.row(row), member.output->gate_on_state.data, member.state.width);
  float mass = 0;
  for (int64_t i = 0; i < count; i++) {
    logit += attention[i] * member.gate_shares[first + i];
    mass += attention[i] * copyable(i);
  }
  const double odds = std::exp(-(double)logit), share = odds / std::max(mass, 1e-20f);
  for (int64_t i = 0; i < count; i++)
    if (float* value = copyable(i) ? words.of(member.tokens[first + i]) : nullptr)
      *value =
          std::log(std::exp((double)*value + words.offset) + attention[i] * share) - words.offset;
  words.offset -= std::log1p(odds);
}

// leca.nn.tracking.Offer.tilt, for one row.
inline void tilt(const Member& member, int64_t row, Distribution& words) {
  const Tracking& weights = member.output->tracking;
  const int64_t *status = member.status.row(row), *places = member.places.row(row);
  const int64_t count =
      std::find(status, status + member.status.width, weights.bonuses.rows) - status;
  const int64_t width = member.state.width, size = weights.from_state.rows;
  if (!count) return;
  require(member.keys.width == size && size % LANES == 0 && weights.from_state.width == width);

  std::vector<float> state(member.state.row(row), member.state.row(row) + width), projected(size);
  const float mean = sum_of(width, [&](int64_t i) { return load(&state[i]); }) / width;
  for (float& value : state) value -= mean;
  const float scale = 1 / std::sqrt(dot(state.data(), state.data(), width) / width + 1e-5f);
  for (int64_t i = 0; i < size; i++)
    projected[i] = dot(state.data(), weights.from_state.row(i), width) * scale;

  auto symbol_at = [&](int64_t place) {
    require(place >= 0 && place < member.counts[row]);
    return member.tokens[member.firsts[row] + place];
  };
  auto seen = [&](int64_t symbol) {
    return std::max(words.log_prob(symbol), weights.least_log_prob) / weights.log_prob_scale;
  };
  std::vector<std::pair<int64_t, float>> bonuses = {{symbol_at(places[0]), 0}};
  for (int64_t term = 0; term < count; term++) {
    const int64_t symbol = symbol_at(places[1 + term]);
    const float* key = member.keys.at(member.firsts[row] + places[1 + term]);
    const float *first = weights.bonuses.at(status[term]),
                *of_status = weights.from_status.at(status[term]);
    const float of_next = seen(symbol), of_end = seen(bonuses[0].first);
    Floats for_next = {}, for_end = {};
    for (int64_t i = 0; i < size; i += LANES) {
      Floats hidden = load(key + i) + load(&projected[i]) + load(of_status + i);
      hidden += of_next * load(weights.from_log_prob.row(0) + i) +
                of_end * load(weights.from_log_prob.row(1) + i);
      hidden = 2 * sigmoid_of(2 * hidden) - 1;  // tanh
      for_next += hidden * load(weights.output.row(0) + i),
          for_end += hidden * load(weights.output.row(1) + i);
    }
    bonuses[0].second += first[1] + folded(for_end, std::plus<Floats>());
    bonuses.push_back({symbol, first[0] + folded(for_next, std::plus<Floats>())});
  }
  std::sort(bonuses.rbegin(),
            bonuses.rend());  // Where terms want the same symbol, the keenest decides.
  double others = 1, tilted = 0;
  for (size_t i = 0; i < bonuses.size(); i++)
    if (const auto [symbol, bonus] = bonuses[i]; !i || symbol != bonuses[i - 1].first) {
      others -= std::exp(words.log_prob(symbol));
      words.add(symbol, bonus), tilted += std::exp((double)words.log_prob(symbol));
    }
  words.offset -= std::log(std::max<double>(others, weights.least_mass) + tilted);
}

// From logits to the distribution of words.
inline void normalise(const Member& member, int64_t row, Distribution& words) {
  words.offset = -log_sum_exp(words.values, words.size);
  for (int64_t i = 0; member.output->unlock && i < member.needed.width; i++)
    if (const int64_t symbol = member.needed.row(row)[i])
      words.add(symbol, *member.output->unlock.at(symbol));
  if (member.output->gate_on_state) mix_in_copies(member, row, words);
  if (member.status) tilt(member, row, words);
}

// From the logits in `words` to the log-probabilities of `pairs` [cases, words.size]. See
// case_nmt.factorisations.
inline void score_pairs(const Member& member, int64_t row, Distribution words, float* pairs) {
  const Output& output = *member.output;
  const float *cases = member.cases.row(row), *logits = words.values;
  const int64_t size = words.size;
  require(output.factorisation == SYNCHRONOUS ||
          (output.affinity.size == CASES * size && output.factors.size == CASES * size));
  if (output.factorisation == CASE_FIRST) {
    for (int64_t c = 0; c < CASES; c++) {
      float* own = words.values = pairs + c * size;
      for (int64_t i = 0; i < size; i += LANES)
        store(own + i, load(logits + i) + load(output.affinity.row(c) + i));
      normalise(member, row, words);
      for (int64_t i = 0; i < size; i += LANES)
        store(own + i, load(own + i) + (words.offset + cases[c]));
    }
    return;
  }
  normalise(member, row, words);
  const float shares[] = {std::exp(cases[0]), std::exp(cases[1]), std::exp(cases[2])};
  const bool depends = output.factorisation == WORD_FIRST;
  for (int64_t i = 0; i < size; i += LANES) {
    Floats word = load(logits + i) + words.offset, total = all(1e-37f);
    for (int64_t c = 0; depends && c < CASES; c++)
      total += shares[c] * load(output.factors.row(c) + i);
    if (depends) word -= log_of(total);
    for (int64_t c = 0; c < CASES; c++)
      store(pairs + c * size + i,
            word + cases[c] + (depends ? load(output.affinity.row(c) + i) : all(0)));
  }
}
