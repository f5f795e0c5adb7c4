/* Tells the end of the process from dlclose, though both run the same destructors, and keeps the
 * runtime loaded until then. */
#ifndef LIB_EXIT_H
#define LIB_EXIT_H

#include <stdbool.h>

/* Notices an exit of the main thread before any destructor runs, if that thread calls this. */
void exit_watch_main_thread(void);

/* Notices an exit of any thread, but only before the destructors that exist by now. */
void exit_watch_any_thread(void);

bool exit_has_begun(void);

#endif
