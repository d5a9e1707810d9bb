/* step_time CACHE WEIGHTS POSITION...: prints the microseconds that each step of batch 1 takes. */
#include <chrono>
#include <iostream>

#include "decoder.hpp"

int main(int argc, char **argv)
{
    if (argc < 4) {
        std::cerr << "usage: step_time CACHE WEIGHTS POSITION...\n";
        return 2;
    }
    try {
        const tilecache::Cache kernels(argv[1]);
        const Weights weights(argv[2]);
        Decoder decoder(kernels, weights);
        for (int i = 3; i < argc; i++) {
            const int64_t position = std::stoll(argv[i]);
            const auto start = std::chrono::steady_clock::now();
            decoder.step(1, position);
            const auto end = std::chrono::steady_clock::now();
            std::cout << std::chrono::duration<double, std::micro>(end - start).count() << '\n';
        }
    } catch (const std::exception &error) {
        std::cerr << "step_time: " << error.what() << '\n';
        return 1;
    }
    return 0;
}
