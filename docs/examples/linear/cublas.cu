/* Y = X W^T by cuBLAS, with its default settings. */
#include <cublas_v2.h>

static cublasHandle_t handle; /* enough for a reference, which gets one thread and one GPU */
static cublasStatus_t last_status;

extern "C" int init(void)
{
    last_status = cublasCreate(&handle);
    return last_status;
}

/* To cuBLAS, whose matrices are column-major, this is Y^T = W X^T. */
extern "C" int call(const void *x, const void *w, void *y, int m, int k, int n, cudaStream_t stream)
{
    const float alpha = 1, beta = 0;
    last_status = cublasSetStream(handle, stream);
    if (last_status == CUBLAS_STATUS_SUCCESS) {
        last_status = cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &alpha, w,
                                   CUDA_R_16BF, k, x, CUDA_R_16BF, k, &beta, y, CUDA_R_16BF, n,
                                   CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    }
    return last_status;
}

extern "C" const char *get_last_error(void)
{
    return cublasGetStatusString(last_status);
}
