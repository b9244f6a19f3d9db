/* Each call of mark() is labelled with its line. */
void mark(int label);

static inline __attribute__((always_inline)) void inlined(void)
{
    mark(__LINE__);
}

static __attribute__((noinline)) int exchange(int result)
{
    inlined();
    inlined();
    mark(__LINE__);
    return result;
}

int main(void)
{
    mark(__LINE__);
    return exchange(0);
}
