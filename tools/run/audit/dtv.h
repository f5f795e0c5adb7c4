/* Avoids glibc's bug 32412, which 2.42 has mended. With an auditor, a program that starts with more
 * than 14 libraries that have TLS gets its main thread's table of them, the DTV, from the loader's
 * early heap. When dlopen has added 14 more, glibc hands the table to realloc, which aborts. */
#ifndef TOOLS_RUN_AUDIT_DTV_H
#define TOOLS_RUN_AUDIT_DTV_H

/* Moves such a table to where it need not grow. Call it before any of the program's code runs. */
void dtv_enlarge(void);

#endif
