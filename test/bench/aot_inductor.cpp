// The peer for a decode step: aot_inductor PACKAGE LAYERS
//
// It prints the first token as soon as it has that, and then the median time of a step until done.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include <ATen/ops/empty.h>
#include <cuda_runtime_api.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

namespace
{

// Filling through PyTorch would load a library of its kernels, which the peer need not pay for.
at::Tensor zeros(at::IntArrayRef shape, at::ScalarType dtype)
{
    at::Tensor tensor = at::empty(shape, at::device(at::kCUDA).dtype(dtype));
    cudaMemset(tensor.data_ptr(), 0, tensor.nbytes());
    return tensor;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    const bool has_one_thread = true;
    torch::inductor::AOTIModelPackageLoader model(argv[1], "model", has_one_thread);
    std::vector<at::Tensor> inputs = {zeros({1}, at::kLong), zeros({1}, at::kLong)};
    for (int i = 0; i < 2 * std::stoi(argv[2]); i++) {
        inputs.push_back(zeros({1, 4, 256, 64}, at::kBFloat16));
    }
    const at::Tensor logits = model.run(inputs)[0].cpu();
    const float *first = logits.data_ptr<float>();
    std::printf("%td\n", std::max_element(first, first + logits.numel()) - first);
    std::fflush(stdout);

    std::vector<double> times;
    for (int round = 0; round < 551; round++) {
        const auto start = std::chrono::steady_clock::now();
        model.run(inputs);
        if (cudaDeviceSynchronize() != cudaSuccess) {
            return 1;
        }
        const std::chrono::duration<double, std::micro> time =
            std::chrono::steady_clock::now() - start;
        times.push_back(time.count());
    }
    std::sort(times.begin(), times.end());
    std::printf("aot_inductor_us %.1f\n", times[times.size() / 2]);
    return 0;
}
