#include "lib/bodies/names.h"

#include <stdint.h>
#include <string.h>

tac_status tac_name_copy(memory_pool *pool, const char *name, const char **copy)
{
    *copy = name ? tac_pool_copy(pool, name, strlen(name) + 1, 1) : NULL;
    pool->failed = false;
    return name && !*copy ? TAC_OUT_OF_MEMORY : TAC_OK;
}

/* The entry that holds a name, or else the empty one where it belongs. The hash is FNV-1a. */
static name_entry *probe(const name_table *table, const char *name)
{
    uint32_t hash = 2166136261U;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 16777619U;
    for (;; hash++) {
        name_entry *entry = &table->entries[hash & (uint32_t)(table->capacity - 1)];
        if (!entry->name || strcmp(entry->name, name) == 0)
            return entry;
    }
}

tac_status tac_names_reserve(name_table *table)
{
    if (2 * table->count < table->capacity)
        return TAC_OK;
    name_table grown = {.capacity = table->capacity ? 2 * table->capacity : 32};
    grown.entries = tac_allocate((size_t)grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return TAC_OUT_OF_MEMORY;
    for (int i = 0; i < table->capacity; i++)
        tac_names_insert(&grown, table->entries[i].name, table->entries[i].index);
    tac_release(table->entries);
    *table = grown;
    return TAC_OK;
}

void tac_names_insert(name_table *table, const char *name, int index)
{
    if (!name)
        return;
    *probe(table, name) = (name_entry){name, index};
    table->count++;
}

int tac_names_find(const name_table *table, const char *name)
{
    if (!name || table->count == 0)
        return -1;
    const name_entry *entry = probe(table, name);
    return entry->name ? entry->index : -1;
}
