#include "lib/check/check_list.h"
#include "run.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GPU_LIMIT = 8
};

static const char usage[] =
    "usage: aquila-run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "\n"
    "Runs an unmodified HIP program, and its child processes, on Aquila.\n"
    "\n"
    "  --sim[=TARGET]    use simgpu, a virtual GPU: gfx90a (the default), gfx942, gfx950,\n"
    "                    mi250x or mi300a\n"
    "  --gpus N          simulate N GPUs, from 0 to 8\n"
    "  --seed N          choose among the orders and delays that hardware is allowed\n"
    "  --null            retire kernels without running them, to measure host cost\n"
    "  --stock           keep the system's HIP, for comparison\n"
    "  --trace FILE      write a trace to FILE, in which %p stands for the process ID\n"
    "  --record FILE     record the run to FILE, likewise, for aquila-replay\n"
    "  --record-outputs  with --record, also hash what each kernel may have written\n"
    "  --check[=LIST]    check kernels for memory, init, race and leaks, or for those listed;\n"
    "                    init and race need --sim\n"
    "  --check-report FILE\n"
    "                    with --check, also write the findings to FILE, as lines of JSON\n"
    "  --check-suppress FILE\n"
    "                    with --check, leave out the findings of the kernels that FILE names\n"
    "  -h, --help        show this text\n"
    "  -V, --version     show the version\n"
    "\n"
    "The exit status is the program's, but 1 instead of 0 after a finding, or a report of\n"
    "simgpu's. It is 125 for a mistake in these options, 126 if the program cannot be run and\n"
    "127 if it is not found.\n";

static const char *known_target(const char *text)
{
    /* A product that simgpu does not model stands for its target. */
    static const struct {
        const char *name;
        const char *target;
    } machines[] = {
        {"gfx90a", "gfx90a"}, {"mi210", "mi210"},   {"mi250", "gfx90a"},  {"mi250x", "mi250x"},
        {"gfx942", "gfx942"}, {"mi300a", "mi300a"}, {"mi300x", "mi300x"}, {"mi325x", "gfx942"},
        {"gfx950", "gfx950"}, {"mi350x", "mi350x"}, {"mi355x", "gfx950"},
    };
    for (size_t i = 0; i < sizeof(machines) / sizeof(machines[0]); i++) {
        if (strcasecmp(text, machines[i].name) == 0)
            return machines[i].target;
    }
    return NULL;
}

static bool looks_like_a_target(const char *text)
{
    return known_target(text) ||
           (strncasecmp(text, "gfx", 3) == 0 && isdigit((unsigned char)text[3]));
}

static const char *checked_number(const char *option, const char *text, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    unsigned long long value = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (errno || end == text || end[strspn(end, " \t\r\n")] || strchr(text, '-') || value > most)
        die("%s takes a whole number from 0 to %llu, not \"%s\"", option, (unsigned long long)most,
            text);
    return text;
}

static void take_target(int count, char **arguments, struct options *options)
{
    options->simulate = true;
    /* getopt takes an optional value only after "=", but people leave that out. */
    if (!optarg && optind + 1 < count && looks_like_a_target(arguments[optind]))
        optarg = arguments[optind++];
    options->target = optarg ? known_target(optarg) : NULL;
    if (optarg && !options->target)
        die("--sim takes gfx90a, gfx942, gfx950, mi250x or mi300a, not \"%s\"", optarg);
}

static void take_checks(int count, char **arguments, struct options *options)
{
    uint32_t checks = 0;
    struct text mistake;
    /* As for --sim. A word such as "true" is more likely the program. */
    if (!optarg && optind + 1 < count && arguments[optind][0] != '-' &&
        checks_parse(arguments[optind], &checks, &mistake) && checks != 0 &&
        (checks != CHECK_ALL || strchr(arguments[optind], ',')))
        optarg = arguments[optind++];
    options->checks = optarg ? optarg : "all";
    if (!checks_parse(options->checks, &checks, &mistake))
        die("--check takes a list of " CHECK_NAMES ", not \"%.*s\"", TEXT_ARGUMENT(mistake));
    if (checks == 0)
        die("--check=%s names no check; they are " CHECK_NAMES, options->checks);
}

static void check_combinations(const struct options *options)
{
    if (!options->simulate && (options->gpus || options->seed || options->null_device))
        die("--gpus, --seed and --null describe a simulated GPU; add --sim");
    if ((options->trace || options->record) && options->stock)
        die("%s is Aquila's, and cannot go with --stock", options->trace ? "--trace" : "--record");
    if (options->checks && options->stock)
        die("--check is Aquila's, and cannot go with --stock");
    if (options->checks && options->null_device)
        die("--null runs no kernel, and cannot go with --check");
    if (options->records_outputs && !options->record)
        die("--record-outputs goes with --record FILE");
    if ((options->check_report || options->check_suppress) && !options->checks)
        die("--check-%s goes with --check", options->check_report ? "report" : "suppress");
}

void options_parse(int count, char **arguments, struct options *options)
{
    enum {
        SIM = 256,
        GPUS,
        SEED,
        NULL_DEVICE,
        STOCK,
        TRACE,
        RECORD,
        RECORD_OUTPUTS,
        CHECK,
        CHECK_REPORT,
        CHECK_SUPPRESS
    };
    static const struct option known[] = {
        {"sim", optional_argument, NULL, SIM},
        {"gpus", required_argument, NULL, GPUS},
        {"seed", required_argument, NULL, SEED},
        {"null", no_argument, NULL, NULL_DEVICE},
        {"stock", no_argument, NULL, STOCK},
        {"trace", required_argument, NULL, TRACE},
        {"record", required_argument, NULL, RECORD},
        {"record-outputs", no_argument, NULL, RECORD_OUTPUTS},
        {"check", optional_argument, NULL, CHECK},
        {"check-report", required_argument, NULL, CHECK_REPORT},
        {"check-suppress", required_argument, NULL, CHECK_SUPPRESS},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };

    *options = (struct options){0};
    for (int option = 0, at = optind;
         (option = getopt_long(count, arguments, "+:hV", known, NULL)) != -1; at = optind) {
        switch (option) {
        case SIM:
            take_target(count, arguments, options);
            break;
        case GPUS:
            options->gpus = checked_number("--gpus", optarg, GPU_LIMIT);
            break;
        case SEED:
            options->seed = checked_number("--seed", optarg, UINT64_MAX);
            break;
        case NULL_DEVICE:
            options->null_device = true;
            break;
        case STOCK:
            options->stock = true;
            break;
        case TRACE:
            options->trace = optarg;
            break;
        case RECORD:
            options->record = optarg;
            break;
        case RECORD_OUTPUTS:
            options->records_outputs = true;
            break;
        case CHECK:
            take_checks(count, arguments, options);
            break;
        case CHECK_REPORT:
            options->check_report = optarg;
            break;
        case CHECK_SUPPRESS:
            options->check_suppress = optarg;
            break;
        case 'h':
            exit(fputs(usage, stdout) < 0);
        case 'V':
            exit(puts("aquila-run " AQUILA_VERSION) < 0);
        case ':':
            die("%s needs a value", arguments[at]);
        default:
            die("%s is not an option; see aquila-run --help", arguments[at]);
        }
    }
    check_combinations(options);
    if (optind >= count)
        die("no program to run; see aquila-run --help");
    options->command = arguments + optind;
}
