/* Starts the program again if its libraries need more room for TLS than it has; see tls_room.h.
 * That happens while they are being mapped, so none of its code has run yet. */
#ifndef TOOLS_RUN_AUDIT_RESTART_H
#define TOOLS_RUN_AUDIT_RESTART_H

/* Call it for each library that the program starts with. It returns if there is room. */
void restart_unless_tls_fits(const char *library);

/* Hides the added room from the program's children, which need an amount of their own. */
void restart_finish(void);

#endif
