// y = a * x + b, with the arguments apart and in a struct that has padding of each kind.

struct Line {
    unsigned char is_negated;
    double b;
    short a;
};

struct Job {
    int n;
    const float *x;
    Line line;
    float *y;
    float bias;
};

extern "C" __global__ void apart(const float *x, float *y, float a, double b, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = a * x[i] + b;
    }
}

extern "C" __global__ void together(Job job)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < job.n) {
        int a = job.line.is_negated ? -job.line.a : job.line.a;
        job.y[i] = a * job.x[i] + job.line.b + job.bias;
    }
}
