/* A convolution and its gradients, with a block for each pixel and a thread for each channel. */
#include <cuda_fp16.h>

/* A tensor of rank 4 that is padded with zeros. */
struct Tensor {
    const half *data;
    int rows, columns, channels;

    __device__ float operator()(int item, int row, int column, int channel) const
    {
        bool is_inside = row >= 0 && row < rows && column >= 0 && column < columns;
        int pixel = (item * rows + row) * columns + column;
        return is_inside ? float(data[pixel * channels + channel]) : 0;
    }
};

__device__ int output_size(int size, int window, int stride, int pad)
{
    return (size + 2 * pad - window) / stride + 1;
}

__device__ void store(half *result, float value)
{
    int pixel = (blockIdx.x * gridDim.y + blockIdx.y) * gridDim.z + blockIdx.z;
    result[pixel * blockDim.x + threadIdx.x] = value;
}

extern "C" __global__ void forward(const half *x_data, const half *f_data, half *y, int h, int w,
                                   int c, int r, int s, int stride, int pad)
{
    const Tensor x = {x_data, h, w, c}, f = {f_data, r, s, c};
    int image = blockIdx.x, top = blockIdx.y * stride - pad, left = blockIdx.z * stride - pad;
    float sum = 0;
    for (int i = 0; i < r; i++) {
        for (int j = 0; j < s; j++) {
            for (int channel = 0; channel < c; channel++) {
                sum += x(image, top + i, left + j, channel) * f(threadIdx.x, i, j, channel);
            }
        }
    }
    store(y, sum);
}

extern "C" __global__ void input_gradient(const half *dy_data, const half *f_data, half *dx, int h,
                                          int w, int c, int k, int r, int s, int stride, int pad)
{
    const Tensor dy = {dy_data, output_size(h, r, stride, pad), output_size(w, s, stride, pad), k};
    const Tensor f = {f_data, r, s, c};
    int image = blockIdx.x, row = blockIdx.y + pad, column = blockIdx.z + pad;
    float sum = 0;
    for (int i = row % stride; i < r; i += stride) {
        for (int j = column % stride; j < s; j += stride) {
            for (int filter = 0; filter < k; filter++) {
                sum += dy(image, (row - i) / stride, (column - j) / stride, filter) *
                       f(filter, i, j, threadIdx.x);
            }
        }
    }
    store(dx, sum);
}

extern "C" __global__ void filter_gradient(const half *dy_data, const half *x_data, half *df, int n,
                                           int h, int w, int c, int k, int r, int s, int stride,
                                           int pad)
{
    const Tensor dy = {dy_data, output_size(h, r, stride, pad), output_size(w, s, stride, pad), k};
    const Tensor x = {x_data, h, w, c};
    int filter = blockIdx.x, top = blockIdx.y - pad, left = blockIdx.z - pad;
    float sum = 0;
    for (int image = 0; image < n; image++) {
        for (int i = 0; i < dy.rows; i++) {
            for (int j = 0; j < dy.columns; j++) {
                sum += dy(image, i, j, filter) *
                       x(image, top + i * stride, left + j * stride, threadIdx.x);
            }
        }
    }
    store(df, sum);
}
