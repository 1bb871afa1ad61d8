// Each row's shortlist. The logits are made for a few rows at a time, and read while they are
// cached.
#pragma once

#include "output.h"

constexpr int64_t ROWS_AT_ONCE = 48;

// What the search wants (see leca.search.scorer), and room for the answers.
struct Shortlists {
  Array<int64_t> best_symbols;  // [rows, best]
  Array<float> best;
  Array<int64_t> named_rows, named_symbols;
  Array<float> named;
  Array<int64_t> waiting;
  Array<uint8_t> ends_word;
  Array<int64_t> end_symbols;
  Array<float> ends;
};

// What holds for all steps.
struct Ranking {
  Array<int64_t> penalised;
  Array<float> penalties;
  float temperature;
};

// Writes the `count` best symbols, best first.
inline void rank(const Distribution& row, int64_t count, int64_t* symbols, float* log_probs) {
  // The best `count` values are at least the count-th highest of the lanes' maxima.
  constexpr int64_t CHUNK = 16 * LANES;
  std::vector<float> chunk_tops;
  std::vector<std::pair<float, int64_t>> found;
  Floats lane_tops = all(-INFINITY);
  chunk_tops.reserve(row.size / CHUNK + 1), found.reserve(4 * count);
  for (int64_t start = 0; start < row.size; start += CHUNK) {
    Floats top = all(-INFINITY);
    for (int64_t i = start; i < std::min(start + CHUNK, row.size); i += LANES)
      top = larger(load(row.values + i), top);
    lane_tops = larger(lane_tops, top);
    chunk_tops.push_back(highest(top));
  }
  float tops[LANES];
  store(tops, lane_tops), std::sort(tops, tops + LANES, std::greater<float>());
  const float least = std::max(count <= LANES ? tops[count - 1] : -INFINITY, -3e38f);
  for (int64_t start = 0; start < row.size; start += CHUNK)
    if (chunk_tops[start / CHUNK] >= least)
      for (int64_t first = start; first < std::min(start + CHUNK, row.size); first += LANES)
        if (highest(load(row.values + first)) >= least)
          for (int64_t i = first; i < first + LANES; i++)
            if (row.values[i] >= least) found.push_back({-row.values[i], row.symbols[i]});
  const int64_t kept = std::min<int64_t>(count, found.size());
  std::partial_sort(found.begin(), found.begin() + kept, found.end());
  for (int64_t i = 0; i < count; i++) {
    symbols[i] = i < kept ? found[i].second : 0;
    log_probs[i] = i < kept ? row.offset - found[i].first : -INFINITY;
  }
}

inline void answer(const Distribution& own, int64_t row, const Ranking& ranking,
                   const Shortlists& lists) {
  const Array<int64_t> rows = lists.named_rows, waiting = lists.waiting;
  for (int64_t i = std::lower_bound(rows.data, rows.data + rows.size, row) - rows.data;
       i < rows.size && rows[i] == row; i++)
    lists.named[i] = own.log_prob(lists.named_symbols[i]);
  for (int64_t i = 0; i < ranking.penalised.size; i++)
    own.add(ranking.penalised[i], ranking.penalties[i]);
  int64_t *symbols = lists.best_symbols.row(row), count = lists.best.width;
  rank(own, count, symbols, lists.best.row(row));

  const int64_t place =
      std::lower_bound(waiting.data, waiting.data + waiting.size, row) - waiting.data;
  if (place == waiting.size || waiting[place] != row) return;
  const int64_t first =
      std::find_if(symbols, symbols + count, [&](int64_t s) { return *lists.ends_word.at(s); }) -
      symbols;
  int64_t& symbol = lists.end_symbols[place];
  float& log_prob = lists.ends[place];
  if (first < count) return (void)(symbol = symbols[first], log_prob = lists.best.row(row)[first]);
  symbol = 0, log_prob = -INFINITY;
  for (int64_t i = 0; i < own.size; i++)
    if (own.values[i] + own.offset > log_prob && *lists.ends_word.at(own.symbols[i]))
      symbol = own.symbols[i], log_prob = own.values[i] + own.offset;
}

// One member's distributions, for some rows that all skip the unusual symbols, or all do not.
class Reader {
  const Member* member;
  bool skips;
  int64_t output_number = 0;
  Input input;
  Scratch<float> logit_room, row_room, pair_room;
  Array<float> logits;
  std::vector<int64_t> symbols, columns, pair_symbols, pair_columns;

 public:
  void begin(const Member& own, bool skipping) {
    const Output& output = *(member = &own)->output;
    const int64_t count = output.symbols.size, size = whole_vectors(count);
    skips = skipping;
    if (std::exchange(output_number, output.number) == output.number) return;
    symbols.assign(output.symbols.data, output.symbols.data + count), symbols.resize(size + LANES);
    columns.assign(output.columns.data, output.columns.data + count);
    for (int64_t i = output.usual.outputs; skips && i < count; i++) columns[symbols[i]] = -1;
    if (!output.factorisation) return;
    pair_symbols.assign(CASES * size, 0), pair_columns.resize(CASES * count);
    for (int64_t c = 0; c < CASES; c++)
      for (int64_t i = 0; i < count; i++)
        pair_symbols[pair_columns[c * count + i] = c * size + i] = c * count + i;
  }

  void multiply_rows(const int64_t* rows, int64_t count) {
    const Output& output = *member->output;
    const int64_t width = member->state.width, usual = output.usual.outputs;
    float* state = row_room.shaped(1, width).data;
    input.begin(output.usual, count);
    for (int64_t i = 0; i < count; i++) {
      std::copy_n(member->state.row(rows[i]), width, state);
      for (int64_t j = 0; j < output.balance.size; j++) state[j] /= output.balance[j];
      input.write(i, state);
    }
    const int64_t size = skips ? usual + member->needed.width : output.symbols.size;
    logits = logit_room.shaped(count, whole_panels(size) + PANEL + 16);
    multiply(output.usual, input, logits);
    if (!skips && output.unusual.outputs)
      multiply(output.unusual, input,
               {logits.data + usual, logits.size, logits.rows, logits.width});
  }

  // Of the `index`-th of those rows. It holds until the next call.
  Distribution distribution(int64_t index, int64_t row) {
    float* values = logits.row(index);
    const int64_t count = skips ? add_needed(index, row) : member->output->symbols.size;
    const int64_t size = whole_vectors(count), all = columns.size();
    std::fill(values + count, values + size, -INFINITY);
    Distribution words = {values, size, symbols.data(), {columns.data(), all, all, 1}};
    if (!member->output->factorisation) return normalise(*member, row, words), words;
    float* pairs = pair_room.shaped(CASES, size).data;
    score_pairs(*member, row, words, pairs);
    return {pairs,
            CASES * size,
            pair_symbols.data(),
            {pair_columns.data(), CASES * all, CASES * all, 1}};
  }

 private:
  // Gives the row's own unusual symbols the columns after the usual ones. Returns their end.
  int64_t add_needed(int64_t index, int64_t row) {
    const Output& output = *member->output;
    const Linear& linear = output.unusual;
    int64_t end = output.usual.outputs;
    for (int64_t i = end; i < output.symbols.size && columns[symbols[i]] == i; i++)
      columns[symbols[i]] = -1;
    for (int64_t i = 0; i < member->needed.width; i++) {
      const int64_t symbol = member->needed.row(row)[i],
                    own = *output.columns.at(symbol) - output.usual.outputs;
      if (!symbol || columns[symbol] >= 0) continue;
      const uint8_t* x = input.bytes.row(index);
      const int8_t* weights = output.unusual_rows.at(own);
      int32_t sum = 0;
      for (int64_t j = 0; j < linear.inputs; j++) sum += x[j] * weights[j];
      logits.row(index)[end] =
          (sum * linear.scales[own] + linear.offsets[own]) * input.scales[index] + linear.bias[own];
      symbols[end] = symbol, columns[symbol] = end, end++;
    }
    return end;
  }
};

// Adds `member`, at `temperature`, to the probabilities whose logarithms `total` has.
inline void mix_in_member(Distribution member, float temperature, Distribution& total) {
  for (int64_t i = 0; i < member.size; i += LANES)
    store(member.values + i, load(member.values + i) / temperature);
  const float offset = -log_sum_exp(member.values, member.size);
  require(member.size == total.size);
  for (int64_t i = 0; i < member.size; i += LANES) {
    const Floats own = load(member.values + i) + offset, others = load(total.values + i);
    const Floats sum = larger(own, others) + log_of(1 + exp_of(-magnitude(own - others)));
    store(total.values + i, member.values == total.values ? own : sum);
  }
}

// An ensemble gives the mean of its members' probabilities, as in fairseq. None of them `skips`.
inline void shortlist(std::vector<Member> members, Array<uint8_t> skips, Ranking ranking,
                      Shortlists lists) {
  thread_local std::vector<Reader> by_skipping[2];
  require(!members.empty() && lists.best.rows == skips.size && lists.best.width > 0);
  require(lists.best_symbols.size == lists.best.size &&
          ranking.penalties.size == ranking.penalised.size);
  require(lists.named.size == lists.named_rows.size &&
          lists.named.size == lists.named_symbols.size);
  require(lists.ends.size == lists.waiting.size && lists.ends.size == lists.end_symbols.size);
  for (const Member& member : members) member.check(skips.size);
  for (const bool skipping : {false, true}) {
    std::vector<Reader>& readers = by_skipping[skipping];
    readers.resize(members.size());
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < skips.size; row++)
      if (bool(skips[row]) == skipping) rows.push_back(row);
    for (size_t m = 0; m < members.size() && !rows.empty(); m++)
      readers[m].begin(members[m], skipping);
    for (int64_t done = 0, left; (left = rows.size() - done) > 0;) {
      const int64_t parts = (left + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE, count = left / parts;
      for (Reader& reader : readers) reader.multiply_rows(&rows[done], count);
      for (int64_t i = 0; i < count; i++, done++) {
        Distribution total = readers[0].distribution(i, rows[done]);
        if (members.size() > 1 || ranking.temperature != 1) {
          for (size_t m = 0; m < members.size(); m++)
            mix_in_member(m ? readers[m].distribution(i, rows[done]) : total, ranking.temperature,
                          total);
          total.offset = -std::log(members.size());
        }
        answer(total, rows[done], ranking, lists);
      }
    }
  }
}
