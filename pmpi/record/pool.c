#include "pmpi/record/pool.h"

#include "pmpi/base/shared.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The flusher writes a block at a time, so its size bounds the pause that this causes. */
enum { LARGEST_BLOCK_BYTES = 32 << 10, SMALLEST_BLOCK_BYTES = 1 << 10, FEWEST_BLOCKS = 32 };

/* What is kept ready is touched a step at a time, which bounds the pause where pages are small. */
enum {
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    READY_BYTES = 2 << 20,
    STEP_BYTES = 128 << 10
};

static struct pool {
    struct block *blocks;
    uint8_t *memory;
    size_t block_bytes;
    uint32_t count;
    uint32_t touched;    /* the blocks from this one on have never been used */
    uint32_t ready;      /* touched and free */
    struct block *spent; /* the drainer's: extra blocks that are yet to be freed */
    uint64_t free_top;   /* changes << 32 | index+1: the count foils a stale compare-and-swap */
} pool;

static bool replace_top(uint64_t *top, uint32_t index_plus_1)
{
    uint64_t next = ((*top >> 32) + 1) << 32 | index_plus_1;
    return __atomic_compare_exchange_n(&pool.free_top, top, next, true, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static void make_ready(struct block *block)
{
    __atomic_add_fetch(&pool.ready, 1, __ATOMIC_RELAXED);
    uint64_t top = ACQUIRE(pool.free_top);
    do
        SHARE(block->next_free, (uint32_t)top);
    while (!replace_top(&top, (uint32_t)(block - pool.blocks) + 1));
}

/* Null if all are in use. */
static struct block *touch_another(void)
{
    uint32_t index = PEEK(pool.touched);
    do {
        if (index == pool.count)
            return NULL;
    } while (!__atomic_compare_exchange_n(&pool.touched, &index, index + 1, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    struct block *block = &pool.blocks[index];
    *block = (struct block){.data = pool.memory + index * pool.block_bytes,
                            .capacity = (uint32_t)pool.block_bytes};
    for (size_t at = 0; at < pool.block_bytes; at += PAGE_BYTES)
        ((volatile uint8_t *)block->data)[at] = 0;
    return block;
}

static bool make_more_ready(size_t bytes)
{
    size_t made_bytes = 0;
    for (struct block *block; made_bytes < bytes && (block = touch_another());) {
        make_ready(block);
        made_bytes += pool.block_bytes;
    }
    return made_bytes > 0;
}

bool pool_create(size_t bytes)
{
    size_t block_bytes = LARGEST_BLOCK_BYTES;
    while (block_bytes > SMALLEST_BLOCK_BYTES && block_bytes * FEWEST_BLOCKS > bytes)
        block_bytes /= 2;
    size_t count = bytes / (block_bytes + sizeof(struct block));
    size_t mapped_bytes = count * block_bytes + HUGE_PAGE_BYTES;
    uint8_t *memory =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    struct block *blocks = aligned_alloc(_Alignof(struct block), count * sizeof *blocks);
    if (!blocks) {
        munmap(memory, mapped_bytes);
        return false;
    }
    /* Or a fork would make every page fault again, in the hot path. */
    madvise(memory, mapped_bytes, MADV_DONTFORK);
    memory += -(uintptr_t)memory % HUGE_PAGE_BYTES;
    /* Huge pages make touching ten times faster, where the system allows them. */
    madvise(memory, count * block_bytes, MADV_HUGEPAGE);
    pool = (struct pool){
        .blocks = blocks, .memory = memory, .block_bytes = block_bytes, .count = (uint32_t)count};
    make_more_ready(2 * (size_t)READY_BYTES);
    return true;
}

uint32_t pool_block_count(void)
{
    return pool.count;
}

struct block *pool_take(void)
{
    uint64_t top = ACQUIRE(pool.free_top);
    while ((uint32_t)top) {
        struct block *block = &pool.blocks[(uint32_t)top - 1];
        if (replace_top(&top, PEEK(block->next_free))) {
            __atomic_sub_fetch(&pool.ready, 1, __ATOMIC_RELAXED);
            return block;
        }
    }
    return touch_another();
}

static size_t ready_bytes(void)
{
    return PEEK(pool.ready) * pool.block_bytes;
}

bool pool_touch_ahead(void)
{
    return ready_bytes() < READY_BYTES && make_more_ready(STEP_BYTES);
}

struct block *pool_extra_block(void)
{
    struct block *block =
        aligned_alloc(_Alignof(struct block), sizeof *block + SMALLEST_BLOCK_BYTES);
    if (block)
        *block = (struct block){
            .data = (uint8_t *)(block + 1), .capacity = SMALLEST_BLOCK_BYTES, .extra = true};
    return block;
}

void pool_give_back(struct block *block)
{
    if (block->extra) {
        block->next = pool.spent;
        pool.spent = block;
        return;
    }
    block->published = block->written = 0;
    block->next = NULL;
    make_ready(block);
}

void pool_free_spent(void)
{
    while (pool.spent) {
        struct block *block = pool.spent;
        pool.spent = block->next;
        free(block);
    }
}

bool pool_is_filling(void)
{
    uint32_t touched = PEEK(pool.touched);
    return PEEK(pool.ready) < touched - touched / 4;
}

void pool_shrink(void)
{
    if (pool.memory)
        madvise(pool.memory, pool.count * pool.block_bytes, MADV_DONTNEED);
}
