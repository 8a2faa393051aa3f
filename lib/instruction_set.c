#include "lib/instruction_set.h"

#include "lib/status.h"

#include <stdlib.h>
#include <string.h>

atomic_int tac_chosen_instruction_set = -1;

static const char *const names[] = {"baseline", "avx2", "avx512"};

static tac_instruction_set widest_supported(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
        return wide ? TAC_INSTRUCTION_SET_AVX512 : TAC_INSTRUCTION_SET_AVX2;
    }
#endif
    return TAC_INSTRUCTION_SET_BASELINE;
}

static int first_choice(void)
{
    const int widest = (int)widest_supported();
    const char *wanted = getenv("TACTUS_INSTRUCTION_SET");
    for (int set = 0; wanted && set < widest; set++)
        if (strcmp(wanted, names[set]) == 0)
            return set;
    return widest;
}

tac_instruction_set tac_current_instruction_set(void)
{
    int unchosen = -1;
    if (atomic_load(&tac_chosen_instruction_set) == unchosen)
        atomic_compare_exchange_strong(&tac_chosen_instruction_set, &unchosen, first_choice());
    return (tac_instruction_set)atomic_load(&tac_chosen_instruction_set);
}

tac_status tac_use_instruction_set(tac_instruction_set set)
{
    TAC_TRY(require_index((int)set, TAC_LENGTH(names), "the instruction set"));
    if (set > widest_supported())
        return TAC_FAIL(TAC_UNSUPPORTED, "this processor lacks %s", names[set]);
    atomic_store(&tac_chosen_instruction_set, (int)set);
    return TAC_OK;
}

const char *tac_instruction_set_name(tac_instruction_set set)
{
    return (unsigned)set < (unsigned)TAC_LENGTH(names) ? names[set] : "unknown";
}
