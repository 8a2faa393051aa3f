/* Lays arrays out in one block. Run the same code twice: with no block to learn the size, then with one. */
#ifndef TACTUS_LIB_SHAPES_ARENA_H
#define TACTUS_LIB_SHAPES_ARENA_H

#include <stddef.h>
#include <stdint.h>

typedef struct tac_arena {
    char *block;
    uint64_t size; /* Wide enough that counts of type int cannot overflow it. */
} tac_arena;

static inline void *arena_take(tac_arena *arena, int count, size_t item_size)
{
    void *array = arena->block ? arena->block + arena->size : NULL;
    arena->size += ((uint64_t)count * item_size + 15) / 16 * 16;
    return array;
}

#endif
