#include "decoder.hpp"

#include <fstream>
#include <functional>
#include <numeric>

using tilecache::Tensor;

constexpr int64_t weight_count = width + layer_count * width * (2 + 4 * width + 3 * mlp_width);

Weights::Weights(const std::string &path, const Stream &stream)
    : memory_(weight_count, stream), final_gain_(memory_.view({width}))
{
    std::vector<Half> values(weight_count);
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char *>(values.data()), weight_count * sizeof(Half));
    if (!file || file.peek() != EOF) {
        throw std::runtime_error(path + " must hold " + std::to_string(weight_count) + " halves");
    }
    stream.copy(memory_.get(), values.data(), values.size());
    stream.wait();

    int64_t used = width;
    const auto next = [&](std::initializer_list<int64_t> shape) {
        const Tensor tensor = memory_.view(shape, used);
        used += std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
        return tensor;
    };
    for (int64_t i = 0; i < layer_count; i++) {
        layers_.push_back({next({width}), next({3 * width, width}), next({width, width}),
                           next({width}), next({mlp_width, width}), next({mlp_width, width}),
                           next({width, mlp_width})});
    }
}

Decoder::Decoder(const tilecache::Cache &kernels, const Weights &weights)
    : weights_(weights), sequence_(kernels)
{
}

std::vector<Half> Decoder::decode(const std::vector<Half> &input, int64_t position)
{
    const int64_t batch = static_cast<int64_t>(input.size()) / width;
    if (input.size() % width != 0 || batch > max_batch) {
        throw std::invalid_argument("the input must be whole rows, and no more than max_batch");
    }
    std::vector<Half> output(input.size());
    stream_.copy(x_.get(), input.data(), input.size());
    step(batch, position);
    stream_.copy(output.data(), normed_.get(), output.size());
    stream_.wait();
    return output;
}

void Decoder::step(int64_t batch, int64_t position)
{
    const Tensor x = x_.view({batch, width});
    const Tensor normed = normed_.view({batch, width});
    const Tensor qkv = qkv_.view({batch, 3 * width});
    const Tensor query = query_.view({batch, width});
    const Tensor attended = attended_.view({batch, width});
    const Tensor hidden = hidden_.view({batch, mlp_width});

    /* The whole step is stated each time. The sequence patches what differs from the last. */
    sequence_.clear();
    int64_t start = 0;
    for (const Layer &layer : weights_.layers()) {
        const Tensor keys = keys_.view({batch, heads, max_context, width / heads}, start);
        const Tensor values = values_.view({batch, heads, max_context, width / heads}, start);
        start += max_batch * max_context * width;

        sequence_.add("rms_norm", x, layer.attention_gain, normed);
        sequence_.add("project", normed, layer.qkv, qkv);
        sequence_.add("rotary", qkv, query, keys, values, position, max_context);
        sequence_.add("attention", query, keys, values, attended, position, max_context);
        sequence_.add("project_add", attended, layer.out, x);

        sequence_.add("rms_norm", x, layer.mlp_gain, normed);
        sequence_.add("project_gated", normed, layer.gate, layer.up, hidden);
        sequence_.add("project_add", hidden, layer.down, x);
    }
    sequence_.add("rms_norm", x, weights_.final_gain(), normed);
    sequence_.launch(stream_.get());
    stream_.wait();
}
