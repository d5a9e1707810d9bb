/*
 * A kernel for the host: y = alpha * x.
 *
 *     cc -O2 -shared -fPIC scale.c -o scale.so
 *     tilecache add scale.so --name scale --signature 'x: f32[n], out y: f32[n], alpha: f32'
 */

/* It receives the signature's parameters, then its symbols. Zero means success. */
int call(const float *x, float *y, float alpha, int n);

int call(const float *x, float *y, float alpha, int n)
{
    for (int i = 0; i < n; i++) {
        y[i] = alpha * x[i];
    }
    return 0;
}
