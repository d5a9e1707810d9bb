/* A host kernel that uses its arguments and does next to nothing. Most arrive on the stack. */
int call(const float *x0, const float *x1, const float *x2, const float *x3, const float *x4,
         const float *x5, const float *x6, const float *x7, const float *x8, const float *x9,
         const float *x10, const float *x11, float *y, float scale, int m);

int call(const float *x0, const float *x1, const float *x2, const float *x3, const float *x4,
         const float *x5, const float *x6, const float *x7, const float *x8, const float *x9,
         const float *x10, const float *x11, float *y, float scale, int m)
{
    y[m - 1] = scale * (*x0 + *x1 + *x2 + *x3 + *x4 + *x5 + *x6 + *x7 + *x8 + *x9 + *x10 + *x11);
    return 0;
}
