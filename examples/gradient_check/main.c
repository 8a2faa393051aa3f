/* Compares the library's analytic derivatives with finite differences, and prints a table. */
#include "examples/gradient_check/sections.h"

#include <stdio.h>
#include <string.h>

static int right_rows, kinked_rows, wrong_rows;

static void print_row(const char *subject, const char *derivative, tac_status status, const tac_check_report *report)
{
    if (status != TAC_CHECK_FAILED && status != TAC_NOT_DIFFERENTIABLE)
        check(status);
    right_rows += status == TAC_OK;
    kinked_rows += status == TAC_NOT_DIFFERENTIABLE;
    wrong_rows += status == TAC_CHECK_FAILED;
    printf("  %-28s %-32s %8.1e  (%2d, %2d)  %s\n", subject, derivative, report->error, report->row, report->column,
           status == TAC_OK             ? "ok"
           : status == TAC_CHECK_FAILED ? "WRONG"
                                        : "kink");
}

void jacobian_row(const char *subject, const char *derivative, const tac_check_function *function,
                  const double *jacobian)
{
    tac_check_report report;
    print_row(subject, derivative, tac_check_jacobian(function, jacobian, NULL, &report), &report);
}

void hessian_row(const char *subject, const char *derivative, const tac_check_function *gradient, const double *hessian)
{
    tac_check_report report;
    print_row(subject, derivative, tac_check_hessian(gradient, hessian, NULL, &report), &report);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(random_stream *random);
    } sections[] = {{"proximity", check_proximity},
                    {"smoothing", check_smoothing},
                    {"swept", check_swept},
                    {"contact", check_contact},
                    {"cable", check_cable},
                    {"bodies", check_bodies},
                    {"step", check_step}};
    int seed = 1;
    const char *only = "";
    example_begin(argc, argv, "Checks the analytic derivatives of every topic against finite differences.",
                  (const flag[]){{"--seed", "chooses the poses (default: 1)", .integer = &seed},
                                 {"--only", "the sections whose name contains this", .text = &only},
                                 {0}});

    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        if (!strstr(sections[i].name, only))
            continue;
        printf("%-30s %-32s %8s  %s\n", sections[i].name, "derivative", "error", "at entry");
        sections[i].run(&(random_stream){seed});
        putchar('\n');
    }
    claim(wrong_rows == 0, "%d derivatives disagree with finite differences", wrong_rows);
    claim(right_rows > 4 * kinked_rows, "%d agree, and %d lie at kinks", right_rows, kinked_rows);
    return example_end();
}
