// A Transformer's layers in one call, so that other threads can run Python meanwhile. Each row is
// worked on by itself, so no result depends on the batch.
#pragma once

#include "attention.h"

// A layer norm, an RMS norm if there is no bias, or nothing if there is no weight.
struct Norm {
  Array<float> weight, bias;
  float epsilon = 0;

  void apply(float* __restrict x, int64_t size) const {
    if (!weight) return;
    require(weight.size == size && (!bias || bias.size == size));
    const float mean = bias ? sum_of(size, [&](int64_t i) { return load(x + i); }) / size : 0;
    auto square = [&](int64_t i) { return (load(x + i) - mean) * (load(x + i) - mean); };
    const float scale = 1 / std::sqrt(sum_of(size, square) / size + epsilon);
    for (int64_t i = 0; i < size; i++) x[i] = (x[i] - mean) * scale * weight[i];
    for (int64_t i = 0; i < bias.size; i++) x[i] += bias[i];
  }
};

// x = after(x + second(f(first(before(x))))), where f is attention or an activation.
struct Sublayer {
  Norm before, after;
  Linear first, second;
};

enum Activation { OTHER, RELU, SWISH };

struct Layer {
  int64_t heads;
  Sublayer own, cross, feed_forward;
  Linear key_value;
  int64_t activation;
  Linear activate;  // For any other activation, as if it were a product of Python's.
};

// Each row's symbol and position, and the slot for its keys and values. An encoder has only that.
struct Inputs {
  Array<int64_t> symbols, steps, slots;
};

// Its table is in fp32, or else in fp16.
struct Embedding {
  Array<float> table;
  Array<uint16_t> halves;
  float scale = 0;
  Array<float> positions;

  void write(int64_t symbol, int64_t step, float* __restrict x) const {
    const int64_t width = positions.width;
    require(width == (table ? table.width : halves.width));
    table ? (void)std::copy_n(table.at(symbol), width, x) : widen(halves.at(symbol), width, x);
    const float* position = positions.at(step);
    for (int64_t i = 0; i < width; i++) x[i] = x[i] * scale + position[i];
  }
};

struct Stack {
  Embedding embedding;
  Norm first, last;
  std::vector<Layer> layers;
  Array<float> by_distance;
  std::vector<Array<float>> by_code;
  int64_t halved;
};

// The residual stream. A sublayer's update is added as the next one begins, in one pass.
class Stream {
  Array<float> x, update;
  const Norm* after;
  Scratch<float> first_room, update_room, row_room;

  float* settled(int64_t row) {
    float* __restrict state = x.row(row);
    if (update)
      for (int64_t i = 0; i < x.width; i += LANES)
        store(state + i, load(state + i) + load(update.row(row) + i));
    return after->apply(state, x.width), state;
  }

 public:
  Input input;

  void begin(Array<float> states, const Norm& norm) { x = states, update = {}, after = &norm; }

  // Gives the sublayer's first product. `input` is then for its second.
  Array<float> enter(const Sublayer& sublayer) {
    require(sublayer.first.inputs == x.width && sublayer.second.outputs == x.width);
    float* normed = row_room.shaped(1, x.width).data;
    input.begin(sublayer.first, x.rows);
    for (int64_t row = 0; row < x.rows; row++) {
      std::copy_n(settled(row), x.width, normed);
      sublayer.before.apply(normed, x.width), input.write(row, normed);
    }
    const Array<float> product = multiplied(sublayer.first, input, first_room);
    return input.begin(sublayer.second, x.rows), product;
  }

  void leave(const Sublayer& sublayer) {
    update = multiplied(sublayer.second, input, update_room), after = &sublayer.after;
  }

  void feed_forward(const Layer& layer) {
    Array<float> hidden = enter(layer.feed_forward);
    if (layer.activation == OTHER) {
      input.begin(layer.activate, x.rows), require(input.width <= hidden.width);
      for (int64_t row = 0; row < x.rows; row++) input.write(row, hidden.row(row));
      hidden = multiplied(layer.activate, input, first_room);
      input.begin(layer.feed_forward.second, x.rows);
    }
    const int64_t width = input.width;
    require(width <= hidden.width);
    for (int64_t row = 0; row < x.rows; row++) {
      float* values = hidden.row(row);
      for (int64_t i = 0; layer.activation != OTHER && i < width; i += LANES) {
        const Floats v = load(values + i);
        store(values + i, layer.activation == RELU ? larger(v, all(0)) : v * sigmoid_of(v));
      }
      input.write(row, values);
    }
    leave(layer.feed_forward);
  }

  void end(const Norm& norm) {
    for (int64_t row = 0; row < x.rows; row++) norm.apply(settled(row), x.width);
  }
};

// Writes the last layer's states to `x`. Each row puts its keys and values into its slot of each
// layer's `memories`. An encoder starts from `x`, has no `sources`, and one memory for all layers.
inline void run_layers(const Stack* stack, Array<float> x, Inputs inputs,
                       std::vector<Array<uint32_t>> memories, Keys own,
                       std::vector<Array<uint32_t>> sources, Keys source, Array<float> attention) {
  thread_local Stream stream;
  require(inputs.slots.size == x.rows && !memories.empty());
  require(!inputs.symbols || (inputs.symbols.size == x.rows && inputs.steps.size == x.rows &&
                              stack->embedding.positions.width == x.width));
  for (int64_t row = 0; row < inputs.symbols.size; row++)
    stack->embedding.write(inputs.symbols[row], inputs.steps[row], x.row(row));
  stream.begin(x, stack->first);
  for (size_t index = 0; index < stack->layers.size(); index++) {
    const Layer& layer = stack->layers[index];
    const Memory memory = {memories[index % memories.size()], bool(stack->halved)};
    const Array<float> qkv = stream.enter(layer.own);
    require(layer.own.first.outputs == 3 * memory.width());
    for (int64_t row = 0; row < x.rows; row++)
      memory.remember(inputs.slots[row], qkv.row(row) + memory.width());
    attend(qkv, layer.heads, memory, own, {stack->by_distance, {}}, {}, stream.input);
    stream.leave(layer.own);
    if (!sources.empty()) {
      const Array<float> queries = stream.enter(layer.cross);
      const Biases biases = {{}, source.codes ? stack->by_code.at(index) : Array<float>()};
      const Array<float> wanted = &layer == &stack->layers.back() ? attention : Array<float>();
      attend(queries, layer.heads, {sources.at(index), memory.halved}, source, biases, wanted,
             stream.input);
      stream.leave(layer.cross);
    }
    stream.feed_forward(layer);
  }
  stream.end(stack->last);
}

// Puts each layer's keys and values of the `encoded` tokens into its `sources`, from slot `first`
// on.
inline void remember_sources(const Stack* stack, Array<float> encoded,
                             std::vector<Array<uint32_t>> sources, int64_t first) {
  thread_local Input input;
  thread_local Scratch<float> room;
  input.begin(stack->layers.at(0).key_value, encoded.rows), require(input.width == encoded.width);
  for (int64_t row = 0; row < encoded.rows; row++) input.write(row, encoded.row(row));
  for (size_t index = 0; index < stack->layers.size(); index++) {
    const Memory memory = {sources.at(index), bool(stack->halved)};
    const Linear& linear = stack->layers[index].key_value;
    require(linear.outputs == 2 * memory.width());
    const Array<float> pairs = multiplied(linear, input, room);
    for (int64_t row = 0; row < encoded.rows; row++) memory.remember(first + row, pairs.row(row));
  }
}
