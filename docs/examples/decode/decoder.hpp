/* The decode step of a small Llama-like transformer, from the kernels that kernels.py files. */
#ifndef DECODE_DECODER_HPP
#define DECODE_DECODER_HPP

#include "gpu.hpp"

constexpr int64_t layer_count = 4;
constexpr int64_t width = 512;
constexpr int64_t heads = 8;
constexpr int64_t mlp_width = 2048;
constexpr int64_t max_batch = 16;
constexpr int64_t max_context = 512;

struct Layer {
    tilecache::Tensor attention_gain, qkv, out, mlp_gain, gate, up, down;
};

/* Read-only, so every thread shares them. */
class Weights
{
  public:
    /* The file holds halves: the final gain, then each layer's tensors in the order above. */
    explicit Weights(const std::string &path, const Stream &stream = Stream());

    const tilecache::Tensor &final_gain() const
    {
        return final_gain_;
    }

    const std::vector<Layer> &layers() const
    {
        return layers_;
    }

  private:
    Buffer memory_;
    tilecache::Tensor final_gain_;
    std::vector<Layer> layers_;
};

/* What one thread needs of its own: a stream, a KV cache, activations and a sequence. */
class Decoder
{
  public:
    Decoder(const tilecache::Cache &kernels, const Weights &weights);

    /* Takes the token at `position` for the first `batch` rows, as `width` halves for each. */
    std::vector<Half> decode(const std::vector<Half> &input, int64_t position);

    /* The same without the copies, on what is on the GPU already. It waits for the result. */
    void step(int64_t batch, int64_t position);

  private:
    const Weights &weights_;
    Stream stream_;
    Buffer x_{max_batch * width, stream_};
    Buffer normed_{max_batch * width, stream_};
    Buffer qkv_{max_batch * 3 * width, stream_};
    Buffer query_{max_batch * width, stream_};
    Buffer attended_{max_batch * width, stream_};
    Buffer hidden_{max_batch * mlp_width, stream_};
    Buffer keys_{layer_count * max_batch * max_context * width, stream_};
    Buffer values_{layer_count * max_batch * max_context * width, stream_};
    tilecache::Sequence sequence_;
};

#endif
