/* The floor for a first token: creates a context and copies a file to the GPU. only_weights FILE */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cuda_runtime_api.h>

int main(int argc, char **argv)
{
    struct stat file;
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0 || fstat(fd, &file) != 0) {
        return EXIT_FAILURE;
    }
    size_t size = (size_t)file.st_size;
    const void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    void *weights;
    if (data == MAP_FAILED || cudaMalloc(&weights, size) != cudaSuccess ||
        cudaMemcpy(weights, data, size, cudaMemcpyHostToDevice) != cudaSuccess ||
        cudaDeviceSynchronize() != cudaSuccess) {
        return EXIT_FAILURE;
    }
    puts("done");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
