/*
 * decode CACHE WEIGHTS REQUEST...
 *
 * Serves each request on a thread and a stream of its own. A request is a file of steps, each a
 * 32-bit batch size and that many rows of halves. REQUEST.out gets the rows that come out.
 * Embedding and sampling are left to the reader: `make test-decode` makes requests, and checks.
 */
#include <fstream>
#include <future>
#include <iostream>

#include "decoder.hpp"

static std::streamsize bytes_in(const std::vector<Half> &rows)
{
    return static_cast<std::streamsize>(rows.size() * sizeof(Half));
}

static std::vector<Half> read_step(std::istream &request, const std::string &path)
{
    int32_t batch = 0;
    request.read(reinterpret_cast<char *>(&batch), sizeof batch);
    if (batch < 1 || batch > max_batch) {
        throw std::runtime_error(path + ": a batch size must be 1 to " + std::to_string(max_batch));
    }
    std::vector<Half> rows(static_cast<size_t>(batch * width));
    if (!request.read(reinterpret_cast<char *>(rows.data()), bytes_in(rows))) {
        throw std::runtime_error(path + " ends in the middle of a step");
    }
    return rows;
}

static void serve(const tilecache::Cache &kernels, const Weights &weights, const std::string &path)
{
    std::ifstream request(path, std::ios::binary);
    if (!request) {
        throw std::runtime_error("cannot read " + path);
    }
    std::ofstream reply(path + ".out", std::ios::binary);
    Decoder decoder(kernels, weights);
    for (int64_t position = 0; request.peek() != EOF; position++) {
        const std::vector<Half> rows = decoder.decode(read_step(request, path), position);
        reply.write(reinterpret_cast<const char *>(rows.data()), bytes_in(rows));
    }
    if (!reply.flush()) {
        throw std::runtime_error("cannot write " + path + ".out");
    }
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        std::cerr << "usage: decode CACHE WEIGHTS REQUEST...\n";
        return 2;
    }
    try {
        /* No request will wait for a load. */
        const tilecache::Cache kernels(argv[1], TC_OPEN_PREPARED_ONLY);
        kernels.preload(device);
        const Weights weights(argv[2]);

        std::vector<std::future<void>> threads;
        for (int i = 3; i < argc; i++) {
            threads.push_back(
                std::async(std::launch::async, [&, i] { serve(kernels, weights, argv[i]); }));
        }
        for (std::future<void> &thread : threads) {
            thread.get();
        }
    } catch (const std::exception &error) {
        std::cerr << "decode: " << error.what() << '\n';
        return 1;
    }
    return 0;
}
