// A shortlist straight from the output layer's blocks of logits, each read once while it is cached.
#pragma once

#include "arrays.h"

// The best symbols so far, best first.
struct Ranking {
  int64_t *symbols;
  float *values;
  int64_t size;
  // The symbols that it leaves out.
  const int64_t *left_out, *left_out_end;

  float least() const { return values[size - 1]; }

  // A symbol that is listed already can only rise.
  void offer(int64_t symbol, float value) {
    if (!(value > least()) || std::find(left_out, left_out_end, symbol) != left_out_end) return;
    int64_t place = std::find(symbols, symbols + size - 1, symbol) - symbols;
    if (!(value > values[place])) return;
    for (; place > 0 && values[place - 1] < value; place--)
      symbols[place] = symbols[place - 1], values[place] = values[place - 1];
    symbols[place] = symbol, values[place] = value;
  }

  // Offers `logits + bias` for each of `offered`. Most chunks have none that is good.
  void offer_all(const float *logits, const float *bias, Array<int64_t> offered) {
    constexpr int64_t CHUNK = 8 * LANES;
    const int64_t count = offered.size;
    for (int64_t start = 0; start < count; start += CHUNK) {
      auto biased = [&](int64_t i) { return load(logits + start + i) + load(bias + start + i); };
      if (start + CHUNK > count || max_of(CHUNK, biased) > least())
        for (int64_t i = start; i < std::min(start + CHUNK, count); i++)
          offer(offered[i], logits[i] + bias[i]);
    }
  }
};

// A row of `symbols` and `values` has the `best`, the `named`, any best word end, and then the
// `raised`: the symbols that the pointer can copy. `totals` has its highest logit so far, and the
// sum of e^(logit - highest). `word_end_bias` has the penalties in it. The last `unranked` of the
// named are in no ranking.
struct Shortlist {
  Array<int64_t> symbols;
  Array<float> values, totals;
  int64_t best, named, unranked, raised;
  Array<float> penalties, word_end_bias;
  Array<uint8_t> waiting;

  int64_t first_raised() const { return symbols.width - raised; }
  Ranking ranking_at(int64_t row, int64_t first, int64_t size) const {
    const int64_t *end = symbols.row(row) + best + named;
    return {symbols.row(row) + first, values.row(row) + first, size, end - unranked, end};
  }
  Ranking ranking(int64_t row) const { return ranking_at(row, 0, best); }
  Ranking word_end(int64_t row) const { return ranking_at(row, best + named, 1); }
  bool waits(int64_t row) const { return waiting && waiting[row]; }

  void check() const {
    require(best > 0 && unranked >= 0 && named >= unranked && raised >= 0);
    require(totals.size == 2 * symbols.rows);
    require(symbols.width == best + named + bool(waiting) + raised);
    require(values.rows == symbols.rows && values.width == symbols.width);
    require(!waiting || (waiting.size == symbols.rows && word_end_bias.size == penalties.size));
  }
};

// Take in the logits of `symbols`. They are the output layer's columns from `first` on, and
// `columns` has each symbol's.
inline void scan(Product block, int64_t first, Array<int64_t> symbols, Array<int64_t> columns,
                 Shortlist list) {
  const int64_t count = symbols.size, room = whole_vectors(count);
  list.check(), block.check(list.symbols.rows, count);
  require(columns.size == list.penalties.size);
  std::vector<float> penalties(count), word_end_bias(list.waiting ? count : 0);
  for (int64_t i = 0; i < count; i++) {
    require(symbols[i] >= 0 && symbols[i] < columns.size);
    penalties[i] = list.penalties[symbols[i]];
    if (list.waiting) word_end_bias[i] = list.word_end_bias[symbols[i]];
  }
  std::vector<float> buffer(room, -INFINITY);
  const float *logits = buffer.data();
  for (int64_t row = 0; row < list.symbols.rows; row++) {
    block.read(row, 0, count, buffer.data());
    float &most = list.totals[2 * row], &sum = list.totals[2 * row + 1];
    const float top = std::max(most, max_of(room, [&](int64_t i) { return load(logits + i); }));
    sum *= std::exp(most - top), most = top;
    sum += sum_of(room, [&](int64_t i) { return exp_of(load(logits + i) - top); });
    list.ranking(row).offer_all(logits, penalties.data(), symbols);
    if (list.waits(row)) list.word_end(row).offer_all(logits, word_end_bias.data(), symbols);
    for (int64_t i = list.best; i < list.symbols.width; i++) {
      const int64_t symbol = list.symbols.row(row)[i];
      require(symbol >= 0 && symbol < columns.size);
      const int64_t column = columns[symbol] - first;
      const bool is_word_end = i >= list.best + list.named && i < list.first_raised();
      if (column >= 0 && column < count && !is_word_end) list.values.row(row)[i] = logits[column];
    }
  }
}

// Turn logits into log-probabilities. Each raised symbol then gets its `boost` [symbols], and
// has its `copied` [rows, at most raised] log-probability mixed in.
inline void finish(Shortlist list, Array<float> boost, Array<float> copied) {
  list.check();
  require(!boost || boost.size == list.penalties.size);
  require(!copied || (copied.rows == list.symbols.rows && copied.width <= list.raised));
  for (int64_t row = 0; row < list.symbols.rows; row++) {
    int64_t *symbols = list.symbols.row(row);
    float *values = list.values.row(row);
    const float total = list.totals[2 * row] + std::log(list.totals[2 * row + 1]);
    for (int64_t i = 0; i < list.symbols.width; i++) values[i] -= total;
    for (int64_t i = 0; i < list.raised; i++) {
      const int64_t symbol = symbols[list.first_raised() + i];
      require(symbol >= 0 && symbol < list.penalties.size);
      float value = values[list.first_raised() + i] + (boost ? boost[symbol] : 0);
      if (i < copied.width) {
        const auto [low, high] = std::minmax({value, copied.row(row)[i]});
        value = low == -INFINITY ? high : high + std::log1p(std::exp(low - high));
      }
      list.ranking(row).offer(symbol, value + list.penalties[symbol]);
      if (list.waits(row)) list.word_end(row).offer(symbol, value + list.word_end_bias[symbol]);
      for (int64_t j = list.best; j < list.best + list.named; j++)
        if (symbols[j] == symbol) values[j] = std::max(values[j], value);
    }
  }
}
