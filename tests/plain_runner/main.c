/* Runs each test in a process of its own. An argument keeps the tests whose name contains it. */
#include "tests/plain_runner/criterion/criterion.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77 };

static test_entry *entries;

void register_test(test_entry *entry)
{
    entry->next = entries;
    entries = entry;
}

void fail_test(const char *file, int line, const char *condition, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s does not hold.", file, line, condition);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void skip_test(void)
{
    exit(SKIPPED);
}

static _Noreturn void run(const test_entry *test)
{
    const test_entry *suite = entries;
    while (suite && (suite->run || strcmp(suite->suite, test->suite) != 0))
        suite = suite->next;
    void (*const steps[])(void) = {suite ? suite->init : NULL, test->init, test->run, test->fini,
                                   suite ? suite->fini : NULL};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (steps[i])
            steps[i]();
    exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    int passed = 0, failed = 0;
    for (const test_entry *test = entries; test; test = test->next) {
        if (!test->run || (argc > 1 && !strstr(test->name, argv[1])))
            continue;
        const pid_t child = fork();
        if (child == 0)
            run(test);
        int status = 0;
        const int code =
            child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        passed += code == EXIT_SUCCESS;
        if (code != EXIT_SUCCESS && code != SKIPPED) {
            fprintf(stderr, "FAILED %s::%s\n", test->suite, test->name);
            failed++;
        }
    }
    fprintf(stderr, "Passing: %d | Failing: %d\n", passed, failed);
    return failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
