/* A host kernel that uses its arguments and does next to nothing. */
int call(const float *a, const float *b, float *c, int m);

int call(const float *a, const float *b, float *c, int m)
{
    c[m - 1] = a[0] + b[0];
    return 0;
}
